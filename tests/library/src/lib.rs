//! A user's library of device functions, for tests across crates.

#![forbid(unsafe_code, unused_imports, dead_code)]

use wheat::prelude::*;

const WEIGHTS: [u8; 3] = [1, 2, 1];

#[device(crate = wheat)]
fn weight<T: Num>(tap: usize) -> T {
    #[allow(clippy::excessive_precision)]
    let one = 1.000_000_000_000_1_f32;
    (f32::from(WEIGHTS[tap]) * one).cast()
}

/// The weighted sum of three neighbours, through a private function and a private constant.
#[device(crate = wheat)]
pub fn smooth<T: Num, M: MemorySpace>(x: &View<T, 1, M>, centre: usize) -> T {
    let mut sum = T::ZERO;
    for tap in 0..WEIGHTS.len() {
        sum += weight::<T>(tap) * x[centre + tap - 1];
    }
    sum
}

/// A struct that launches kernels over its own fields, on any space.
pub struct Axpy<T: Real, E: ExecutionSpace> {
    /// The factor.
    pub a: T,
    /// What is read.
    pub x: View<T, 1, E::Memory>,
    /// What is updated.
    pub y: View<T, 1, E::Memory>,
}

impl<T: Real, E: ExecutionSpace> Axpy<T, E> {
    /// `y += a x`.
    pub fn step(&mut self, space: &E) -> wheat::Result<()> {
        space.parallel_for("axpy", 0..self.y.len(), kernel!(|i| self.y[i] += self.a * self.x[i]))
    }
}
