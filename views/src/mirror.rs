//! A view's elements where the host can index them.

use std::ops::Deref;

use einkorn_core::internal::Location;
use einkorn_core::{Element, HostMemory, MemorySpace, Result};

use crate::{Shape, View, geometry};

/// A view's elements where the host can index them, from [`View::mirror_view`].
///
/// It dereferences to a view in host memory.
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
    /// Copies the view to new host memory, like Kokkos' `create_mirror` followed by `deep_copy`.
    ///
    /// The copy has the same label, extents and strides. So if the view is contiguous, copying it back takes one
    /// transfer. Strides that only a read-only view can have are replaced by ones without gaps.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut x = View::<i32, 1, _>::zeros(&space, "x", [3])?;
    /// let mut host = x.mirror()?;
    /// host[1] = 5;
    /// x.copy_from(&host)?;
    /// assert_eq!(x.to_vec()?, [0, 5, 0]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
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

    /// Gives the host read access to the elements, like Kokkos' `create_mirror_view_and_copy`.
    ///
    /// A view in host memory is only borrowed. Any other is copied, as by [`mirror`](Self::mirror).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// let host = a.mirror_view()?;
    /// assert_eq!(host[[0, 0]] + host[[1, 1]], 5);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn mirror_view(&self) -> Result<Mirror<'_, T, R>> {
        Ok(Mirror(match self.buffer() {
            None => Source::Alias(self.as_host()?),
            Some(_) => Source::Copy(self.mirror()?),
        }))
    }
}
