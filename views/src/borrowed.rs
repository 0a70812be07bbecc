//! Views that borrow their elements, from another view or from a slice.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use einkorn_core::internal::{RawView, mismatch};
use einkorn_core::{Element, HostMemory, Layout, MemorySpace, Result};

use crate::{Shape, View, geometry, shape};

/// A read-only view that borrows its elements from another view or from a slice.
///
/// You get one from [`View::view`], [`View::subview`] or [`ViewRef::new`]. It dereferences to [`View`], which has all
/// the methods that read. It cannot outlive what it borrows, so this does not compile:
///
/// ```compile_fail,E0505
/// # let space = einkorn::Serial::new();
/// let x = einkorn::View::<f64, 1, _>::zeros(&space, "x", [4]).unwrap();
/// let part = x.subview(1..3).unwrap();
/// drop(x);
/// part.to_vec().unwrap();
/// ```
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// fn first<M: MemorySpace>(x: &View<i32, 1, M>) -> einkorn::Result<i32> {
///     x.read(0)
/// }
///
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let column = a.subview((.., 2))?;
/// assert_eq!(first(&column)?, 3);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ViewRef<'a, T: Element, const R: usize, M: MemorySpace> {
    pub(crate) raw: RawView<T, R>,
    borrow: PhantomData<(&'a T, M)>,
}

/// A writable view that borrows its elements from another view or from a slice.
///
/// You get one from [`View::view_mut`], [`View::subview_mut`] or [`ViewMut::new`]. Functions take their output in this
/// form. It has the same methods for writing as [`View`], and it dereferences to `View` for reading.
///
/// It never gives a `&mut View`, through which it could be resized or swapped with an owner. So this does not compile:
///
/// ```compile_fail,E0596
/// let mut data = [1, 2, 3];
/// let mut x = einkorn::ViewMut::new("x", [3], &mut data).unwrap();
/// x.resize([4]).unwrap();
/// ```
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// fn clear<M: MemorySpace>(mut x: ViewMut<'_, i32, 1, M>) -> einkorn::Result<()> {
///     x.fill(0)
/// }
///
/// let mut x = View::from_slice(&space, "x", [4], &[1, 2, 3, 4])?;
/// clear(x.subview_mut(2..)?)?;
/// assert_eq!(x.to_vec()?, [1, 2, 0, 0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[repr(transparent)]
pub struct ViewMut<'a, T: Element, const R: usize, M: MemorySpace> {
    pub(crate) raw: RawView<T, R>,
    borrow: PhantomData<(&'a mut T, M)>,
}

impl<T: Element, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Borrows the whole view for reading.
    #[inline]
    pub fn view(&self) -> ViewRef<'_, T, R, M> {
        // SAFETY: the result holds the shared borrow of `self`.
        unsafe { ViewRef::from_raw(self.raw) }
    }
}

writing_methods! {
    impl<M> {
        /// Borrows the whole view for writing.
        #[inline]
        pub fn view_mut(&mut self) -> ViewMut<'_, T, R, M> {
            // SAFETY: the result holds the exclusive borrow of `self`, which is injective.
            unsafe { ViewMut::from_raw(self.raw) }
        }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> ViewRef<'_, T, R, M> {
    /// # Safety
    /// `raw` has a view's invariants and is in `M`. For the lifetime of the result, all that it
    /// points to stays alive and nothing writes its elements.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<T, R>) -> Self {
        Self { raw, borrow: PhantomData }
    }
}

impl<T: Element, const R: usize, M: MemorySpace> ViewMut<'_, T, R, M> {
    /// # Safety
    /// `raw` has a writable view's invariants and is in `M`. For the lifetime of the result, all
    /// that it points to stays alive and nothing else reads or writes its elements.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<T, R>) -> Self {
        Self { raw, borrow: PhantomData }
    }
}

impl<'a, T: Element, const R: usize> ViewRef<'a, T, R, HostMemory> {
    /// Wraps a slice as a view without a copy, like an unmanaged view in Kokkos.
    ///
    /// `shape` says how the elements are arranged. Plain extents mean row-major order.
    ///
    /// # Errors
    /// Returns an error unless `data` has exactly one element for each index. With explicit strides, it only has to
    /// cover their span.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::{Shape, ViewRef};
    /// let columns = [1, 2, 3, 4, 5, 6];
    /// let a = ViewRef::new("a", Shape::left([2, 3]), &columns)?;
    /// assert_eq!(a[[0, 1]], 3);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn new(label: &'a str, shape: impl Into<Shape<R>>, data: &'a [T]) -> Result<Self> {
        let raw = over_slice(label, shape.into(), data.as_ptr().cast_mut(), data.len())?;
        // SAFETY: the span is inside `data`, which is borrowed for `'a` like the label.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

impl<'a, T: Element, const R: usize> ViewMut<'a, T, R, HostMemory> {
    /// Wraps a mutable slice as a view without a copy, so that a host kernel can write your own memory.
    ///
    /// `shape` says how the elements are arranged. Plain extents mean row-major order.
    ///
    /// # Errors
    /// Fails as [`ViewRef::new`] does, and also if the strides make two indices share an element.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut squares = vec![0; 4];
    /// let mut x = ViewMut::new("x", [4], &mut squares)?;
    /// space.parallel_for("square", 0..4, kernel!(|i| x[i] = i * i))?;
    /// assert_eq!(squares, [0, 1, 4, 9]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn new(label: &'a str, shape: impl Into<Shape<R>>, data: &'a mut [T]) -> Result<Self> {
        let raw = over_slice(label, shape.into(), data.as_mut_ptr(), data.len())?;
        shape::require_injective(label, &raw.extents, &raw.strides)?;
        // SAFETY: the view is injective and inside `data`, which is borrowed exclusively for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }
}

fn over_slice<T, const R: usize>(
    label: &str,
    shape: Shape<R>,
    origin: *mut T,
    len: usize,
) -> Result<RawView<T, R>> {
    let extents = shape.extents;
    let (layout, strides) = shape.resolve::<T>(Layout::Right);
    if layout != Layout::Strided {
        shape::require_len(label, &extents, len)?;
    }
    let reason = match geometry::checked_span(&extents, &strides, size_of::<T>()) {
        Some(span) if span <= len => {
            return Ok(RawView { origin, extents, strides, label: NonNull::from(label), buffer: None });
        }
        Some(span) => format!("span {span} elements, but the slice has {len}"),
        None => "count or span 2^63 or more".to_owned(),
    };
    Err(mismatch(label, format!("extents {extents:?} with strides {strides:?} {reason}")))
}

macro_rules! reads_as_view {
    ($($kind:ident),*) => {$(
        impl<T: Element, const R: usize, M: MemorySpace> Deref for $kind<'_, T, R, M> {
            type Target = View<T, R, M>;

            #[inline(always)]
            fn deref(&self) -> &View<T, R, M> {
                // SAFETY: both types are transparent over `RawView`, and nothing that takes `&View`
                // writes the elements or looks for an owner.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }

        impl<T: Element, const R: usize, M: MemorySpace> AsRef<View<T, R, M>> for $kind<'_, T, R, M> {
            fn as_ref(&self) -> &View<T, R, M> {
                self
            }
        }

        impl<T: Element, const R: usize, M: MemorySpace> fmt::Debug for $kind<'_, T, R, M> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.describe(stringify!($kind), f)
            }
        }
    )*};
}

reads_as_view!(ViewRef, ViewMut);
