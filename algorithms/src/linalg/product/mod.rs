//! Products of matrices, which do nearly all the work of the solves and the factorisation too.

mod microkernel;
mod narrow;
mod packed;
mod tiled;

use einkorn_core::{ExecutionSpace, Result};
use einkorn_views::{View, ViewMut, ViewRef};

use self::packed::{Blocking, Panels};
use self::tiled::Tiling;
use super::{Matrix, MatrixMut, Region, Scalar, Triangle, is_column_major, require};

/// Multiplies two matrices: it sets `C` to `alpha A B + beta C`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let a = View::from_slice(&space, "a", [2, 2], &[1.0, 2.0, 3.0, 4.0])?;
/// let b = View::from_slice(&space, "b", [2, 2], &[0.0, 1.0, 1.0, 0.0])?;
/// let mut c = View::zeros(&space, "c", [2, 2])?;
/// einkorn::linalg::gemm(&space, 1.0, &a, &b, 0.0, c.view_mut())?;
/// assert_eq!(c.to_vec()?, [2.0, 1.0, 4.0, 3.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn gemm<E: ExecutionSpace, T: Scalar>(
    space: &E,
    alpha: T,
    a: &View<T, 2, E::Memory>,
    b: &View<T, 2, E::Memory>,
    beta: T,
    c: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    require("gemm", b, [a.extent(1), b.extent(1)])?;
    require("gemm", &c, [a.extent(0), b.extent(1)])?;
    Multiplier::new(space, c.extents(), a.extent(1))?.update(
        Update { alpha, beta, region: Region::Whole },
        a,
        b,
        c,
    )
}

/// Does a symmetric rank-k update: it sets one triangle of `C` to that of `alpha A Aᵀ + beta C`.
///
/// The rest of `C` is left alone.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::linalg::{Triangle, syrk};
///
/// let a = View::from_slice(&space, "a", [2, 1], &[2.0, 3.0])?;
/// let mut c = View::zeros(&space, "c", [2, 2])?;
/// syrk(&space, Triangle::Lower, 1.0, &a, 0.0, c.view_mut())?;
/// assert_eq!(c.to_vec()?, [4.0, 0.0, 6.0, 9.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn syrk<E: ExecutionSpace, T: Scalar>(
    space: &E,
    triangle: Triangle,
    alpha: T,
    a: &View<T, 2, E::Memory>,
    beta: T,
    c: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    require("syrk", &c, [a.extent(0); 2])?;
    Multiplier::new(space, c.extents(), a.extent(1))?.update(
        Update { alpha, beta, region: triangle.into() },
        a,
        &a.transposed(),
        c,
    )
}

/// Sets a region of `C` to `alpha A B + beta C`.
#[derive(Clone, Copy)]
pub(super) struct Update<T> {
    pub alpha: T,
    pub beta: T,
    pub region: Region,
}

impl<T: Scalar> Update<T> {
    pub fn subtract(region: Region) -> Self {
        Self { alpha: -T::ONE, beta: T::ONE, region }
    }
}

/// The factors as both kernels take them: a row of `left` and one of `right` make an element of the product.
struct Factors<'a, T: Scalar, E: ExecutionSpace> {
    left: ViewRef<'a, T, 2, E::Memory>,
    right: ViewRef<'a, T, 2, E::Memory>,
}

/// Runs the products of one call, which share their workspace.
pub(super) struct Multiplier<'a, E: ExecutionSpace, T: Scalar> {
    pub space: &'a E,
    method: Method<T, E>,
}

enum Method<T: Scalar, E: ExecutionSpace> {
    Packed(Box<Panels<T, E>>),
    Tiled(Tiling),
}

/// What its tuned values are stored under.
fn kernel_name<T>() -> &'static str {
    if size_of::<T>() == 8 { "einkorn/gemm-f64" } else { "einkorn/gemm-f32" }
}

impl<'a, E: ExecutionSpace, T: Scalar> Multiplier<'a, E, T> {
    /// No result will be larger than these extents, turned either way, and no sum longer than `depth`.
    pub fn new(space: &'a E, [rows, columns]: [usize; 2], depth: usize) -> Result<Self> {
        // The side of a square product of as much work.
        let size = (rows as f64 * columns as f64 * depth as f64).cbrt().round() as usize;
        let method = match space.info().is_host() {
            true => Method::Packed(Box::new(Panels::new(
                [rows.max(columns), depth],
                Blocking::tuned::<T>(space, size)?,
            ))),
            false => Method::Tiled(Tiling::tuned::<T>(space, size)?),
        };
        Ok(Self { space, method })
    }

    /// The extents agree.
    pub fn update(
        &mut self,
        mut update: Update<T>,
        a: &Matrix<T, E>,
        b: &Matrix<T, E>,
        mut c: MatrixMut<'_, T, E>,
    ) -> Result<()> {
        if c.is_empty() {
            return Ok(());
        }
        let depth = if update.alpha == T::ZERO { 0 } else { a.extent(1) };
        let (left, right) = (a.subview((.., ..depth))?, b.subview((..depth, ..))?.transposed());
        // The kernels write along rows, and Cᵀ = Bᵀ Aᵀ.
        let (factors, c) = if is_column_major(&c) {
            update.region = update.region.transposed();
            (Factors { left: right, right: left }, c.transposed_mut())
        } else {
            (Factors { left, right }, c.view_mut())
        };
        match &mut self.method {
            Method::Packed(panels) => panels.multiply(self.space, update, factors, c),
            Method::Tiled(tiling) => tiled::multiply(self.space, *tiling, update, factors, c),
        }
    }
}
