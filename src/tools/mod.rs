//! What stands between a space and its engine: observers, and the tools that the environment turns on.

pub mod check;
mod dump;

use einkorn_core::internal::Launch;
use einkorn_core::observe::internal::watch;
use einkorn_core::observe::{Activity, Kind};
use einkorn_core::{DeviceInfo, Result};
use einkorn_device::Dialect;
use einkorn_host::Host;

/// The host or a device.
pub trait Engine: Clone {
    /// The processor, and for a device its language.
    fn describe(&self) -> (&DeviceInfo, Option<Dialect>);

    fn new_queue(&self) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Engine for Host {
    fn describe(&self) -> (&DeviceInfo, Option<Dialect>) {
        (self.info(), None)
    }
}

#[inline(always)]
pub fn launch<T>(engine: &impl Engine, launch: &Launch<'_>, run: impl FnOnce() -> Result<T>) -> Result<T> {
    if dump::is_wanted() {
        dump::launch(engine.describe(), launch)?;
    }
    watch(|| activity(engine.describe(), launch), run)
}

#[cold]
fn activity((info, dialect): (&DeviceInfo, Option<Dialect>), launch: &Launch<'_>) -> Activity {
    let Launch { program, domain, .. } = launch;
    let kind = match (&program.reduction, program.write) {
        (None, _) => Kind::For,
        (_, None) => Kind::Reduce,
        _ => Kind::Scan,
    };
    let mut activity = Activity::new(kind, launch.label, &info.backend);
    let extent = |axis| {
        if program.lanes && axis + 1 == domain.rank { launch.lanes.len() } else { domain.extent(axis) }
    };
    (activity.on_device, activity.extents) = (dialect.is_some(), (0..domain.rank).map(extent).collect());
    activity
}

pub fn fence(info: &DeviceInfo, wait: impl FnOnce() -> Result<()>) -> Result<()> {
    watch(|| Activity::new(Kind::Fence, "fence", &info.backend), wait)
}
