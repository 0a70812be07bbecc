//! The product on the host, in the manner of GotoBLAS.
//!
//! A slab of each factor is copied into panels, in the order in which they are read. A panel of the left then stays
//! in the first cache while a block of the right's passes it from the second, and their sums stay in registers.

use einkorn_core::simd::{Fixed, Lanes, Simd};
use einkorn_core::tuning::Tunables;
use einkorn_core::{ExecutionSpace, Layout, Part, Ranges, Real, Result, Window, device, kernel};
use einkorn_views::{Shape, View};

use super::{Factors, Update, kernel_name};
use crate::linalg::lanes::add_product;
use crate::linalg::{Matrix, MatrixMut, Scalar, is_column_major};

/// The rows of sums. With a vector of 64 bytes in each, they take 12 of AVX2's 16 registers.
const ROWS: usize = 6;

/// How a product is cut up.
#[derive(Clone, Copy)]
pub(super) struct Blocking {
    /// The most steps in a slab.
    depth: usize,
    /// The right factor's panels in one block. The usual ones make 256 KiB at the usual depth.
    panels: usize,
    /// The steps that are packed together where each is a separate stream from memory.
    streams: usize,
}

impl Blocking {
    pub fn tuned<T>(space: &impl ExecutionSpace, size: usize) -> Result<Self> {
        let choices = [
            ("depth", &[64, 96, 128, 192, 256, 384, 512, 768][..]),
            ("panels", &[2, 4, 8, 12, 16, 24, 32, 64]),
            ("streams", &[8, 16, 32]),
        ];
        let [depth, panels, streams] =
            Tunables::new(kernel_name::<T>(), choices).get(space, size, [256, 16, 16])?;
        Ok(Self { depth, panels, streams })
    }
}

/// The workspace. Each row is a panel: for each step, that column's elements in a few rows of the factor.
pub(super) struct Panels<T: Scalar, E: ExecutionSpace> {
    left: Option<Matrix<T, E>>,
    right: Option<Matrix<T, E>>,
    /// The most rows and steps of a slab. Pages that no product reaches cost nothing.
    most: [usize; 2],
    blocking: Blocking,
}

impl<T: Scalar, E: ExecutionSpace> Panels<T, E> {
    pub fn new([rows, depth]: [usize; 2], blocking: Blocking) -> Self {
        Self { left: None, right: None, most: [rows, depth.min(blocking.depth)], blocking }
    }

    pub fn multiply(
        &mut self,
        space: &E,
        Update { alpha, beta, region }: Update<T>,
        factors: Factors<'_, T, E>,
        mut c: MatrixMut<'_, T, E>,
    ) -> Result<()> {
        let (depth, width) = (factors.left.extent(1), Lanes::<T>::width_on(space));
        let Blocking { depth: most_steps, panels, streams } = self.blocking;
        let (slabs, columns) = (depth.div_ceil(most_steps).max(1), panels * width);
        let tiles = [0..c.extent(1).div_ceil(columns), 0..c.extent(0).div_ceil(ROWS)];
        // `alpha` goes into a panel and `beta` into C, since the sums leave no register for either.
        if beta != T::ZERO && beta != T::ONE {
            let all = c.extents().map(|extent| 0..extent);
            space.parallel_for(
                "gemm scale",
                all,
                kernel!(|[i, j]| if region.holds(i, j) {
                    c[[i, j]] *= beta
                }),
            )?;
        }
        for slab in 0..slabs {
            let adds = slab > 0 || beta != T::ZERO;
            let steps = depth * slab / slabs..depth * (slab + 1) / slabs;
            let (a, b) =
                (factors.left.subview((.., steps.clone()))?, factors.right.subview((.., steps.clone()))?);
            let (left, steps) =
                (pack::<E, T, ROWS>(space, alpha, &a, &mut self.left, self.most, streams)?, steps.len());
            let right = if const { size_of::<T>() == 8 } {
                pack::<E, T, 8>(space, T::ONE, &b, &mut self.right, self.most, streams)?
            } else {
                pack::<E, T, 16>(space, T::ONE, &b, &mut self.right, self.most, streams)?
            };
            let multiply = kernel!(|[block, panel]| {
                let mut own = c.tile_mut([panel, block], [ROWS, columns]);
                let (width, row) = (Simd::<T>::width(), panel * ROWS);
                for strip in 0..own.extent(1).div_ceil(width) {
                    let (at, column) = (strip * width, block * columns + strip * width);
                    let (any, all) = region.overlap([row, column], [ROWS, width]);
                    if !any {
                        continue;
                    }
                    let sums = sums(&left.row(panel), &right.row(block * panels + strip), steps);
                    if all && own.extent(0) == ROWS && at + width <= own.extent(1) {
                        for i in 0..ROWS {
                            store(&mut own.row_mut(i), at, sums[i], adds);
                        }
                        continue;
                    }
                    let mut spilled = [[T::ZERO; 16]; ROWS];
                    for i in 0..ROWS {
                        sums[i].store_to(&mut spilled[i], 0);
                    }
                    for i in 0..own.extent(0) {
                        for j in 0..width.min(own.extent(1) - at) {
                            if region.holds(row + i, column + j) {
                                let old = if adds { own[[i, at + j]] } else { T::ZERO };
                                own[[i, at + j]] = spilled[i][j] + old;
                            }
                        }
                    }
                }
            });
            space.parallel_for("gemm", tiles.clone(), multiply)?;
        }
        Ok(())
    }
}

/// The product of two panels.
#[device(crate = einkorn_core)]
fn sums<T: Real>(left: &Window<T, 1>, right: &Window<T, 1>, steps: usize) -> [Simd<T>; ROWS] {
    let mut sums = [Simd::<T>::ZERO; ROWS];
    for k in 0..steps {
        let column = left.window(k * ROWS, ROWS);
        let row = Simd::<T>::load_from(right, k * Simd::<T>::width());
        for i in 0..ROWS {
            sums[i] = add_product(row, column[i], sums[i]);
        }
    }
    sums
}

#[device(crate = einkorn_core)]
fn store<T: Real>(row: &mut Part<T, 1>, at: usize, mut sum: Simd<T>, adds: bool) {
    if adds {
        sum += Simd::<T>::load_from(row, at);
    }
    sum.store_to(row, at);
}

/// Copies a multiple of a slab into panels of `W` rows, the last of which is filled up with zeros.
fn pack<'a, E: ExecutionSpace, T: Scalar, const W: usize>(
    space: &E,
    scale: T,
    slab: &Matrix<T, E>,
    workspace: &'a mut Option<Matrix<T, E>>,
    [rows, depth]: [usize; 2],
    streams: usize,
) -> Result<&'a Matrix<T, E>> {
    let (count, steps) = (slab.extent(0).div_ceil(W), slab.extent(1));
    let panels = match workspace {
        Some(panels) => panels,
        None => {
            // One more line keeps the panels' starts in different cache sets.
            let shape = Shape::right([rows.div_ceil(W), (depth * W).next_multiple_of(32) + 16]);
            // SAFETY: a product reads only what the kernel below has written.
            workspace.insert(unsafe { View::uninit(space, "panels", shape) }?)
        }
    };
    let run = if is_column_major(slab) { streams } else { depth.max(1) };
    let len = run * W;
    let copy = kernel!(|[panel, piece]| {
        let mut own = panels.tile_mut([panel, piece], [1, len]);
        let mut to = own.row_mut(0);
        let from = slab.tile([panel, piece], [W, run]);
        if from.extent(0) == W {
            for k in 0..from.extent(1) {
                let mut column = Simd::<T, Fixed<W>>::ZERO;
                for i in 0..W {
                    column[i] = from[[i, k]];
                }
                (column * scale).store_to(&mut to, k * W);
            }
        } else {
            for k in 0..from.extent(1) {
                for i in 0..W {
                    to[k * W + i] = if i < from.extent(0) { from[[i, k]] * scale } else { T::ZERO };
                }
            }
        }
    });
    space.parallel_for(
        "gemm pack",
        Ranges::new([0..count, 0..steps.div_ceil(run)]).order(Layout::Left),
        copy,
    )?;
    Ok(panels)
}
