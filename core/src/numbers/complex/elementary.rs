//! The methods of complex floats. Branch cuts and special values are num-complex's.

use num_complex::Complex;

use crate::Real;
use crate::numbers::extension;

extension! {
    /// The methods of complex floats.
    impl[T: Real] Elementary<T: Real> for Complex<T> {
        fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
        fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
        fn is_infinite(self) -> bool { !self.is_nan() && !self.is_finite() }
        fn is_normal(self) -> bool { self.re.is_normal() && self.im.is_normal() }

        fn mul_add(self, factor: Self, addend: Self) -> Self {
            Complex {
                re: self.re.mul_add(factor.re, addend.re) - self.im * factor.im,
                im: self.re.mul_add(factor.im, self.im.mul_add(factor.re, addend.im)),
            }
        }

        fn norm(self) -> T { self.re.hypot(self.im) }
        fn arg(self) -> T { self.im.atan2(self.re) }
        fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
        fn cis(angle: T) -> Self { Complex { re: angle.cos(), im: angle.sin() } }
        fn from_polar(radius: T, angle: T) -> Self { Self::cis(angle) * radius }
        fn fdiv(self, divisor: Self) -> Self { self * divisor.finv() }

        fn finv(self) -> Self {
            let norm = self.norm();
            self.conj() / norm / norm
        }

        fn exp(self) -> Self {
            let Complex { re, im } = self;
            let unbounded = !(re < T::INFINITY);
            if unbounded && im == T::ZERO {
                self
            } else if re.is_infinite() && !im.is_finite() {
                if unbounded { Complex { re, im: T::NAN } } else { Self::zero() }
            } else {
                Self::from_polar(re.exp(), im)
            }
        }

        // On the axes it needs no angle, and is exact where it can be.
        fn sqrt(self) -> Self {
            let Complex { re, im } = self;
            let two = T::ONE + T::ONE;
            if im == T::ZERO {
                let root = re.abs().sqrt();
                if re.is_sign_positive() { Complex { re: root, im } } else { Complex { re: T::ZERO, im: root.copysign(im) } }
            } else if re == T::ZERO {
                let root = (im.abs() / two).sqrt();
                Complex { re: root, im: root.copysign(im) }
            } else {
                Self::from_polar(self.norm().sqrt(), self.arg() / two)
            }
        }

        fn ln(self) -> Self { Complex { re: self.norm().ln(), im: self.arg() } }
        fn log2(self) -> Self { self.ln() / T::LN_2() }
        fn log10(self) -> Self { self.ln() / T::LN_10() }
        fn log(self, base: T) -> Self { self.ln() / base.ln() }
        fn exp2(self) -> Self { Self::from_polar(self.re.exp2(), self.im * T::LN_2()) }
        fn expf(self, base: T) -> Self { Self::from_polar(base.powf(self.re), self.im * base.ln()) }
        fn powc(self, exponent: Self) -> Self { if exponent.is_zero() { Self::one() } else { (exponent * self.ln()).exp() } }

        fn powf(self, exponent: T) -> Self {
            if exponent == T::ZERO { Self::one() } else { Self::from_polar(self.norm().powf(exponent), self.arg() * exponent) }
        }

        fn sinh(self) -> Self { Complex { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() } }
        fn cosh(self) -> Self { Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() } }

        fn tanh(self) -> Self {
            let Complex { re, im } = self + self;
            Complex { re: re.sinh(), im: im.sin() } / (re.cosh() + im.cos())
        }

        fn sin(self) -> Self { mirrored(mirrored(self).sinh()) }
        fn cos(self) -> Self { mirrored(self).cosh().conj() }
        fn tan(self) -> Self { mirrored(mirrored(self).tanh()) }
    }
}

/// The reflection in the diagonal, which turns a hyperbolic function into the circular one.
#[einkorn_macros::device(crate = crate)]
fn mirrored<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex { re: z.im, im: z.re }
}
