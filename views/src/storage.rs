//! The memory that a view owns.

use std::alloc;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn_core::internal::{DeviceBuffer, Location};
use einkorn_core::observe::internal::Allocation;
use einkorn_core::{Error, Layout, Result};

use crate::copy::{Elements, Place};
use crate::{geometry, shape};

/// A cache line, and the widest vector.
const HOST_ALIGNMENT: usize = 64;
/// The bytes from which a view is large.
const LARGE: usize = 4 << 20;
/// Caches fetch neighbouring lines together, so a tile's short rows should not straddle their groups.
const LARGE_ALIGNMENT: usize = 256;

/// Whether new memory is cleared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Contents {
    Zeros,
    Uninitialised,
}

/// The error for memory that cannot be had.
#[cold]
pub(crate) fn refusal(label: &str, location: &Location, reason: String) -> Error {
    Error::Allocation { label: label.to_owned(), memory: location.name().into_owned(), reason }
}

/// The error for a request that the host's allocator turned down.
#[cold]
pub(crate) fn out_of_host_memory(label: &str, len: usize, size: usize) -> Error {
    refusal(label, &Location::Host, format!("the system refused {} bytes", len as u128 * size as u128))
}

/// Aligned bytes on the host's heap.
pub(crate) struct HostBuffer {
    block: NonNull<u8>,
    layout: alloc::Layout,
    start: *mut u8,
    allocation: Allocation,
}

impl HostBuffer {
    /// Allocates `len` elements of `size` bytes.
    pub(crate) fn new(
        label: &str,
        len: usize,
        size: usize,
        align: usize,
        contents: Contents,
    ) -> Result<Self> {
        let refuse = || out_of_host_memory(label, len, size);
        // Asked for a large alignment, `alloc_zeroed` writes every page. Asked for none, it calls
        // `calloc`, whose pages cost nothing until they are touched.
        let bytes = len.checked_mul(size).ok_or_else(refuse)?;
        let (shift, least) = if bytes < LARGE { (0, HOST_ALIGNMENT) } else { (stagger(), LARGE_ALIGNMENT) };
        let align = align.max(least);
        let bytes = bytes.checked_add(shift + align).ok_or_else(refuse)?;
        let layout = alloc::Layout::array::<u8>(bytes).map_err(|_| refuse())?;
        let (block, allocation) = Allocation::new(label, "host", len * size, || {
            // SAFETY: the size is at least `align`, so it is not 0.
            let block = unsafe {
                match contents {
                    Contents::Zeros => alloc::alloc_zeroed(layout),
                    Contents::Uninitialised => alloc::alloc(layout),
                }
            };
            NonNull::new(block).ok_or_else(refuse)
        })?;
        advise_huge_pages(block, bytes);
        let start = block.as_ptr().map_addr(|address| (address + shift).next_multiple_of(align));
        Ok(Self { block, layout, start, allocation })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        self.allocation.free(|| unsafe { alloc::dealloc(self.block.as_ptr(), self.layout) });
    }
}

/// Bytes to skip before a large view. The system starts each on a page, so without this the streams
/// of one loop would compete for the same cache sets.
fn stagger() -> usize {
    static VIEWS: AtomicUsize = AtomicUsize::new(0);
    VIEWS.fetch_add(1, Relaxed) % 16 * 5 * LARGE_ALIGNMENT
}

/// Asks for 2 MiB pages, which take far fewer page faults and TLB entries. Many systems give them
/// only on request.
#[cfg(all(target_os = "linux", not(miri)))]
fn advise_huge_pages(block: NonNull<u8>, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let start = block.as_ptr().map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        let whole = (block.addr().get() + bytes - start.addr()) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is inside the block, and this advice changes no contents. A refusal is harmless.
        unsafe { libc::madvise(start.cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise_huge_pages(_: NonNull<u8>, _: usize) {}

enum Memory {
    Host(HostBuffer),
    Device(DeviceBuffer),
}

/// What an owning view has beyond a borrowed one.
///
/// Both have the same fields, so that a borrowed view can dereference to an owning one. The owner
/// therefore sits on the heap just before the bytes of the label, and is found from there.
pub(crate) struct Owner {
    memory: Memory,
    /// The layout that was asked for, which strides cannot tell when extents are 0 or 1.
    layout: Layout,
}

/// The pointers of a new owning view.
pub(crate) struct Pointers {
    pub(crate) origin: *mut u8,
    pub(crate) label: NonNull<str>,
    pub(crate) buffer: Option<NonNull<DeviceBuffer>>,
}

/// A view to allocate, with its type and rank erased.
pub(crate) struct Request<'a> {
    pub(crate) label: &'a str,
    pub(crate) extents: &'a [usize],
    pub(crate) strides: &'a [usize],
    pub(crate) layout: Layout,
    pub(crate) element: alloc::Layout,
    pub(crate) contents: Contents,
}

impl Request<'_> {
    /// The elements from the first to the last, if the view has a writable one's invariants.
    pub(crate) fn span(&self, location: &Location) -> Result<usize> {
        let (&Self { label, extents, strides, .. }, size) = (self, self.element.size());
        let span = geometry::checked_span(extents, strides, size).ok_or_else(|| {
            let reason = format!("extents {extents:?} of {size}-byte elements span 2^63 bytes or more");
            refusal(label, location, reason)
        })?;
        shape::require_injective(label, extents, strides).map(|()| span)
    }
}

impl Owner {
    /// Owns a device's buffer that is already there. [`Owner::free`] undoes this.
    pub(crate) fn of(buffer: DeviceBuffer, label: &str, layout: Layout) -> Pointers {
        Self { memory: Memory::Device(buffer), layout }.leak(label)
    }

    /// Checks the invariants of a writable view and allocates it. [`Owner::free`] undoes this.
    pub(crate) fn allocate(location: &Location, request: &Request<'_>) -> Result<Pointers> {
        let &Request { label, layout, element, contents, .. } = request;
        let (span, size) = (request.span(location)?, element.size());
        let memory = match location {
            Location::Host => Memory::Host(HostBuffer::new(label, span, size, element.align(), contents)?),
            Location::Device(queue, placement) => {
                let buffer = DeviceBuffer::placed(queue, label, span * size, *placement)?;
                if contents == Contents::Zeros {
                    let all = Place { buffer: Some(&buffer), origin: ptr::null_mut(), strides: &[1] };
                    // SAFETY: the place is exactly the new buffer.
                    unsafe {
                        Elements { label, extents: &[span * size], size: 1, queue: None }
                            .fill(all, ptr::null())?
                    };
                }
                Memory::Device(buffer)
            }
        };
        Ok(Self { memory, layout }.leak(label))
    }

    fn block(label_len: usize) -> alloc::Layout {
        alloc::Layout::from_size_align(size_of::<Self>() + label_len, align_of::<Self>())
            .expect("a label that exists is far shorter than the address space")
    }

    fn leak(self, label: &str) -> Pointers {
        let block = Self::block(label.len());
        // SAFETY: the size is not 0.
        let owner = NonNull::new(unsafe { alloc::alloc(block) }.cast::<Self>())
            .unwrap_or_else(|| alloc::handle_alloc_error(block));
        // SAFETY: the new block has room for an owner and then the label, whose bytes are UTF-8.
        let (owner, label) = unsafe {
            owner.write(self);
            let text = owner.add(1).cast::<u8>().as_ptr();
            text.copy_from_nonoverlapping(label.as_ptr(), label.len());
            (
                owner.as_ref(),
                NonNull::new_unchecked(ptr::slice_from_raw_parts_mut(text, label.len()) as *mut str),
            )
        };
        match &owner.memory {
            Memory::Host(buffer) => Pointers { origin: buffer.start(), label, buffer: None },
            Memory::Device(buffer) => Pointers { origin: buffer.base(), label, buffer: Some(buffer.into()) },
        }
    }

    /// The layout that the view was made with.
    ///
    /// # Safety
    /// `label` comes from [`Owner::allocate`], and has not been freed.
    pub(crate) unsafe fn layout(label: NonNull<str>) -> Layout {
        // SAFETY: the owner is just before the label, in the same block.
        unsafe { label.cast::<Self>().sub(1).as_ref().layout }
    }

    /// Frees the elements and the label.
    ///
    /// # Safety
    /// `label` comes from [`Owner::allocate`], and none of those pointers is used again.
    pub(crate) unsafe fn free(label: NonNull<str>) {
        // SAFETY: the owner is just before the label, and `leak` allocated both with this layout.
        unsafe {
            let block = Self::block(label.as_ref().len());
            let owner = label.cast::<Self>().sub(1);
            owner.drop_in_place();
            alloc::dealloc(owner.cast().as_ptr(), block);
        }
    }
}
