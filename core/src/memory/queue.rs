//! A device's queue, as views and spaces see it.

use std::sync::Arc;

use crate::launch::Launch;
use crate::{DeviceInfo, Layout, Result};

/// A driver's name for one allocation or one compiled function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub u64);

/// Where a space allocates.
#[derive(Clone)]
pub enum Location {
    /// The host's heap.
    Host,
    /// A device, through the queue that orders all work on the allocation.
    Device(Arc<dyn Queue>),
}

impl Location {
    /// The name that errors use.
    pub fn name(&self) -> &str {
        match self {
            Self::Host => "host",
            Self::Device(queue) => &queue.info().backend,
        }
    }

    /// The layout that suits a parallel first subscript.
    pub fn default_layout(&self) -> Layout {
        match self {
            Self::Host => Layout::Right,
            Self::Device(queue) => queue.info().default_layout,
        }
    }
}

/// One device allocation, freed on drop.
pub struct DeviceBuffer {
    queue: Arc<dyn Queue>,
    handle: Handle,
}

impl DeviceBuffer {
    /// Allocates `bytes`, which may be 0, and leaves them uninitialised.
    pub fn new(queue: &Arc<dyn Queue>, label: &str, bytes: usize) -> Result<Self> {
        Ok(Self { handle: queue.allocate(label, bytes)?, queue: Arc::clone(queue) })
    }

    /// The queue that made the buffer.
    pub fn queue(&self) -> &Arc<dyn Queue> {
        &self.queue
    }

    /// The driver's name for the buffer.
    pub fn handle(&self) -> Handle {
        self.handle
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        // SAFETY: this queue made the handle, and nothing can name it after this.
        unsafe { self.queue.free(self.handle) }
    }
}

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

/// An ordered queue of work on one device.
///
/// A buffer belongs to the queue that made it. Another queue that [`reaches`](Self::reaches) it may
/// launch on it or copy from it, but waits for the owner first and for itself afterwards. So work
/// is only ever pending on a buffer's own queue.
///
/// # Safety
/// Each method must do what it says, in the order of submission.
pub unsafe trait Queue: Send + Sync {
    /// The device.
    fn info(&self) -> &DeviceInfo;

    /// Equal for queues that can use each other's buffers.
    fn context(&self) -> usize;

    /// Whether this queue can use the buffer.
    fn reaches(&self, buffer: &DeviceBuffer) -> bool {
        self.context() == buffer.queue.context()
    }

    /// Allocates uninitialised memory, aligned for any element.
    fn allocate(&self, label: &str, bytes: usize) -> Result<Handle>;

    /// Frees a buffer once the work queued on it has ended.
    ///
    /// # Safety
    /// The handle comes from this queue's `allocate`, and is not used again.
    unsafe fn free(&self, buffer: Handle);

    /// Copies bytes to the device. The source is free again on return.
    ///
    /// # Safety
    /// Both ranges are in bounds, and the caller has the only access to the target, which is this queue's.
    unsafe fn upload(&self, to: &DeviceBuffer, offset: usize, from: *const u8, bytes: usize) -> Result<()>;

    /// Waits, reports a pending fault, and copies bytes to the host. It waits even when `bytes` is 0.
    ///
    /// # Safety
    /// Both ranges are in bounds, and the buffer is this queue's.
    unsafe fn download(&self, to: *mut u8, from: &DeviceBuffer, offset: usize, bytes: usize) -> Result<()>;

    /// Queues a copy of elements of `size` bytes, matched by index.
    ///
    /// # Safety
    /// Both regions are in bounds and share no element. The caller has the only access to the
    /// target, which is injective and this queue's. This queue reaches the source.
    unsafe fn copy(&self, to: Region<'_>, from: Region<'_>, extents: &[usize], size: usize) -> Result<()>;

    /// Queues a fill of every element with the `size` bytes at `value`, or with zeros for null.
    ///
    /// # Safety
    /// As for the target of `copy`. The bytes may include uninitialised padding.
    unsafe fn fill(&self, to: Region<'_>, extents: &[usize], value: *const u8, size: usize) -> Result<()>;

    /// Queues a kernel. A reduction or a scan also waits, and writes its total to `result`.
    ///
    /// # Safety
    /// The arguments are the program's captures, borrowed as it says, and `result` has room for the total.
    unsafe fn launch(&self, launch: &Launch<'_>, result: *mut u8) -> Result<()>;

    /// Waits for all queued work, and reports its first fault.
    fn fence(&self) -> Result<()>;
}
