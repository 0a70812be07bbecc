//! Points in a queue's work.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::observe::internal::watch;
use crate::observe::{Activity, Kind};

/// A mark after the work that a space had been given when [`record`](crate::ExecutionSpace::record) was called.
///
/// Use it to wait for that work alone, or to order another queue after it, as with a CUDA event. It may outlive the
/// space, and dropping it neither waits nor cancels anything.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = View::<u32, 1, _>::zeros(&space, "x", [4])?;
/// space.parallel_for("fill", 0..4, kernel!(|i| x[i] = 7))?;
/// let filled = space.record()?;
///
/// // Later work on the second queue starts after the fill.
/// let second = space.new_queue()?;
/// second.wait_for(&filled)?;
/// second.fence()?;
/// assert!(filled.is_complete()?);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias = "cudaEvent_t")]
#[derive(Clone)]
pub struct Event(pub(crate) Option<Arc<dyn Progress>>);

impl Event {
    /// Returns whether that work has ended. It does not wait, and leaves any fault for a call that does.
    #[doc(alias = "cudaEventQuery")]
    pub fn is_complete(&self) -> Result<bool> {
        self.0.as_ref().map_or(Ok(true), |progress| progress.is_reached())
    }

    /// Waits for that work, but not for what was queued later, and reports its fault.
    #[doc(alias = "cudaEventSynchronize")]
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
