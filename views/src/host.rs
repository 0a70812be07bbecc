//! Plain Rust access to views in host memory.
//!
//! Nothing here waits: a host kernel runs only while its launch borrows the view.

use std::ops::{Index, IndexMut};
use std::ptr;

use bytemuck::Pod;
use einkorn_core::internal::mismatch;
use einkorn_core::{Element, FaultKind, HostMemory, Layout, Result};

use crate::{View, ViewIndex, ViewMut, geometry};

impl<T: Element, const R: usize> View<T, R, HostMemory> {
    /// Returns the element at `index`, or `None` if that is out of bounds.
    #[inline]
    pub fn get(&self, index: impl ViewIndex<R>) -> Option<&T> {
        // SAFETY: the element is the view's, and the result holds the borrow of `self`.
        self.address(index.into_array()).map(|element| unsafe { &*element })
    }

    /// Iterates over the elements in row-major order, whatever the layout.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.subview((.., 1))?.iter().sum::<i32>(), 6);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        geometry::indices(self.extents()).map(|index| &self[index])
    }

    /// Borrows the elements as a slice, in row-major order.
    ///
    /// # Errors
    /// Returns an error unless the view is row-major and contiguous. For a column-major view, call this on its
    /// [`transposed`](Self::transposed) view.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.as_slice()?, [1, 2, 3, 4]);
    /// assert!(a.transposed().as_slice().is_err());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: the slice is exactly the view's elements, and the result holds the borrow of `self`.
        self.row_major().map(|slice| unsafe { &*slice })
    }

    /// Borrows the bytes of [`as_slice`](Self::as_slice).
    pub fn as_bytes(&self) -> Result<&[u8]>
    where
        T: Pod,
    {
        self.as_slice().map(bytemuck::cast_slice)
    }

    #[inline(always)]
    fn address(&self, index: [usize; R]) -> Option<*mut T> {
        let offset = geometry::offset(index, &self.raw.extents, &self.raw.strides)?;
        // SAFETY: an index in bounds is inside the allocation.
        Some(unsafe { self.raw.origin.add(offset) })
    }

    #[inline(always)]
    #[track_caller]
    fn address_or_panic(&self, index: [usize; R]) -> *mut T {
        match self.address(index) {
            Some(element) => element,
            None => out_of_bounds(self.label(), &index, &self.raw.extents),
        }
    }

    fn row_major(&self) -> Result<*mut [T]> {
        if self.has_layout(Layout::Right) {
            return Ok(ptr::slice_from_raw_parts_mut(self.raw.origin, self.len()));
        }
        let (extents, strides) = (self.extents(), self.strides());
        let reason = format!(
            "extents {extents:?} with strides {strides:?} are not one row-major slice: use `iter` or `to_vec`"
        );
        Err(mismatch(self.label(), reason))
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(label: &str, index: &[usize], extents: &[usize]) -> ! {
    panic!(
        "{}",
        FaultKind::OutOfBounds { view: label.to_owned(), index: index.to_vec(), extents: extents.to_vec() }
    )
}

writing_methods! {
    impl HostMemory {
        /// Returns the element at `index` for writing, or `None` if that is out of bounds.
        #[inline]
        pub fn get_mut(&mut self, index: impl ViewIndex<R>) -> Option<&mut T> {
            // SAFETY: the element is the view's, and the result holds the exclusive borrow of `self`.
            self.address(index.into_array()).map(|element| unsafe { &mut *element })
        }

        /// Borrows the elements as a mutable slice, under the same conditions as [`View::as_slice`].
        pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
            // SAFETY: the slice is exactly the view's elements, borrowed exclusively.
            self.row_major().map(|slice| unsafe { &mut *slice })
        }

        /// Borrows the bytes of [`as_mut_slice`](Self::as_mut_slice).
        pub fn as_bytes_mut(&mut self) -> Result<&mut [u8]>
        where
            T: Pod,
        {
            self.as_mut_slice().map(bytemuck::cast_slice_mut)
        }
    }
}

// A `ViewRef` is indexed through `Deref`.
macro_rules! indexing {
    ($($view:ty),*) => {$(
        /// Panics if the index is out of bounds, with the label, the index and the extents.
        impl<T: Element, const R: usize, I: ViewIndex<R>> Index<I> for $view {
            type Output = T;

            #[inline(always)]
            fn index(&self, index: I) -> &T {
                // SAFETY: as in `get`.
                unsafe { &*self.address_or_panic(index.into_array()) }
            }
        }

        impl<T: Element, const R: usize, I: ViewIndex<R>> IndexMut<I> for $view {
            #[inline(always)]
            fn index_mut(&mut self, index: I) -> &mut T {
                // SAFETY: as in `get_mut`.
                unsafe { &mut *self.address_or_panic(index.into_array()) }
            }
        }
    )*};
}

indexing!(View<T, R, HostMemory>, ViewMut<'_, T, R, HostMemory>);
