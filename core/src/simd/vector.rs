//! Vectors and masks, as plain Rust sees them.

use std::fmt;

use super::{Native, Width};
use crate::Num;
use crate::host::{Shaped, Subscript, SubscriptMut};

/// A SIMD vector, which holds several numbers that each operation works on at once.
///
/// Each lane behaves as one number does in a kernel. Wherever a second vector is expected, a number stands for itself
/// in every lane. `v[k]` is one lane, and `v.len()` is the number of lanes, which the [`Width`] `W` sets. This is
/// Kokkos' `Experimental::simd`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// use einkorn::simd::Fixed;
///
/// let v = Simd::<i32, Fixed<4>>::from_array([1, 2, 3, 4]);
/// assert_eq!((v * v + 1).to_array(), [2, 5, 10, 17]);
/// assert_eq!(v.reduce_sum(), 10);
/// ```
#[doc(alias("half2", "float4"))]
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Simd<T: Num, W: Width = Native<T>>(W::Array<T>);

impl<T: Num, W: Width> Simd<T, W> {
    /// Zero in every lane.
    // SAFETY: all zeros is a number.
    pub const ZERO: Self = unsafe { std::mem::zeroed() };

    /// The vector whose lane `k` is `lane(k)`, outside a kernel.
    #[inline(always)]
    pub fn from_fn(mut lane: impl FnMut(usize) -> T) -> Self {
        let mut vector = Self::ZERO;
        let mut k = 0;
        while k < W::HOST {
            vector.as_mut_slice()[k] = lane(k);
            k += 1;
        }
        vector
    }

    /// The lanes, outside a kernel.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the storage begins with that many numbers.
        unsafe { &*std::ptr::slice_from_raw_parts(std::ptr::from_ref(self).cast(), W::HOST) }
    }

    /// The lanes to change, outside a kernel.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`.
        unsafe { &mut *std::ptr::slice_from_raw_parts_mut(std::ptr::from_mut(self).cast(), W::HOST) }
    }

    /// The same bits as numbers of the same size. Generic code has arms for other sizes, which never run.
    #[inline(always)]
    pub(super) fn reinterpret<U: Num>(self) -> Simd<U, W> {
        assert!(size_of::<U>() == size_of::<T>());
        // SAFETY: the lanes have the same places, and any bits are a number.
        unsafe { std::ptr::from_ref(&self).cast::<Simd<U, W>>().read_unaligned() }
    }
}

impl<T: Num, W: Width> Default for Simd<T, W> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<T: Num, W: Width> PartialEq for Simd<T, W> {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl<T: Num, W: Width> fmt::Debug for Simd<T, W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(formatter)
    }
}

// SAFETY: the extent is the number of lanes.
#[diagnostic::do_not_recommend]
unsafe impl<T: Num, W: Width> Shaped<1> for Simd<T, W> {
    #[inline(always)]
    fn shape(&self) -> [usize; 1] {
        [W::HOST]
    }
}

// SAFETY: the lane is part of the borrowed vector.
#[diagnostic::do_not_recommend]
unsafe impl<T: Num, W: Width> Subscript<1> for Simd<T, W> {
    type Item = T;

    #[inline(always)]
    unsafe fn element(&self, [lane]: [usize; 1]) -> *const T {
        // SAFETY: the lane is in bounds.
        unsafe { std::ptr::from_ref(self).cast::<T>().add(lane) }
    }
}

// SAFETY: the lane is part of the mutably borrowed vector.
#[diagnostic::do_not_recommend]
unsafe impl<T: Num, W: Width> SubscriptMut<1> for Simd<T, W> {
    #[inline(always)]
    unsafe fn element_mut(&mut self, [lane]: [usize; 1]) -> *mut T {
        // SAFETY: the lane is in bounds.
        unsafe { std::ptr::from_mut(self).cast::<T>().add(lane) }
    }
}

/// One `bool` for each lane of a `Simd<T, W>`, as a comparison such as [`simd_gt`](Simd::simd_gt) gives.
///
/// Its [`select`](Self::select) does the job of an `if`. A mask has `&`, `|`, `^` and `!`, and combines with any mask
/// of its width. It selects among numbers of any type, at no extra cost where they have the size of `T`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// use einkorn::simd::Fixed;
///
/// let v = Simd::<i32, Fixed<4>>::from_array([-1, 2, -3, 4]);
/// let positive = v.simd_gt(0);
/// assert!(positive.any());
/// assert_eq!(positive.select(v, 0).to_array(), [0, 2, 0, 4]);
/// ```
#[doc(alias = "simd_mask")]
#[derive(Clone, Copy)]
pub struct Mask<T: Num, W: Width = Native<T>> {
    /// Each lane is all ones or all zeros.
    pub(super) bits: Simd<T::__Word, W>,
}
