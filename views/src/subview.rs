//! Views of part of a view, or of its axes in another order. None of them moves an element.

use std::ops::Bound;

use einkorn_core::internal::{MAX_VIEW_RANK, RawView, mismatch};
use einkorn_core::{Element, Layout, MemorySpace, Result};

use crate::geometry::{self, PerAxis};
use crate::subscript::sealed::{Cut, Rank};
use crate::{Shape, Subscripts, View, ViewMut, ViewRef};

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Borrows a slice of the view without a copy, like `Kokkos::subview`.
    ///
    /// Give each axis a range, `..` for all of it, or an index. An index drops its axis from the result.
    ///
    /// # Errors
    /// Returns an error if an index or a range is out of bounds, or a range begins above its end.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::{Serial, View};
    /// # let space = Serial::new();
    /// let a = View::from_fn(&space, "a", [2, 3, 4], |[i, j, k]| 100 * i + 10 * j + k)?;
    /// let face = a.subview((1, .., 2..4))?;
    /// assert_eq!(face.extents(), [3, 2]);
    /// assert_eq!(face.to_vec()?, [102, 103, 112, 113, 122, 123]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn subview<const Q: usize>(
        &self,
        part: impl Subscripts<R, Rank = Rank<Q>>,
    ) -> Result<ViewRef<'_, T, Q, M>> {
        self.view().subview(part)
    }

    /// Borrows the view with its axes in reverse order. No element is moved.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
    /// assert_eq!(a.transposed().extents(), [3, 2]);
    /// assert_eq!(a.transposed().to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn transposed(&self) -> ViewRef<'_, T, R, M> {
        self.view().transposed()
    }

    /// Borrows the view with its axes in another order. Axis `k` of the result is axis `axes[k]` of this view.
    ///
    /// # Errors
    /// Returns an error unless `axes` names each axis once.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let image = View::<u8, 3, _>::zeros(&space, "image", [4, 5, 3])?;
    /// assert_eq!(image.permuted([2, 0, 1])?.extents(), [3, 4, 5]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn permuted(&self, axes: [usize; R]) -> Result<ViewRef<'_, T, R, M>> {
        self.view().permuted(axes)
    }

    /// Borrows the elements of a row-major view with other extents, which may have another rank.
    ///
    /// # Errors
    /// Returns an error if the view is not row-major and contiguous, or if the number of elements differs.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::{Serial, View};
    /// let x = View::from_fn(&Serial::new(), "x", [8], |[i]| i)?;
    /// assert_eq!(x.subview(2..)?.reshaped([2, 3])?[[1, 0]], 5);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn reshaped<const Q: usize>(&self, extents: [usize; Q]) -> Result<ViewRef<'_, T, Q, M>> {
        self.view().reshaped(extents)
    }

    fn reshape<const Q: usize>(&self, extents: [usize; Q]) -> Result<RawView<T, Q>> {
        let (_, strides) = Shape::right(extents).resolve::<T>(Layout::Right);
        let span = geometry::checked_span(&extents, &strides, size_of::<T>());
        if span != Some(self.len()) || !self.has_layout(Layout::Right) {
            let reason = format!(
                "it cannot have extents {extents:?}: that takes the right layout and as many elements, and it has extents {:?} and strides {:?}",
                self.extents(),
                self.strides()
            );
            return Err(mismatch(self.label(), reason));
        }
        let RawView { origin, label, buffer, .. } = self.raw;
        Ok(RawView { origin, extents, strides, label, buffer })
    }

    /// Each result names a subset of this view's elements, each at most as often. So it has this
    /// view's invariants, and may be borrowed in any way that this view may.
    fn cut<const Q: usize>(&self, cuts: [Cut; R]) -> Result<RawView<T, Q>> {
        let RawView { origin, extents, strides, label, buffer } = self.raw;
        let part = Part::new(self.label(), &extents, &strides, &cuts)?;
        let (extents, strides) = (geometry::truncate(part.extents), geometry::truncate(part.strides));
        // On a device the origin is not an address.
        Ok(RawView { origin: origin.wrapping_add(part.offset), extents, strides, label, buffer })
    }

    fn reverse_axes(&self) -> RawView<T, R> {
        self.reorder(std::array::from_fn(|axis| R - 1 - axis))
    }

    fn permute_axes(&self, axes: [usize; R]) -> Result<RawView<T, R>> {
        if !(0..R).all(|axis| axes.contains(&axis)) {
            return Err(mismatch(self.label(), format!("{axes:?} does not name each axis in 0..{R} once")));
        }
        Ok(self.reorder(axes))
    }

    fn reorder(&self, axes: [usize; R]) -> RawView<T, R> {
        let raw = self.raw;
        RawView {
            extents: axes.map(|axis| raw.extents[axis]),
            strides: axes.map(|axis| raw.strides[axis]),
            ..raw
        }
    }
}

/// These keep the lifetime `'a`, so that calls can be chained.
impl<'a, T: Element, const R: usize, M: MemorySpace> ViewRef<'a, T, R, M> {
    /// Narrows the borrow to a slice of the view, as [`View::subview`] does.
    pub fn subview<const Q: usize>(
        self,
        part: impl Subscripts<R, Rank = Rank<Q>>,
    ) -> Result<ViewRef<'a, T, Q, M>> {
        // SAFETY: these are some of the elements that `self` borrows for `'a`.
        self.cut(part.cuts()).map(|raw| unsafe { ViewRef::from_raw(raw) })
    }

    /// Gives the elements other extents, as [`View::reshaped`] does.
    pub fn reshaped<const Q: usize>(self, extents: [usize; Q]) -> Result<ViewRef<'a, T, Q, M>> {
        // SAFETY: these are the elements that `self` borrows for `'a`.
        self.reshape(extents).map(|raw| unsafe { ViewRef::from_raw(raw) })
    }

    /// Reverses the order of the axes, as [`View::transposed`] does.
    pub fn transposed(self) -> Self {
        // SAFETY: these are the elements that `self` borrows for `'a`.
        unsafe { Self::from_raw(self.reverse_axes()) }
    }

    /// Reorders the axes, as [`View::permuted`] does.
    pub fn permuted(self, axes: [usize; R]) -> Result<Self> {
        // SAFETY: these are the elements that `self` borrows for `'a`.
        self.permute_axes(axes).map(|raw| unsafe { Self::from_raw(raw) })
    }
}

/// These consume the borrow and keep its lifetime `'a`, so that a function can return the result.
impl<'a, T: Element, const R: usize, M: MemorySpace> ViewMut<'a, T, R, M> {
    /// Narrows the borrow to a slice of the view, as [`subview_mut`](Self::subview_mut) does.
    pub fn into_subview<const Q: usize>(
        self,
        part: impl Subscripts<R, Rank = Rank<Q>>,
    ) -> Result<ViewMut<'a, T, Q, M>> {
        // SAFETY: these are some of the elements that `self` gives up, each named once.
        self.cut(part.cuts()).map(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// Gives the elements other extents, as [`View::reshaped`] does.
    pub fn into_reshaped<const Q: usize>(self, extents: [usize; Q]) -> Result<ViewMut<'a, T, Q, M>> {
        // SAFETY: these are the elements that `self` gives up, each named once.
        self.reshape(extents).map(|raw| unsafe { ViewMut::from_raw(raw) })
    }

    /// Splits the borrow in two along an axis, as [`split_at_mut`](Self::split_at_mut) does.
    pub fn into_split_at(self, axis: usize, index: usize) -> Result<(Self, Self)> {
        if axis >= R {
            return Err(mismatch(self.label(), format!("it has rank {R}, so no axis {axis} to split")));
        }
        let along =
            |cut| std::array::from_fn(|k| if k == axis { cut } else { Cut::Range(0, Bound::Unbounded) });
        let before = self.cut(along(Cut::Range(0, Bound::Excluded(index))))?;
        let after = self.cut(along(Cut::Range(index, Bound::Unbounded)))?;
        // SAFETY: the parts share no index of the injective view that `self` gives up.
        Ok(unsafe { (Self::from_raw(before), Self::from_raw(after)) })
    }
}

writing_methods! {
    impl<M> {
        /// Borrows a slice of the view for writing. It takes the same subscripts as [`View::subview`].
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut a = View::<i32, 2, _>::zeros(&space, "a", [2, 3])?;
        /// a.subview_mut((.., 1))?.fill(7)?;
        /// assert_eq!(a.to_vec()?, [0, 7, 0, 0, 7, 0]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn subview_mut<const Q: usize>(
            &mut self,
            part: impl Subscripts<R, Rank = Rank<Q>>,
        ) -> Result<ViewMut<'_, T, Q, M>> {
            self.view_mut().into_subview(part)
        }

        /// Borrows the view for writing, with other extents. See [`View::reshaped`].
        pub fn reshaped_mut<const Q: usize>(&mut self, extents: [usize; Q]) -> Result<ViewMut<'_, T, Q, M>> {
            self.view_mut().into_reshaped(extents)
        }

        /// Borrows the view for writing, with its axes in reverse order.
        pub fn transposed_mut(&mut self) -> ViewMut<'_, T, R, M> {
            // SAFETY: the result holds the exclusive borrow of the same elements.
            unsafe { ViewMut::from_raw(self.reverse_axes()) }
        }

        /// Borrows the view for writing, with its axes in another order. See [`View::permuted`].
        pub fn permuted_mut(&mut self, axes: [usize; R]) -> Result<ViewMut<'_, T, R, M>> {
            // SAFETY: the result holds the exclusive borrow of the same elements.
            self.permute_axes(axes).map(|raw| unsafe { ViewMut::from_raw(raw) })
        }

        /// Splits the view along `axis` into two parts that can be written at the same time.
        ///
        /// The first part has the indices below `index`, and the second has the rest.
        ///
        /// # Errors
        /// Returns an error if there is no such axis, or `index` is above its extent.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut x = View::from_slice(&space, "x", [4], &[1, 2, 0, 0])?;
        /// let (front, mut back) = x.split_at_mut(0, 2)?;
        /// back.copy_from(&front)?;
        /// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        pub fn split_at_mut(
            &mut self,
            axis: usize,
            index: usize,
        ) -> Result<(ViewMut<'_, T, R, M>, ViewMut<'_, T, R, M>)> {
            self.view_mut().into_split_at(axis, index)
        }
    }
}

impl<T: Element, M: MemorySpace> View<T, 1, M> {
    /// Borrows a vector as a matrix of one column.
    pub fn as_column(&self) -> ViewRef<'_, T, 2, M> {
        // SAFETY: the result holds the shared borrow of the same elements.
        unsafe { ViewRef::from_raw(self.column()) }
    }

    fn column(&self) -> RawView<T, 2> {
        let RawView { origin, extents: [len], strides: [stride], label, buffer } = self.raw;
        RawView { origin, extents: [len, 1], strides: [stride, self.span().max(1)], label, buffer }
    }
}

impl<'a, T: Element, M: MemorySpace> ViewMut<'a, T, 1, M> {
    /// Turns a borrowed vector into a matrix of one column.
    pub fn into_column(self) -> ViewMut<'a, T, 2, M> {
        // SAFETY: these are the elements that `self` gives up, each named once.
        unsafe { ViewMut::from_raw(self.column()) }
    }
}

/// A subview with its type and rank erased.
struct Part {
    offset: usize,
    extents: PerAxis,
    strides: PerAxis,
}

impl Part {
    fn new(label: &str, extents: &[usize], strides: &[usize], cuts: &[Cut]) -> Result<Self> {
        let mut part = Self { offset: 0, extents: [1; MAX_VIEW_RANK], strides: [0; MAX_VIEW_RANK] };
        let mut starts = [0; MAX_VIEW_RANK];
        let mut rank = 0;
        for (axis, cut) in cuts.iter().enumerate() {
            let (start, extent) = cut.within(extents[axis]).map_err(|problem| {
                mismatch(label, format!("{problem} on axis {axis} of extents {extents:?}"))
            })?;
            starts[axis] = start;
            if let Some(extent) = extent {
                (part.extents[rank], part.strides[rank]) = (extent, strides[axis]);
                rank += 1;
            }
        }
        // An empty part may start past the end of the allocation, so it stays at its parent's origin.
        if !part.extents.contains(&0) {
            part.offset = starts.iter().zip(strides).map(|(start, stride)| start * stride).sum();
        }
        Ok(part)
    }
}
