//! What every part of a queue works with: the driver, the device's limits, and the way from source to kernel.

use einkorn_core::internal::Launch;
use einkorn_core::{DeviceInfo, Error, Result};

use crate::batch::Batcher;
use crate::cache::DiskCache;
use crate::record::Recorder;
use crate::target::Target;
use crate::{Driver, Handle, Source, Tuning};

/// The shared memory that is kept for votes and nested reductions, and left out of `DeviceInfo::team_memory`.
const RESERVED_BYTES: usize = 2 << 10;

pub(super) struct Device {
    pub(super) driver: Batcher,
    /// The driver's, as the tuning has changed it, and with the team memory that is left for scratch.
    pub(super) info: DeviceInfo,
    pub(super) tuning: Tuning,
    pub(super) target: Target,
    pub(super) recorder: Recorder,
    disk: DiskCache,
}

impl Device {
    pub(super) fn new(driver: Box<dyn Driver>, tuning: Tuning) -> Result<Self> {
        let mut info = driver.info().clone();
        // Without its memory it would pass for the host.
        if info.memory.is_none() || info.compute_units == 0 || info.max_team_size == 0 {
            let message =
                "its `DeviceInfo` must give `memory`, and at least 1 for `compute_units` and `max_team_size`";
            return Err(Error::Driver { backend: info.backend, message: message.to_owned() });
        }
        info.default_layout = tuning.layout.unwrap_or(info.default_layout);
        let target = Target::new(driver.dialect(), &info).compiled_by(driver.compiler());
        info.team_memory = info.team_memory.saturating_sub(RESERVED_BYTES) / 16 * 16;
        Ok(Self {
            driver: Batcher::new(driver),
            info,
            target,
            recorder: Recorder::new(target),
            disk: DiskCache::new(tuning.cache_dir.clone()),
            tuning,
        })
    }

    /// Compiles the named kernels, or finds them on disk. Also gives the largest block that all of them can run.
    pub(super) fn load(&self, source: &Source<'_>, names: &[&str]) -> Result<(Vec<Handle>, usize)> {
        let kernels = self.disk.load(&self.driver, source, names)?;
        let mut max_block = usize::MAX;
        for &kernel in &kernels {
            // SAFETY: this driver has just loaded the kernel.
            max_block = max_block.min(unsafe { self.driver.max_block(kernel) }?.max(1));
        }
        Ok((kernels, max_block))
    }
}

/// The error for a launch that the device cannot run.
pub(super) fn refuse(launch: &Launch<'_>, reason: String) -> Error {
    Error::Launch { kernel: launch.label.to_owned(), reason }
}
