//! At the end of the process, a fault that no call has returned fails it, as it would have on the host.

use std::sync::{Arc, Mutex, Once, PoisonError, Weak, mpsc};
use std::time::Duration;

use einkorn_core::Error;

use super::faults::print_unreported;
use super::order::SharedStream;
use crate::fork::is_forked;

/// How long the end of a process waits for kernels, which may never end.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The status after a panic.
const FAILURE: i32 = 101;

static QUEUES: Mutex<Vec<Weak<SharedStream>>> = Mutex::new(Vec::new());

/// Looks at a queue when the process ends, unless it has been dropped by then.
pub(super) fn watch(stream: &Arc<SharedStream>) {
    static HANDLER: Once = Once::new();
    // SAFETY: the handler is a function of this program. The driver's own are older, and so run after it.
    HANDLER.call_once(|| _ = unsafe { libc::atexit(at_exit) });
    let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
    if queues.len() == queues.capacity() {
        queues.retain(|known| known.strong_count() > 0);
    }
    queues.push(Arc::downgrade(stream));
}

extern "C" fn at_exit() {
    if is_forked() {
        return;
    }
    let mut queues: Vec<_> =
        QUEUES.lock().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade).collect();
    // A queue that is locked has a thread that waits for it.
    queues.retain(|stream| stream.try_lock().is_some_and(|stream| stream.faults.may_have_faulted()));
    if queues.is_empty() {
        return;
    }
    let (sender, receiver) = mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || {
        let fault = queues.iter().find_map(|stream| match stream.lock().wait() {
            Err(Error::Fault(fault)) => Some(fault),
            _ => None,
        });
        sender.send(fault)
    });
    if let Ok(Some(fault)) = receiver.recv_timeout(TIMEOUT) {
        print_unreported(&fault);
        // SAFETY: unlike `exit`, this may be called from a handler.
        unsafe { libc::_exit(FAILURE) }
    }
}
