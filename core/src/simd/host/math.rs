//! Elementary functions on all lanes at once.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there. None fuses a multiply
//! and an add, so every instruction set gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

use super::dispatch::any;
use super::value::V;
use crate::simd::{Simd, Width};
use crate::{Num, Real};

/// What the nearest `f64` lacks of ln 2 and of π/2.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;
const FRAC_PI_2_TAIL: f64 = 6.123_233_995_736_766e-17;

/// The first bits of a number, whose product with a short integer is exact.
const fn leading(value: f64, bits: u32) -> f64 {
    f64::from_bits(value.to_bits() & (!0 << (53 - bits)))
}

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The coefficients 1/first!, ratio/(first + step)!, ratio²/(first + 2 step)! and so on.
const fn inverse_factorials(first: usize, step: usize, ratio: f64) -> [f64; 12] {
    let (mut coefficients, mut factorial, mut n, mut sign, mut k) = ([0.0; 12], 1.0, 0, 1.0, 0);
    while k < 12 {
        while n < first + k * step {
            n += 1;
            factorial *= n as f64;
        }
        coefficients[k] = sign / factorial;
        sign *= ratio;
        k += 1;
    }
    coefficients
}

/// The coefficients 2/3, 2/5, 2/7 and so on.
const ATANH: [f64; 12] = {
    let (mut coefficients, mut k) = ([0.0; 12], 0);
    while k < 12 {
        coefficients[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    coefficients
};

/// Vectors in a debug build each take stack of their own, so there these are calls.
macro_rules! inlined {
    ($($function:item)*) => { $(#[cfg_attr(not(debug_assertions), inline(always))] $function)* };
}

impl<T: Real, W: Width> V<'_, T, W> {
    const DOUBLE: bool = size_of::<T>() == 8;
    /// The stored bits of the significand.
    const FRACTION: u32 = if Self::DOUBLE { 52 } else { 23 };
    const BIAS: f64 = if Self::DOUBLE { 1023.0 } else { 127.0 };
    /// Half of the significand's bits.
    const HALF: u32 = Self::FRACTION.div_ceil(2);
    /// Adding this rounds a small number to an integer, which is then in the sum's low bits.
    const ROUNDER: f64 = 1.5 * power_of_two(Self::FRACTION as i32);
    const LN_2_HIGH: f64 = leading(LN_2, Self::HALF);
    const LN_2_LOW: f64 = LN_2 - Self::LN_2_HIGH + LN_2_TAIL;

    inlined! {
        fn constant(self, value: f64) -> Self {
            self.splat(T::from_f64(value))
        }

        /// A polynomial, with as many terms as an `f32` or an `f64` needs. Its even and its odd terms are two chains,
        /// since one is bound by latency.
        fn series(self, coefficients: &[f64; 12], single: usize, double: usize) -> Self {
            let (square, mut term) = (self * self, if Self::DOUBLE { double } else { single } - 2);
            let (mut low, mut high) = (self.constant(coefficients[term]), self.constant(coefficients[term + 1]));
            while term > 1 {
                term -= 2;
                low = low * square + self.constant(coefficients[term]);
                high = high * square + self.constant(coefficients[term + 1]);
            }
            let sum = low + high * self;
            if term == 1 { sum * self + self.constant(coefficients[0]) } else { sum }
        }

        fn nearest_integer(self) -> Self {
            let rounder = self.constant(Self::ROUNDER);
            self + rounder - rounder
        }

        /// Two to the power of an integer in the normal range.
        fn exp2_of_integer(self) -> Self {
            ((self + self.constant(Self::ROUNDER + Self::BIAS)).words() << Self::FRACTION).bits()
        }

        pub fn exp(self) -> Self {
            // Past these the result is infinite or zero anyway. A NaN passes through.
            let limit = if Self::DOUBLE { 750.0 } else { 105.0 };
            let (high, low) = (self.constant(limit), self.constant(-limit));
            let x = self.replace(self.greater(high), high).replace(low.greater(self), low);

            let n = (x * x.constant(LOG2_E)).nearest_integer();
            let r = x - n * x.constant(Self::LN_2_HIGH) - n * x.constant(Self::LN_2_LOW);
            let near_one = x.constant(1.0) + (r + r * r * r.series(&const { inverse_factorials(2, 1, 1.0) }, 6, 12));
            // Two steps reach the subnormals and infinity, with one rounding.
            let half = (n * x.constant(0.5)).nearest_integer();
            near_one * half.exp2_of_integer() * (n - half).exp2_of_integer()
        }

        pub fn ln(self) -> Self {
            let (zero, one) = (self.constant(0.0), self.constant(1.0));
            let scale = self.constant(power_of_two(Self::FRACTION as i32));
            let subnormal = self.splat(<T as Real>::MIN_POSITIVE).greater(self);
            let bits = self.replace(subnormal, self * scale).bits::<T::Bits>();

            // The argument is m 2ⁿ, with m between √½ and √2.
            let biased = (bits + (one.bits() - self.constant(FRAC_1_SQRT_2).bits())) >> Self::FRACTION;
            let m: Self = (bits - (biased << Self::FRACTION) + one.bits()).bits();
            let bias = self.constant(Self::BIAS).replace(subnormal, self.constant(Self::BIAS + f64::from(Self::FRACTION)));
            let n = (biased | scale.bits()).bits() - scale - bias;

            // ln m = 2 atanh s, and 2s = f - sf, which keeps the exact f as the leading term.
            let f = m - one;
            let s = f / (m + one);
            let z = s * s;
            let rest = s * (f - z * z.series(&ATANH, 4, 10)) - n * self.constant(Self::LN_2_LOW);
            let finite = n * self.constant(Self::LN_2_HIGH) + (f - rest);

            (finite.replace(self.equal(self.splat(T::INFINITY)), self))
                .replace(self.equal(zero), self.splat(T::NEG_INFINITY))
                .replace(!self.greater_or_equal(zero), self.splat(T::NAN))
        }

        /// The sine, a number of quarter turns on: 0 for the sine itself and 1 for the cosine.
        pub fn sine(self, quarters: u8) -> Self {
            let first = leading(FRAC_PI_2, Self::HALF);
            let second = leading(FRAC_PI_2 - first, Self::HALF);
            let third = FRAC_PI_2 - first - second + FRAC_PI_2_TAIL;
            let rounded = self * self.constant(FRAC_2_PI) + self.constant(Self::ROUNDER);
            let n = rounded - self.constant(Self::ROUNDER);
            let r = self - n * self.constant(first) - n * self.constant(second) - n * self.constant(third);

            let z = r * r;
            let sine = r - r * z * z.series(&const { inverse_factorials(3, 2, -1.0) }, 4, 8);
            // The sum has lost the sign of a zero.
            let sine: Self = (sine.words() | (r.words() & self.sign_bit())).bits();
            let cosine = self.constant(1.0) - z * z.series(&const { inverse_factorials(2, 2, -1.0) }, 5, 8);

            let one = self.splat(T::__Word::ONE);
            let quadrant = rounded.words() + self.splat(quarters.cast());
            let magnitude = sine.replace((quadrant & one).negate(), cosine);
            let sign = (quadrant << (8 * size_of::<T>() as u32 - 2)) & self.sign_bit();
            let result: Self = (magnitude.words() ^ sign).bits();

            // Three parts of π/2 are too few for a large argument, or for one very near a multiple.
            let size = self.abs();
            let small = self.constant(power_of_two(Self::HALF as i32)).greater(size);
            let apart = r.abs().greater_or_equal(size * self.constant(power_of_two(4 - 2 * Self::HALF as i32)));
            let hard = !(small & apart);
            if any(self.0, hard.1) {
                return result.replace(hard, V(self.0, lane_by_lane(self.1, quarters)));
            }
            result
        }
    }
}

#[cold]
#[inline(never)]
fn lane_by_lane<T: Real, W: Width>(x: Simd<T, W>, quarters: u8) -> Simd<T, W> {
    Simd::from_fn(|lane| if quarters == 0 { x.as_slice()[lane].sin() } else { x.as_slice()[lane].cos() })
}
