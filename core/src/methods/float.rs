//! The methods of `f32` and `f64` that are not intrinsics.

use super::functions;
use crate::{Int, Real};

functions! {
    [T: Real]

    fn recip(x: T) -> T { T::ONE / x }
    fn fract(x: T) -> T { x - x.trunc() }
    fn sin_cos(x: T) -> (T, T) { (x.sin(), x.cos()) }
    fn to_degrees(x: T) -> T { x * T::__RADIAN }
    fn to_radians(x: T) -> T { x * T::__DEGREE }

    fn is_nan(x: T) -> bool { !(x <= T::INFINITY) }
    fn is_finite(x: T) -> bool { x.abs() < T::INFINITY }
    fn is_infinite(x: T) -> bool { x.abs() == T::INFINITY }
    fn is_normal(x: T) -> bool { x.is_finite() && x.abs() >= T::MIN_POSITIVE }
    fn is_subnormal(x: T) -> bool { x != T::ZERO && x.abs() < T::MIN_POSITIVE }
    fn is_sign_negative(x: T) -> bool { x.to_bits() >> (T::Bits::BITS - 1) != T::Bits::zero() }
    fn is_sign_positive(x: T) -> bool { !x.is_sign_negative() }

    fn epsilon() -> T { T::EPSILON }
    fn infinity() -> T { T::INFINITY }
    fn neg_infinity() -> T { T::NEG_INFINITY }
    fn nan() -> T { T::NAN }

    fn powi(x: T, exponent: i32) -> T {
        let power = super::integer::power(x, exponent.unsigned_abs());
        if exponent < 0 { T::ONE / power } else { power }
    }

    fn frexp(x: T) -> (T, i32) {
        let fraction_bits = T::MANTISSA_DIGITS - 1;
        let bias = bias::<T>();
        let subnormal = x.abs() < T::MIN_POSITIVE;
        let bits = (if subnormal { x / T::EPSILON } else { x }).to_bits();
        let field = T::INFINITY.to_bits();
        let fraction = T::from_bits(bits & !field | T::from_f64(0.5).to_bits());
        let stored: i32 = ((bits & field) >> fraction_bits).cast();
        let exponent = stored - bias + 1 - if subnormal { fraction_bits as i32 } else { 0 };
        if x.is_finite() && x != T::ZERO { (fraction, exponent) } else { (x, 0) }
    }

    // The first product is exact, so a subnormal result is rounded once.
    fn ldexp(x: T, exponent: i32) -> T {
        let (fraction, own) = x.frexp();
        let bias = bias::<T>();
        let total = (own + exponent.min(4096).max(-4096)).min(bias + 2).max(-bias - T::MANTISSA_DIGITS as i32);
        let half = total >> 1;
        fraction * power_of_two::<T>(half) * power_of_two::<T>(total - half)
    }
}

#[einkorn_macros::device(crate = crate)]
fn bias<T: Real>() -> i32 {
    const { (1 << (T::Bits::BITS - T::MANTISSA_DIGITS - 1)) - 1 }
}

/// For an exponent in the normal range.
#[einkorn_macros::device(crate = crate)]
fn power_of_two<T: Real>(exponent: i32) -> T {
    T::from_bits((exponent + bias::<T>()).cast::<T::Bits>() << (T::MANTISSA_DIGITS - 1))
}
