//! The methods of an atomic handle. The macro passes each the subscripted element.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use einkorn_ir::{AtomicOp, Intrinsic};

use super::intrinsic::{Builtin, builtin};
use super::{functions, negate};
use crate::host::{Cell, Cx, Flow};
use crate::kernel::{Fact, Token};
use crate::value::Data;
use crate::{AtomicSum, Int, Num};

/// A number that can be updated atomically: an integer or a float of 32 or 64 bits.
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

macro_rules! native {
    ($($op:ident: $name:ident[$($bound:tt)*],)*) => {$(
        builtin!(
            $name[T: $($bound)*](cell: Cell<'_, T>, value: T) -> T,
            effects: true, R => Fact::Atomic(AtomicOp::$op), T::__atomic(AtomicOp::$op, cell, value, value)
        );
    )*};
}

native! {
    Swap: swap[AtomicNum],
    And: fetch_and[AtomicNum + Int],
    Or: fetch_or[AtomicNum + Int],
    Xor: fetch_xor[AtomicNum + Int],
    Min: integer_min[AtomicNum],
    Max: integer_max[AtomicNum],
}

builtin!(
    fetch_add[T: AtomicSum](cell: Cell<'_, T>, value: T) -> T,
    effects: true, R => Fact::Atomic(AtomicOp::Add), T::__fetch_add(cell, value)
);

builtin!(
    load[T: AtomicNum](cell: Cell<'_, T>) -> T,
    effects: true, R => Fact::Atomic(AtomicOp::Load), T::__atomic(AtomicOp::Load, cell, T::ZERO, T::ZERO)
);

builtin!(
    store[T: AtomicNum](cell: Cell<'_, T>, value: T) -> (),
    effects: true, R => Fact::Atomic(AtomicOp::Store), { T::__atomic(AtomicOp::Store, cell, value, value); }
);

builtin!(
    compare_exchange[T: AtomicNum](cell: Cell<'_, T>, expected: T, value: T) -> T,
    effects: true, R => Fact::Atomic(AtomicOp::CompareExchange),
    T::__atomic(AtomicOp::CompareExchange, cell, expected, value)
);

builtin!(
    word[T: AtomicNum](value: T) -> T::Word,
    effects: false, R => Fact::Intrinsic(Intrinsic::Bitcast, R::ty()), value.__word()
);

/// The loops in this file only retry, and wait for no other thread.
pub(crate) const RETRYING_FILE: &str = file!();

/// Declares the operations that retry a compare-and-exchange.
macro_rules! retried {
    ($($name:ident[$($bound:tt)*]($old:ident, $value:ident: $ty:ty) = $new:expr;)*) => {$(
        #[einkorn_macros::device(crate = crate)]
        pub fn $name<T: $($bound)*>(cell: Cell<'_, T>, $value: $ty) -> T {
            let mut $old = load(cell);
            loop {
                let seen = compare_exchange(cell, $old, $new);
                if word(seen) == word($old) {
                    return $old;
                }
                $old = seen;
            }
        }
    )*};
}

retried! {
    fetch_mul[AtomicNum](old, value: T) = old * value;
    fetch_div[AtomicNum](old, value: T) = old / value;
    fetch_rem[AtomicNum](old, value: T) = old % value;
    float_min[AtomicNum](old, value: T) = old.min(value);
    float_max[AtomicNum](old, value: T) = old.max(value);
    fetch_nand[AtomicNum + Int](old, value: T) = !(old & value);
    fetch_shl[AtomicNum + Int](old, distance: u32) = old << distance;
    fetch_shr[AtomicNum + Int](old, distance: u32) = old >> distance;
    fetch_inc_mod[AtomicNum + Int](old, limit: T) = if old >= limit { T::ZERO } else { old + T::ONE };
    fetch_dec_mod[AtomicNum + Int](old, limit: T) = if old == T::ZERO || old > limit { limit } else { old - T::ONE };
}

functions! {
    [T: AtomicNum]

    fn fetch_sub(cell: Cell<'_, T>, value: T) -> T { fetch_add(cell, negate(value)) }

    fn fetch_min(cell: Cell<'_, T>, value: T) -> T {
        if T::__FLOAT { float_min(cell, value) } else { integer_min(cell, value) }
    }

    fn fetch_max(cell: Cell<'_, T>, value: T) -> T {
        if T::__FLOAT { float_max(cell, value) } else { integer_max(cell, value) }
    }

    fn add_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_add(cell, value) + value }
    fn sub_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_sub(cell, value) - value }
    fn mul_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_mul(cell, value) * value }
    fn div_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_div(cell, value) / value }
    fn rem_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_rem(cell, value) % value }
    fn min_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_min(cell, value).min(value) }
    fn max_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_max(cell, value).max(value) }
}

functions! {
    [T: AtomicNum + Int]

    fn and_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_and(cell, value) & value }
    fn or_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_or(cell, value) | value }
    fn xor_fetch(cell: Cell<'_, T>, value: T) -> T { fetch_xor(cell, value) ^ value }
    fn nand_fetch(cell: Cell<'_, T>, value: T) -> T { !(fetch_nand(cell, value) & value) }
    fn shl_fetch(cell: Cell<'_, T>, distance: u32) -> T { fetch_shl(cell, distance) << distance }
    fn shr_fetch(cell: Cell<'_, T>, distance: u32) -> T { fetch_shr(cell, distance) >> distance }
}
