//! A view's elements where the host can index them.

use std::ops::Deref;

use einkorn_core::internal::Location;
use einkorn_core::{Element, HostMemory, MemorySpace, Result};

use crate::{Shape, View, geometry};

/// What [`View::mirror_view`] returns. It dereferences to a host view.
#[derive(Debug)]
pub struct Mirror<'a, T: Element, const R: usize>(Source<'a, T, R>);

#[derive(Debug)]
enum Source<'a, T: Element, const R: usize> {
    Alias(&'a View<T, R, HostMemory>),
    Copy(View<T, R, HostMemory>),
}

impl<T: Element, const R: usize> Deref for Mirror<'_, T, R> {
    type Target = View<T, R, HostMemory>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match &self.0 {
            Source::Alias(view) => view,
            Source::Copy(view) => view,
        }
    }
}

impl<T: Element, const R: usize> AsRef<View<T, R, HostMemory>> for Mirror<'_, T, R> {
    fn as_ref(&self) -> &View<T, R, HostMemory> {
        self
    }
}

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Copies the view to new host memory, with the same label, extents and strides. If it is
    /// contiguous, a copy back is therefore one transfer.
    ///
    /// Strides that only a read-only view can have are replaced by ones without gaps.
    pub fn mirror(&self) -> Result<View<T, R, HostMemory>> {
        let (extents, strides) = (self.extents(), self.strides());
        let shape = if geometry::is_injective(&extents, &strides) {
            Shape::strided(extents, strides)
        } else {
            Shape::ordered_like(extents, &strides)
        };
        // SAFETY: the host's location is in `HostMemory`.
        unsafe { self.duplicate(&Location::Host, shape) }
    }

    /// The view itself if it is in host memory, and otherwise its [`mirror`](Self::mirror).
    pub fn mirror_view(&self) -> Result<Mirror<'_, T, R>> {
        Ok(Mirror(match self.buffer() {
            None => Source::Alias(self.as_host()?),
            Some(_) => Source::Copy(self.mirror()?),
        }))
    }
}
