//! The even and the odd elements along an axis, for red-black ordering.

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, MemorySpace, Result};

use crate::ViewMut;

writing_methods! {
    impl<M> {
        /// Splits the view into its elements at even and at odd indices along `axis`, as red-black Gauss-Seidel needs.
        ///
        /// Index `k` of the first part is index `2 * k` of this view, and index `k` of the second is `2 * k + 1`. So a
        /// kernel can write one part while it reads the neighbours in the other.
        ///
        /// # Errors
        /// Returns an error if there is no such axis.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut x = View::from_slice(&space, "x", [5], &[1, 0, 3, 0, 5])?;
        /// let (even, mut odd) = x.interleave_mut(0)?;
        /// space.parallel_for("refine", 0..odd.len(), kernel!(|k| odd[k] = (even[k] + even[k + 1]) / 2))?;
        /// assert_eq!(x.to_vec()?, [1, 2, 3, 4, 5]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn interleave_mut(&mut self, axis: usize) -> Result<(ViewMut<'_, T, R, M>, ViewMut<'_, T, R, M>)> {
            self.view_mut().into_interleaved(axis)
        }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> ViewMut<'_, T, R, M> {
    /// Splits the view as [`interleave_mut`](Self::interleave_mut) does. The two parts keep this borrow's lifetime.
    pub fn into_interleaved(self, axis: usize) -> Result<(Self, Self)> {
        if axis >= R {
            return Err(mismatch(self.label(), format!("it has rank {R}, so no axis {axis} to interleave")));
        }
        let (extent, stride) = (self.raw.extents[axis], self.raw.strides[axis]);
        let mut even = self.raw;
        let mut odd = self.raw;
        (even.extents[axis], odd.extents[axis]) = (extent.div_ceil(2), extent / 2);
        // An empty part stays at its parent's origin, and the stride of a lone index can be anything.
        if extent > 1 && !self.is_empty() {
            odd.origin = odd.origin.wrapping_add(stride);
            (even.strides[axis], odd.strides[axis]) = (2 * stride, 2 * stride);
        }
        // SAFETY: the parts share no index of the injective view that `self` gives up.
        Ok(unsafe { (Self::from_raw(even), Self::from_raw(odd)) })
    }
}
