//! What the algorithms share.

use einkorn_core::internal::mismatch;
use einkorn_core::{DeviceInfo, Element, MemorySpace, Result};
use einkorn_views::View;

/// No index. It is also the identity of a minimum over indices.
pub(crate) const NOWHERE: usize = usize::MAX;

/// Refuses a view that does not have the extents which the call's other views give it.
pub(crate) fn require<T: Element, const R: usize, M: MemorySpace>(
    call: &str,
    view: &View<T, R, M>,
    extents: [usize; R],
) -> Result<()> {
    if view.extents() == extents {
        return Ok(());
    }
    let reason = format!("`{call}` needs its extents to be {extents:?}, but they are {:?}", view.extents());
    Err(mismatch(view.label(), reason))
}

/// The threads of a team that has work for many.
pub(crate) fn team_size(info: &DeviceInfo) -> usize {
    info.max_team_size.min(256)
}

/// The threads of a group that shares a run of this mean length, on a device.
pub(crate) fn group_size(items: usize, runs: usize) -> usize {
    (items / runs.max(1)).clamp(1, 32).next_power_of_two()
}
