//! `EINKORN_CHECK`: runs each device launch again on the host, and compares.
//!
//! While it is set, each device buffer has a shadow in host memory, and the origins of its views point
//! there. So the kernel's own closure runs on the very views that it captured, however deep they sit.
//!
//! If the two runs differ in any bit, [`tolerance`] finds how far they may.

mod compare;
mod leaf;
mod snapshot;
mod tolerance;

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use compare::Comparison;
use einkorn_core::internal::{Arguments, Launch, Queue};
use einkorn_core::observe::internal::{repeating, watch};
use einkorn_core::observe::{Activity, Kind, Mismatch};
use einkorn_core::{Error, Result};
use einkorn_ir::Constant;
use snapshot::Snapshot;
use tolerance::Tolerances;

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

    let Some(mut snapshot) = Snapshot::plan(queue, launch) else { return on_device().map(drop) };
    // A kernel that asks where it runs may mean to give another answer there.
    if let Some((file, line)) = launch.program.sees_target {
        passed_over(launch, &format!("at {file}:{line} it can tell where it runs"));
        return on_device().map(drop);
    }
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
                let comparison = unsafe { Comparison::new(queue.info(), launch, &snapshot) };
                let mismatch = comparison.first_difference(&device, &host);
                if mismatch.is_none() && comparison.has_unbounded_difference() {
                    passed_over(
                        launch,
                        "some of its results differ, and may depend on the order of threads or on rounding",
                    );
                }
                mismatch
            }
            (Ok(_), Err(Error::Fault(_))) if Tolerances::of(queue.info(), launch, &snapshot).must_fault() => {
                Some(differing)
            }
            (Err(_), Ok(_)) if !Tolerances::of(queue.info(), launch, &snapshot).may_fault() => {
                Some(differing)
            }
            (Err(fault), Err(Error::Fault(_))) => return Err(fault),
            (device, host) => {
                let reason = match host {
                    Ok(_) | Err(Error::Fault(_)) => {
                        "it faults on one side only, which the order of threads or rounding may decide"
                            .to_owned()
                    }
                    Err(refusal) => format!("the host cannot run it: {refusal}"),
                };
                passed_over(launch, &reason);
                return device.map(drop);
            }
        };
        mismatch.map_or(Ok(()), |mismatch| Err(Error::Mismatch(Box::new(mismatch))))
    })
}

/// Names a launch that cannot be compared, once for each label and reason.
fn passed_over(launch: &Launch<'_>, reason: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let line = format!("einkorn: EINKORN_CHECK cannot compare kernel `{}`: {reason}\n", launch.label);
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(line.clone()) {
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
