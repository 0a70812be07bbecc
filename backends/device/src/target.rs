//! The kind of device that a kernel is compiled for.

use einkorn_core::internal::MAX_TEAM_SIZE;
use einkorn_core::{DeviceInfo, DeviceKind};

use crate::Dialect;

/// Threads in a block, unless something calls for another number.
pub(crate) const USUAL_BLOCK: usize = 256;
/// A multiple of every wave width.
pub(crate) const WIDEST_WAVE: usize = 64;
/// A CPU runs a team's threads one after another, so more of them only add to the cost.
pub(crate) const CPU_TEAM: usize = 8;

const TEAM_MEMORY: usize = 32 << 10;

/// What source may assume of a device. Limits above the usual ones are ignored, so that ordinary
/// devices all get the same text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) dialect: Dialect,
    /// A power of two.
    pub(crate) max_block: usize,
    pub(crate) team_memory: usize,
    /// Whether OpenCL runs a block's threads one after another on a host core.
    pub(crate) cpu: bool,
    /// Whether PoCL 5 compiles the source.
    pub(crate) pocl_5: bool,
    pub(crate) gpu: bool,
}

impl Target {
    pub(crate) fn new(dialect: Dialect, info: &DeviceInfo) -> Self {
        let team_memory = info.team_memory.min(TEAM_MEMORY);
        let cpu = dialect == Dialect::OpenCl && info.kind == DeviceKind::Cpu;
        let gpu = info.kind == DeviceKind::Gpu;
        Self { team_memory, cpu, gpu, ..Self::usual(dialect).within(info.max_team_size) }
    }

    /// The same, for the compiler that a driver names.
    pub(crate) fn compiled_by(self, compiler: &str) -> Self {
        Self { pocl_5: compiler.contains("PoCL 5."), ..self }
    }

    pub(crate) fn usual(dialect: Dialect) -> Self {
        Self {
            dialect,
            max_block: MAX_TEAM_SIZE,
            team_memory: TEAM_MEMORY,
            cpu: false,
            pocl_5: false,
            gpu: true,
        }
    }

    /// The same, with blocks of at most this many threads.
    pub(crate) fn within(self, threads: usize) -> Self {
        Self { max_block: 1 << threads.clamp(1, self.max_block).ilog2(), ..self }
    }
}
