//! The exponentials and the hyperbolic functions. Each writes its argument as n ln 2 + r.

use std::f64::consts::LOG2_E;

use super::coefficients::EXP;
use super::number::Word;
use super::pair::{Constant, Pair};
use super::{Machine, Number};

/// An argument as `n ln 2 + rest`.
struct Reduced<M: Machine> {
    n: Number<M>,
    octaves: Octaves<M>,
    rest: Pair<M>,
}

/// An integer of up to twice the largest exponent, in the low bits of a word and with two biases added.
#[derive(Clone, Copy)]
pub struct Octaves<M: Machine>(Word<M>);

impl<M: Machine> Octaves<M> {
    inlined! {
        /// Multiplies by two to that power. Two steps reach the subnormals and infinity, with one rounding.
        pub fn scale(self, value: Number<M>) -> Number<M> {
            let half = self.0 >> 1;
            let distance = value.fraction_bits();
            value * (half << distance).float() * ((self.0 - half) << distance).float()
        }
    }
}

inlined! {
    /// Beyond this on either side, the exponential is infinite or zero.
    fn limit<M: Machine>(like: Number<M>) -> f64 {
        like.pick(105.0, 750.0)
    }

    fn clamped<M: Machine>(x: Number<M>, limit: f64) -> Number<M> {
        x.at_most(limit).at_least(-limit)
    }

    /// The integer nearest to `x * factor`.
    fn nearest<M: Machine>(x: Number<M>, factor: f64) -> (Number<M>, Octaves<M>) {
        let rounder = x.rounder() + 2.0 * x.bias();
        let sum = x.mul_add(factor, rounder);
        (sum - rounder, Octaves(sum.bits()))
    }

    fn reduce<M: Machine>(x: Number<M>) -> Reduced<M> {
        let (n, octaves) = nearest(x, LOG2_E);
        let (high, low) = Constant::LN_2.split(x);
        let exact = n.mul_add(-high, x);
        Reduced { n, octaves, rest: Pair::ordered_mul_add(n, x.constant(-low), exact) }
    }

    fn near_zero<M: Machine>(r: Number<M>) -> Number<M> {
        (r * r).mul_add(r.polynomial(&EXP), r) + 1.0
    }

    pub fn exp<M: Machine>(x: Number<M>) -> Number<M> {
        let Reduced { octaves, rest, .. } = reduce(clamped(x, limit(x)));
        octaves.scale(near_zero(rest.high))
    }

    pub fn exp2<M: Machine>(x: Number<M>) -> Number<M> {
        let x = clamped(x, x.pick(152.0, 1080.0));
        let (n, octaves) = nearest(x, 1.0);
        let (high, low) = Constant::LN_2.split(x);
        let fraction = x - n;
        octaves.scale(near_zero(fraction.mul_add(high, fraction * low)))
    }

    /// The exponential of a normalized pair, before it is scaled. The result is not normalized.
    pub fn exp_of_pair<M: Machine>(x: Pair<M>) -> (Pair<M>, Octaves<M>) {
        let limit = limit(x.high);
        let Reduced { octaves, rest, .. } = reduce(clamped(x.high, limit));
        let low = x.high.abs().lt(limit).select(x.low, 0.0);
        let Pair { high: r, low } = Pair::ordered_sum(rest.high, low).plus(rest.low);
        let higher_terms = (r * r).mul_add(r.polynomial(&EXP), low.mul_add(r, low));
        (Pair::ordered_sum(r.constant(1.0), r).plus(higher_terms), octaves)
    }

    /// Half of `exp(x) - 1`, normalized. The halving keeps the largest results from overflowing early.
    fn half_exp_m1<M: Machine>(x: Number<M>) -> Pair<M> {
        let Reduced { n, rest: Pair { high: r, low }, .. } = reduce(x);
        let scale = (n - 1.0).exp2_of_integer();
        let higher_terms = (r * r).mul_add(r.polynomial(&EXP), low);
        Pair::ordered_mul_add(scale, higher_terms, scale.mul_add(r, scale - 0.5))
    }

    pub fn exp_m1<M: Machine>(x: Number<M>) -> Number<M> {
        let half = half_exp_m1(x.at_most(x.pick(89.0, 710.0)).at_least(-50.0)).high;
        x.abs().lt(x.tiny() * x.tiny()).select(x, half + half)
    }

    pub fn tanh<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs().at_most(20.0);
        let half = half_exp_m1(a + a);
        let divisor = Pair::ordered_sum(x.constant(1.0), half.high).plus(half.low);
        a.lt(x.tiny()).select(a, half.over(divisor)).flip(x.sign_bit())
    }

    /// `own * cosh r + other * sinh r`, from `r` and what `cosh r` and `sinh r` have beyond their first terms.
    fn of_sum<M: Machine>(own: Pair<M>, other: Number<M>, [r, cosh_rest, sinh_rest]: [Number<M>; 3]) -> Number<M> {
        other.mul_add(r, own.high) + other.mul_add(sinh_rest, own.high.mul_add(cosh_rest, own.low))
    }

    /// The hyperbolic sine and cosine of a magnitude.
    fn hyperbolic<M: Machine>(a: Number<M>) -> [Number<M>; 2] {
        let Reduced { n, rest: Pair { high: r, low }, .. } = reduce(a.at_most(a.pick(89.6, 710.6)));
        // All is halved, so that the largest results do not overflow early.
        let up = (n - 2.0).exp2_of_integer();
        let down = (-2.0 - n.at_most(64.0)).exp2_of_integer();
        let sinh_n = Pair::ordered_sum(up, -down);
        let cosh_n = Pair::ordered_sum(up, down);
        let square = r * r;
        let (even, odd) = square.even_and_odd(a.pick(EXP.single, EXP.double));
        let terms = [r, square * even, (square * r).mul_add(odd, low)];
        let (sinh, cosh) = (of_sum(sinh_n, cosh_n.high, terms), of_sum(cosh_n, sinh_n.high, terms));
        [sinh + sinh, cosh + cosh]
    }

    pub fn sinh<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        a.lt(x.tiny()).select(a, hyperbolic(a)[0]).flip(x.sign_bit())
    }

    pub fn cosh<M: Machine>(x: Number<M>) -> Number<M> {
        hyperbolic(x.abs())[1]
    }
}
