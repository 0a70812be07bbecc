//! `f16` and `bf16` as primitive numbers.
//!
//! They compute in `f32`, which has more than twice their digits. So rounding the result of `+ - * /` or a
//! root again gives what one rounding would.

use einkorn_ir::rounding::{bf16_to_f32, f16_to_f32, f32_to_bf16, f32_to_f16};
use einkorn_ir::rounding::{float_to_odd, mul_add_to_odd, signed_to_odd, unsigned_to_odd};
use half::{bf16, f16};

use super::extension;
use crate::num::{Arithmetic, Encoding, inlined, real};
use crate::value::unsafe_scalar;
use crate::{Num, Real};

/// A float that computes in `f32`.
pub trait Half: Real {
    fn widen(self) -> f32;
    fn narrow(value: f32) -> Self;
}

macro_rules! half {
    ($name:ident, $scalar:ident, $widen:ident, $narrow:ident) => {
        unsafe_scalar!($name => $scalar);

        impl Half for $name {
            inlined! {
                fn widen(self) -> f32 { $widen(self.to_bits()) }
                fn narrow(value: f32) -> Self { Self::from_bits($narrow(value)) }
            }
        }

        #[diagnostic::do_not_recommend]
        impl Num for $name {
            const ZERO: Self = $name::ZERO;
            const ONE: Self = $name::ONE;
            const MIN: Self = $name::MIN;
            const MAX: Self = $name::MAX;

            #[inline(always)]
            fn cast<U: Num>(self) -> U {
                self.widen().cast()
            }
        }

        impl Arithmetic for $name {
            const __FLOAT: bool = true;
            const __SIGNED: bool = true;
            const __BOTTOM: Self = $name::NEG_INFINITY;
            const __TOP: Self = $name::INFINITY;
            inlined! {
                fn __add(self, other: Self) -> Self { Self::narrow(self.widen() + other.widen()) }
                fn __sub(self, other: Self) -> Self { Self::narrow(self.widen() - other.widen()) }
                fn __mul(self, other: Self) -> Self { Self::narrow(self.widen() * other.widen()) }
                fn __div(self, other: Self) -> Self { Self::narrow(self.widen() / other.widen()) }
                fn __neg(self) -> Self { Self::from_bits(self.to_bits() ^ 0x8000) }
                fn __abs(self) -> Self { Self::from_bits(self.to_bits() & 0x7fff) }
                fn __min(self, other: Self) -> Self {
                    if (rank(other.to_bits()) < rank(self.to_bits())) & !other.is_nan() | self.is_nan() { other } else { self }
                }
                fn __max(self, other: Self) -> Self {
                    if (rank(other.to_bits()) > rank(self.to_bits())) & !other.is_nan() | self.is_nan() { other } else { self }
                }
                fn __from_signed(value: i128) -> Self { Self::narrow(signed_to_odd(value)) }
                fn __from_unsigned(value: u128) -> Self { Self::narrow(unsigned_to_odd(value)) }
                fn __from_float(value: f64) -> Self { Self::narrow(float_to_odd(value)) }
            }
        }

        impl Encoding for $name {
            const __RADIAN: Self = $name::from_f32_const(f32::__RADIAN);
            const __DEGREE: Self = $name::from_f32_const(f32::__DEGREE);
            inlined! {
                fn __to_bits(self) -> u64 { self.to_bits().into() }
                fn __from_bits(bits: u64) -> Self { Self::from_bits(bits as u16) }
                fn __round_ties_even(self) -> Self { Self::narrow(self.widen().round_ties_even()) }
                fn __mul_add(self, factor: Self, addend: Self) -> Self {
                    Self::narrow(mul_add_to_odd(self.widen(), factor.widen(), addend.widen()))
                }
            }
        }

        real!($name, u16);
    };
}

half!(f16, F16, f16_to_f32, f32_to_f16);
half!(bf16, Bf16, bf16_to_f32, f32_to_bf16);

extension! {
    /// The half crate's conversions. `from_f64` is that of every number.
    impl[T: Half] Conversions for T {
        fn from_f32(value: f32) -> Self { value.cast() }
        fn to_f32(self) -> f32 { self.cast() }
        fn to_f64(self) -> f64 { self.cast() }
    }
}

/// An integer that is ordered as the floats are, with -0 below +0.
#[inline(always)]
fn rank(bits: u16) -> i16 {
    let bits = bits.cast_signed();
    bits ^ (bits >> 15 & i16::MAX)
}
