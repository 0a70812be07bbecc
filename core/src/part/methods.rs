//! The methods of windows and parts, as rustdoc shows them.

use super::cut::{Below, Coordinates, Offsets};
use super::{Part, Window};
use crate::declare::kernel_methods;

/// A kernel can call these methods on a view or a [`Part`] too.
///
/// A start, a place or a shape is a `usize` at rank 1, and a `[usize; R]` at any rank.
impl<T, const R: usize> Window<'_, T, R> {
    kernel_methods! {
        /// Returns the number of indices along `axis`. An axis that does not exist is a fault.
        fn extent(&self, axis: usize) -> usize;

        /// Returns the number of indices along each axis.
        fn extents(&self) -> [usize; R];

        /// Returns the number of elements, which is the product of the extents.
        fn len(&self) -> usize;

        /// Returns whether there are no elements.
        fn is_empty(&self) -> bool;

        /// Returns the box that begins at `start` and has these extents. It is a fault if the box does not fit.
        ///
        /// This is Kokkos' `subview` with a pair of bounds for each axis. [`Window`] has an example.
        #[doc(alias = "subview")]
        fn window(&self, start: impl Coordinates<R>, extents: impl Coordinates<R>) -> Window<'_, T, R>;

        /// Returns the elements at `index` of the first axis. An index that is out of bounds is a fault.
        ///
        /// That axis is dropped, so the rank `Q` is `R - 1`. This is Kokkos' `subview(a, index, ALL)`.
        /// [`permuted`](Self::permuted) has an example.
        fn row[const Q: usize](&self, index: usize) -> Window<'_, T, Q> where [(): Below<R, Q>];

        /// Returns the box of this `shape` that begins at `place * shape`.
        ///
        /// A tile at the edge is clipped, and one past the edge is empty.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let x = View::from_slice(&space, "x", [5], &[1, 2, 3, 4, 5])?;
        /// let mut lasts = View::<i32, 1, _>::zeros(&space, "lasts", [2])?;
        /// space.parallel_for("lasts", 0..2, kernel!(|t| {
        ///     let tile = x.tile(t, 3);
        ///     lasts[t] = tile[tile.len() - 1];
        /// }))?;
        /// assert_eq!(lasts.to_vec()?, [3, 5]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        fn tile(&self, place: impl Coordinates<R>, shape: impl Coordinates<R>) -> Window<'_, T, R>;

        /// Returns the same elements with the axes in another order, so that `[1, 0]` transposes a matrix.
        ///
        /// Axis `k` of the result is the axis `axes[k]`. It is a fault unless `axes` names each axis once.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
        /// let last_column = kernel!(|i| {
        ///     let transposed = a.permuted([1, 0]);
        ///     let column = transposed.row(2);
        ///     column[i]
        /// });
        /// assert_eq!(space.parallel_reduce("last column", 0..2, Sum, last_column)?, 3 + 6);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        #[doc(alias = "transpose")]
        fn permuted(&self, axes: [usize; R]) -> Window<'_, T, R>;
    }
}

/// A kernel can call these methods on a view that it captures too.
///
/// Bind the result with `let mut`, or pass it straight to a device function by `&mut`. The `index` or `place` counts as
/// the subscript of a write, so it must be the kernel's own index, or that of the nested pattern. Every index must also
/// cut in the same way, so a shape is built from constants, captured values, or variables of a team's body.
impl<T, const R: usize> Part<'_, T, R> {
    kernel_methods! {
        /// Returns the [`row`](Window::row) at `index` for writing. An index that is out of bounds is a fault.
        ///
        /// The rank `Q` is `R - 1`. [`Part`] has an example.
        fn row_mut[const Q: usize](&mut self, index: usize) -> Part<'_, T, Q> where [(): Below<R, Q>];

        /// Returns the [`tile`](Window::tile) at `place` for writing. A tile at the edge is clipped.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut owners = View::<usize, 1, _>::zeros(&space, "owners", [5])?;
        /// space.parallel_for("owners", 0..3, kernel!(|t| {
        ///     let mut tile = owners.tile_mut(t, 2);
        ///     for k in 0..tile.len() {
        ///         tile[k] = t;
        ///     }
        /// }))?;
        /// assert_eq!(owners.to_vec()?, [0, 0, 1, 1, 2]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        fn tile_mut(&mut self, place: impl Coordinates<R>, shape: impl Coordinates<R>) -> Part<'_, T, R>;
    }
}

impl<T> Part<'_, T, 1> {
    kernel_methods! {
        /// Returns segment `index` of a vector for writing, such as one row of a CSR matrix.
        ///
        /// `segments` is a [`Segments`](../einkorn/struct.Segments.html), whose page has an example. A segment that
        /// ends past the vector is a fault. The rules are those of [`row_mut`](Self::row_mut).
        fn segment_mut(&mut self, index: usize, segments: &impl Offsets) -> Part<'_, T, 1>;
    }
}
