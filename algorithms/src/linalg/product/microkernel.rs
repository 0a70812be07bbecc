//! The loads and stores that the host's two products share in their innermost loops.

use einkorn_core::simd::Simd;
use einkorn_core::{Part, Real, Window, device};

use crate::linalg::Region;

/// The rows of sums. With a vector of 64 bytes in each, they take 12 of AVX2's 16 registers. AVX-512 has four in each.
pub(super) const ROWS: usize = 6;

/// One step of four panels. Each has a name, so that its bounds are checked before the loop.
#[device(crate = einkorn_core)]
pub(super) fn step_of<T: Real>(
    b0: &Window<T, 1>,
    b1: &Window<T, 1>,
    b2: &Window<T, 1>,
    b3: &Window<T, 1>,
    k: usize,
) -> [Simd<T>; 4] {
    let at = k * Simd::<T>::width();
    [
        Simd::<T>::load_from(b0, at),
        Simd::<T>::load_from(b1, at),
        Simd::<T>::load_from(b2, at),
        Simd::<T>::load_from(b3, at),
    ]
}

#[device(crate = einkorn_core)]
pub(super) fn store_all<T: Real, const N: usize>(
    own: &mut Part<T, 2>,
    at: usize,
    sums: [[Simd<T>; ROWS]; N],
    adds: bool,
) {
    for i in 0..ROWS {
        for strip in 0..N {
            store(&mut own.row_mut(i), at + strip * Simd::<T>::width(), sums[strip][i], adds);
        }
    }
}

#[device(crate = einkorn_core)]
fn store<T: Real>(row: &mut Part<T, 1>, at: usize, mut sum: Simd<T>, adds: bool) {
    if adds {
        sum += Simd::<T>::load_from(row, at);
    }
    sum.store_to(row, at);
}

/// Stores those of the sums that are in the part and the region. The first is at `corner` in the result.
#[device(crate = einkorn_core)]
pub(super) fn store_some<T: Real>(
    own: &mut Part<T, 2>,
    at: usize,
    sums: [Simd<T>; ROWS],
    adds: bool,
    region: Region,
    corner: [usize; 2],
) {
    let width = Simd::<T>::width();
    if region.overlap(corner, [ROWS, width]).1 && own.extent(0) == ROWS && at + width <= own.extent(1) {
        store_all::<T, 1>(own, at, [sums], adds);
        return;
    }
    let mut spilled = [[T::ZERO; 16]; ROWS];
    for i in 0..ROWS {
        sums[i].store_to(&mut spilled[i], 0);
    }
    for i in 0..own.extent(0) {
        for j in 0..width.min(own.extent(1) - at) {
            if region.holds(corner[0] + i, corner[1] + j) {
                let old = if adds { own[[i, at + j]] } else { T::ZERO };
                own[[i, at + j]] = spilled[i][j] + old;
            }
        }
    }
}
