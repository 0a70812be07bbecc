//! Whether a problem fits. The system would grant too large a matrix, and end the process while it is filled.

use einkorn::{AnySpace, DeviceKind, ExecutionSpace};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::{Error, Result};

/// The columns' worth of memory that a factorisation or a batch of predictions takes beside the matrix.
const WORKSPACE: u128 = 1024;
/// Less than this is not worth asking the system about.
const SMALL: u128 = 64 << 20;

/// `ranks` are at work on this node, each with a matrix of its own.
pub(crate) fn require_room(space: &AnySpace, observations: usize, ranks: usize) -> Result<()> {
    let info = space.info();
    let side = observations as u128;
    let needed = 8 * side * (side + WORKSPACE);
    if needed < SMALL {
        return Ok(());
    }
    // A rank has a GPU to itself, or else an allocation there fails cleanly.
    let ranks = if info.kind == DeviceKind::Gpu { 1 } else { ranks };
    let share = info.memory.unwrap_or_else(host_memory) / ranks as u64;
    let available = info.max_allocation.map_or(share, |most| most.min(share));
    if needed > available.into() {
        return Err(Error::TooLarge {
            observations,
            needed,
            available,
            backend: info.backend.clone(),
            ranks,
        });
    }
    Ok(())
}

fn host_memory() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    match system.available_memory() {
        // The system does not say.
        0 => u64::MAX,
        available => system.cgroup_limits().map_or(available, |limits| available.min(limits.total_memory)),
    }
}
