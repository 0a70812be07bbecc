//! Views of memory that another library owns.

use std::alloc;
use std::marker::PhantomData;

use einkorn_core::internal::{DeviceBuffer, Handle, RawView, mismatch};
use einkorn_core::{Element, Error, ExecutionSpace, Layout, MemorySpace, Result};

use crate::owner::{Owner, Pointers, Request};
use crate::storage::Contents;
use crate::{Shape, View, ViewMut, shape};

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// A view of the elements from `offset` bytes into a buffer. The shape is row-major unless it says otherwise,
    /// and must suit `len` elements, as for a slice.
    ///
    /// # Safety
    /// The space's driver can use the buffer as its own until the view is dropped, and nothing else uses it meanwhile.
    /// It holds valid elements: `len` of them, or else the shape's span.
    #[doc(hidden)]
    pub unsafe fn __foreign(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        shape: Shape<R>,
        (buffer, offset): (Handle, usize),
        len: Option<usize>,
    ) -> Result<Self> {
        let location = space.location();
        let extents = shape.extents;
        let queue = location.queue().ok_or_else(|| Error::Unreachable {
            label: label.to_owned(),
            memory: "a device's".to_owned(),
            user: "the host".to_owned(),
        })?;
        let (layout, strides) = shape.resolve::<T>(Layout::Right);
        let element = alloc::Layout::new::<T>();
        let contents = Contents::Uninitialised;
        let span = Request { label, extents: &extents, strides: &strides, layout, element, contents }
            .span(&location)?;
        match len {
            Some(len) if layout != Layout::Strided => shape::require_len(label, &extents, len)?,
            Some(len) if span > len => {
                let reason = format!(
                    "extents {extents:?} with strides {strides:?} span {span} elements, but there are {len}"
                );
                return Err(mismatch(label, reason));
            }
            _ => {}
        }
        if !offset.is_multiple_of(align_of::<T>()) {
            return Err(mismatch(label, format!("its address is not a multiple of {}", align_of::<T>())));
        }
        // SAFETY: the caller vouches for the buffer.
        let buffer = unsafe { DeviceBuffer::foreign(queue, label, buffer, offset + span * size_of::<T>()) }?;
        let Pointers { origin, label, buffer } = Owner::of(buffer, label, layout);
        let origin = origin.wrapping_add(offset).cast();
        Ok(Self { raw: RawView { origin, extents, strides, label, buffer }, memory: PhantomData })
    }
}

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// The fields, which are valid while the view is borrowed.
    #[doc(hidden)]
    pub fn __raw(&self) -> RawView<T, R> {
        self.raw
    }
}

impl<T: Element, const R: usize, M: MemorySpace> ViewMut<'_, T, R, M> {
    /// A view of memory that another of einkorn's crates owns.
    ///
    /// # Safety
    /// `raw` has a writable view's invariants and is in `M`. For the lifetime of the result, all that it points to
    /// stays alive and nothing else uses its elements.
    #[doc(hidden)]
    pub unsafe fn __from_raw(raw: RawView<T, R>) -> Self {
        // SAFETY: the contract is the same.
        unsafe { Self::from_raw(raw) }
    }
}
