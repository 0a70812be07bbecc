//! How one launch's indices are cut into tiles, and the tiles shared among blocks.

use bytemuck::Zeroable;
use einkorn_core::internal::{Launch, MAX_RANGE_RANK};
use einkorn_core::{DeviceInfo, DeviceKind};

use crate::header::{Axis, Divisor, Header};
use crate::plan::{Pattern, Plan};
use crate::target::{CPU_TEAM, WIDEST_WAVE};

/// The size of one launch.
pub(crate) struct Geometry {
    pub(crate) header: Header,
    pub(crate) blocks: usize,
    pub(crate) threads: usize,
    /// The tiles that are queued at once.
    pub(crate) slice: usize,
}

impl Geometry {
    /// It depends on the range and the device alone, so a float result repeats bit for bit.
    pub(crate) fn new(launch: &Launch<'_>, plan: &Plan, info: &DeviceInfo, limits: Limits) -> Self {
        let mut header = Header::zeroed();
        let axes = &mut header.axes[..launch.program.rank];
        header.grid.lanes = [launch.lanes.start, launch.lanes.end];
        for (axis, &index) in axes.iter_mut().zip(&plan.variant.order) {
            let index = usize::from(index);
            axis.start = launch.domain.start[index];
            axis.extent = launch.domain.extent(index);
            axis.inner_start = launch.interior.start[index] - axis.start;
            axis.inner_extent = launch.interior.extent(index);
        }
        let (tiles, threads) = if launch.program.teams {
            let faster = launch.program.rank - 1;
            axes[..faster]
                .iter_mut()
                .for_each(|axis| axis.tiles = Divisor::new(axis.extent.clamp(1, 1 << 62)));
            (launch.points, team_size(launch, plan, info, limits.threads))
        } else if launch.points == 0 {
            // A scan needs one tile, all of identities, to post its total from.
            (usize::from(launch.program.write.is_some()), plan.block)
        } else {
            let tile =
                launch.schedule.tile.map(|tile| plan.variant.order.map(|axis| tile[usize::from(axis)]));
            (cut(axes, plan.block, plan.items, tile), plan.block)
        };

        let mut blocks = limits.blocks(wanted_blocks(launch, plan, info, tiles).min(tiles), threads);
        header.grid.tiles = tiles;
        if plan.pattern == Pattern::FixedOrderScan {
            header.grid.chunk = tiles.div_ceil(blocks);
            blocks = tiles.div_ceil(header.grid.chunk);
        }
        let mut slice = tiles.max(1);
        // A single block leaves its total where kernels do not read.
        if plan.pattern == Pattern::For || (plan.pattern == Pattern::Reduce && blocks > 1) {
            let wanted = slice_points(launch, info).div_ceil((launch.points / slice).max(1));
            if wanted < tiles {
                blocks = if plan.pattern == Pattern::For { blocks.min(wanted) } else { blocks };
                slice = wanted.next_multiple_of(blocks);
            }
        }
        Self { header, blocks, threads, slice }
    }
}

/// The indices of about a second's work at most. The host looks for a fault between such slices, so kernels need not.
fn slice_points(launch: &Launch<'_>, info: &DeviceInfo) -> usize {
    let budget: usize = if info.kind == DeviceKind::Gpu { 1 << 38 } else { 1 << 30 };
    let cost = launch.program.functions[launch.program.body].summary.cost;
    (budget / cost.max(16)).max(1 << 12).saturating_mul(info.compute_units)
}

/// What one kernel's launches may not exceed.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) threads: usize,
    pub(crate) blocks: Option<usize>,
}

impl Limits {
    /// As near to `wanted` blocks as a launch can have.
    pub(crate) fn blocks(self, wanted: usize, threads: usize) -> usize {
        wanted.min(self.blocks.unwrap_or(usize::MAX)).min(i32::MAX as usize / threads).max(1)
    }
}

fn wanted_blocks(launch: &Launch<'_>, plan: &Plan, info: &DeviceInfo, tiles: usize) -> usize {
    // Each block stores a total, so one with small tiles takes several.
    let most = if launch.program.teams { tiles } else { launch.points.div_ceil(128) };
    // Eight blocks fill a multiprocessor. Where there is work for more, they even out the end.
    let filling = 8 * info.compute_units.max(1);
    match plan.pattern {
        Pattern::For | Pattern::SinglePassScan => tiles,
        // A CPU runs a block's threads one after another, so what they stride over must stay in cache.
        Pattern::Reduce if info.kind == DeviceKind::Cpu => (most / 16).min(1 << 16).max(filling).min(most),
        Pattern::Reduce | Pattern::FixedOrderScan => (tiles / 8).clamp(filling, 4 * filling).min(most),
    }
}

fn team_size(launch: &Launch<'_>, plan: &Plan, info: &DeviceInfo, most: usize) -> usize {
    if !plan.resizable {
        return plan.block;
    }
    let automatic = if info.kind == DeviceKind::Gpu { plan.block } else { CPU_TEAM };
    let size = launch.schedule.team_size.unwrap_or(automatic);
    // The hardware runs whole waves in any case, and no kernel can see its team's size.
    let wave = if plan.whole_waves { info.wave_width.unwrap_or(WIDEST_WAVE) } else { 1 };
    size.next_multiple_of(wave).min(most / wave * wave)
}

/// Spreads a block's threads over the axes, and returns the number of tiles. A policy's tile is a hint: each
/// axis in turn gets the threads that cover it, while they last.
fn cut(axes: &mut [Axis], block: usize, items: usize, tile: Option<[usize; MAX_RANGE_RANK]>) -> usize {
    let last = axes.len() - 1;
    let span = |a: usize| if a == last { items } else { 1 };
    let mut spare = u64::from(block.ilog2());
    // At first no axis gets more than 64 threads, since a squarer tile shares more of its loads.
    let square = std::array::from_fn(|a| 64 * span(a));
    for most in tile.into_iter().chain([square, [usize::MAX; MAX_RANGE_RANK]]) {
        for (a, axis) in axes.iter_mut().enumerate() {
            let useful = u64::from(axis.extent.min(most[a]).div_ceil(span(a)).next_power_of_two().ilog2());
            let more = useful.saturating_sub(axis.thread_bits).min(spare);
            axis.thread_bits += more;
            spare -= more;
        }
    }
    axes[last].thread_bits += spare;

    let step = if last == 0 { block } else { 1 };
    axes[last].inner_extent = axes[last].inner_extent.saturating_sub((items - 1) * step);
    let mut tiles = 1;
    for (a, axis) in axes.iter_mut().enumerate() {
        let count = axis.extent.div_ceil(span(a) << axis.thread_bits);
        if a != last {
            axis.tiles = Divisor::new(count);
        }
        tiles *= count;
    }
    tiles
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn axes(extents: &[usize]) -> Vec<Axis> {
        extents.iter().map(|&extent| Axis { extent, ..Axis::zeroed() }).collect()
    }

    #[test]
    fn lopsided_shapes_fill_their_blocks() {
        for extents in [[2, 2, 1 << 22], [2, 1 << 22, 4], [1 << 22, 2, 4], [1, 1, 1 << 40]] {
            let points: usize = extents.iter().product();
            assert_eq!(cut(&mut axes(&extents), 256, 4, None) * 1024, points, "{extents:?}");
        }
    }

    #[test]
    fn a_policys_tile_shapes_the_block() {
        let mut axes = axes(&[1000, 1000]);
        assert_eq!(cut(&mut axes, 256, 4, Some([16, 64, 1, 1, 1, 1])), 63 * 16);
        assert_eq!([axes[0].thread_bits, axes[1].thread_bits], [4, 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_reciprocal_divides_exactly(bits in 1..=1_usize << 63, scale in 0..64_u32, n in 0..1_usize << 63) {
            let value = usize::max(bits >> scale, 1);
            let divisor = Divisor::new(value);
            let multiple = n - n % value;
            for n in [n, multiple, multiple.saturating_sub(1), (1 << 63) - 1] {
                let high = ((n as u128 * 2) * u128::from(divisor.multiplier)) >> 64;
                prop_assert_eq!((high >> divisor.shift) as usize, n / value);
            }
        }

        #[test]
        fn a_narrow_reciprocal_divides_exactly(bits in 1..1_u32 << 31, scale in 0..32_u32, n in 0..1_u32 << 31) {
            for value in [u32::max(bits >> scale, 1), (1 << scale.min(30)) + 1] {
                let divisor = Divisor::new(value as usize);
                let multiple = n - n % value;
                for n in [n, multiple, multiple.saturating_sub(1), (1 << 31) - 1] {
                    let high = (u64::from(n) * 2 * u64::from(divisor.narrow_multiplier)) >> 32;
                    prop_assert_eq!(high as u32 >> divisor.shift, n / value);
                }
            }
        }

        #[test]
        fn tiles_cover_the_range_with_every_thread(extents in prop::collection::vec(1..700_usize, 1..=6)) {
            let mut axes = axes(&extents);
            let tiles = cut(&mut axes, 256, 4, None);
            prop_assert_eq!(axes.iter().map(|axis| axis.thread_bits).sum::<u64>(), 8);
            let (last, faster) = axes.split_last().unwrap();
            let mut layers = tiles;
            for axis in faster {
                prop_assert!((axis.tiles.value as usize) << axis.thread_bits >= axis.extent);
                layers /= axis.tiles.value as usize;
            }
            prop_assert!((layers * 4) << last.thread_bits >= last.extent);
        }
    }
}
