//! Aligned allocations on the host, for views and for the temporaries of copies.

use std::alloc;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use einkorn_core::internal::Location;
use einkorn_core::observe::internal::Allocation;
use einkorn_core::{Error, Result};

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
pub(crate) fn allocation_error(label: &str, location: &Location, reason: String) -> Error {
    Error::Allocation { label: label.to_owned(), memory: location.name().into_owned(), reason }
}

/// The error for a request that the host's allocator turned down.
#[cold]
pub(crate) fn out_of_host_memory(label: &str, len: usize, size: usize) -> Error {
    allocation_error(
        label,
        &Location::Host,
        format!("the system refused {} bytes", len as u128 * size as u128),
    )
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
