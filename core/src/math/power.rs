//! Powers and roots.

use super::coefficients::CBRT;
use super::exponential::exp_of_pair;
use super::logarithm::{Split, ln_as_pair, split};
use super::number::{assign_where, power_of_two};
use super::{Machine, Number};

/// The cube roots of 2 and of ½.
const CBRT_2: f64 = 1.259_921_049_894_873_2;
const CBRT_HALF: f64 = 1.0 / CBRT_2;

inlined! {
    pub fn powf<M: Machine>(x: Number<M>, y: Number<M>) -> Number<M> {
        let a = x.abs();
        let parts = split(a);
        let ln = ln_as_pair(&parts);
        let mut exponent = ln.times(y);
        // The product of the low part may overflow the other way, and make a NaN.
        exponent.high = exponent.high.is_nan().select(ln.high * y, exponent.high);
        let (power, octaves) = exp_of_pair(exponent);
        let mut result = octaves.scale(power.rounded());
        assign_where!(parts.unusual | x.lt(0.0) | !y.abs().lt(f64::INFINITY), [result] = [special_power(x, y, result)]);
        result
    }

    /// The cases that C's `pow` lists, given the power of the magnitude where that has a logarithm.
    fn special_power<M: Machine>(x: Number<M>, y: Number<M>, usual: Number<M>) -> Number<M> {
        let (a, b) = (x.abs(), y.abs());
        let grows = (a.gt(1.0) & y.gt(0.0)) | (a.lt(1.0) & y.lt(0.0));
        let finite = a.gt(0.0) & a.lt(f64::INFINITY);
        let magnitude = a.equals(1.0).select(1.0, finite.select(usual, grows.select(f64::INFINITY, 0.0)));
        let whole = b.round_magnitude().equals(b);
        let half = b * 0.5;
        let odd = whole & !half.round_magnitude().equals(half);
        let signed = odd.select(magnitude.flip(x.sign_bit()), magnitude);
        let undefined = x.is_nan() | y.is_nan() | (x.lt(0.0) & finite & !whole);
        (x.equals(1.0) | y.equals(0.0)).select(1.0, undefined.select(f64::NAN, signed))
    }

    /// One step of Newton's method, with a residual that is nearly exact.
    fn nearer_cbrt<M: Machine>(root: Number<M>, cube: Number<M>) -> Number<M> {
        let square = root * root;
        let residual = root.mul_add(root, -square).mul_add(root, square.mul_add(root, -cube));
        (residual / square).mul_add(-1.0 / 3.0, root)
    }

    pub fn cbrt<M: Machine>(x: Number<M>) -> Number<M> {
        let a = x.abs();
        let Split { n, f, .. } = split(a);
        let thirds = n.round_product(1.0 / 3.0);
        // This is -1, 0 or 1, and a parabola passes through the cube roots of those powers of two.
        let left = thirds.mul_add(-3.0, n);
        let parabola = left.mul_add((CBRT_2 + CBRT_HALF) / 2.0 - 1.0, (CBRT_2 - CBRT_HALF) / 2.0);
        let cube = (f + 1.0) * left.exp2_of_integer();
        let mut root = nearer_cbrt(f.polynomial(&CBRT) * parabola.mul_add(left, 1.0), cube);
        if x.0.is_double() {
            root = nearer_cbrt(root, cube);
        }
        (a.gt(0.0) & a.lt(f64::INFINITY)).select((root * thirds.exp2_of_integer()).flip(x.sign_bit()), x)
    }

    pub fn hypot<M: Machine>(x: Number<M>, y: Number<M>) -> Number<M> {
        let (a, b) = (x.abs(), y.abs());
        let swapped = a.lt(b);
        let (large, small) = (swapped.select(b, a), swapped.select(a, b));
        let mut result = large.mul_add(large, small * small).sqrt();
        let (limit, step) = (power_of_two(x.pick(50, 450)), power_of_two(x.pick(90, 600)));
        assign_where!(!(result.gt(1.0 / limit) & result.lt(limit)), [result] = {
            let scale = large.gt(1.0).select(1.0 / step, step);
            let (large, small) = (large * scale, small * scale);
            let scaled = large.mul_add(large, small * small).sqrt() / scale;
            [(a.equals(f64::INFINITY) | b.equals(f64::INFINITY)).select(f64::INFINITY, scaled)]
        });
        result
    }

    pub fn rsqrt<M: Machine>(x: Number<M>) -> Number<M> {
        1.0 / x.sqrt()
    }
}
