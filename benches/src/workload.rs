//! The list of workloads, their sizes, and how they are timed.

use std::time::Instant;

use anyhow::Result;
use einkorn::ExecutionSpace;

use crate::{Job, kernels, teams};

/// One row of the benchmark. Each has a namesake in a C file of `peers/`, with the same data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Workload {
    /// `a = b + 0.4 c` in f64
    Triad,
    /// A copy of f32
    CopyF32,
    /// A dot product in f64
    Dot,
    /// An inclusive sum of u32
    ScanU32,
    /// A 7-point stencil on a cube of f64
    Stencil7,
    /// A square row-major matrix times a vector, one team a row
    TeamGemv,
    /// A square matrix of f32 transposed, one team a tile
    Transpose,
    /// Random bytes counted in 256 bins
    Histogram,
    /// A sparse matrix of f64 in CSR form times a vector, one group a row
    Spmv,
    /// The triad on 1,024 elements
    #[value(name = "for-1k")]
    For1k,
    /// The dot product on 1,024 elements
    #[value(name = "reduce-1k")]
    Reduce1k,
    /// The dot product on 32,768 elements
    #[value(name = "dot-32k")]
    Dot32k,
}

impl Workload {
    /// Every workload, in the order of the table.
    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }

    /// The name in tables and on the command line.
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).expect("no variant is skipped").get_name().to_owned()
    }

    /// The length of each axis, when the large workloads have at most `2^log2n` elements.
    fn extent(self, log2n: u32) -> usize {
        match self {
            Self::Triad | Self::CopyF32 | Self::Dot | Self::ScanU32 | Self::Histogram => 1 << log2n,
            Self::Stencil7 => 1 << (log2n / 3),
            Self::TeamGemv | Self::Transpose => 1 << (log2n / 2),
            Self::Spmv => 1 << (log2n - 5),
            Self::For1k | Self::Reduce1k => 1024,
            Self::Dot32k => 32768,
        }
    }

    /// The bytes that one run must move, or `None` where the figure is the time of a launch.
    pub fn bytes(self, log2n: u32) -> Option<usize> {
        let n = self.extent(log2n);
        match self {
            Self::Triad => Some(24 * n),
            Self::CopyF32 | Self::ScanU32 => Some(8 * n),
            Self::Dot => Some(16 * n),
            Self::Stencil7 => Some(16 * n * n * n),
            Self::TeamGemv | Self::Transpose => Some(8 * n * n),
            Self::Histogram => Some(n),
            Self::Spmv => Some(12 * teams::row_start(n) as usize + 20 * n),
            Self::For1k | Self::Reduce1k | Self::Dot32k => None,
        }
    }

    /// Whether its peers are those of `peers/teams.h`.
    pub fn is_team_workload(self) -> bool {
        matches!(self, Self::Transpose | Self::Histogram | Self::Spmv)
    }

    /// The runs in one timed sample.
    pub fn batch(self) -> u32 {
        match self {
            Self::For1k | Self::Reduce1k => 2000,
            Self::Dot32k => 500,
            _ => 1,
        }
    }

    /// Allocates and fills the workload's views.
    pub fn prepare<E: ExecutionSpace>(self, space: &E, log2n: u32) -> Result<Box<dyn Job>> {
        let n = self.extent(log2n);
        let job = match self {
            Self::Triad | Self::For1k => kernels::triad(space, n),
            Self::CopyF32 => kernels::copy(space, n),
            Self::Dot | Self::Reduce1k | Self::Dot32k => kernels::dot(space, n),
            Self::ScanU32 => kernels::scan(space, n),
            Self::Stencil7 => kernels::stencil(space, n),
            Self::TeamGemv => kernels::gemv(space, n),
            Self::Transpose => teams::transpose(space, n),
            Self::Histogram => teams::histogram(space, n),
            Self::Spmv => teams::spmv(space, n),
        }?;
        space.fence()?;
        Ok(job)
    }
}

/// Seconds a run: the median of 15 samples. `sample(batch)` does that many runs and waits for them.
///
/// One run comes first and is not timed, since it may compile the kernel.
pub fn median_seconds(batch: u32, mut sample: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    sample(1)?;
    let timed = |_| {
        let start = Instant::now();
        sample(batch)?;
        Ok(start.elapsed().as_secs_f64() / f64::from(batch))
    };
    (0..15).map(timed).collect::<Result<_>>().map(median)
}

/// The median of at least one value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
