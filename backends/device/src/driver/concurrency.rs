//! What a driver adds so that work can overlap.

use std::any::Any;
use std::ptr::NonNull;
use std::time::Duration;

use einkorn_core::Result;

use crate::{Driver, Handle};

/// The optional half of a [`Driver`], on the same queue.
///
/// # Safety
/// As for [`Driver`]. Work before a marker starts without any further call.
pub unsafe trait Concurrency {
    /// Another queue with the same [`context`](Driver::context).
    fn new_queue(&self) -> Result<Box<dyn Driver>>;

    /// Marks the end of the work so far. Only timed markers are asked for [`Marker::since`].
    fn record(&self, timed: bool) -> Result<Box<dyn Marker>>;

    /// Puts later work after a marker, which may be any driver's. One that this driver does not know
    /// when it downcasts it has to be waited for on the host.
    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        marker.wait()
    }

    /// Where the host finds a pinned or unified buffer, or a mailbox if that is mapped. einkorn reads
    /// single bytes of a mapped mailbox atomically, at any time.
    ///
    /// # Safety
    /// The buffer is live, and came from this driver's `allocate`.
    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>>;

    /// Queues a copy to the device. It should not wait if the source is pinned.
    ///
    /// # Safety
    /// As for [`Driver::write`]. The source stays valid and unchanged until the copy has ended.
    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()>;

    /// Queues a copy to the host. It should not wait if the target is pinned.
    ///
    /// # Safety
    /// As for [`Driver::read`]. The target stays valid until the copy has ended.
    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()>;
}

/// A point in one queue, such as a vendor's event. Any thread may use it at any time, even after the queue has gone.
///
/// # Safety
/// Once a method says that the point is reached, all work before it has ended.
pub unsafe trait Marker: Any + Send + Sync {
    /// Whether the queue has reached it.
    fn is_reached(&self) -> Result<bool>;

    /// Waits until then.
    fn wait(&self) -> Result<()>;

    /// The device's time from an earlier marker of the same queue, once both are reached. Without
    /// it, a profile waits before and after each launch.
    fn since(&self, _earlier: &dyn Marker) -> Option<Duration> {
        None
    }
}
