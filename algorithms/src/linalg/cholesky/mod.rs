//! The Cholesky factorisation.
//!
//! The columns are halved, each half with all of its rows below the diagonal. So every launch is as tall as the
//! matrix allows, which a GPU needs.

mod leaf;
mod panel;

use einkorn_core::{Error, ExecutionSpace, Result};
use einkorn_views::{View, ViewMut};

use super::product::{Multiplier, Update};
use super::solve::solve;
use super::{LEAF, Matrix, MatrixMut, Region, Scalar, Triangle, require};

/// Computes the Cholesky factorisation `L Lᵀ` of a symmetric positive definite matrix, like LAPACK's `potrf`.
///
/// It overwrites the lower triangle of `a` with `L`. The rest of `a` has no effect, and is not written.
///
/// # Errors
/// Returns [`Error::NotPositiveDefinite`] with the first pivot that is not positive and finite. The contents of the
/// triangle are then unspecified.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut a = View::from_slice(&space, "a", [2, 2], &[4.0, 0.0, 2.0, 17.0])?;
/// einkorn::linalg::cholesky(&space, a.view_mut())?;
/// assert_eq!(a.to_vec()?, [2.0, 0.0, 1.0, 4.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn cholesky<E: ExecutionSpace, T: Scalar>(space: &E, mut a: ViewMut<'_, T, 2, E::Memory>) -> Result<()> {
    require("cholesky", &a, [a.extent(0); 2])?;
    let verdict = View::zeros(space, "pivot", [1])?;
    let mut factoring = Factoring {
        multiplier: Multiplier::new(space, a.extents(), a.extent(0))?,
        label: a.label().to_owned(),
        verdict,
        corners: panel::corners(space, a.extent(0))?,
    };
    factoring.factor(a.view_mut(), 0)?;
    if let Some(corners) = &factoring.corners {
        panel::restore(space, corners, a)?;
    }
    factoring.check()
}

/// Solves the linear system `A X = B` from the Cholesky factor of `A`, like LAPACK's `potrs`.
///
/// `l` is what [`cholesky`] made of `A`. The solution overwrites `b`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::linalg::{cholesky, cholesky_solve};
///
/// let mut a = View::from_slice(&space, "a", [2, 2], &[4.0, 2.0, 2.0, 17.0])?;
/// let mut b = View::from_slice(&space, "b", [2], &[8.0, 36.0])?;
/// cholesky(&space, a.view_mut())?;
/// cholesky_solve(&space, &a, b.view_mut().into_column())?;
/// assert_eq!(b.to_vec()?, [1.0, 2.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn cholesky_solve<E: ExecutionSpace, T: Scalar>(
    space: &E,
    l: &View<T, 2, E::Memory>,
    mut b: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    require("cholesky_solve", l, [l.extent(0); 2])?;
    require("cholesky_solve", &b, [l.extent(0), b.extent(1)])?;
    let multiplier = &mut Multiplier::new(space, b.extents(), l.extent(0))?;
    solve(multiplier, Triangle::Lower, l, b.view_mut())?;
    solve(multiplier, Triangle::Upper, &l.transposed(), b)
}

struct Factoring<'a, E: ExecutionSpace, T: Scalar> {
    multiplier: Multiplier<'a, E, T>,
    label: String,
    /// One more than the first bad pivot, or 0.
    verdict: View<usize, 1, E::Memory>,
    /// On a GPU: the factors of the blocks on the diagonal, one below the other.
    corners: Option<Matrix<T, E>>,
}

impl<E: ExecutionSpace, T: Scalar> Factoring<'_, E, T> {
    fn check(&self) -> Result<()> {
        let pivot = self.verdict.read(0)?.checked_sub(1);
        pivot.map_or(Ok(()), |pivot| Err(Error::NotPositiveDefinite { label: self.label.clone(), pivot }))
    }

    /// `panel` is some columns from the diagonal down, the first of which is column `first` of the matrix.
    fn factor(&mut self, mut panel: MatrixMut<'_, T, E>, first: usize) -> Result<()> {
        let space = self.multiplier.space;
        let columns = panel.extent(1);
        let width = self.corners.as_ref().map_or(LEAF, |corners| corners.extent(1));
        if columns <= width {
            let (mut corner, mut below) = panel.split_at_mut(0, columns)?;
            if let Some(corners) = &mut self.corners {
                let factored = corners.subview_mut((first..first + columns, ..))?;
                return panel::factor(space, &corner, below, factored, first, &mut self.verdict);
            }
            leaf::factor(space, corner.view_mut(), first, &mut self.verdict)?;
            // Only the host can look without a wait.
            if space.info().is_host() {
                self.check()?;
            }
            return solve(&mut self.multiplier, Triangle::Lower, &corner, below.transposed_mut());
        }
        let cut = (columns / 2).next_multiple_of(width);
        let (mut left, right) = panel.split_at_mut(1, cut)?;
        self.factor(left.view_mut(), first)?;
        let tall = left.subview((cut.., ..))?;
        let mut rest = right.into_subview((cut.., ..))?;
        let beside = left.subview((cut..columns, ..))?.transposed();
        self.multiplier.update(Update::subtract(Region::Lower), &tall, &beside, rest.view_mut())?;
        self.factor(rest, first + cut)
    }
}
