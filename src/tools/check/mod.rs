//! `EINKORN_CHECK`: runs each device launch again on the host, and compares.
//!
//! While it is set, each device buffer has a shadow in host memory, and the origins of its views point
//! there. So the kernel's own closure runs on the very views that it captured, however deep they sit.
//!
//! If the two runs differ in any bit, [`bounds`] finds how far they may.

mod bounds;
mod compare;
mod snapshot;

use std::sync::{Arc, Mutex, PoisonError};

use einkorn_core::internal::{Arguments, Launch, Queue};
use einkorn_core::ir::Constant;
use einkorn_core::observe::internal::{repeating, watch};
use einkorn_core::observe::{Activity, Kind, Mismatch};
use einkorn_core::{Error, Result};

use bounds::Bounds;
use compare::Comparison;
use snapshot::Snapshot;

/// Runs a launch on the device, and then on the host with the arguments that it is given. Each gives the total.
///
/// # Safety
/// The launch is ready to run, and its views are borrowed as its program says.
#[cold]
pub unsafe fn launch(
    queue: &Arc<dyn Queue>,
    launch: &Launch<'_>,
    on_device: &mut dyn FnMut() -> Result<Constant>,
    on_host: &dyn Fn(&dyn Arguments) -> Result<Constant>,
) -> Result<()> {
    /// Two launches may read one view, and each fills its shadow.
    static SHADOWS: Mutex<()> = Mutex::new(());

    // A kernel that asks where it runs may mean to give another answer there.
    let snapshot = Snapshot::plan(queue, launch).filter(|_| launch.program.sees_target.is_none());
    let Some(mut snapshot) = snapshot else { return on_device().map(drop) };
    let _shadows = SHADOWS.lock().unwrap_or_else(PoisonError::into_inner);
    let backend = &queue.info().backend;
    let describe = || Activity::new(Kind::Check, launch.label, backend);

    watch(describe, || snapshot.read_inputs())?;
    let device = match on_device().and_then(|total| queue.fence().map(|()| total)) {
        Err(error) if !matches!(error, Error::Fault(_)) => return Err(error),
        device => device,
    };
    watch(describe, || {
        // SAFETY: the lock gives this thread the shadows, and the launch borrows the views.
        let host = repeating(|| on_host(unsafe { snapshot.fill_shadows() }));
        let outcome = |result: &Result<_>| {
            result.as_ref().map_or_else(|fault| format!("a fault ({fault})"), |_| "no fault".to_owned())
        };
        let differing = Mismatch::new(launch.label, backend, outcome(&device), outcome(&host));
        let mismatch = match (device, host) {
            (Ok(device), Ok(host)) => {
                let device = snapshot.read_outputs()?.unwrap_or(device);
                // SAFETY: as above, and the host's run has ended.
                unsafe { Comparison::new(queue.info(), launch, &snapshot) }.first_difference(&device, &host)
            }
            (Ok(_), Err(Error::Fault(_))) => {
                Bounds::of(queue.info(), launch, &snapshot).must_fault().then_some(differing)
            }
            (Err(_), Ok(_)) if !Bounds::of(queue.info(), launch, &snapshot).may_fault() => Some(differing),
            // Both faulted, or the kernel is past a limit of the host's.
            (device, _) => return device.map(drop),
        };
        mismatch.map_or(Ok(()), |mismatch| Err(Error::Mismatch(Box::new(mismatch))))
    })
}
