//! The observer that `EINKORN_PROFILE` asks for.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::report::{Report, Thread};
use super::summary::Summary;
use super::trace::Trace;
use super::{Activity, DeviceTime, Observer, ranges};
use crate::Error;

struct State {
    report: Box<dyn Report>,
    /// What has begun and not ended, by id. `process::exit` runs no destructor that would end it.
    open: BTreeMap<u64, (Activity, Thread)>,
}

/// `None` once the process is ending.
static STATE: Mutex<Option<State>> = Mutex::new(None);

fn with_state(update: impl FnOnce(&mut State)) {
    STATE.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(update);
}

struct Profiler;

impl Observer for Profiler {
    fn begin(&self, activity: &Activity) {
        static THREADS: AtomicU64 = AtomicU64::new(1);
        thread_local!(static NUMBER: u64 = THREADS.fetch_add(1, Relaxed));
        let name = std::thread::current().name().map(str::to_owned);
        let thread = Thread { number: NUMBER.with(|&number| number), name };
        with_state(|state| drop(state.open.insert(activity.id, (activity.clone(), thread))));
    }

    fn end(&self, activity: &Activity, error: Option<&Error>) {
        let duration = activity.start.elapsed();
        with_state(|state| {
            if let Some((_, thread)) = state.open.remove(&activity.id) {
                state.report.ended(activity, &thread, duration, error);
            }
        });
    }

    fn wants_device_times(&self) -> bool {
        true
    }

    fn ran(&self, activity: &Activity, time: &DeviceTime) {
        with_state(|state| state.report.ran(activity, time));
    }
}

/// No call is there to return an error to, and the program's own work is worth more than its profile.
pub(super) fn complain(reason: &str) {
    let _ = writeln!(io::stderr(), "einkorn: no profile is made: {reason}");
}

pub(super) fn from_environment() -> Option<Arc<dyn Observer>> {
    let value = std::env::var_os("EINKORN_PROFILE").filter(|value| !value.is_empty() && value != "0")?;
    let observer = match value.to_str().and_then(ranges::named) {
        Some(vendor) => vendor.load(),
        None => start(Path::new(&value)).map(|()| Arc::new(Profiler) as _),
    };
    observer.inspect_err(|reason| complain(reason)).ok()
}

pub(super) fn at_exit(function: extern "C" fn()) -> Result<(), String> {
    // SAFETY: this is the C library's declaration.
    unsafe extern "C" {
        safe fn atexit(function: extern "C" fn()) -> c_int;
    }
    if atexit(function) == 0 { Ok(()) } else { Err("the C library takes no more exit handlers".to_owned()) }
}

fn start(value: &Path) -> Result<(), String> {
    let report: Box<dyn Report> = if value.as_os_str() == "1" {
        Box::<Summary>::default()
    } else if value.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        Box::new(Trace::create(value)?)
    } else {
        return Err(format!(
            "EINKORN_PROFILE is `{}`; set it to 1, to nvtx, to roctx, or to a file that ends in .json",
            value.display()
        ));
    };
    *STATE.lock().unwrap_or_else(PoisonError::into_inner) = Some(State { report, open: BTreeMap::new() });
    at_exit(finish)
}

extern "C" fn finish() {
    let state = STATE.lock().unwrap_or_else(PoisonError::into_inner).take();
    let Some(State { mut report, open }) = state else { return };
    for (activity, thread) in open.values().rev() {
        report.ended(activity, thread, activity.start.elapsed(), None);
    }
    if let Err(reason) = report.finish() {
        complain(&reason);
    }
}
