//! Gives a launch's teams their scratch, or says why the device cannot.

use einkorn_core::internal::Launch;
use einkorn_core::{DeviceInfo, DeviceKind, Result};

use super::device::{Device, refuse};
use super::memory::allocate;
use crate::plan::Plan;
use crate::storage::{Demand, Home};
use crate::{Driver, Handle, Placement};

/// A larger buffer of slabs is freed after its launch.
const KEPT_BYTES: usize = 256 << 20;

/// The global memory that blocks use as scratch, one slab each.
#[derive(Default)]
pub(super) struct Slabs {
    buffer: Option<(Handle, usize)>,
}

impl Slabs {
    pub(super) fn reserve(
        &mut self,
        driver: &dyn Driver,
        launch: &Launch<'_>,
        bytes: usize,
    ) -> Result<Handle> {
        if let Some((buffer, _)) = self.buffer.filter(|&(_, held)| bytes <= held) {
            return Ok(buffer);
        }
        self.release(driver);
        let buffer = allocate(driver, &format!("the scratch of {}", launch.label), bytes, Placement::Device)?;
        Ok(self.buffer.insert((buffer, bytes)).0)
    }

    /// Follows each launch.
    pub(super) fn trim(&mut self, driver: &dyn Driver) {
        if self.buffer.is_some_and(|(_, held)| held > KEPT_BYTES) {
            self.release(driver);
        }
    }

    /// Always give it the driver that `reserve` had.
    pub(super) fn release(&mut self, driver: &dyn Driver) {
        if let Some((buffer, _)) = self.buffer.take() {
            // SAFETY: this was the only copy of the handle that outlives a launch.
            unsafe { driver.free(buffer) };
        }
    }
}

/// The most blocks that get a slab: those that can run at once, within an eighth of the device's memory.
pub(super) fn resident_blocks(info: &DeviceInfo, block: usize, slab: usize) -> usize {
    let each_unit = if info.kind == DeviceKind::Gpu { (2048 / block).clamp(1, 16) } else { 4 };
    let budget = (info.memory.unwrap_or(u64::MAX) / 8).min(info.max_allocation.unwrap_or(u64::MAX));
    (each_unit * info.compute_units).min(budget as usize / slab.max(1)).max(1)
}

/// What each team of a launch needs. An empty league needs nothing.
pub(super) fn demand(device: &Device, launch: &Launch<'_>, plan: &Plan) -> Result<Demand> {
    let mut demand = Demand::default();
    if launch.points > 0 {
        demand = plan.storage.lay_out(launch.program, launch.arguments, |_, _| {});
    }
    let all = device.driver.info().team_memory;
    let limit = device.info.team_memory.min(all.saturating_sub(plan.own_bytes));
    if demand.shared > limit {
        let beside = if limit < device.info.team_memory { " beside this kernel's reductions" } else { "" };
        let advice = format!(
            "a team on {} has {limit} bytes{beside}; use smaller extents, or `large_scratch`",
            device.info.backend
        );
        return Err(refuse(launch, excess(launch, plan, Home::Shared, demand.shared, &advice)));
    }
    if demand.slab > isize::MAX as usize {
        let advice = "no memory is that large; use smaller extents";
        return Err(refuse(launch, excess(launch, plan, Home::Slab, demand.slab, advice)));
    }
    // OpenCL refuses a `__local` argument of no bytes.
    if plan.storage.uses(Home::Shared) {
        demand.shared = demand.shared.max(16);
    }
    Ok(demand)
}

#[cold]
fn excess(launch: &Launch<'_>, plan: &Plan, home: Home, bytes: usize, advice: &str) -> String {
    let pieces =
        launch.program.scratch.iter().zip(&plan.storage.pieces).filter(|(_, piece)| piece.home == home);
    let names = pieces.map(|(scratch, _)| {
        let extents: Vec<_> = scratch.extents.iter().map(|size| size.evaluate(launch.arguments)).collect();
        format!("`{}` {extents:?}", scratch.name)
    });
    let bytes = if bytes == usize::MAX { "2^64 or more".to_owned() } else { bytes.to_string() };
    format!("its scratch ({}) takes {bytes} bytes, and {advice}", names.collect::<Vec<_>>().join(", "))
}
