//! The numbers that have atomic operations, and those operations on the host.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use einkorn_ir::AtomicOp;
use num_complex::Complex;

use crate::host::Cell;
use crate::{Element, Int, Num};

/// A number that can be updated atomically: an integer or a float of 32 or 64 bits.
///
/// Generic code needs this bound for the methods of [`Atomic`](../einkorn/struct.Atomic.html), which has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "atomics take integers and floats of 32 or 64 bits; in generic code, add the bound `AtomicNum`"
)]
pub trait AtomicNum: Num {
    /// The integer whose equality is that of the bits.
    #[doc(hidden)]
    type Word: Int;

    #[doc(hidden)]
    fn __word(self) -> Self::Word;

    /// Returns the old value. Only a compare-and-exchange uses `expected`.
    #[doc(hidden)]
    fn __atomic(op: AtomicOp, cell: Cell<'_, Self>, expected: Self, value: Self) -> Self;
}

/// The operation as a plain load and a store.
///
/// # Safety
/// No other thread has the cell.
#[inline(always)]
unsafe fn unshared<T: Int>(op: AtomicOp, cell: Cell<'_, T>, expected: T, value: T) -> T {
    // SAFETY: a cell is aligned and alive.
    let cell = unsafe { &mut *cell.0 };
    let old = *cell;
    *cell = match op {
        AtomicOp::Load => return old,
        AtomicOp::CompareExchange if old != expected => return old,
        AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareExchange => value,
        AtomicOp::Add => old.__add(value),
        AtomicOp::Min => old.__min(value),
        AtomicOp::Max => old.__max(value),
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
    };
    old
}

macro_rules! integers {
    ($($name:ident $atomic:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl AtomicNum for $name {
            type Word = Self;

            #[inline(always)]
            fn __word(self) -> Self {
                self
            }

            #[inline(always)]
            fn __atomic(op: AtomicOp, cell: Cell<'_, Self>, expected: Self, value: Self) -> Self {
                if !cell.1 {
                    // SAFETY: the cell is this thread's alone.
                    return unsafe { unshared(op, cell, expected, value) };
                }
                // SAFETY: a cell is aligned, alive and only used atomically.
                let cell = unsafe { $atomic::from_ptr(cell.0) };
                match op {
                    AtomicOp::Load => cell.load(Relaxed),
                    AtomicOp::Store => {
                        cell.store(value, Relaxed);
                        value
                    }
                    AtomicOp::Swap => cell.swap(value, Relaxed),
                    AtomicOp::CompareExchange => {
                        cell.compare_exchange(expected, value, Relaxed, Relaxed).unwrap_or_else(|old| old)
                    }
                    AtomicOp::Add => cell.fetch_add(value, Relaxed),
                    AtomicOp::Min => cell.fetch_min(value, Relaxed),
                    AtomicOp::Max => cell.fetch_max(value, Relaxed),
                    AtomicOp::And => cell.fetch_and(value, Relaxed),
                    AtomicOp::Or => cell.fetch_or(value, Relaxed),
                    AtomicOp::Xor => cell.fetch_xor(value, Relaxed),
                }
            }
        }
    )*};
}

integers!(i32 AtomicI32, i64 AtomicI64, isize AtomicIsize, u32 AtomicU32, u64 AtomicU64, usize AtomicUsize);

macro_rules! floats {
    ($($name:ident $word:ident $atomic:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl AtomicNum for $name {
            type Word = $word;

            #[inline(always)]
            fn __word(self) -> $word {
                self.to_bits()
            }

            #[inline(always)]
            fn __atomic(op: AtomicOp, cell: Cell<'_, Self>, expected: Self, value: Self) -> Self {
                if op == AtomicOp::Add && !cell.1 {
                    // SAFETY: the cell is this thread's alone.
                    return unsafe { cell.0.replace(*cell.0 + value) };
                }
                let cell = cell.cast::<$word>();
                Self::from_bits(if op == AtomicOp::Add {
                    let add = |old| Some((Self::from_bits(old) + value).to_bits());
                    // SAFETY: a cell is aligned, alive and only used atomically.
                    let cell = unsafe { $atomic::from_ptr(cell.0) };
                    cell.fetch_update(Relaxed, Relaxed, add).unwrap_or_else(|old| old)
                } else {
                    $word::__atomic(op, cell, expected.to_bits(), value.to_bits())
                })
            }
        }
    )*};
}

floats!(f32 u32 AtomicU32, f64 u64 AtomicU64);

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
