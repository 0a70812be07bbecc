//! Points in a queue's work.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::observe::internal::watch;
use crate::observe::{Activity, Kind};

/// The work that a space had been given when [`record`](crate::ExecutionSpace::record) was called.
///
/// It may outlive the space, and dropping it neither waits nor cancels anything.
#[derive(Clone)]
pub struct Event(pub(crate) Option<Arc<dyn Progress>>);

impl Event {
    /// Whether that work has ended. It does not wait, and leaves a fault for a call that does.
    pub fn is_complete(&self) -> Result<bool> {
        self.0.as_ref().map_or(Ok(true), |progress| progress.is_reached())
    }

    /// Waits for that work, but not for what was queued later, and reports its fault.
    pub fn wait(&self) -> Result<()> {
        let Some(progress) = &self.0 else { return Ok(()) };
        watch(|| Activity::new(Kind::Fence, "event", progress.backend()), || progress.finish())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.0.as_ref().map_or("host", |progress| progress.backend()))
    }
}

/// A point in a device's queue.
///
/// # Safety
/// Once a method says that the point is reached, all work before it has ended.
pub unsafe trait Progress: Any + Send + Sync {
    /// The device, such as `cuda:0`.
    fn backend(&self) -> &str;

    /// Whether the queue has reached it.
    fn is_reached(&self) -> Result<bool>;

    /// Waits until then. It fails only if the driver does.
    fn reach(&self) -> Result<()>;

    /// Waits likewise, and reports a fault of the work that led to it, on any queue.
    fn finish(&self) -> Result<()>;
}
