//! A block on the diagonal, factored by one team.

use einkorn_core::{ExecutionSpace, Result, Team, Teams, kernel};
use einkorn_views::View;

use crate::linalg::{LEAF, MatrixMut, Scalar, team_size};

/// `first` is the block's first column in the matrix. A verdict of 0 becomes one more than the first bad pivot.
pub(super) fn factor<E: ExecutionSpace, T: Scalar>(
    space: &E,
    mut leaf: MatrixMut<'_, T, E>,
    first: usize,
    verdict: &mut View<usize, 1, E::Memory>,
) -> Result<()> {
    let side = leaf.extent(0);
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
