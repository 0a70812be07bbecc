//! Forward differentiation in a kernel.

use std::ops::{Add, Div, Mul, Neg, Sub};

use einkorn::prelude::*;

/// A number with its derivatives by `P` parameters.
///
/// It has `+ - * /` with another or with an `f64` on either side, and the functions below, in a kernel and outside one.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct Dual<const P: usize> {
    value: f64,
    slopes: [f64; P],
}

impl<const P: usize> Dual<P> {
    /// The parameters themselves.
    pub fn variables(values: [f64; P]) -> [Self; P] {
        std::array::from_fn(|own| Self {
            value: values[own],
            slopes: std::array::from_fn(|k| f64::from(k == own)),
        })
    }
}

#[device]
impl<const P: usize> Dual<P> {
    /// A number that depends on no parameter.
    pub fn constant(value: f64) -> Self {
        Self { value, slopes: [0.0; P] }
    }

    /// The number itself.
    pub fn value(self) -> f64 {
        self.value
    }

    /// Its derivative by each parameter.
    pub fn slopes(self) -> [f64; P] {
        self.slopes
    }

    /// Any other function of this number, given its value and its derivative here.
    ///
    /// A slope of zero stays zero where the derivative is infinite, as that of a distance's root is at zero.
    pub fn chain(mut self, value: f64, derivative: f64) -> Self {
        for k in 0..P {
            self.slopes[k] = if self.slopes[k] == 0.0 { 0.0 } else { self.slopes[k] * derivative };
        }
        Self { value, slopes: self.slopes }
    }

    /// One over the number.
    pub fn recip(self) -> Self {
        let value = self.value.recip();
        self.chain(value, -value * value)
    }

    /// The absolute value.
    pub fn abs(self) -> Self {
        self * self.value.signum()
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(root, 0.5 / root)
    }

    /// A whole power.
    pub fn powi(self, exponent: i32) -> Self {
        let derivative = if exponent == 0 { 0.0 } else { exponent as f64 * self.value.powi(exponent - 1) };
        self.chain(self.value.powi(exponent), derivative)
    }

    /// A power of a number that is not negative.
    pub fn powf(self, exponent: Self) -> Self {
        let power = self.value.powf(exponent.value);
        let by_base = self.chain(power, exponent.value * self.value.powf(exponent.value - 1.0));
        by_base + exponent.chain(0.0, if power == 0.0 { 0.0 } else { power * self.value.ln() })
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        let value = self.value.exp();
        self.chain(value, value)
    }

    /// The natural logarithm.
    pub fn ln(self) -> Self {
        self.chain(self.value.ln(), self.value.recip())
    }

    /// The sine.
    pub fn sin(self) -> Self {
        self.chain(self.value.sin(), self.value.cos())
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.chain(self.value.cos(), -self.value.sin())
    }
}

#[device]
impl<const P: usize> Add for Dual<P> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for k in 0..P {
            self.slopes[k] += other.slopes[k];
        }
        self + other.value
    }
}

#[device]
impl<const P: usize> Add<f64> for Dual<P> {
    type Output = Self;

    fn add(self, other: f64) -> Self {
        Self { value: self.value + other, slopes: self.slopes }
    }
}

#[device]
impl<const P: usize> Mul for Dual<P> {
    type Output = Self;

    fn mul(mut self, other: Self) -> Self {
        for k in 0..P {
            self.slopes[k] = self.slopes[k] * other.value + self.value * other.slopes[k];
        }
        Self { value: self.value * other.value, slopes: self.slopes }
    }
}

#[device]
impl<const P: usize> Mul<f64> for Dual<P> {
    type Output = Self;

    fn mul(mut self, other: f64) -> Self {
        for k in 0..P {
            self.slopes[k] *= other;
        }
        Self { value: self.value * other, slopes: self.slopes }
    }
}

#[device]
impl<const P: usize> Neg for Dual<P> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

/// The operators that follow from those above.
macro_rules! derived {
    ($($operator:ident::$method:ident($a:ident: $left:ty, $b:ident: $right:ty) = $value:expr;)*) => {$(
        #[device]
        #[allow(clippy::suspicious_arithmetic_impl, reason = "each is defined by another")]
        impl<const P: usize> $operator<$right> for $left {
            type Output = Dual<P>;

            fn $method(self, $b: $right) -> Dual<P> {
                let $a = self;
                $value
            }
        }
    )*};
}

derived! {
    Add::add(a: f64, b: Dual<P>) = b + a;
    Mul::mul(a: f64, b: Dual<P>) = b * a;
    Sub::sub(a: Dual<P>, b: Dual<P>) = a + -b;
    Sub::sub(a: Dual<P>, b: f64) = a + -b;
    Sub::sub(a: f64, b: Dual<P>) = -b + a;
    Div::div(a: Dual<P>, b: Dual<P>) = a * b.recip();
    Div::div(a: Dual<P>, b: f64) = a * b.recip();
    Div::div(a: f64, b: Dual<P>) = b.recip() * a;
}
