//! Double-word arithmetic: a number as the sum of a float and a much smaller one.

use std::ops;

use super::number::Mask;
use super::{Machine, Number};

#[derive(Clone, Copy)]
pub struct Pair<M: Machine> {
    pub high: Number<M>,
    pub low: Number<M>,
}

/// The nearest `f64` to a constant, and what that lacks.
#[derive(Clone, Copy)]
pub struct Constant(pub f64, pub f64);

impl Constant {
    pub const LN_2: Self = Self(std::f64::consts::LN_2, 2.319_046_813_846_299_6e-17);
    pub const FRAC_PI_2: Self = Self(std::f64::consts::FRAC_PI_2, 6.123_233_995_736_766e-17);

    /// The nearest float of the number's precision, and the rest.
    #[inline(always)]
    pub fn split<M: Machine>(self, like: Number<M>) -> (f64, f64) {
        let high = like.pick(self.0 as f32 as f64, self.0);
        (high, self.0 - high + self.1)
    }

    /// The first bits, whose product with any exponent is exact, and the rest.
    #[inline(always)]
    pub fn split_short<M: Machine>(self, like: Number<M>) -> (f64, f64) {
        let high = f64::from_bits(self.0.to_bits() & (!0 << like.pick(37, 11)));
        (high, self.0 - high + self.1)
    }
}

impl<M: Machine> Pair<M> {
    inlined! {
        pub fn of(high: Number<M>) -> Self {
            Self { high, low: high.constant(0.0) }
        }

        pub fn constant(value: Constant, like: Number<M>) -> Self {
            let (high, low) = value.split(like);
            Self { high: like.constant(high), low: like.constant(low) }
        }

        /// The exact sum, where the first term is zero or has at least the second's exponent.
        pub fn ordered_sum(larger: Number<M>, smaller: Number<M>) -> Self {
            let high = larger + smaller;
            Self { high, low: larger - high + smaller }
        }

        /// The exact sum of any two.
        pub fn sum(a: Number<M>, b: Number<M>) -> Self {
            let high = a + b;
            let from_b = high - a;
            Self { high, low: (a - (high - from_b)) + (b - from_b) }
        }

        /// `a * b + c`, where `c` is zero or about as large as the result.
        pub fn ordered_mul_add(a: Number<M>, b: Number<M>, c: Number<M>) -> Self {
            let high = a.mul_add(b, c);
            Self { high, low: a.mul_add(b, c - high) }
        }

        /// The same with a small amount more.
        pub fn plus(self, small: Number<M>) -> Self {
            Self { low: self.low + small, ..self }
        }

        /// The same sum, with a low part of at most half a unit in the last place.
        pub fn normalized(self) -> Self {
            Self::ordered_sum(self.high, self.low)
        }

        pub fn rounded(self) -> Number<M> {
            self.high + self.low
        }

        pub fn times(self, factor: Number<M>) -> Self {
            Self::product(self.high, factor, self.low.mul_add(factor, 0.0))
        }

        fn product(a: Number<M>, b: Number<M>, small: Number<M>) -> Self {
            let high = a.mul_add(b, small);
            Self { high, low: a.mul_add(b, -high) + small }
        }

        /// The rounded quotient of two normalized pairs.
        pub fn over(self, divisor: Self) -> Number<M> {
            let inverse = 1.0 / divisor.high;
            let first = self.high * inverse;
            let rest = (-first).mul_add(divisor.low, (-first).mul_add(divisor.high, self.high) + self.low);
            rest.mul_add(inverse, first)
        }

        pub fn select(mask: Mask<M>, set: Self, clear: Self) -> Self {
            Self { high: mask.select(set.high, clear.high), low: mask.select(set.low, clear.low) }
        }
    }
}

impl<M: Machine> ops::Neg for Pair<M> {
    type Output = Self;

    inlined! {
        fn neg(self) -> Self {
            Self { high: -self.high, low: -self.low }
        }
    }
}

impl<M: Machine> ops::Add for Pair<M> {
    type Output = Self;

    inlined! {
        fn add(self, other: Self) -> Self {
            Self::sum(self.high, other.high).plus(self.low + other.low).normalized()
        }
    }
}

impl<M: Machine> ops::Mul for Pair<M> {
    type Output = Self;

    inlined! {
        fn mul(self, other: Self) -> Self {
            Self::product(self.high, other.high, self.high.mul_add(other.low, self.low * other.high))
        }
    }
}
