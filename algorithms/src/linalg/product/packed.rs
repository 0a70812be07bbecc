//! The product on the host, in the manner of GotoBLAS.
//!
//! A slab of each factor is copied into panels, in the order in which they are read. A panel of the left then stays
//! in the L1 cache while a block of the right's passes it from the L2 cache, and their sums stay in registers.

use einkorn_core::simd::{Fixed, Lanes, Simd};
use einkorn_core::tuning::Tunables;
use einkorn_core::{ExecutionSpace, Layout, Ranges, Real, Result, Window, device, kernel};
use einkorn_views::{Shape, View};

use super::microkernel::{ROWS, step_of, store_all, store_some};
use super::{Factors, Update, kernel_name, narrow};
use crate::linalg::lanes::{add_product, has_many_registers};
use crate::linalg::{Matrix, MatrixMut, Region, Scalar, is_column_major};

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
    /// The right factor of a narrow product.
    few: Option<Matrix<T, E>>,
    /// The most rows and steps of a product. Pages that no product reaches cost nothing.
    most: [usize; 2],
    blocking: Blocking,
}

impl<T: Scalar, E: ExecutionSpace> Panels<T, E> {
    pub fn new([rows, depth]: [usize; 2], blocking: Blocking) -> Self {
        Self { left: None, right: None, few: None, most: [rows, depth], blocking }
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
        let is_narrow = region == Region::Whole && c.extent(1) <= narrow::STRIPS * width;
        let most_steps = if is_narrow { narrow::DEPTH } else { most_steps };
        // A shallow product has wider blocks of as many bytes, and so writes longer runs of the result.
        let slabs = depth.div_ceil(most_steps).max(1);
        let panels = panels * (most_steps / depth.max(1)).max(1);
        let columns = panels * width;
        let most = [self.most[0], self.most[1].min(most_steps)];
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
            let pack_right = if const { size_of::<T>() == 8 } { pack::<E, T, 8> } else { pack::<E, T, 16> };
            if is_narrow {
                let right =
                    pack_right(space, alpha, &b, &mut self.few, [narrow::STRIPS * width, most[1]], streams)?;
                narrow::multiply(space, a, right, adds, c.view_mut())?;
                continue;
            }
            let left = pack::<E, T, ROWS>(space, alpha, &a, &mut self.left, most, streams)?;
            let steps = steps.len();
            let right = pack_right(space, T::ONE, &b, &mut self.right, most, streams)?;
            let multiply = kernel!(|[block, panel]| {
                let mut own = c.tile_mut([panel, block], [ROWS, columns]);
                let width = Simd::<T>::width();
                let row = panel * ROWS;
                let mut at = 0;
                while at < own.extent(1) {
                    let column = block * columns + at;
                    let from = block * panels + at / width;
                    let strips = (own.extent(1) - at) / width;
                    let rest = right.window([from, 0], [right.extent(0) - from, steps * width]);
                    let is_wide = has_many_registers() && own.extent(0) == ROWS;
                    if is_wide && strips >= 4 && region.overlap([row, column], [ROWS, 4 * width]).1 {
                        store_all::<T, 4>(&mut own, at, sums::<T, 4>(&left.row(panel), &rest, steps), adds);
                        at += 3 * width;
                    } else if region.overlap([row, column], [ROWS, width]).0 {
                        store_some(
                            &mut own,
                            at,
                            sums::<T, 1>(&left.row(panel), &rest, steps)[0],
                            adds,
                            region,
                            [row, column],
                        );
                    }
                    at += width;
                }
            });
            space.parallel_for("gemm", tiles.clone(), multiply)?;
        }
        Ok(())
    }
}

/// The products of a left panel with the first `N` of these right ones.
#[device(crate = einkorn_core)]
fn sums<T: Real, const N: usize>(
    left: &Window<T, 1>,
    right: &Window<T, 2>,
    steps: usize,
) -> [[Simd<T>; ROWS]; N] {
    let mut sums = [[Simd::<T>::ZERO; ROWS]; N];
    let b0 = right.row(0);
    let b1 = right.row((N - 1).min(1));
    let b2 = right.row((N - 1).min(2));
    let b3 = right.row((N - 1).min(3));
    for k in 0..steps {
        let column = left.window(k * ROWS, ROWS);
        let row = step_of(&b0, &b1, &b2, &b3, k);
        for i in 0..ROWS {
            for strip in 0..N {
                sums[strip][i] = add_product(row[strip], column[i], sums[strip][i]);
            }
        }
    }
    sums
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
    let count = slab.extent(0).div_ceil(W);
    let steps = slab.extent(1);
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
