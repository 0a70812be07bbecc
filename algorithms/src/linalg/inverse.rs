//! The inverse from a Cholesky factor, by Takahashi's recurrence on halves.
//!
//! With `W = L₂₁ L₁₁⁻¹` and `S = (L₂₂ L₂₂ᵀ)⁻¹`, the inverse has the blocks `S`, `−S W` and `(L₁₁ L₁₁ᵀ)⁻¹ + Wᵀ S W`. That
//! takes as many operations as LAPACK's way, but no product with a triangle, and the upper half is the workspace.

use einkorn_core::{ExecutionSpace, Ranges, Result, Sum, Team, Teams, kernel};
use einkorn_views::ViewMut;

use super::product::{Multiplier, Update};
use super::solve::solve;
use super::{LEAF, MatrixMut, Region, Scalar, Triangle, middle, require};

/// Computes the inverse of a matrix from its Cholesky factor, like LAPACK's `potri`.
///
/// `l` is what [`cholesky`](super::cholesky()) made of the matrix. This reads its lower triangle, and overwrites all of
/// it with the inverse, which is exactly symmetric.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::linalg::{cholesky, cholesky_inverse};
///
/// let mut a = View::from_slice(&space, "a", [2, 2], &[1.0, 2.0, 2.0, 5.0])?;
/// cholesky(&space, a.view_mut())?;
/// cholesky_inverse(&space, a.view_mut())?;
/// assert_eq!(a.to_vec()?, [5.0, -2.0, -2.0, 1.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn cholesky_inverse<E: ExecutionSpace, T: Scalar>(
    space: &E,
    l: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    require("cholesky_inverse", &l, [l.extent(0); 2])?;
    invert(&mut Multiplier::new(space, l.extents(), l.extent(0))?, l)
}

fn invert<E: ExecutionSpace, T: Scalar>(
    multiplier: &mut Multiplier<'_, E, T>,
    mut l: MatrixMut<'_, T, E>,
) -> Result<()> {
    if l.extent(0) <= LEAF {
        return invert_leaf(multiplier.space, l);
    }
    let cut = middle(l.extent(0));
    let (top, bottom) = l.split_at_mut(0, cut)?;
    let (mut first, mut above) = top.into_split_at(1, cut)?;
    let (mut w, mut second) = bottom.into_split_at(1, cut)?;
    solve(multiplier, Triangle::Upper, &first.transposed(), w.transposed_mut())?;
    invert(multiplier, first.view_mut())?;
    invert(multiplier, second.view_mut())?;
    let negated = Update { alpha: -T::ONE, beta: T::ZERO, region: Region::Whole };
    multiplier.update(negated, &w.transposed(), &second, above.view_mut())?;
    multiplier.update(Update::subtract(Region::Upper), &above, &w, first)?;
    mirror(multiplier.space, l, cut)
}

/// Copies what the first rows have above the diagonal to the first columns.
fn mirror<E: ExecutionSpace, T: Scalar>(
    space: &E,
    mut matrix: MatrixMut<'_, T, E>,
    rows: usize,
) -> Result<()> {
    let pairs = Ranges::new([0..rows, 0..matrix.extent(0)]).tile([16, 16]);
    // SAFETY: only elements above the diagonal are read, and each one below it has one writer.
    let matrix = unsafe { matrix.disjoint() };
    let copy = kernel!(|[i, j]| if j > i {
        matrix.write([j, i], matrix.read([i, j]));
    });
    space.parallel_for("cholesky_inverse mirror", pairs, copy)
}

/// The same recurrence, one column at a time from the last.
fn invert_leaf<E: ExecutionSpace, T: Scalar>(space: &E, mut leaf: MatrixMut<'_, T, E>) -> Result<()> {
    let side = leaf.extent(0);
    let invert = kernel!(
        #[fuse]
        |team: Team| {
            let mut own = leaf.tile_mut([team.league_rank(), 0], [LEAF, LEAF]);
            let mut inverse = team.scratch::<T>([LEAF, LEAF + 1]);
            let mut w = team.scratch::<T>([LEAF]);
            let mut column = team.scratch::<T>([LEAF]);
            for j in (0..side).rev() {
                let reciprocal = own[[j, j]].recip();
                team.parallel_for(j + 1..side, |i| w[i] = own[[i, j]] * reciprocal);
                team.parallel_for(j + 1..side, |i| {
                    let mut sum = T::ZERO;
                    for k in j + 1..side {
                        sum -= inverse[[i, k]] * w[k];
                    }
                    column[i] = sum;
                });
                let corner =
                    reciprocal * reciprocal - team.parallel_reduce(j + 1..side, Sum, |i| w[i] * column[i]);
                team.parallel_for(j + 1..side, |i| inverse[[i, j]] = column[i]);
                team.parallel_for(j..side, |i| inverse[[j, i]] = if i == j { corner } else { column[i] });
            }
            team.parallel_for([0..side, 0..side], |[i, j]| own[[i, j]] = inverse[[i, j]]);
        }
    );
    space.parallel_for("cholesky_inverse", Teams::new(1), invert)
}
