//! The interface between einkorn and a vendor's runtime.

mod concurrency;
mod forward;
mod graphs;

use std::mem::MaybeUninit;

pub use concurrency::{Concurrency, Marker};
use einkorn_core::internal::{Handle, MAX_VIEWS, Placement};
use einkorn_core::{DeviceInfo, Result};
pub(crate) use forward::forward_unordered;
pub use graphs::{Graphs, Replay, Step};

/// The language that a driver compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// CUDA C++ for NVRTC, with no headers.
    Cuda,
    /// HIP C++ for hipRTC, with no headers.
    Hip,
    /// OpenCL C 1.2.
    OpenCl,
}

/// One translation unit.
///
/// CUDA and HIP text is the same for every device. It needs the macro `EK_WAVE` defined as the
/// device's wave width.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Source<'a> {
    /// The label of the launch that needs it, for errors.
    pub label: &'a str,
    /// The source text.
    pub text: &'a str,
    /// Whether the compiler may fuse a multiply and an add. If not, the driver must turn that off.
    pub fuse: bool,
}

impl<'a> Source<'a> {
    /// A unit that is compiled without fusing.
    pub fn new(label: &'a str, text: &'a str) -> Self {
        Self { label, text, fuse: false }
    }
}

/// The size of one launch, on one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dimensions {
    /// Blocks, or work-groups.
    pub blocks: u32,
    /// Threads in each.
    pub threads: u32,
    /// Bytes of dynamic shared memory in each. With the kernel's own, they are within `team_memory`.
    pub shared_bytes: u32,
}

impl Dimensions {
    /// A launch with no dynamic shared memory.
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads, shared_bytes: 0 }
    }
}

/// One in-order queue on one device: allocate, copy, compile, launch and wait.
///
/// einkorn calls it from any thread, but makes one call at a time to each driver.
///
/// # Safety
/// Each method must do what it says, and queued work must take effect in the order of the calls.
/// Compiled code must follow the source, with IEEE arithmetic as far as `info` claims it.
pub unsafe trait Driver: Send + Sync + 'static {
    /// The device.
    fn info(&self) -> &DeviceInfo;

    /// The language of `compile`.
    fn dialect(&self) -> Dialect;

    /// A number that is equal for two live drivers only if each can use the other's buffers, such as
    /// the address of the vendor's context.
    fn context(&self) -> usize;

    /// All that decides the output of `compile` besides its argument: compiler, version, target and
    /// options. It is part of the disk cache's key. An empty string keeps the driver out of that cache.
    fn compiler(&self) -> &str;

    /// Compiles source to an image that `load` takes, in this process or a later one. A refusal is
    /// [`Error::Compile`](einkorn_core::Error::Compile).
    fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>>;

    /// Loads an image and finds the named kernels, which live as long as the driver.
    ///
    /// # Safety
    /// The image is whole, and came from a `compile` with the same `compiler`.
    unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>>;

    /// The most threads in a block of this kernel, which its registers may hold below the device's limit.
    ///
    /// # Safety
    /// The kernel came from this driver's `load`.
    unsafe fn max_block(&self, kernel: Handle) -> Result<usize>;

    /// Allocates at least one uninitialised byte, aligned to 16 or more. `None` means out of memory.
    ///
    /// Pinned and unified memory are asked for only if there is [`concurrency`](Self::concurrency), and `info` claims them.
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>>;

    /// Frees a buffer, but not before the work queued on it has ended.
    ///
    /// # Safety
    /// The buffer came from this driver's `allocate`, and is not used again.
    unsafe fn free(&self, buffer: Handle);

    /// Copies to the device after all queued work. The source is free again on return.
    ///
    /// # Safety
    /// The buffer is live, and the range is within it and not empty. Bytes for a mailbox are initialised.
    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()>;

    /// Waits for all queued work, and copies to the host.
    ///
    /// # Safety
    /// As for `write`.
    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()>;

    /// Queues a copy between two ranges, each a buffer and an offset.
    ///
    /// # Safety
    /// As for `write`. The ranges do not overlap, and neither is a mailbox.
    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()>;

    /// Queues a fill with zeros.
    ///
    /// # Safety
    /// As for `write`. The buffer is not a mailbox.
    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()>;

    /// Queues a kernel. Its parameters are a pointer for each buffer, and then one struct by value. In
    /// OpenCL, a launch with shared bytes has one more at the end, a `__local` pointer to them.
    /// This is the warm path, and should not allocate.
    ///
    /// # Safety
    /// The arguments suit the kernel. There are at most [`MAX_BUFFERS`] buffers, and fewer than 2^31
    /// threads in all.
    unsafe fn launch(
        &self,
        kernel: Handle,
        dimensions: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()>;

    /// Waits for all queued work.
    fn fence(&self) -> Result<()>;

    /// Further queues, events and memory that the host can reach. Without them, programs get one
    /// queue, and einkorn waits on the host wherever it would have used an event.
    fn concurrency(&self) -> Option<&dyn Concurrency> {
        None
    }

    /// Sequences of launches that are queued by one call. Without them, a `Graph` launches each kernel.
    fn graphs(&self) -> Option<&dyn Graphs> {
        None
    }

    /// The vendor's queue, for other libraries to use, with its context made current in this thread.
    ///
    /// Give it only if the queue, the buffers' handles and [`context`](Self::context) are the objects of the dialect's
    /// own API: a `CUstream`, a `hipStream_t` or a `cl_command_queue`, and so on.
    fn native(&self) -> Result<Option<Handle>> {
        Ok(None)
    }
}

/// The most buffers that [`Driver::launch`] is given.
pub const MAX_BUFFERS: usize = MAX_VIEWS + 8;

/// Bytes as a driver takes them.
pub(crate) fn as_uninit(bytes: &[u8]) -> &[MaybeUninit<u8>] {
    // SAFETY: the layouts are the same, and nothing can be written through the result.
    unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) }
}
