//! Host views and `ndarray`'s arrays, each borrowed as the other.

use std::ptr::NonNull;

use einkorn_core::internal::{RawView, mismatch};
use einkorn_core::{Element, HostMemory, Layout, Result};
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder};

use crate::{Shape, View, ViewMut, ViewRef, shape};

const COUNTABLE: &str = "a view's extents other than 0 have a product below 2^63";

impl<'a, T: Element, const R: usize> ViewRef<'a, T, R, HostMemory>
where
    Dim<[usize; R]>: Dimension,
{
    /// Borrows an `ndarray` array as a view, with its strides and without a copy. It needs the feature `ndarray`.
    ///
    /// # Errors
    /// Returns an error if a stride is negative.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let array = ndarray::arr2(&[[1, 2, 3], [4, 5, 6]]);
    /// let a = ViewRef::from_ndarray("a", array.view())?;
    /// assert_eq!(a[[1, 0]], 4);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn from_ndarray(label: &'a str, array: ArrayView<'a, T, Dim<[usize; R]>>) -> Result<Self> {
        let raw = over_array(label, array.as_ptr().cast_mut(), array.shape(), array.strides())?;
        // SAFETY: the view has the array's elements, and takes over its borrow.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

impl<'a, T: Element, const R: usize> ViewMut<'a, T, R, HostMemory>
where
    Dim<[usize; R]>: Dimension,
{
    /// Borrows an `ndarray` array as a writable view, as [`ViewRef::from_ndarray`] does for reading.
    pub fn from_ndarray(label: &'a str, mut array: ArrayViewMut<'a, T, Dim<[usize; R]>>) -> Result<Self> {
        let raw = over_array(label, array.as_mut_ptr(), array.shape(), array.strides())?;
        shape::require_injective(label, &raw.extents, &raw.strides)?;
        // SAFETY: the view is injective, has the array's elements, and takes over its borrow.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

fn over_array<T, const R: usize>(
    label: &str,
    origin: *mut T,
    extents: &[usize],
    signed: &[isize],
) -> Result<RawView<T, R>> {
    let extents: [usize; R] = std::array::from_fn(|axis| extents[axis]);
    // A stride that is never taken may be anything.
    let (_, mut strides) = Shape::from(extents).resolve::<T>(Layout::Right);
    for axis in (0..R).filter(|&axis| extents[axis] > 1 && !extents.contains(&0)) {
        strides[axis] = signed[axis].try_into().map_err(|_| {
            let reason = format!(
                "the array runs backwards on axis {axis}; use its `as_standard_layout`, or `invert_axis`"
            );
            mismatch(label, reason)
        })?;
    }
    Ok(RawView { origin, extents, strides, label: NonNull::from(label), buffer: None })
}

impl<T: Element, const R: usize> View<T, R, HostMemory> {
    /// Borrows the view as an `ndarray` array, without a copy.
    ///
    /// It needs the feature `ndarray`, and works up to rank 6, where that crate's fixed ranks end.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.as_ndarray().row(1).sum(), 7);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn as_ndarray(&self) -> ArrayView<'_, T, Dim<[usize; R]>>
    where
        Dim<[usize; R]>: Dimension,
    {
        let (extents, strides) = self.dimensions::<Dim<[usize; R]>>();
        if self.is_empty() {
            return ArrayView::from_shape(extents, &[]).expect(COUNTABLE);
        }
        // SAFETY: the span is in one allocation, below 2^63 bytes and elements, and the result holds the borrow.
        unsafe { ArrayView::from_shape_ptr(extents.strides(strides), self.raw.origin) }
    }

    fn dimensions<D: Dimension>(&self) -> (D, D) {
        let mut extents = D::zeros(R);
        let mut strides = D::zeros(R);
        for axis in 0..R {
            extents[axis] = self.raw.extents[axis];
            strides[axis] = if extents[axis] > 1 { self.raw.strides[axis] } else { 1 };
        }
        (extents, strides)
    }
}

writing_methods! {
    impl HostMemory {
        /// Borrows the view as a writable `ndarray` array, as [`View::as_ndarray`] does for reading.
        pub fn as_ndarray_mut(&mut self) -> ArrayViewMut<'_, T, Dim<[usize; R]>>
        where
            Dim<[usize; R]>: Dimension,
        {
            let (extents, strides) = self.dimensions::<Dim<[usize; R]>>();
            if self.is_empty() {
                return ArrayViewMut::from_shape(extents, &mut []).expect(COUNTABLE);
            }
            // SAFETY: as in `as_ndarray`. The view is injective, and borrowed exclusively.
            unsafe { ArrayViewMut::from_shape_ptr(extents.strides(strides), self.raw.origin) }
        }
    }
}
