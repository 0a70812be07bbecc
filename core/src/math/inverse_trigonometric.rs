//! The inverse trigonometric functions. Each is some eighths of a turn plus a multiple of a small angle.

use super::coefficients::{ASIN, ATAN};
use super::number::{assign_where, power_of_two};
use super::pair::{Constant, Pair};
use super::{Machine, Number};

inlined! {
    /// `eighths * π/4 + factor * angle`.
    fn assembled<M: Machine>(eighths: Number<M>, factor: Number<M>, angle: Pair<M>) -> Number<M> {
        let (high, low) = Constant::FRAC_PI_2.split_short(eighths);
        let sum = Pair::ordered_mul_add(factor, angle.high, eighths * (high / 2.0));
        sum.high + factor.mul_add(angle.low, eighths.mul_add(low / 2.0, sum.low))
    }

    /// The arcsine of a magnitude up to ½. Past that, half of its arccosine.
    fn small_arc<M: Machine>(a: Number<M>) -> Pair<M> {
        let large = a.gt(0.5);
        let z = large.select(a.mul_add(-0.5, 0.5), a * a);
        let root = z.sqrt();
        let root_low = (-root).mul_add(root, z) / (root + root).at_least(a.tiny() * a.tiny());
        let t = large.select(root, a);
        Pair { high: t, low: (t * z).mul_add(z.polynomial(&ASIN), large.select(root_low, 0.0)) }
    }

    pub fn asin<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let large = a.gt(0.5);
        assembled(large.select(2.0, 0.0), large.select(-2.0, 1.0), small_arc(a)).flip(x.sign_bit())
    }

    pub fn acos<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let large = a.gt(0.5);
        let eighths = large.select(x.lt(0.0).select(4.0, 0.0), 2.0);
        assembled(eighths, large.select(2.0, -1.0).flip(x.sign_bit()), small_arc(a))
    }

    /// The angle of a point in the first quadrant, as the arguments of `assembled`.
    fn first_quadrant<M: Machine>(y: Number<M>, x: Number<M>) -> (Number<M>, Number<M>, Pair<M>) {
        let steep = y.gt(x);
        let (mut small, mut large) = (steep.select(x, y), steep.select(y, x));
        assign_where!(!(large.gt(0.0) & large.lt(power_of_two(x.pick(126, 1022)))), [small, large] = {
            let zero = large.equals(0.0);
            let infinite = large.equals(f64::INFINITY);
            let beside_infinity = small.equals(f64::INFINITY).select(1.0, small * 0.0);
            let quarter = (small.mul_add(0.25, 0.0), large * 0.25);
            [infinite.select(beside_infinity, quarter.0), (zero | infinite).select(1.0, quarter.1)]
        });
        // Past ½ the difference is exact, and turning by π/4 leaves a slope of at most ⅓.
        let turned = (small + small).gt(large);
        let above = turned.select(small - large, small);
        let below = Pair::ordered_sum(large, turned.select(small, 0.0));
        let t = above / below.high;
        let t_low = (-t).mul_add(below.low, (-t).mul_add(below.high, above)) / below.high;
        let z = t * t;
        let angle = Pair { high: t, low: (t * z).mul_add(z.polynomial(&ATAN), (-z).mul_add(t_low, t_low)) };
        (turned.select(1.0, steep.select(2.0, 0.0)), steep.select(-1.0, 1.0), angle)
    }

    pub fn atan<M: Machine>(x: Number<M>) -> Number<M> {
        let (eighths, factor, angle) = first_quadrant(x.abs(), x.constant(1.0));
        assembled(eighths, factor, angle).flip(x.sign_bit())
    }

    pub fn atan2<M: Machine>(y: Number<M>, x: Number<M>) -> Number<M> {
        let (eighths, factor, angle) = first_quadrant(y.abs(), x.abs());
        let eighths = x.bits().top_bit().select(4.0 - eighths, eighths);
        assembled(eighths, factor.flip(x.sign_bit()), angle).flip(y.sign_bit())
    }
}
