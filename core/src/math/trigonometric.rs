//! The sine, the cosine and the tangent. Each takes whole quarter turns off its argument.

use std::f64::consts::FRAC_2_PI;

use super::coefficients::{COS, SIN};
use super::large_angle::threshold;
use super::number::{Word, assign_where};
use super::pair::{Constant, Pair};
use super::{Machine, Number};

/// What two `f64` lack of π/2.
const FRAC_PI_2_TAIL: f64 = -1.497_384_904_859_169_8e-33;

/// An angle as some quarter turns and a rest of about an eighth at most. The pairs are not normalized.
pub struct Turned<M: Machine> {
    /// In the low bits.
    quarters: Word<M>,
    sin: Pair<M>,
    cos: Pair<M>,
}

impl<M: Machine> Turned<M> {
    inlined! {
        pub fn new(quarters: Word<M>, Pair { high: r, low }: Pair<M>) -> Self {
            let z = r * r;
            let sin = Pair { high: r, low: (r * z).mul_add(z.polynomial(&SIN), low) };
            let lead = Pair::ordered_mul_add(r * -0.5, r, r.constant(1.0));
            let cos = Pair { low: (z * z).mul_add(z.polynomial(&COS), (-r).mul_add(low, lead.low)), ..lead };
            Self { quarters, sin, cos }
        }

        /// Of a magnitude, by Cody and Waite's method where that is enough.
        fn of(a: Number<M>) -> Self {
            let (first, rest) = Constant::FRAC_PI_2.split(a);
            let second = a.pick(rest as f32 as f64, rest);
            let third = a.pick(Constant::FRAC_PI_2.0 - first - second + Constant::FRAC_PI_2.1, FRAC_PI_2_TAIL);
            let mut quarters = a.mul_add(FRAC_2_PI, a.rounder());
            let n = quarters - a.rounder();
            let partial = Pair::ordered_mul_add(n, a.constant(-second), n.mul_add(-first, a));
            let mut r = n.mul_add(-third, partial.high);
            // After cancellation the low part is noise, and the rounding that it undoes is small.
            let mut low = n.mul_add(-third, partial.high - r) + (r * r).gt(1.0 / 256.0).select(partial.low, 0.0);
            assign_where!(a.gt(threshold(a)), [quarters, r, low] = {
                let [quarters, r, low] = a.0.large_angle(a.1);
                [Number(a.0, quarters), Number(a.0, r), Number(a.0, low)]
            });
            Self::new(quarters.bits(), Pair { high: r, low })
        }

        /// The bit of the quarter turns that has this place, as a sign bit.
        fn sign(&self, place: u32) -> Word<M> {
            (self.quarters << (self.sin.high.pick(31, 63) - place)).float().sign_bit()
        }

        /// The sine and the cosine, normalized and but for their signs.
        pub fn magnitudes(&self) -> [Pair<M>; 2] {
            let odd = self.sign(0).top_bit();
            let sin = self.sin.normalized();
            let cos = self.cos.normalized();
            [Pair::select(odd, cos, sin), Pair::select(odd, sin, cos)]
        }

        /// The sign that the sine has beyond that of its entry in `magnitudes`.
        pub fn sin_sign(&self) -> Word<M> {
            self.sign(1)
        }
    }
}

inlined! {
    pub fn sin_cos<M: Machine>(x: Number<M>) -> [Number<M>; 2] {
        let turned = Turned::of(x.abs());
        let [sin, cos] = turned.magnitudes();
        [sin.high.flip(turned.sin_sign() ^ x.sign_bit()), cos.high.flip(turned.sin_sign() ^ turned.sign(0))]
    }

    pub fn sin<M: Machine>(x: Number<M>) -> Number<M> {
        sin_cos(x)[0]
    }

    pub fn cos<M: Machine>(x: Number<M>) -> Number<M> {
        sin_cos(x)[1]
    }

    pub fn tan<M: Machine>(x: Number<M>) -> Number<M> {
        let turned = Turned::of(x.abs());
        let [sin, cos] = turned.magnitudes();
        sin.over(cos).flip(turned.sign(0) ^ x.sign_bit())
    }
}
