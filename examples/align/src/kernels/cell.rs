//! The recurrence, which every kernel shares. With `s` the substitution score:
//!
//! ```text
//! E[i,j] = max(E[i,j-1], H[i,j-1] - open) - extend
//! F[i,j] = max(F[i-1,j], H[i-1,j] - open) - extend
//! H[i,j] = max(0, H[i-1,j-1] + s(i,j), E[i,j], F[i,j])
//! ```

use einkorn::prelude::*;
use einkorn::simd::Fixed;

use crate::Scoring;

pub type Vector<T, const N: usize> = Simd<T, Fixed<N>>;

/// What a cell hands to its neighbour below or to the right: its own H, and that neighbour's F or E.
///
/// In a local alignment a gap may start as zero instead of minus infinity, since H is never below zero.
#[derive(Clone, Copy, Element)]
pub struct Edge<T: Int, const N: usize> {
    pub h: Vector<T, N>,
    pub gap: Vector<T, N>,
}

#[device]
impl<T: Int, const N: usize> Edge<T, N> {
    pub fn splat(value: T) -> Self {
        Self { h: Simd::splat(value), gap: Simd::splat(value) }
    }
}

/// What a gap's first letter adds to a score, and each further one. Both are negative.
#[derive(Clone, Copy, Element)]
pub struct Gaps<T: Int> {
    pub first: T,
    pub extend: T,
}

impl<T: Int> Gaps<T> {
    pub fn of(scoring: &Scoring) -> Self {
        Self { first: (-scoring.gap_first()).cast(), extend: (-scoring.gap_extend()).cast() }
    }
}

/// `None` asks for sums that stop at the type's lowest value. That then stands for zero, and saves a maximum.
pub type Floor<T> = Option<T>;

#[device]
fn plus<T: Int, const N: usize>(a: Vector<T, N>, b: Vector<T, N>, floor: Floor<T>) -> Vector<T, N> {
    if floor.is_some() { a + b } else { a.saturating_add(b) }
}

/// One cell in each lane. It takes the edges from above and from the left, and leaves those for below and for the right.
#[device]
pub fn update<T: Int, const N: usize>(
    diagonal: Vector<T, N>,
    score: Vector<T, N>,
    (above, left): (Edge<T, N>, Edge<T, N>),
    gaps: Gaps<T>,
    floor: Floor<T>,
) -> (Edge<T, N>, Edge<T, N>) {
    close(plus(diagonal, score, floor), (above, left), gaps, floor)
}

/// The same from `matched`, which is the diagonal's H plus the score.
#[device]
pub fn close<T: Int, const N: usize>(
    matched: Vector<T, N>,
    (above, left): (Edge<T, N>, Edge<T, N>),
    gaps: Gaps<T>,
    floor: Floor<T>,
) -> (Edge<T, N>, Edge<T, N>) {
    let mut h = matched.max(left.gap).max(above.gap);
    if let Some(floor) = floor {
        h = h.max(Simd::splat(floor));
    }
    let opened = plus(h, Simd::splat(gaps.first), floor);
    let extend = Simd::splat(gaps.extend);
    (
        Edge { h, gap: plus(above.gap, extend, floor).max(opened) },
        Edge { h, gap: plus(left.gap, extend, floor).max(opened) },
    )
}
