//! The blocks of a launch: the unit of sharing, and of a reduction's grouping.

use std::ops::Range;

use einkorn_core::internal::Launch;

/// The most blocks of a loop or a reduction. It bounds the memory for partial results.
const MAX_BLOCKS: usize = 1024;

/// The least work in a block, in the IR's units of cost: about a microsecond.
const BLOCK_COST: usize = 1 << 15;

/// The least work that repays a call for help.
const SHARED_COST: usize = 3 * BLOCK_COST;

/// The most indices in a scan's block, so that its second pass finds them in the cache.
const SCAN_BLOCK: usize = 1 << 14;

/// Equal runs of a launch's points. They depend only on the kernel and the number of points, and
/// never on the machine, so neither do a reduction's bits.
pub struct Blocks {
    size: usize,
    points: usize,
    /// Whether there may be enough work for more than one thread.
    pub heavy: bool,
}

impl Blocks {
    pub fn new(launch: &Launch<'_>) -> Self {
        let (program, points) = (launch.program, launch.points);
        let closures = [Some(program.body), program.write].into_iter().flatten();
        let (cost, loops) = closures
            .map(|id| program.functions[id].summary)
            .fold((1_usize, false), |(cost, loops), summary| {
                (cost.saturating_add(summary.cost), loops | summary.loops)
            });
        // An index with a loop may take any time, so even two are worth sharing.
        let least = if loops { (points / 64).min(16) } else { BLOCK_COST / cost };
        let size = least.max(points.div_ceil(MAX_BLOCKS)).next_power_of_two();
        let size = if program.write.is_some() { size.min(SCAN_BLOCK) } else { size };
        Self { size, points, heavy: loops || points.saturating_mul(cost) >= SHARED_COST }
    }

    /// One block for each point, up to the limit, where the grouping does not matter.
    pub fn finest(launch: &Launch<'_>) -> Self {
        Self { size: launch.points.div_ceil(MAX_BLOCKS).max(1), points: launch.points, heavy: true }
    }

    pub fn count(&self) -> usize {
        self.points.div_ceil(self.size)
    }

    /// The points of these blocks.
    pub fn points(&self, blocks: Range<usize>) -> Range<usize> {
        blocks.start * self.size..(blocks.end * self.size).min(self.points)
    }
}
