//! The error function and its complement.

use super::coefficients::{ERF, ERFC};
use super::exponential::exp_of_pair;
use super::number::assign_where;
use super::pair::Pair;
use super::{Machine, Number};

inlined! {
    /// `erf(x) / x - 1`, up to ½.
    fn excess<M: Machine>(x: Number<M>) -> Number<M> {
        (x * x).polynomial(&ERF)
    }

    /// The complement from ½ on, in the form of Shepherd and Laframboise.
    fn tail<M: Machine>(a: Number<M>) -> Number<M> {
        let a = a.at_most(a.pick(10.2, 27.4));
        let three = a.constant(3.0);
        let above = Pair::ordered_sum(-three, a);
        let below = Pair::ordered_sum(three, a);
        let p = above.over(below).polynomial(&ERFC);
        let divisor = Pair::ordered_sum(a + a, a.constant(1.0));
        let inverse = 1.0 / divisor.high;
        let factor = p.mul_add(inverse, inverse);
        let rest = (-factor).mul_add(divisor.low, (-factor).mul_add(divisor.high, 1.0) + p);
        let square = a.mul_add(a, 0.0);
        let (gaussian, octaves) = exp_of_pair(Pair { high: -square, low: (-a).mul_add(a, square) });
        let gaussian = gaussian.normalized();
        let small = (rest * inverse).mul_add(gaussian.high, factor * gaussian.low);
        octaves.scale(factor.mul_add(gaussian.high, small))
    }

    pub fn erf<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let mut result = a.mul_add(excess(a), a);
        assign_where!(a.gt(0.5), [result] = [1.0 - tail(a)]);
        result.flip(x.sign_bit())
    }

    pub fn erfc<M: Machine>(x: Number<M>) -> Number<M> {
        let lead = Pair::ordered_sum(x.constant(1.0), -x);
        let mut result = lead.high + (-x).mul_add(excess(x), lead.low);
        assign_where!(x.abs().gt(0.5), [result] = {
            let tail = tail(x.abs());
            [x.lt(0.0).select(2.0 - tail, tail)]
        });
        result
    }
}
