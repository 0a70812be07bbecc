//! What an owning view keeps on the heap: its memory, its layout and its label.

use std::alloc;
use std::ptr::{self, NonNull};

use einkorn_core::internal::{DeviceBuffer, Location};
use einkorn_core::{Layout, Result};

use crate::copy::{Elements, Place};
use crate::storage::{Contents, HostBuffer, allocation_error};
use crate::{geometry, shape};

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
        let &Self { label, extents, strides, .. } = self;
        let size = self.element.size();
        let span = geometry::checked_span(extents, strides, size).ok_or_else(|| {
            let reason = format!("extents {extents:?} of {size}-byte elements span 2^63 bytes or more");
            allocation_error(label, location, reason)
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
        let span = request.span(location)?;
        let size = element.size();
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
