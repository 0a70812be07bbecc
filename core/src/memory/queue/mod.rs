//! A device's queue, as views see it. `launch::Launcher` adds the kernels.

mod buffer;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

pub use buffer::{DeviceBuffer, Placement};

use super::Progress;
use crate::observe::internal::Drain;
use crate::{DeviceInfo, Result};

/// A driver's name for one allocation or one compiled function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub u64);

/// Strided elements in a device buffer.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// The allocation.
    pub buffer: &'a DeviceBuffer,
    /// Bytes from its start to the element at index zero.
    pub offset: usize,
    /// The stride of each axis, in elements.
    pub strides: &'a [usize],
}

/// Which way bytes cross the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host to the device.
    Upload,
    /// From the device to the host.
    Download,
}

/// A vendor's own name for a queue.
#[derive(Clone, Copy, Debug)]
pub struct Native {
    /// The stream or the command queue.
    pub queue: Handle,
    /// Whether a buffer's handle is an address. If not, it is a `cl_mem`.
    pub addresses: bool,
}

/// What a graph keeps for one queue.
pub trait Recording: Any + Send + Sync {
    /// What has been done with it.
    fn tally(&self) -> Tally;
}

/// The calls that a recording has made to its driver.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// The vendor's graphs that were built.
    pub instantiations: usize,
    /// The times that one was queued.
    pub replays: usize,
}

/// An ordered queue of work on one device.
///
/// It can work on any buffer that it [`reaches`](Self::reaches). That work comes after what other
/// queues have pending on the buffer, unless both only read.
///
/// # Safety
/// Each method must do what it says, in the order of submission.
pub unsafe trait Queue: Drain {
    /// The device.
    fn info(&self) -> &DeviceInfo;

    /// Equal for queues that can use each other's buffers.
    fn context(&self) -> usize;

    /// Whether this queue can use the buffer.
    fn reaches(&self, buffer: &DeviceBuffer) -> bool {
        self.context() == buffer.queue().context()
    }

    /// The end of the work so far.
    fn record(&self) -> Result<Arc<dyn Progress>>;

    /// Puts later work after a point in any queue.
    fn wait_for(&self, point: &dyn Progress) -> Result<()>;

    /// Starts to note the uses of one of this queue's buffers, so that others can use it.
    fn track(&self, buffer: &DeviceBuffer) -> Result<()>;

    /// Allocates uninitialised memory, aligned for any element. Pinned and unified memory come with the host's address.
    fn allocate(
        &self,
        label: &str,
        bytes: usize,
        placement: Placement,
    ) -> Result<(Handle, Option<NonNull<u8>>)>;

    /// Frees a buffer once the work queued on it has ended.
    ///
    /// # Safety
    /// The handle comes from this queue's `allocate`, and is not used again.
    unsafe fn free(&self, buffer: Handle);

    /// Copies bytes to the device. The source is free again on return.
    ///
    /// # Safety
    /// Both ranges are in bounds, and the caller has the only access to the target, which this queue reaches.
    unsafe fn upload(&self, to: &DeviceBuffer, offset: usize, from: *const u8, bytes: usize) -> Result<()>;

    /// Waits, reports a pending fault, and copies bytes to the host. It waits even when `bytes` is 0.
    ///
    /// # Safety
    /// Both ranges are in bounds, and this queue reaches the buffer.
    unsafe fn download(&self, to: *mut u8, from: &DeviceBuffer, offset: usize, bytes: usize) -> Result<()>;

    /// Queues a copy between a device's buffer and a pinned one, each with an offset.
    ///
    /// # Safety
    /// Both ranges are in bounds and not empty. This queue reaches both, and the caller has the only access to the target.
    unsafe fn transfer(
        &self,
        direction: Direction,
        device: (&DeviceBuffer, usize),
        pinned: (&DeviceBuffer, usize),
        bytes: usize,
    ) -> Result<()>;

    /// Queues a copy of elements of `size` bytes, matched by index.
    ///
    /// # Safety
    /// Both regions are in bounds and share no element. The caller has the only access to the
    /// target, which is injective. This queue reaches both, and neither is pinned.
    unsafe fn copy(&self, to: Region<'_>, from: Region<'_>, extents: &[usize], size: usize) -> Result<()>;

    /// Queues a fill of every element with the `size` bytes at `value`, or with zeros for null.
    ///
    /// # Safety
    /// As for the target of `copy`. The bytes are all initialised.
    unsafe fn fill(&self, to: Region<'_>, extents: &[usize], value: *const u8, size: usize) -> Result<()>;

    /// Waits for all queued work, and reports its first fault.
    fn fence(&self) -> Result<()>;

    /// Starts to gather launches for a graph, and takes the recording. It does neither, and gives false, if the
    /// device has no graphs or another graph is open.
    ///
    /// # Safety
    /// A recording comes from this queue's `close_graph`, and is dropped before the queue.
    unsafe fn open_graph(&self, recording: &mut Option<Box<dyn Recording>>) -> bool;

    /// Queues what has been gathered, and gives the recording back.
    ///
    /// # Safety
    /// The caller opened the graph, and drops the recording before the queue.
    unsafe fn close_graph(&self) -> (Option<Box<dyn Recording>>, Result<()>);

    /// Lets other code put work on the vendor's queue, in order with this one's, until [`close_native`](Self::close_native).
    /// The vendor's context is then current in the calling thread.
    fn open_native(&self) -> Result<Native>;

    /// # Safety
    /// It follows an `open_native` that succeeded, once.
    unsafe fn close_native(&self);

    /// Orders other code's use of a buffer that this queue reaches. Call it before that work is queued, and after.
    fn touch(&self, buffer: &DeviceBuffer, writes: bool) -> Result<()>;
}
