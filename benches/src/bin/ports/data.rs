//! The ports' inputs, which `peers/ports.h` makes too.

use std::hint::black_box;

use einkorn::prelude::*;
use einkorn::{AnyMemory, Result};

pub type Array<T, const R: usize> = View<T, R, AnyMemory>;

/// Number `i` of a stream of numbers in `low..high`, with the same bits as in C.
pub fn noise(stream: u32, i: usize, low: f64, high: f64) -> f64 {
    let mut h = (i as u32).wrapping_add(stream.wrapping_mul(0x9e37_79b9));
    for _ in 0..3 {
        h = (h ^ h >> 15).wrapping_mul(0x2c1b_3c6d);
    }
    (f64::from(h >> 8) / 16_777_216.0).mul_add(high - low, low)
}

/// A view whose element `i`, in row-major order, is `value(i)`.
pub fn table<T: Element, const R: usize>(
    space: &AnySpace,
    extents: [usize; R],
    value: impl FnMut(usize) -> T,
) -> Result<Array<T, R>> {
    let data: Vec<T> = (0..extents.iter().product()).map(value).collect();
    View::from_slice(space, "input", black_box(extents), &data)
}

pub fn random<T: Real, const R: usize>(
    space: &AnySpace,
    extents: [usize; R],
    stream: u32,
    low: f64,
    high: f64,
) -> Result<Array<T, R>> {
    table(space, extents, |i| T::from_f64(noise(stream, i, low, high)))
}

pub fn zeros<T: Element, const R: usize>(space: &AnySpace, extents: [usize; R]) -> Result<Array<T, R>> {
    View::zeros(space, "output", black_box(extents))
}

/// Coordinate `i % 3` of point `i / 3` of a cubic lattice whose points are moved a little.
pub fn lattice(side: usize, spacing: f64, i: usize) -> f64 {
    let step = [1, side, side * side][i % 3];
    spacing * ((i / 3 / step % side) as f64 + noise(99, i, -0.1, 0.1))
}
