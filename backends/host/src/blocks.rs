//! The blocks of a launch: the unit of sharing, and of the grouping of a reduction or a scan.

use std::ops::Range;

use einkorn_core::internal::Launch;

// These decide the bits of float sums, which are a promise. They do not change.

/// The most blocks of a reduction. It bounds the memory for partial results.
const MAX_BLOCKS: usize = 1024;
/// The least indices in a reduction's block, unless their values would pass `BLOCK_BYTES`.
const LEAST_BLOCK: usize = 1024;
const BLOCK_BYTES: usize = 1 << 16;
/// The least teams in a block, once there are `FEW_BLOCKS` of those.
const LEAST_TEAMS: usize = 16;
const FEW_BLOCKS: usize = 64;
/// The most indices in a scan's block, so that its second pass finds them in the cache.
pub const SCAN_BLOCK: usize = 1 << 14;
/// The most indices that a reduction folds at once.
const LONGEST_FOLD: usize = 1 << 26;

// These decide only speed.

/// The least work in a block, in the IR's units of cost: about a microsecond.
const BLOCK_COST: usize = 1 << 15;
/// The least work that repays waking the workers.
const SHARED_COST: usize = 3 * BLOCK_COST;
/// The least work at an index beside which storing its value, and losing vectors, is cheap.
const HEAVY_INDEX: usize = 1 << 8;
/// The least work beside which looking for vector code is cheap.
const VECTOR_COST: usize = 1 << 11;
/// The work after which a thread looks whether another has faulted: some milliseconds.
const POLL_COST: usize = 1 << 28;
/// A guess at the rounds of a loop whose length is unknown.
const USUAL_ROUNDS: usize = 32;

/// An estimate of a launch's work.
#[derive(Clone, Copy)]
pub struct Work {
    points: usize,
    /// At each point.
    cost: usize,
    /// Whether a point may take any time, so that even two are worth sharing.
    unknown: bool,
}

impl Work {
    pub fn new(launch: &Launch<'_>) -> Self {
        let program = launch.program;
        let mut work = Self { points: launch.points, cost: 1, unknown: launch.schedule.chunk.is_some() };
        for id in [Some(program.body), program.write].into_iter().flatten() {
            let summary = program.functions[id].summary;
            (work.cost, work.unknown) =
                (work.cost.saturating_add(summary.cost), work.unknown | summary.loops);
        }
        work
    }

    /// Whether there may be enough for more than one thread.
    pub fn is_heavy(self) -> bool {
        self.unknown || self.points.saturating_mul(self.cost) >= SHARED_COST
    }

    /// Whether vector code could save more than it takes to find it.
    pub fn may_gain(self) -> bool {
        self.unknown || self.points.saturating_mul(self.cost) >= VECTOR_COST
    }

    /// A guess at how often the launch updates a scatter handle.
    pub fn updates(self) -> usize {
        self.points.saturating_mul(if self.unknown { USUAL_ROUNDS } else { 1 })
    }

    /// The points that a thread runs before it looks for a fault. `grouped` says that the result depends on their number.
    pub fn poll_interval(self, grouped: bool) -> usize {
        let cost = self.cost.saturating_mul(if self.unknown { USUAL_ROUNDS * USUAL_ROUNDS } else { 1 });
        // A power of two ends with a whole vector, and with a whole block of a scan.
        if grouped { LONGEST_FOLD } else { (POLL_COST / cost).next_power_of_two().max(SCAN_BLOCK) }
    }

    pub fn has_heavy_points(self) -> bool {
        self.unknown || self.cost >= HEAVY_INDEX
    }
}

/// Equal runs of a launch's points.
#[derive(Clone, Copy)]
pub struct Blocks {
    size: usize,
    points: usize,
}

impl Blocks {
    fn at_least(size: usize, points: usize) -> Self {
        Self { size: size.max(points.div_ceil(MAX_BLOCKS)).next_power_of_two(), points }
    }

    /// Blocks of exactly this size, in any number.
    pub fn exactly(size: usize, points: usize) -> Self {
        Self { size: size.min(points).max(1), points }
    }

    /// One for each point, up to the limit.
    pub fn finest(points: usize) -> Self {
        Self::exactly(points.div_ceil(MAX_BLOCKS), points)
    }

    /// For a launch whose result does not depend on them.
    pub fn balanced(work: Work) -> Self {
        if work.unknown {
            Self::of_teams(work.points)
        } else {
            Self::at_least(BLOCK_COST / work.cost, work.points)
        }
    }

    /// The grouping of a reduction over ranges, whose values have this size.
    pub fn of_values(points: usize, bytes: usize) -> Self {
        Self::at_least((BLOCK_BYTES / bytes.max(1)).min(LEAST_BLOCK), points)
    }

    /// The grouping of a reduction over a league.
    pub fn of_teams(teams: usize) -> Self {
        Self::at_least((teams / FEW_BLOCKS).min(LEAST_TEAMS), teams)
    }

    /// The grouping of a scan.
    pub fn of_prefixes(points: usize) -> Self {
        Self::exactly(points.div_ceil(FEW_BLOCKS).next_power_of_two(), points).cached()
    }

    /// The same, cut to what a scan keeps in the cache.
    pub fn cached(self) -> Self {
        Self { size: self.size.min(SCAN_BLOCK), ..self }
    }

    /// The same, with at least so many points in each.
    pub fn coarsened(self, size: usize) -> Self {
        Self { size: self.size.max(size), ..self }
    }

    /// The same, grown to whole rows of this length unless that would more than double them.
    pub fn in_rows(self, row: usize) -> Self {
        if row / 2 <= self.size && row < self.points {
            Self { size: self.size.next_multiple_of(row), ..self }
        } else {
            self
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn count(&self) -> usize {
        self.points.div_ceil(self.size)
    }

    /// The blocks that it takes to hold this many points.
    pub fn holding(&self, points: usize) -> usize {
        points.div_ceil(self.size)
    }

    /// The points of these blocks.
    pub fn points(&self, blocks: Range<usize>) -> Range<usize> {
        blocks.start * self.size..(blocks.end * self.size).min(self.points)
    }
}
