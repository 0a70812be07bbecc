//! The Cholesky factorisation.
//!
//! The columns are halved, each half with all of its rows below the diagonal. So every launch is as tall as the
//! matrix allows, which a GPU needs, and there are three for each leaf.

use einkorn_core::{Error, ExecutionSpace, Result, Team, Teams, kernel};
use einkorn_views::{View, ViewMut};

use super::product::{Multiplier, Update};
use super::solve::solve;
use super::{LEAF, MatrixMut, Region, Scalar, Triangle, middle, require, team_size};

/// Factors a symmetric positive definite matrix as `L Lᵀ`, and leaves `L` in its lower triangle.
///
/// The rest of `a` is neither read nor written.
///
/// # Errors
/// [`Error::NotPositiveDefinite`] names the first pivot that is not positive and finite. What the triangle then
/// holds is unspecified.
pub fn cholesky<E: ExecutionSpace, T: Scalar>(space: &E, a: ViewMut<'_, T, 2, E::Memory>) -> Result<()> {
    require("cholesky", &a, [a.extent(0); 2])?;
    let verdict = View::zeros(space, "pivot", [1])?;
    let mut factoring = Factoring {
        multiplier: Multiplier::new(space, a.extents(), a.extent(0))?,
        label: a.label().to_owned(),
        verdict,
    };
    factoring.factor(a, 0)?;
    factoring.check()
}

/// Solves `A X = B`, where `l` is what [`cholesky`] made of `A`, and leaves `X` in `b`.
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
}

impl<E: ExecutionSpace, T: Scalar> Factoring<'_, E, T> {
    fn check(&self) -> Result<()> {
        let pivot = self.verdict.read(0)?.checked_sub(1);
        pivot.map_or(Ok(()), |pivot| Err(Error::NotPositiveDefinite { label: self.label.clone(), pivot }))
    }

    /// `panel` is some columns from the diagonal down, the first of which is column `first` of the matrix.
    fn factor(&mut self, mut panel: MatrixMut<'_, T, E>, first: usize) -> Result<()> {
        let columns = panel.extent(1);
        if columns <= LEAF {
            let (mut corner, mut below) = panel.split_at_mut(0, columns)?;
            self.factor_leaf(corner.view_mut(), first)?;
            // Only the host can look without a wait.
            if self.multiplier.space.info().is_host() {
                self.check()?;
            }
            return solve(&mut self.multiplier, Triangle::Lower, &corner, below.transposed_mut());
        }
        let cut = middle(columns);
        let (mut left, right) = panel.split_at_mut(1, cut)?;
        self.factor(left.view_mut(), first)?;
        let (tall, mut rest) = (left.subview((cut.., ..))?, right.into_subview((cut.., ..))?);
        let beside = left.subview((cut..columns, ..))?.transposed();
        self.multiplier.update(Update::subtract(Region::Lower), &tall, &beside, rest.view_mut())?;
        self.factor(rest, first + cut)
    }

    fn factor_leaf(&mut self, mut leaf: MatrixMut<'_, T, E>, first: usize) -> Result<()> {
        let (side, space, verdict) = (leaf.extent(0), self.multiplier.space, &mut self.verdict);
        let factor = kernel!(
            #[fuse]
            |team: Team| {
                let mut own = leaf.tile_mut([team.league_rank(), 0], [LEAF, LEAF]);
                let mut block = team.scratch::<T>([LEAF, LEAF + 1]);
                let mut column = team.scratch::<T>([LEAF]);
                team.parallel_for([0..side, 0..side], |[i, j]| {
                    if j <= i {
                        block[[j, i]] = own[[i, j]];
                    }
                });
                let mut failed = 0;
                for j in 0..side {
                    let pivot = block[[j, j]];
                    if failed == 0 && !(pivot > T::ZERO && pivot.is_finite()) {
                        failed = first + j + 1;
                    }
                    let root = pivot.sqrt();
                    team.parallel_for(j..side, |i| {
                        column[i] = if i == j { root } else { block[[j, i]] / root };
                        own[[i, j]] = column[i];
                    });
                    team.parallel_for([j + 1..side, j + 1..side], |[k, i]| {
                        block[[k, i]] -= column[k] * column[i]
                    });
                }
                team.single(|| {
                    if verdict[team.league_rank()] == 0 {
                        verdict[team.league_rank()] = failed;
                    }
                });
            }
        );
        space.parallel_for("cholesky", Teams::new(1).team_size(team_size(space.info())), factor)
    }
}
