//! The bounds of generic numerical code.

pub(crate) mod width;

use num_traits::{Float, FloatConst, NumAssign, PrimInt};

use crate::Element;

/// Any primitive number. With this bound, a generic kernel can do arithmetic on `T` and compare it.
///
/// A literal cannot have a generic type, so write [`T::ZERO`](Self::ZERO), [`T::ONE`](Self::ONE) or
/// [`T::from_f64`](Self::from_f64). [`Int`] and [`Real`] add the operations of integers and of floats.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// #[device]
/// fn mean<T: Num>(a: T, b: T) -> T {
///     (a + b) / T::from_f64(2.0)
/// }
///
/// assert_eq!(mean(1, 4), 2);
/// assert_eq!(mean(1.0, 4.0), 2.5);
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel needs a number here, and `{Self}` is not one",
    note = "in generic code, add the bound `Real`, `Int` or `Num`; for a reference, write `*name`"
)]
pub trait Num:
    Arithmetic + width::Lane + Element + NumAssign + PartialOrd + Default + std::fmt::Debug + std::fmt::Display
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The lowest finite value.
    const MIN: Self;
    /// The highest finite value.
    const MAX: Self;

    /// `self as U`, for generic code.
    fn cast<U: Num>(self) -> U;

    /// `value as Self`, for literals in generic code.
    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        Self::__from_float(value)
    }
}

/// Any primitive integer. With this bound, a generic kernel also has shifts, bit operations and the integers' methods.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// #[device]
/// fn bit_length<T: Int>(value: T) -> u32 {
///     T::BITS - value.leading_zeros()
/// }
///
/// assert_eq!(bit_length(5_u8), 3);
/// assert_eq!(bit_length(256_i64), 9);
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel needs an integer here, and `{Self}` is not one",
    note = "in generic code, add the bound `Int`; for a reference, write `*name`"
)]
pub trait Int: Num + Bits + Shift + PrimInt {
    /// The width in bits.
    const BITS: u32;
    /// The unsigned integer of the same width.
    type Unsigned: Int;
    /// The signed integer of the same width.
    type Signed: Int;
}

/// Any float: `f32`, `f64`, [`f16`](struct@crate::f16) or [`bf16`](crate::bf16).
///
/// With this bound, a generic kernel also has the math functions, such as `sqrt` and `exp`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// #[device]
/// fn length<T: Real>(x: T, y: T) -> T {
///     (x * x + y * y).sqrt()
/// }
///
/// assert_eq!(length(3.0_f32, 4.0), 5.0);
/// assert_eq!(length(5.0_f64, 12.0), 13.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel needs a float here, and `{Self}` is not one",
    note = "in generic code, add the bound `Real`; convert an integer with `as`; for a reference, write `*name`"
)]
pub trait Real: Num + Encoding + Float + FloatConst {
    /// The significant binary digits, the implicit one included.
    const MANTISSA_DIGITS: u32;
    /// The distance from 1 to the next larger value.
    const EPSILON: Self;
    /// The smallest positive value that is not subnormal.
    const MIN_POSITIVE: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The unsigned integer that `to_bits` gives.
    type Bits: Int;
}

/// A kernel's arithmetic on the host, which is release-mode Rust's in every profile.
#[allow(missing_docs)]
pub trait Arithmetic: Copy {
    const __FLOAT: bool;
    const __SIGNED: bool;
    /// The identity of `max`.
    const __BOTTOM: Self;
    /// The identity of `min`.
    const __TOP: Self;

    fn __add(self, other: Self) -> Self;
    fn __sub(self, other: Self) -> Self;
    fn __mul(self, other: Self) -> Self;
    /// The caller has ruled out an integer division that would panic.
    fn __div(self, other: Self) -> Self;
    fn __neg(self) -> Self;
    fn __abs(self) -> Self;
    fn __min(self, other: Self) -> Self;
    fn __max(self, other: Self) -> Self;
    // Widening is exact, so each cast rounds once.
    fn __from_signed(value: i128) -> Self;
    fn __from_unsigned(value: u128) -> Self;
    fn __from_float(value: f64) -> Self;
}

/// The types that have `&`, `|`, `^` and `!`.
#[diagnostic::on_unimplemented(
    message = "a kernel needs an integer or a `bool` here, and `{Self}` is neither",
    note = "in generic code, add the bound `Int`; for a float's bits, use `to_bits()`"
)]
pub trait Bits:
    Element
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
    + std::ops::BitXor<Output = Self>
    + std::ops::Not<Output = Self>
{
}

#[diagnostic::do_not_recommend]
impl Bits for bool {}

/// Shifts whose distance is masked.
#[allow(missing_docs)]
pub trait Shift {
    fn __shl(self, distance: u32) -> Self;
    fn __shr(self, distance: u32) -> Self;
}

/// What `num_traits::Float` lacks.
#[allow(missing_docs)]
pub trait Encoding {
    fn __to_bits(self) -> u64;
    fn __from_bits(bits: u64) -> Self;
    fn __round_ties_even(self) -> Self;
    /// Rounds once, which the 16-bit floats' own `mul_add` does not.
    fn __mul_add(self, factor: Self, addend: Self) -> Self;
    /// One radian in degrees.
    const __RADIAN: Self;
    /// One degree in radians.
    const __DEGREE: Self;
}

macro_rules! inlined {
    ($(fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {
        $(#[inline(always)] fn $name($($parameters)*) -> $result $body)*
    };
}
pub(crate) use inlined;

macro_rules! number {
    ($name:ident, $widen:ident, { $($arithmetic:tt)* }) => {
        #[diagnostic::do_not_recommend]
        impl Num for $name {
            const ZERO: Self = 0 as $name;
            const ONE: Self = 1 as $name;
            const MIN: Self = $name::MIN;
            const MAX: Self = $name::MAX;

            #[inline(always)]
            fn cast<U: Num>(self) -> U {
                U::$widen(self as _)
            }
        }

        impl Arithmetic for $name {
            $($arithmetic)*
            inlined! {
                fn __div(self, other: Self) -> Self { self / other }
                fn __from_signed(value: i128) -> Self { value as $name }
                fn __from_unsigned(value: u128) -> Self { value as $name }
                fn __from_float(value: f64) -> Self { value as $name }
            }
        }
    };
}

macro_rules! integer {
    ($name:ident, $widen:ident, $signed:ident, $unsigned:ident) => {
        number!($name, $widen, {
            const __FLOAT: bool = false;
            const __SIGNED: bool = $name::MIN != 0;
            const __BOTTOM: Self = $name::MIN;
            const __TOP: Self = $name::MAX;
            inlined! {
                fn __add(self, other: Self) -> Self { self.wrapping_add(other) }
                fn __sub(self, other: Self) -> Self { self.wrapping_sub(other) }
                fn __mul(self, other: Self) -> Self { self.wrapping_mul(other) }
                fn __neg(self) -> Self { self.wrapping_neg() }
                fn __abs(self) -> Self { if Self::__SIGNED && self < Self::ONE { self.wrapping_neg() } else { self } }
                fn __min(self, other: Self) -> Self { Ord::min(self, other) }
                fn __max(self, other: Self) -> Self { Ord::max(self, other) }
            }
        });

        #[diagnostic::do_not_recommend]
        impl Bits for $name {}

        impl Shift for $name {
            inlined! {
                fn __shl(self, distance: u32) -> Self { self.wrapping_shl(distance) }
                fn __shr(self, distance: u32) -> Self { self.wrapping_shr(distance) }
            }
        }

        #[diagnostic::do_not_recommend]
        impl Int for $name {
            const BITS: u32 = $name::BITS;
            type Unsigned = $unsigned;
            type Signed = $signed;
        }
    };
    ($($signed:ident $unsigned:ident),*) => {$(
        integer!($signed, __from_signed, $signed, $unsigned);
        integer!($unsigned, __from_unsigned, $signed, $unsigned);
    )*};
}

integer!(i8 u8, i16 u16, i32 u32, i64 u64, i128 u128, isize usize);

macro_rules! real {
    ($name:ident, $bits:ident) => {
        #[diagnostic::do_not_recommend]
        impl Real for $name {
            const MANTISSA_DIGITS: u32 = $name::MANTISSA_DIGITS;
            const EPSILON: Self = $name::EPSILON;
            const MIN_POSITIVE: Self = $name::MIN_POSITIVE;
            const INFINITY: Self = $name::INFINITY;
            const NEG_INFINITY: Self = $name::NEG_INFINITY;
            const NAN: Self = $name::NAN;
            type Bits = $bits;
        }
    };
}
pub(crate) use real;

macro_rules! float {
    ($name:ident, $bits:ident) => {
        number!($name, __from_float, {
            const __FLOAT: bool = true;
            const __SIGNED: bool = true;
            const __BOTTOM: Self = $name::NEG_INFINITY;
            const __TOP: Self = $name::INFINITY;
            // Equal values differ at most in the sign of zero, which the bit operation settles.
            inlined! {
                fn __add(self, other: Self) -> Self { self + other }
                fn __sub(self, other: Self) -> Self { self - other }
                fn __mul(self, other: Self) -> Self { self * other }
                fn __neg(self) -> Self { -self }
                fn __abs(self) -> Self { self.abs() }
                fn __min(self, other: Self) -> Self {
                    let lower = if (other < self) | self.is_nan() { other } else { self };
                    if self == other { $name::from_bits(self.to_bits() | other.to_bits()) } else { lower }
                }
                fn __max(self, other: Self) -> Self {
                    let higher = if (other > self) | self.is_nan() { other } else { self };
                    if self == other { $name::from_bits(self.to_bits() & other.to_bits()) } else { higher }
                }
            }
        });

        impl Encoding for $name {
            const __RADIAN: Self = $name::to_degrees(1.0);
            const __DEGREE: Self = $name::to_radians(1.0);
            inlined! {
                fn __to_bits(self) -> u64 { self.to_bits().into() }
                fn __from_bits(bits: u64) -> Self { $name::from_bits(bits as $bits) }
                fn __round_ties_even(self) -> Self { self.round_ties_even() }
                fn __mul_add(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend) }
            }
        }

        real!($name, $bits);
    };
}

float!(f32, u32);
float!(f64, u64);
