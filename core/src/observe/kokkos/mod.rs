//! The observer that `KOKKOS_TOOLS_LIBS` asks for.
//!
//! Those tools take no lock, and keep one stack. So calls take turns, and while one thread's kernel or copy is open,
//! another's is left out and counted. To make it wait instead could deadlock the program.

mod library;

use std::io::{self, Write};
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use library::{Functions, SpaceHandle, device_id};

use super::profile::{at_exit, complain};
use super::{Activity, Kind, Observer};
use crate::{Error, Result};

/// `None` once the process is ending.
static TOOL: Mutex<Option<Tool>> = Mutex::new(None);
static WANTS_FENCES: AtomicBool = AtomicBool::new(false);
static QUEUES: Mutex<Vec<Weak<dyn Drain>>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn from_environment() -> Option<Arc<dyn Observer>> {
    let list = std::env::var_os("KOKKOS_TOOLS_LIBS")?;
    // A filter loads the next one itself.
    let first = list.to_string_lossy().split(';').next().filter(|first| !first.is_empty())?.to_owned();
    let started = Functions::load(Path::new(&first)).and_then(|functions| {
        WANTS_FENCES.store(functions.wants_fences, Relaxed);
        *lock(&TOOL) = Some(Tool { functions, work: None, regions: Vec::new(), late_pops: 0, left_out: 0 });
        at_exit(finish)
    });
    started.inspect_err(|reason| complain(&format!("KOKKOS_TOOLS_LIBS names `{first}`: {reason}"))).ok()?;
    Some(Arc::new(Kokkos))
}

/// A queue that a tool can wait for.
pub trait Drain: Send + Sync {
    /// Waits for all queued work, and leaves a fault for a call that reports it.
    fn drain(&self) -> Result<()>;
}

/// Notes a new queue, if a tool needs all to be waited for. The environment has been read.
pub fn enrol(queue: Weak<dyn Drain>) {
    if WANTS_FENCES.load(Relaxed) {
        let mut queues = lock(&QUEUES);
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(queue);
    }
}

/// No queue is locked at these activities. Nor may the tool be, since an allocation locks the two the other way round.
fn fence(kind: Kind) {
    if kind.is_kernel() || matches!(kind, Kind::Region | Kind::Copy) {
        let queues = lock(&QUEUES).clone();
        // A device that has failed says so to the program's next call.
        queues.iter().filter_map(Weak::upgrade).for_each(|queue| drop(queue.drain()));
    }
}

struct Kokkos;

impl Observer for Kokkos {
    fn begin(&self, activity: &Activity) {
        fence(activity.kind);
        if let Some(tool) = lock(&TOOL).as_mut() {
            tool.begin(activity);
        }
    }

    fn end(&self, activity: &Activity, error: Option<&Error>) {
        fence(activity.kind);
        if let Some(tool) = lock(&TOOL).as_mut() {
            tool.end(activity, error.is_none());
        }
    }
}

/// A kernel or a copy that the tool has seen begin.
struct Work {
    activity: u64,
    /// The pattern, and the tool's number for the kernel.
    kernel: Option<(usize, u64)>,
}

struct Tool {
    functions: Functions,
    work: Option<Work>,
    /// The ids of the regions that it has seen begin.
    regions: Vec<u64>,
    /// The regions that have ended under `work`.
    late_pops: usize,
    left_out: u64,
}

/// Calls one of the tool's functions, if it has that one.
macro_rules! call {
    ($function:expr $(, $argument:expr)*) => {
        if let Some(function) = $function {
            // SAFETY: the arguments are as Kokkos gives them, and the tool's lock is held.
            unsafe { function($($argument),*) }
        }
    };
}

impl Tool {
    fn begin(&mut self, activity: &Activity) {
        let functions = &self.functions;
        let label = activity.c_label();
        let pattern = [Kind::For, Kind::Reduce, Kind::Scan].iter().position(|&kind| kind == activity.kind);
        match (activity.kind, pattern) {
            (Kind::Free, _) => {
                let space = SpaceHandle::of(&activity.space);
                call!(
                    functions.deallocate,
                    space,
                    label.as_ptr(),
                    address(activity.allocation),
                    activity.bytes
                );
            }
            (Kind::Region | Kind::Copy, _) | (_, Some(_)) if self.work.is_some() => self.left_out += 1,
            (Kind::Region, _) => {
                call!(functions.push_region, label.as_ptr());
                self.regions.push(activity.id);
            }
            (Kind::Copy, _) => {
                let (from, to) = activity.space.split_once(" to ").unwrap_or_default();
                let [from, to] = [from, to].map(SpaceHandle::of);
                let name = label.as_ptr();
                call!(functions.begin_copy, to, name, ptr::null(), from, name, ptr::null(), activity.bytes);
                self.work = Some(Work { activity: activity.id, kernel: None });
            }
            (_, Some(pattern)) => {
                let mut number = 0;
                call!(functions.kernels[pattern].0, label.as_ptr(), device_id(&activity.space), &mut number);
                self.work = Some(Work { activity: activity.id, kernel: Some((pattern, number)) });
            }
            _ => {}
        }
    }

    fn end(&mut self, activity: &Activity, succeeded: bool) {
        if activity.kind == Kind::Allocate && succeeded {
            let space = SpaceHandle::of(&activity.space);
            let label = activity.c_label();
            call!(self.functions.allocate, space, label.as_ptr(), address(activity.id), activity.bytes);
        }
        self.late_pops += self.regions.extract_if(.., |id| *id == activity.id).count();
        if self.work.as_ref().is_none_or(|work| work.activity == activity.id) {
            self.unwind();
        }
    }

    /// Ends the work, and the regions that had to wait for that.
    fn unwind(&mut self) {
        match self.work.take().map(|work| work.kernel) {
            Some(Some((pattern, number))) => call!(self.functions.kernels[pattern].1, number),
            Some(None) => call!(self.functions.end_copy),
            None => {}
        }
        for _ in 0..std::mem::take(&mut self.late_pops) {
            call!(self.functions.pop_region);
        }
    }
}

/// What stands for an allocation's address. Tools only match it with the one that is freed, and OpenCL has none.
fn address(allocation: u64) -> *const std::ffi::c_void {
    ptr::without_provenance(256 * (allocation as usize + 1))
}

extern "C" fn finish() {
    let Some(mut tool) = lock(&TOOL).take() else { return };
    // The tool for stacks aborts if a region is open, and `process::exit` ends none.
    tool.late_pops += tool.regions.len();
    tool.unwind();
    call!(tool.functions.finalize);
    if tool.left_out > 0 {
        let what =
            "kernels, copies or regions began under another thread's, and the Kokkos tool was not told";
        let _ = writeln!(io::stderr(), "einkorn: {} {what}", tool.left_out);
    }
}
