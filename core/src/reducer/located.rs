//! The reducers that also say where the extreme is.

use einkorn_ir::Type;
use einkorn_macros::device;

use super::Reducer;
use super::builtin::{builtin, callee, description, reducer_type};
use crate::context::{Cx, Flow};
use crate::reflection::ReducerDescription;
use crate::value::unsafe_data;
use crate::{Element, Int, Num};

/// A location for [`MinLoc`], [`MaxLoc`] and [`MinMaxLoc`].
///
/// It is an integer, or an array of integers that is compared in dictionary order. [`MinLoc`] has an example.
pub trait Loc: Element + PartialOrd + Sealed {
    /// The highest location, which the identity has.
    const NONE: Self;
}

pub trait Sealed {}

impl<T: Int> Sealed for T {}

impl<T: Int, const N: usize> Sealed for [T; N] {}

impl<T: Int> Loc for T {
    const NONE: Self = T::MAX;
}

impl<T: Int, const N: usize> Loc for [T; N] {
    const NONE: Self = [T::MAX; N];
}

reducer_type! {
    /// A reducer that finds the least value and where it is. The kernel gives `(value, location)`.
    ///
    /// Ties go to the lowest location, and NaN is passed over. With no number at all, the result is the identity of
    /// [`Min`](super::Min) at [`Loc::NONE`].
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let x = View::from_slice(&space, "x", [4], &[3.0, 1.0, 4.0, 1.0])?;
    /// assert_eq!(space.parallel_reduce("argmin", 0..4, MinLoc, kernel!(|i| (x[i], i)))?, (1.0, 1));
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "argmin")]
    MinLoc
}

reducer_type! {
    /// A reducer that finds the greatest value and where it is. [`MinLoc`] has the rules and an example.
    #[doc(alias = "argmax")]
    MaxLoc
}

reducer_type! {
    /// A reducer that finds the results of both [`MinLoc`] and [`MaxLoc`], as a pair. [`MinLoc`] has an example.
    MinMaxLoc
}

type Extremes<T, L> = ((T, L), (T, L));

// A NaN becomes the identity, which leaves the joins a total order.
#[device(crate = crate)]
fn low<T: Num, L: Loc>(item: (T, L)) -> (T, L) {
    if item.0 <= T::__TOP { item } else { (T::__TOP, L::NONE) }
}

#[device(crate = crate)]
fn high<T: Num, L: Loc>(item: (T, L)) -> (T, L) {
    if item.0 >= T::__BOTTOM { item } else { (T::__BOTTOM, L::NONE) }
}

#[device(crate = crate)]
fn low_and_high<T: Num, L: Loc>(item: (T, L)) -> Extremes<T, L> {
    (low(item), high(item))
}

// The first test nearly always fails, so a host loop is one predictable branch.
#[device(crate = crate)]
fn lower<T: Num, L: Loc>(a: (T, L), b: (T, L)) -> (T, L) {
    if b.0 <= a.0 && (b.0 < a.0 || b.1 < a.1) { b } else { a }
}

#[device(crate = crate)]
fn higher<T: Num, L: Loc>(a: (T, L), b: (T, L)) -> (T, L) {
    if b.0 >= a.0 && (b.0 > a.0 || b.1 < a.1) { b } else { a }
}

#[device(crate = crate)]
fn lower_and_higher<T: Num, L: Loc>(a: Extremes<T, L>, b: Extremes<T, L>) -> Extremes<T, L> {
    (lower(a.0, b.0), higher(a.1, b.1))
}

builtin!(
    MinLoc[T: Num, L: Loc]: (T, L) => (T, L),
    identity: (T::__TOP, L::NONE), lift: low, join: lower, lanes: 1, exact: true
);

builtin!(
    MaxLoc[T: Num, L: Loc]: (T, L) => (T, L),
    identity: (T::__BOTTOM, L::NONE), lift: high, join: higher, lanes: 1, exact: true
);

builtin!(
    MinMaxLoc[T: Num, L: Loc]: (T, L) => Extremes<T, L>,
    identity: ((T::__TOP, L::NONE), (T::__BOTTOM, L::NONE)),
    lift: low_and_high, join: lower_and_higher, lanes: 1, exact: true
);
