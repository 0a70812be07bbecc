//! The math functions on one number of the host.

use std::marker::PhantomData;

use super::{Machine, Number, Tables};
use crate::context::Isa;
use crate::{Num, Real};

/// Computes in `f32` or `f64`.
#[derive(Clone, Copy)]
pub struct Scalar<T>(PhantomData<T>);

/// A number for the math functions.
#[inline(always)]
pub fn number<T: Real>(value: T) -> Number<Scalar<T>> {
    Number(Scalar(PhantomData), value)
}

macro_rules! operations {
    ($($name:ident($($operand:ident: $ty:ty),*) -> $result:ty = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($operand: $ty),*) -> $result {
            $value
        }
    )*};
}

impl<T: Real> Machine for Scalar<T> {
    type Float = T;
    type Word = T::Bits;
    type Mask = bool;

    operations! {
        is_double() -> bool = size_of::<T>() == 8;
        float(value: f64) -> T = T::from_f64(value);
        add(a: T, b: T) -> T = a + b;
        sub(a: T, b: T) -> T = a - b;
        mul(a: T, b: T) -> T = a * b;
        div(a: T, b: T) -> T = a / b;
        mul_add(a: T, b: T, c: T) -> T = a.__mul_add(b, c);
        neg(a: T) -> T = -a;
        abs(a: T) -> T = a.__abs();
        sqrt(a: T) -> T = a.sqrt();
        less(a: T, b: T) -> bool = a < b;
        equal(a: T, b: T) -> bool = a == b;
        both(a: bool, b: bool) -> bool = a & b;
        either(a: bool, b: bool) -> bool = a | b;
        not(a: bool) -> bool = !a;
        select(mask: bool, set: T, clear: T) -> T = if mask { set } else { clear };
        word(value: u64) -> T::Bits = value.cast();
        to_bits(a: T) -> T::Bits = a.__to_bits().cast();
        from_bits(a: T::Bits) -> T = T::__from_bits(a.cast());
        word_add(a: T::Bits, b: T::Bits) -> T::Bits = crate::host::ops::add(a, b);
        word_sub(a: T::Bits, b: T::Bits) -> T::Bits = crate::host::ops::sub(a, b);
        and(a: T::Bits, b: T::Bits) -> T::Bits = a & b;
        xor(a: T::Bits, b: T::Bits) -> T::Bits = a ^ b;
        shl(a: T::Bits, distance: u32) -> T::Bits = crate::host::ops::shl(a, distance);
        shr(a: T::Bits, distance: u32) -> T::Bits = crate::host::ops::shr(a, distance);
        top_bit(a: T::Bits) -> bool = a > <T::Bits as Num>::MAX >> 1;
        large_angle(a: T) -> [T; 3] = large_angle(a);
    }

    #[inline(always)]
    fn replace<const N: usize>(self, mask: bool, values: [T; N], others: impl FnOnce() -> [T; N]) -> [T; N] {
        if mask { others() } else { values }
    }
}

impl<T: Real> Tables for Scalar<T> {
    operations! {
        lookup(table: &'static [f64], index: T::Bits) -> T = T::from_f64(table[index.cast::<usize>()]);
    }
}

/// [`reduce_large_angle`](super::reduce_large_angle), in `f32` or `f64`.
#[cold]
#[inline(never)]
pub fn large_angle<T: Real>(a: T) -> [T; 3] {
    run(
        Isa::Baseline,
        #[inline(always)]
        || super::reduce_large_angle(number(a)),
    )
    .map(|part| part.1)
}

/// Runs a function with the processor's own `mul_add`, if it has one. The C library's gives the same bits.
#[inline(always)]
fn run<T>(isa: Isa, function: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[inline]
        #[target_feature(enable = "avx2,fma")]
        fn fused<T>(function: impl FnOnce() -> T) -> T {
            function()
        }

        #[inline(never)]
        fn detected<T>(function: impl FnOnce() -> T) -> T {
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                // SAFETY: the processor has both.
                return unsafe { fused(function) };
            }
            function()
        }

        // SAFETY: a context names only a set that the processor has.
        if isa == Isa::Baseline { detected(function) } else { unsafe { fused(function) } }
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        #[inline]
        fn once<T>(function: impl FnOnce() -> T) -> T {
            function()
        }

        let _ = isa;
        once(function)
    }
}

macro_rules! functions {
    ($($intrinsic:ident $name:ident($($parameter:ident),*))*) => {$(
        /// A float of 16 bits computes in `f32`. The running code has the instruction set.
        #[inline(always)]
        pub(crate) fn $name<T: Real>(isa: Isa, $($parameter: T),*) -> T {
            if const { size_of::<T>() == 8 } {
                run(isa, #[inline(always)] move || super::$name($(number($parameter.cast::<f64>())),*).1.cast())
            } else {
                run(isa, #[inline(always)] move || super::$name($(number($parameter.cast::<f32>())),*).1.cast())
            }
        }
    )*};
}

super::for_each_function!(functions);
