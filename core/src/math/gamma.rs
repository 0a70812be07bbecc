//! The gamma function and its logarithm. Both come from that logarithm as a pair.

use std::f64::consts::FRAC_1_PI;

use super::coefficients::{GAMMA, STIRLING};
use super::exponential::exp_of_pair;
use super::logarithm::{ln_as_pair, split};
use super::number::{Mask, assign_where};
use super::pair::{Constant, Pair};
use super::trigonometric::Turned;
use super::{Machine, Number};

/// The slope of ln Γ at 2, which is 1 - γ.
const SLOPE: Constant = Constant(0.422_784_335_098_467_13, 4.942_915_152_430_645e-18);
const LN_SQRT_TAU: Constant = Constant(0.918_938_533_204_672_8, -3.878_294_158_067_241_4e-17);
const ONE_OVER_PI: Constant = Constant(FRAC_1_PI, -1.967_867_667_518_248_6e-17);

/// Where Stirling's series takes over.
const LARGE: u8 = 8;

inlined! {
    /// The logarithm of a pair's magnitude.
    fn ln_of<M: Machine>(x: Pair<M>) -> Pair<M> {
        ln_as_pair(&split(x.high.abs())).plus(x.low / x.high)
    }

    /// From -½ on, and not at 0.
    fn direct<M: Machine>(x: Number<M>) -> Pair<M> {
        // The recurrence leads to Γ(2 + t), by exact factors.
        let n = x.round_product(1.0);
        let t = x - n;
        let Pair { mut high, mut low } = Pair::of(x);
        assign_where!(!x.gt(f64::from(LARGE)), [high, low] = {
            let start = Pair::ordered_sum(x.constant(1.0), n.equals(0.0).select(x, 0.0));
            let mut product = start.times(n.lt(2.0).select(x, 1.0));
            let mut k = 2;
            while k < LARGE {
                product = product.times(n.gt(f64::from(k)).select(t + f64::from(k), 1.0));
                k += 1;
            }
            [product.high, product.low]
        });
        let ln = ln_of(Pair { high, low });

        let series = Pair::constant(SLOPE, x) + Pair::of(t.mul_add(t.polynomial(&GAMMA), 0.0));
        Pair { high, low } = series.times(t) + Pair::select(n.lt(2.0), -ln, ln);
        assign_where!(x.gt(f64::from(LARGE)), [high, low] = {
            let inverse = 1.0 / x;
            let tail = Pair::ordered_mul_add(inverse, (inverse * inverse).polynomial(&STIRLING), x.constant(-0.5));
            let lead = Pair::ordered_sum(x, x.constant(-0.5)) * (ln + Pair::of(x.constant(-1.0)));
            let sum = lead + (Pair::constant(LN_SQRT_TAU, x) + tail);
            // An overflow has made a NaN of the parts.
            let finite = sum.high.lt(f64::INFINITY);
            [finite.select(sum.high, f64::INFINITY), finite.select(sum.low, 0.0)]
        });
        Pair { high, low }
    }

    /// `ln |Γ(x)|` away from the poles, and a number that has the sign of `Γ(x)`.
    fn logarithm<M: Machine>(x: Number<M>) -> (Pair<M>, Number<M>) {
        let reflected = x.lt(-0.5);
        let Pair { mut high, mut low } = direct(reflected.select(-x, x));
        let mut sign = x;
        // Γ(x) Γ(-x) x sin(πx) = -π.
        assign_where!(reflected, [high, low, sign] = {
            let a = -x;
            let within = (a * 0.5).round_magnitude().mul_add(-2.0, a);
            let quarters = within.mul_add(2.0, x.rounder());
            let rest = within.mul_add(2.0, x.rounder() - quarters);
            let turned = Turned::new(quarters.bits(), Pair::constant(Constant::FRAC_PI_2, x).times(rest));
            let sin = turned.magnitudes()[0];
            let sum = Pair { high, low } + ln_of((sin * Pair::constant(ONE_OVER_PI, x)).times(a));
            [-sum.high, -sum.low, -sin.high.flip(turned.sin_sign())]
        });
        (Pair { high, low }, sign)
    }

    /// Whether it is a negative integer, or negative infinity.
    fn is_negative_pole<M: Machine>(x: Number<M>) -> Mask<M> {
        x.lt(0.0) & x.abs().round_magnitude().equals(x.abs())
    }

    pub fn gamma<M: Machine>(x: Number<M>) -> Number<M> {
        let (ln, sign) = logarithm(x);
        let (power, octaves) = exp_of_pair(ln);
        let magnitude = x.equals(0.0).select(f64::INFINITY, octaves.scale(power.rounded()));
        (is_negative_pole(x) | x.is_nan()).select(f64::NAN, magnitude.flip(sign.sign_bit()))
    }

    pub fn ln_gamma<M: Machine>(x: Number<M>) -> Number<M> {
        let result = (x.equals(0.0) | is_negative_pole(x)).select(f64::INFINITY, logarithm(x).0.high);
        x.is_nan().select(x, result)
    }
}
