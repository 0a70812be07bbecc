//! Strided copies within host memory. They touch the elements only, never the gaps between them.

use std::mem::MaybeUninit;

use einkorn_core::internal::{MAX_VIEW_RANK, share_blocks};

use super::plan::Plan;

/// Elements along each side of a tile of a transpose.
const TILE: usize = 32;

/// The smallest copy that is worth sharing with the workers, and about the smallest share of one.
const SHARED_BYTES: usize = 512 << 10;
const BLOCK_BYTES: usize = 64 << 10;

const LONG_AXIS: usize = 16 * TILE;

/// The target and the source.
#[derive(Clone)]
struct Ends(*mut u8, *const u8);

// SAFETY: threads copy different elements, which are plain data.
unsafe impl Sync for Ends {}

/// Copies elements of `size` bytes. A source with strides of 0 makes this a fill.
///
/// # Safety
/// The plan describes readable elements at `from` and writable ones at `to`, and they are disjoint.
pub(super) unsafe fn copy(to: *mut u8, from: *const u8, plan: Plan, size: usize) {
    let bytes = plan.extents.iter().product::<usize>() * size;
    // The slowest axis is cut, unless it is too short to keep many threads busy.
    let longest = (0..plan.rank).max_by_key(|&axis| plan.extents[axis]).unwrap_or(0);
    let axis = (0..plan.rank).rfind(|&axis| plan.extents[axis] >= LONG_AXIS).unwrap_or(longest);
    let extent = plan.extents[axis];
    if bytes < SHARED_BYTES {
        // SAFETY: the contract is the same.
        return unsafe { copy_serially(to, from, plan, size) };
    }
    let step =
        (BLOCK_BYTES / (bytes / extent)).max(1).next_multiple_of(if extent >= LONG_AXIS { TILE } else { 1 });
    let ends = Ends(to, from);
    share_blocks(extent.div_ceil(step), &|blocks| {
        let Ends(to, from) = ends.clone();
        let first = blocks.start * step;
        let mut part = plan.clone();
        part.extents[axis] = extent.min(blocks.end * step) - first;
        // SAFETY: each part of the axis goes to one thread, and the target is injective.
        unsafe {
            copy_serially(
                to.add(first * plan.to[axis] * size),
                from.add(first * plan.from[axis] * size),
                part,
                size,
            )
        };
    });
}

/// # Safety
/// As for [`copy`].
unsafe fn copy_serially(to: *mut u8, from: *const u8, mut plan: Plan, size: usize) {
    // Where the source is fastest along another axis than the target, the two are traversed in tiles.
    let fastest = (0..plan.rank).filter(|&axis| plan.from[axis] > 0).min_by_key(|&axis| plan.from[axis]);
    let across = fastest.filter(|&axis| plan.from[axis] < plan.from[0]);
    if let Some(axis) = across {
        plan.swap_axes(1, axis);
    }
    // With a constant size, each element is one load and one store.
    let plane = match size {
        1 => copy_plane::<1>,
        2 => copy_plane::<2>,
        4 => copy_plane::<4>,
        8 => copy_plane::<8>,
        16 => copy_plane::<16>,
        _ => copy_plane::<0>,
    };
    let mut index = [0; MAX_VIEW_RANK];
    loop {
        let offset =
            |strides: &[usize]| (2..plan.rank).map(|axis| index[axis] * strides[axis]).sum::<usize>();
        // SAFETY: the index is in bounds, so the plane that starts there is too.
        unsafe {
            plane(
                to.add(offset(&plan.to) * size),
                from.add(offset(&plan.from) * size),
                &plan,
                across.is_some(),
                size,
            )
        };
        let Some(axis) = (2..plan.rank).find(|&axis| index[axis] + 1 < plan.extents[axis]) else { return };
        index[..axis].fill(0);
        index[axis] += 1;
    }
}

/// Copies along the plan's first two axes. `SIZE` is `size`, or 0 if that is known only at run time.
///
/// # Safety
/// As for [`copy`].
unsafe fn copy_plane<const SIZE: usize>(to: *mut u8, from: *const u8, plan: &Plan, tiled: bool, size: usize) {
    let size = if SIZE == 0 { size } else { SIZE };
    let side = if tiled { TILE } else { usize::MAX };
    let mut tile = MaybeUninit::<[[[u8; SIZE]; TILE]; TILE]>::uninit();
    for row in (0..plan.extents[1]).step_by(side) {
        let rows = side.min(plan.extents[1] - row);
        for column in (0..plan.extents[0]).step_by(side) {
            let columns = side.min(plan.extents[0] - column);
            // SAFETY: `rows` by `columns` elements from here are in bounds on both sides and, if it
            // is used, in the tile.
            unsafe {
                let to = to.add((row * plan.to[1] + column * plan.to[0]) * size);
                let mut from = from.add((row * plan.from[1] + column * plan.from[0]) * size);
                let mut strides = [plan.from[0], plan.from[1]];
                // At a stride that is a power of two, the source's lines share one cache set and
                // evict each other. So each is read once, into a tile without gaps.
                if tiled && SIZE != 0 {
                    let tile = tile.as_mut_ptr().cast::<u8>();
                    for k in 0..columns {
                        copy_run(
                            tile.add(k * TILE * size),
                            1,
                            from.add(k * strides[0] * size),
                            strides[1],
                            rows,
                            size,
                        );
                    }
                    (from, strides) = (tile, [TILE, 1]);
                }
                for k in 0..rows {
                    copy_run(
                        to.add(k * plan.to[1] * size),
                        plan.to[0],
                        from.add(k * strides[1] * size),
                        strides[0],
                        columns,
                        size,
                    );
                }
            }
        }
    }
}

/// Copies `count` elements along one axis. The copies are untyped, so an element may have padding.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
unsafe fn copy_run(
    to: *mut u8,
    to_stride: usize,
    from: *const u8,
    from_stride: usize,
    count: usize,
    size: usize,
) {
    // SAFETY: every arm stays within `count` elements at the given strides.
    unsafe {
        match (to_stride, from_stride) {
            (1, 1) => to.copy_from_nonoverlapping(from, count * size),
            (1, 0) => {
                // Doubling what is already written fills at the speed of `memcpy` for any size of
                // element. The cap keeps the source of each copy in the L1 cache.
                to.copy_from_nonoverlapping(from, size);
                let mut done = 1;
                let most = 4096_usize.div_ceil(size);
                while done < count {
                    let step = done.min(most).min(count - done);
                    to.add(done * size).copy_from_nonoverlapping(to, step * size);
                    done += step;
                }
            }
            _ => {
                for k in 0..count {
                    to.add(k * to_stride * size)
                        .copy_from_nonoverlapping(from.add(k * from_stride * size), size);
                }
            }
        }
    }
}
