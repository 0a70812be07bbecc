//! Payne and Hanek's reduction of an angle, as a long multiplication by 2/π whose digits are floats.

use super::coefficients::TWO_OVER_PI;
use super::number::power_of_two;
use super::pair::{Constant, Pair};
use super::{Machine, Number, Tables};

/// The bits in a digit, for each precision. A sum of four products of digits is exact.
const SINGLE_DIGIT: usize = 10;
const DOUBLE_DIGIT: usize = 24;

/// The columns after the point. They outlast the worst cancellation by more than a float's precision.
const COLUMNS: usize = 9;

/// The digits of 2/π, after two zeros.
const fn digits<const N: usize>(width: usize) -> [f64; N] {
    let mut digits = [0.0; N];
    let mut bit = 0;
    while bit < (N - 2) * width {
        let digit = &mut digits[2 + bit / width];
        *digit = 2.0 * *digit + (TWO_OVER_PI[bit / 64] >> (63 - bit % 64) & 1) as f64;
        bit += 1;
    }
    digits
}

const SINGLE_DIGITS: [f64; 24] = digits(SINGLE_DIGIT);
const DOUBLE_DIGITS: [f64; 54] = digits(DOUBLE_DIGIT);

/// The magnitude from which three parts of π/2 are too few.
#[inline(always)]
pub fn threshold<M: Machine>(like: Number<M>) -> f64 {
    power_of_two(like.pick(17, 45))
}

/// A magnitude as quarter turns, in the low bits of a float, and the two parts of the angle that is left.
/// Below the threshold the result means nothing.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn reduce_large_angle<M: Tables>(a: Number<M>) -> [Number<M>; 3] {
    let a = a.at_least(threshold(a)).abs();
    let width = a.pick(SINGLE_DIGIT, DOUBLE_DIGIT) as f64;
    let base = power_of_two(width as i32);
    // The place of the digit that holds the last bit.
    let last_bit = (a.bits() >> a.fraction_bits()).value_plus(-a.bias() - f64::from(a.fraction_bits()));
    let place = (last_bit - (width - 1.0) / 2.0).round_product(1.0 / width);
    let mut rest = a * (place * -width).exp2_of_integer();
    let mut own = [rest; 4];
    for k in (1..4).rev() {
        let unit = power_of_two(width as i32 * k as i32);
        own[k] = rest.round_product(1.0 / unit);
        rest = own[k].mul_add(-unit, rest);
    }
    own[0] = rest;

    let first = (place + (a.rounder() + 1.0)).bits() & a.word(63);
    let table = a.pick(&SINGLE_DIGITS[..], &DOUBLE_DIGITS[..]);
    let theirs: [_; COLUMNS + 4] =
        std::array::from_fn(|k| Number(a.0, a.0.lookup(table, (first + a.word(k as u64)).1)));
    let column = |column: usize, mut sum| {
        for (own, theirs) in own.iter().zip(&theirs[column..]) {
            sum = own.mul_add(*theirs, sum);
        }
        sum
    };

    // Digits of either sign keep a fraction near zero from cancelling.
    let mut carry = a.constant(0.0);
    let mut fraction = Pair::of(a.constant(0.0));
    for position in (1..=COLUMNS).rev() {
        let sum = column(position, carry);
        carry = sum.round_product(1.0 / base);
        let digit = carry.mul_add(-base, sum) * power_of_two(-(width as i32) * position as i32);
        fraction = Pair::ordered_sum(digit, fraction.high).plus(fraction.low);
    }
    let angle = fraction * Pair::constant(Constant::FRAC_PI_2, a);
    [column(0, carry) + a.rounder(), angle.high, angle.low]
}
