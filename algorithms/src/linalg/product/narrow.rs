//! The product on the host where the result has few columns, as a network's batch or a few right-hand sides have.
//!
//! Each element of the left factor is then used only a few times, so packing it would cost as much as the product.

use einkorn_core::simd::Simd;
use einkorn_core::{ExecutionSpace, Part, Real, Result, Window, device, kernel};
use einkorn_views::ViewRef;

use super::microkernel::{ROWS, step_of, store_some};
use crate::linalg::lanes::{add_product, has_many_registers};
use crate::linalg::{Matrix, MatrixMut, Region, Scalar, is_column_major};

/// The most vectors in a row of the result.
pub(super) const STRIPS: usize = 4;
/// The most steps in a slab, whose right panels then take 256 KiB.
pub(super) const DEPTH: usize = 1024;
/// The steps that are taken together where each is a separate stream from memory.
const STREAMS: usize = 24;

/// Sets `c` to the product of a slab and packed panels, or adds that to it.
pub(super) fn multiply<E: ExecutionSpace, T: Scalar>(
    space: &E,
    left: ViewRef<'_, T, 2, E::Memory>,
    right: &Matrix<T, E>,
    adds: bool,
    mut c: MatrixMut<'_, T, E>,
) -> Result<()> {
    let [rows, steps] = left.extents();
    let columns = c.extent(1);
    // A kernel has the vector instructions only if its views agree on their fastest axis.
    let (left, axes, band, run) = match is_column_major(&left) {
        true => (
            left.transposed(),
            [1, 0],
            rows.div_ceil(2 * space.info().compute_units).next_multiple_of(8 * ROWS),
            STREAMS,
        ),
        false => (left, [0, 1], ROWS, DEPTH),
    };
    let multiply = kernel!(|[task, whole]| {
        let mut own = c.tile_mut([task, whole], [band, columns]);
        let turned = left.permuted(axes);
        let factor = turned.tile([task, whole], [band, DEPTH]);
        let width = Simd::<T>::width();
        for piece in 0..steps.div_ceil(run).max(1) {
            for panel in 0..own.extent(0).div_ceil(ROWS) {
                let mut target = own.tile_mut([panel, 0], [ROWS, columns]);
                let from = factor.tile([panel, piece], [ROWS, run]);
                let mut strip = 0;
                let adds = adds || piece > 0;
                while strip * width < columns {
                    let first = right.window(
                        [strip, piece * run * width],
                        [right.extent(0) - strip, from.extent(1) * width],
                    );
                    if has_many_registers() && (strip + 3) * width < columns {
                        add::<T, 4>(&mut target, strip * width, &from, &first, adds);
                        strip += 4;
                    } else if has_many_registers() && (strip + 1) * width < columns {
                        add::<T, 2>(&mut target, strip * width, &from, &first, adds);
                        strip += 2;
                    } else {
                        add::<T, 1>(&mut target, strip * width, &from, &first, adds);
                        strip += 1;
                    }
                }
            }
        }
    });
    space.parallel_for("gemm narrow", [0..rows.div_ceil(band), 0..1], multiply)
}

/// With the first `N` of these panels.
#[device(crate = einkorn_core)]
fn add<T: Real, const N: usize>(
    target: &mut Part<T, 2>,
    at: usize,
    left: &Window<T, 2>,
    right: &Window<T, 2>,
    adds: bool,
) {
    let sums = sums::<T, N>(left, right);
    for strip in 0..N {
        store_some(target, at + strip * Simd::<T>::width(), sums[strip], adds, Region::Whole, [0, 0]);
    }
}

/// A row or a panel past the last repeats it. Each has a name, so that its bounds are checked before the loop.
#[device(crate = einkorn_core)]
fn sums<T: Real, const N: usize>(left: &Window<T, 2>, right: &Window<T, 2>) -> [[Simd<T>; ROWS]; N] {
    let mut sums = [[Simd::<T>::ZERO; ROWS]; N];
    let last = left.extent(0) - 1;
    let a0 = left.row(0);
    let a1 = left.row(last.min(1));
    let a2 = left.row(last.min(2));
    let a3 = left.row(last.min(3));
    let a4 = left.row(last.min(4));
    let a5 = left.row(last.min(5));
    let b0 = right.row(0);
    let b1 = right.row((N - 1).min(1));
    let b2 = right.row((N - 1).min(2));
    let b3 = right.row((N - 1).min(3));
    for k in 0..left.extent(1) {
        let row = step_of(&b0, &b1, &b2, &b3, k);
        let column = [a0[k], a1[k], a2[k], a3[k], a4[k], a5[k]];
        for i in 0..ROWS {
            for strip in 0..N {
                sums[strip][i] = add_product(row[strip], column[i], sums[strip][i]);
            }
        }
    }
    sums
}
