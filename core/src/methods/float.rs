//! The methods of `f32` and `f64` that are not intrinsics.

use super::functions;
use crate::{Int, Real};

functions! {
    [T: Real]

    fn recip(x: T) -> T { T::ONE / x }
    fn fract(x: T) -> T { x - x.trunc() }
    fn log(x: T, base: T) -> T { x.ln() / base.ln() }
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

    // std's inverse hyperbolic functions are formulas that lose digits or overflow. These keep to a few ulp.
    fn asinh(x: T) -> T {
        let a = x.abs();
        let magnitude = if a > T::EPSILON.sqrt().recip() {
            a.ln() + T::from_f64(std::f64::consts::LN_2)
        } else {
            (a + a * a / (T::ONE + (T::ONE + a * a).sqrt())).ln_1p()
        };
        magnitude.copysign(x)
    }

    fn acosh(x: T) -> T {
        let excess = x - T::ONE;
        if x < T::ONE {
            T::NAN
        } else if x > T::EPSILON.sqrt().recip() {
            x.ln() + T::from_f64(std::f64::consts::LN_2)
        } else {
            (excess + (excess * (x + T::ONE)).sqrt()).ln_1p()
        }
    }

    fn atanh(x: T) -> T {
        let a = x.abs();
        (T::from_f64(0.5) * ((a + a) / (T::ONE - a)).ln_1p()).copysign(x)
    }
}
