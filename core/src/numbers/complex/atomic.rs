//! Atomic addition of complex numbers.

use einkorn_ir::AtomicOp;
use num_complex::Complex;

use crate::host::Cell;
use crate::{AtomicNum, Element};

/// What an atomic handle can add to: an [`AtomicNum`], or a [`Complex`] of one.
///
/// A complex number's parts are added one after the other. No update is lost, but the two parts of the
/// old value that `fetch_add` returns may be from different moments.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "atomics take integers and floats of 32 or 64 bits; in generic code, add the bound `AtomicNum`"
)]
pub trait AtomicSum: Element + Sealed {}

pub trait Sealed: Sized {
    /// Returns the old value.
    fn __fetch_add(cell: Cell<'_, Self>, value: Self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: AtomicNum> AtomicSum for T {}

impl<T: AtomicNum> Sealed for T {
    #[inline(always)]
    fn __fetch_add(cell: Cell<'_, T>, value: T) -> T {
        T::__atomic(AtomicOp::Add, cell, value, value)
    }
}

#[diagnostic::do_not_recommend]
impl<T: AtomicNum> AtomicSum for Complex<T> {}

impl<T: AtomicNum> Sealed for Complex<T> {
    #[inline(always)]
    fn __fetch_add(cell: Cell<'_, Self>, value: Self) -> Self {
        let [re, im] = cell.parts();
        Complex::new(T::__fetch_add(re, value.re), T::__fetch_add(im, value.im))
    }
}
