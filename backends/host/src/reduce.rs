//! A reduction whose grouping follows from the policy and the reducer alone.
//!
//! Its blocks are long, for the sake of light bodies. Where a heavy body has too few of them to keep
//! every thread busy, the threads only store its values, and the same blocks are then joined from memory.

use std::ops::Range;
use std::ptr::NonNull;

use einkorn_core::Reducer;
use einkorn_core::internal::{Flow, Stop, fold};

use crate::blocks::Blocks;
use crate::inner_loop::Partial;
use crate::run::Run;
use crate::tile::IterationSpace;

/// The blocks for each thread that even out unequal ones.
const BLOCKS_PER_THREAD: usize = 4;

/// Runs the kernel over some points, each of which comes only once.
pub type Pass<'a, T, O> = &'a (dyn Fn(Range<usize>, &mut Partial<T, O>) -> Flow<()> + Sync);

/// Memory that threads fill, each at its own places.
struct Slots<T>(NonNull<T>);

// SAFETY: no two threads have one place.
unsafe impl<T: Send> Sync for Slots<T> {}

impl<T> Slots<T> {
    /// # Safety
    /// The place exists.
    unsafe fn at(&self, place: usize) -> NonNull<T> {
        // SAFETY: it is inside the allocation.
        unsafe { self.0.add(place) }
    }
}

/// # Safety
/// Unless the launch faults, `fill` writes each of `length` slots.
unsafe fn filled<T>(run: &Run<'_>, length: usize, fill: impl FnOnce(&Slots<T>)) -> Flow<Vec<T>> {
    let mut values = Vec::with_capacity(length);
    fill(&Slots(NonNull::from(values.spare_capacity_mut()).cast()));
    if run.faults.raised() {
        return Err(Stop);
    }
    // SAFETY: all are written.
    unsafe { values.set_len(length) };
    Ok(values)
}

/// Joins the blocks' totals from first to last.
pub fn by_blocks<T, R: Reducer<T>>(
    run: &Run<'_>,
    reducer: &R,
    pass: Pass<'_, T, R::Output>,
) -> Flow<R::Output> {
    let blocks = grouping::<T, R>(run);
    let partial = |block: usize| {
        let mut partial = Partial { total: reducer.identity(), kept: None };
        pass(blocks.points(block..block + 1), &mut partial).map(|()| partial.total)
    };
    let join = |total, next| reducer.join(run.context(), total, next);
    if run.pool.is_none() {
        return (0..blocks.count()).try_fold(reducer.identity(), |total, block| join(total, partial(block)?));
    }
    // SAFETY: each block goes to one thread, which writes its slot.
    let partials = unsafe {
        filled(run, blocks.count(), |slots| {
            run.share(blocks, &|mut share| {
                share.try_for_each(|block| partial(block).map(|total| slots.at(block).write(total)))
            });
        })
    };
    partials?.into_iter().try_fold(reducer.identity(), join)
}

fn grouping<T, R: Reducer<T>>(run: &Run<'_>) -> Blocks {
    match (R::ORDER_FREE, run.pool) {
        (true, None) => Blocks::exactly(run.points, run.points),
        (true, Some(_)) => run.balanced(),
        _ if run.teams => Blocks::of_teams(run.points),
        _ => Blocks::of_values(run.points, size_of::<R::Output>()),
    }
}

/// Whether [`by_blocks`] would leave threads idle for long.
pub fn is_coarse<T, R: Reducer<T>>(run: &Run<'_>) -> bool {
    run.pool.is_some_and(|pool| grouping::<T, R>(run).count() < BLOCKS_PER_THREAD * pool.threads())
        && (run.work.has_heavy_points() || run.always_share)
}

/// The same bits as [`by_blocks`] gives.
///
/// # Safety
/// The pass stores each value where it is asked to.
pub unsafe fn by_values<T: Copy + Send, R: Reducer<T>>(
    run: &Run<'_>,
    reducer: &R,
    pass: Pass<'_, T, R::Output>,
) -> Flow<R::Output> {
    // SAFETY: each point goes to one thread, whose pass writes its slot.
    let values = unsafe {
        filled(run, run.points, |slots| {
            run.share_points(&|points| {
                let kept = Some(slots.at(points.start));
                pass(points, &mut Partial { total: reducer.identity(), kept })
            });
        })
    }?;
    let cx = run.context();
    let blocks = grouping::<T, R>(run);
    let space = IterationSpace { interior: None, ..run.space.clone() };
    let mut rest = &values[..];
    (0..blocks.count()).try_fold(reducer.identity(), |total, block| {
        let mut partial = reducer.identity();
        space.visit(blocks.points(block..block + 1), &mut |tile, _| {
            tile.rows.clone().try_for_each(|_| {
                let row;
                (row, rest) = rest.split_at(tile.columns.len());
                partial = reducer.join(cx, partial, fold(cx, reducer, 0..row.len(), |k| Ok(row[k]))?)?;
                Ok(())
            })
        })?;
        reducer.join(cx, total, partial)
    })
}
