//! The logarithms and the inverse hyperbolic functions. Each writes its argument as 2ⁿ (1 + f), and
//! ln(1 + f) as 2 atanh s with s = f / (2 + f).

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, LOG10_E};

use super::coefficients::{LN, LN_PAIR};
use super::number::{Mask, assign_where, power_of_two};
use super::pair::{Constant, Pair};
use super::{Machine, Number};

const PER_NAT_2: Constant = Constant(LOG2_E, 2.035_527_374_093_103_3e-17);
const PER_NAT_10: Constant = Constant(LOG10_E, 1.098_319_650_216_765e-17);
const PER_OCTAVE_10: Constant = Constant(LOG10_2, -2.803_728_127_785_170_4e-18);
const TWO_THIRDS: Constant = Constant(2.0 / 3.0, 3.700_743_415_417_188e-17);

/// A positive number as `2^n * (1 + f)`, with the second factor between √½ and √2.
pub struct Split<M: Machine> {
    pub n: Number<M>,
    pub f: Number<M>,
    /// Whether the number is anything but positive, normal and finite. Of those, a subnormal one is split right.
    pub unusual: Mask<M>,
}

inlined! {
    pub fn split<M: Machine>(x: Number<M>) -> Split<M> {
        let unusual = !(x.gt(x.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)) & x.lt(f64::INFINITY));
        let distance = x.fraction_bits();
        let mut normal = x;
        // The exponent of a subnormal number goes below zero, and borrows from the sign bit.
        assign_where!(unusual, [normal] = [((x * power_of_two(64)).bits() - x.word(64 << distance)).float()]);
        let offset = x.constant(power_of_two(64)).bits() - x.constant(FRAC_1_SQRT_2).bits();
        let shifted = normal.bits() + offset;
        let fraction = shifted & x.word((1 << distance) - 1);
        let f = (fraction + x.constant(FRAC_1_SQRT_2).bits()).float() - 1.0;
        Split { n: (shifted >> distance).value_plus(-x.bias() - 64.0), f, unusual }
    }

    /// `f - ln(1 + f)`, so that the exact `f` leads the sum.
    fn shortfall<M: Machine>(f: Number<M>) -> Number<M> {
        let s = f / (f + 2.0);
        let z = s * s;
        s * (-z).mul_add(z.polynomial(&LN), f)
    }

    /// A logarithm of `x`, with that of zero, of infinity and of what has none put right.
    fn completed<M: Machine>(x: Number<M>, unusual: Mask<M>, mut result: Number<M>) -> Number<M> {
        assign_where!(unusual, [result] = {
            let other = x.equals(0.0).select(f64::NEG_INFINITY, f64::NAN);
            [x.gt(0.0).select(x.lt(f64::INFINITY).select(result, x), other)]
        });
        result
    }

    /// `ln x + octaves * ln 2 + small`.
    fn ln_plus<M: Machine>(x: Number<M>, octaves: Option<Number<M>>, small: Option<Number<M>>) -> Number<M> {
        let Split { n, f, unusual } = split(x);
        let n = if let Some(octaves) = octaves { n + octaves } else { n };
        let (high, low) = Constant::LN_2.split_short(x);
        let rest = n.mul_add(low, -shortfall(f));
        let rest = if let Some(small) = small { rest + small } else { rest };
        completed(x, unusual, n.mul_add(high, f) + rest)
    }

    pub fn ln<M: Machine>(x: Number<M>) -> Number<M> {
        ln_plus(x, None, None)
    }

    /// `whole + ln(1 + f) * per_nat`.
    fn in_units<M: Machine>(whole: Number<M>, f: Number<M>, per_nat: Constant) -> Pair<M> {
        let (high, low) = per_nat.split(f);
        Pair::ordered_mul_add(f, f.constant(high), whole).plus(shortfall(f).mul_add(-high, f * low))
    }

    pub fn log2<M: Machine>(x: Number<M>) -> Number<M> {
        let Split { n, f, unusual } = split(x);
        completed(x, unusual, in_units(n, f, PER_NAT_2).rounded())
    }

    pub fn log10<M: Machine>(x: Number<M>) -> Number<M> {
        let Split { n, f, unusual } = split(x);
        let (high, low) = PER_OCTAVE_10.split_short(x);
        let sum = in_units(n * high, f, PER_NAT_10);
        completed(x, unusual, sum.high + n.mul_add(low, sum.low))
    }

    /// The normalized logarithm of a positive finite number, with about eleven bits more than a float has.
    pub fn ln_as_pair<M: Machine>(Split { n, f, .. }: &Split<M>) -> Pair<M> {
        let n = *n;
        let f = *f;
        let inverse = 1.0 / (f + 2.0);
        let s = f.mul_add(inverse, 0.0);
        let s_low = (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse;
        let z = s * s;
        let cube = z * s;
        let cube_low = s.mul_add(s, -z).mul_add(s, z.mul_add(s, -cube));
        let (third_high, third_low) = TWO_THIRDS.split(f);
        let rest = z.mul_add(z.polynomial(&LN_PAIR), third_low);
        let lead = Pair::ordered_mul_add(cube, f.constant(third_high), s + s);
        // The series has the slope 2 / (1 - s²).
        let slope = z.mul_add(z, z).mul_add(2.0, 2.0);
        let low = cube.mul_add(rest, cube_low.mul_add(third_high, s_low.mul_add(slope, lead.low)));
        let (octave_high, octave_low) = Constant::LN_2.split_short(f);
        Pair::ordered_sum(n * octave_high, lead.high).plus(n.mul_add(octave_low, low)).normalized()
    }

    pub fn log<M: Machine>(x: Number<M>, base: Number<M>) -> Number<M> {
        let (above, below) = (split(x), split(base));
        let (ln_x, ln_base) = (ln_as_pair(&above), ln_as_pair(&below));
        let mut result = ln_x.over(ln_base);
        assign_where!(above.unusual | below.unusual | x.equals(1.0) | base.equals(1.0), [result] = {
            let plain = completed(x, above.unusual, ln_x.high) / completed(base, below.unusual, ln_base.high);
            [(plain.abs().gt(0.0) & plain.abs().lt(f64::INFINITY)).select(result, plain)]
        });
        result
    }

    pub fn ln_1p<M: Machine>(x: Number<M>) -> Number<M> {
        let sum = x + 1.0;
        let result = ln_plus(sum, None, Some((x - (sum - 1.0)) / sum));
        x.abs().lt(x.tiny() * x.tiny()).select(x, result)
    }

    /// `ln(a + √square)`. From where that sum is `2a`, the square is not needed and may have overflowed.
    fn ln_with_root<M: Machine>(a: Number<M>, square: Pair<M>, root_leads: bool) -> Number<M> {
        let root = square.high.sqrt();
        let sum = if root_leads { Pair::ordered_sum(root, a) } else { Pair::ordered_sum(a, root) };
        let twice = (root + root).at_least(a.tiny() * a.tiny());
        let excess = sum.low.mul_add(twice, (-root).mul_add(root, square.high) + square.low);
        let large = a.gt(1.0 / a.tiny());
        let small = large.select(0.0, excess / (twice * sum.high));
        ln_plus(large.select(a, sum.high), Some(large.select(1.0, 0.0)), Some(small))
    }

    pub fn asinh<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let result = ln_with_root(a, Pair::ordered_mul_add(a, a, a.constant(1.0)), true);
        a.lt(x.tiny()).select(a, result).flip(x.sign_bit())
    }

    pub fn acosh<M: Machine>(x: Number<M>) -> Number<M> {
        let excess = x - 1.0;
        let result = ln_with_root(x, Pair::ordered_mul_add(excess, excess, excess + excess), false);
        x.lt(1.0).select(f64::NAN, result)
    }

    pub fn atanh<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let one = x.constant(1.0);
        let above = Pair::ordered_sum(one, a);
        let below = Pair::ordered_sum(one, -a);
        let ratio = above.high / below.high;
        let rest = (-ratio).mul_add(below.low, (-ratio).mul_add(below.high, above.high) + above.low);
        let result = ln_plus(ratio, None, Some(rest / above.high)) * 0.5;
        a.lt(x.tiny()).select(a, result).flip(x.sign_bit())
    }
}
