//! One allocation on a device.

use std::alloc;
use std::borrow::Cow;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::{Handle, Queue};
use crate::memory::Uses;
use crate::observe::internal::{Allocation, is_checking};
use crate::{DeviceInfo, Error, Result};

/// What an allocation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// The device's own memory.
    Device,
    /// A few bytes that kernels only write, without atomics, and the host reads after each wait.
    /// Mapped host memory saves a copy there.
    Mailbox,
    /// Host memory that the device can copy to and from while the host goes on. Only its host address is used.
    Pinned,
    /// Memory that serves as the device's own, and that the host can use whenever no work on it is pending.
    Unified,
}

impl Placement {
    /// The name of this memory on a device, for errors and observers.
    pub(crate) fn name(self, info: &DeviceInfo) -> Cow<'_, str> {
        if self == Self::Pinned {
            format!("{} pinned", info.backend).into()
        } else {
            info.backend.as_str().into()
        }
    }
}

/// One device allocation, freed on drop.
pub struct DeviceBuffer {
    queue: Arc<dyn Queue>,
    handle: Handle,
    placement: Placement,
    /// Null unless the memory is pinned or unified.
    host: *mut u8,
    shadow: Option<Shadow>,
    uses: Uses,
    /// `None` if the memory is another library's.
    allocation: Option<Allocation>,
}

// SAFETY: the pointers are to memory that the buffer owns, and the borrows of its views govern their use.
unsafe impl Send for DeviceBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for DeviceBuffer {}

impl DeviceBuffer {
    /// Allocates `bytes`, which may be 0, in the device's own memory, and leaves them uninitialised.
    pub fn new(queue: &Arc<dyn Queue>, label: &str, bytes: usize) -> Result<Self> {
        Self::placed(queue, label, bytes, Placement::Device)
    }

    /// [`new`](Self::new), in any of the device's memories.
    pub fn placed(queue: &Arc<dyn Queue>, label: &str, bytes: usize, placement: Placement) -> Result<Self> {
        let allocate = || queue.allocate(label, bytes, placement);
        let ((handle, host), allocation) =
            Allocation::new(label, &placement.name(queue.info()), bytes, allocate)?;
        let host = host.map_or(ptr::null_mut(), NonNull::as_ptr);
        let queue = Arc::clone(queue);
        let uses = Uses::new(placement == Placement::Pinned);
        let allocation = Some(allocation);
        Self { queue, handle, placement, host, shadow: None, uses, allocation }.shadowed(label, bytes)
    }

    /// Memory that another library owns. Dropping it waits for the work on it, and frees nothing.
    ///
    /// # Safety
    /// The queue's driver can use the handle as one of its own that has this many bytes, until the drop.
    pub unsafe fn foreign(queue: &Arc<dyn Queue>, label: &str, handle: Handle, bytes: usize) -> Result<Self> {
        let queue = Arc::clone(queue);
        let placement = Placement::Device;
        let host = ptr::null_mut();
        Self { queue, handle, placement, host, shadow: None, uses: Uses::new(false), allocation: None }
            .shadowed(label, bytes)
    }

    fn shadowed(mut self, label: &str, bytes: usize) -> Result<Self> {
        if is_checking() && self.placement != Placement::Pinned {
            self.shadow = Some(Shadow::new(label, bytes)?);
        }
        Ok(self)
    }

    /// The queue that made the buffer.
    pub fn queue(&self) -> &Arc<dyn Queue> {
        &self.queue
    }

    /// The driver's name for the buffer.
    pub fn handle(&self) -> Handle {
        self.handle
    }

    /// Which memory it is in.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// The name of that memory, such as `cuda:0`.
    pub fn memory(&self) -> Cow<'_, str> {
        self.placement.name(self.queue.info())
    }

    /// What queues have pending on it.
    #[inline]
    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    /// Where the origins of its views count from. It is null, but under `EINKORN_CHECK` it is host
    /// memory of the buffer's size, so that a kernel's closure can run on the views that it holds.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.shadow.as_ref().map_or(ptr::null_mut(), |shadow| shadow.block.as_ptr())
    }

    /// The bytes from the start of the buffer to the origin of one of its views.
    #[inline]
    pub fn offset(&self, origin: *mut u8) -> usize {
        origin.addr() - self.base().addr()
    }

    /// The host's address of the byte at this offset, if the memory is pinned or unified.
    pub fn host_address(&self, offset: usize) -> Option<*mut u8> {
        (!self.host.is_null()).then(|| self.host.wrapping_add(offset))
    }

    /// Waits until the host may read the memory, or also write it, and reports a fault of that work.
    pub fn settle(&self, writes: bool) -> Result<()> {
        if !self.uses.is_tracked() {
            return self.queue.fence();
        }
        self.uses.conflicts(None, writes).iter().try_for_each(|event| event.finish())
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        let is_idle = || self.uses.conflicts(None, true).iter().all(|event| event.reach().is_ok());
        let Some(allocation) = &mut self.allocation else {
            // A wait fails only on a device that runs nothing more.
            let _ = (is_idle(), self.queue.drain());
            return;
        };
        allocation.free(|| {
            // Memory that a device might still be using is better lost than used again.
            if is_idle() {
                // SAFETY: this queue made the handle, no other has work on it, and nothing can name it after this.
                unsafe { self.queue.free(self.handle) }
            }
        });
    }
}

/// Uninitialised host memory, whose pages cost nothing until a check touches them.
struct Shadow {
    block: NonNull<u8>,
    layout: alloc::Layout,
}

impl Shadow {
    fn new(label: &str, bytes: usize) -> Result<Self> {
        let layout = alloc::Layout::from_size_align(bytes.max(1), 64).ok();
        let shadow = layout.and_then(|layout| {
            // SAFETY: the size is not 0.
            NonNull::new(unsafe { alloc::alloc(layout) }).map(|block| Self { block, layout })
        });
        shadow.ok_or_else(|| Error::Allocation {
            label: label.to_owned(),
            memory: "host".to_owned(),
            reason: format!("EINKORN_CHECK needs {bytes} bytes for its copy, and the system refused them"),
        })
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        unsafe { alloc::dealloc(self.block.as_ptr(), self.layout) }
    }
}
