//! Numbers with one atom in each lane.

use std::ops::Mul;

use einkorn::prelude::*;

use crate::Array;

pub type Reals = Simd<f64>;

#[derive(Clone, Copy, Data)]
pub struct Complexes {
    pub re: Reals,
    pub im: Reals,
}

impl Complexes {
    pub const ZERO: Self = Self { re: Reals::ZERO, im: Reals::ZERO };
}

#[device]
impl Complexes {
    /// From a view by tile, entry, part and lane.
    pub fn load(view: &Array<f64, 4>, tile: usize, entry: usize, atom: Lanes<f64>) -> Self {
        Self { re: view[[tile, entry, 0, atom]], im: view[[tile, entry, 1, atom]] }
    }

    pub fn conjugate(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// `self + factor * other`.
    pub fn plus_scaled(self, factor: f64, other: Self) -> Self {
        Self { re: other.re.mul_add(factor, self.re), im: other.im.mul_add(factor, self.im) }
    }

    /// `self + a * b`.
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        Self {
            re: a.re.mul_add(b.re, (-a.im).mul_add(b.im, self.re)),
            im: a.re.mul_add(b.im, a.im.mul_add(b.re, self.im)),
        }
    }

    /// `sum + Re(self* × other)`.
    pub fn dot(self, other: Self, sum: Reals) -> Reals {
        self.re.mul_add(other.re, self.im.mul_add(other.im, sum))
    }

    /// `sum + Im(self* × other)`.
    pub fn cross(self, other: Self, sum: Reals) -> Reals {
        self.re.mul_add(other.im, (-self.im).mul_add(other.re, sum))
    }
}

#[device]
impl Mul for Complexes {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re.mul_add(other.re, -(self.im * other.im)),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }
}
