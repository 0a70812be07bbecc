//! A GPU's panel: a block on the diagonal and all the rows below it, in one launch.
//!
//! Each team factors the block for itself, along with some of those rows, and each thread keeps one row in its
//! registers. The columns stay unscaled until the end, so that no step waits for a square root.

use einkorn_core::{DeviceKind, ExecutionSpace, Min, Result, Team, Teams, kernel};
use einkorn_views::{View, ViewMut};

use crate::linalg::{Matrix, MatrixMut, Scalar, is_column_major, team_size};

/// The widths of a panel. The wider halves the launches, and the narrower needs a quarter of the scratch.
const WIDE: usize = 64;
const NARROW: usize = 32;

/// Room for the factors of the blocks on the diagonal, whose originals other teams are still reading. It is `None` where
/// the space is no GPU, or has too little scratch.
pub(super) fn corners<E: ExecutionSpace, T: Scalar>(space: &E, side: usize) -> Result<Option<Matrix<T, E>>> {
    let info = space.info();
    let fits = |width: &usize| 2 * width * (width + 2) * size_of::<T>() <= info.team_memory;
    let width = [WIDE, NARROW].into_iter().find(fits).filter(|_| info.kind == DeviceKind::Gpu);
    width.map(|width| View::zeros(space, "diagonal blocks", [side, width])).transpose()
}

/// Leaves the factor of `corner` in `factored`, and solves for `below`. `first` and the verdict are as for a leaf.
pub(super) fn factor<E: ExecutionSpace, T: Scalar>(
    space: &E,
    corner: &Matrix<T, E>,
    below: MatrixMut<'_, T, E>,
    factored: MatrixMut<'_, T, E>,
    first: usize,
    verdict: &mut View<usize, 1, E::Memory>,
) -> Result<()> {
    let launch = if factored.extent(1) == WIDE { launch::<E, T, WIDE> } else { launch::<E, T, NARROW> };
    launch(space, corner, below, factored, first, verdict)
}

fn launch<E: ExecutionSpace, T: Scalar, const W: usize>(
    space: &E,
    corner: &Matrix<T, E>,
    mut below: MatrixMut<'_, T, E>,
    mut factored: MatrixMut<'_, T, E>,
    first: usize,
    verdict: &mut View<usize, 1, E::Memory>,
) -> Result<()> {
    let side = corner.extent(0);
    let by_columns = is_column_major(corner);
    let league = Teams::new(below.extent(0).div_ceil(W).max(1)).team_size(team_size(space.info()).min(2 * W));
    let factor = kernel!(|team: Team| {
        let top = corner.tile([0, 0], [W, W]);
        let mut own = below.tile_mut([team.league_rank(), 0], [W, W]);
        let [height, width] = own.extents();
        // By column: the block's rows, and then the team's own.
        let mut columns = team.scratch::<T>([W, 2 * W + 2]);
        // What lies above the diagonal comes along, and reaches nothing else.
        if specialize(by_columns) {
            team.parallel_for([0..top.extent(1), 0..top.extent(0)], |[c, r]| columns[[c, r]] = top[[r, c]]);
            team.parallel_for([0..width, W..W + height], |[c, r]| columns[[c, r]] = own[[r - W, c]]);
        } else {
            team.parallel_for([0..top.extent(0), 0..top.extent(1)], |[r, c]| columns[[c, r]] = top[[r, c]]);
            team.parallel_for([W..W + height, 0..width], |[r, c]| columns[[c, r]] = own[[r - W, c]]);
        }
        let mut rows = team.private([2 * W], [T::ZERO; W]);
        team.parallel_for(0..2 * W, |r| {
            #[unroll]
            for c in 0..W {
                rows[r][c] = columns[[c, r]];
            }
        });
        #[unroll]
        for j in 0..W - 1 {
            team.parallel_for(0..2 * W, |r| {
                let ratio = -rows[r][j] / columns[[j, j]];
                #[unroll]
                for c in j + 1..W {
                    rows[r][c] = ratio.mul_add(columns[[j, c]], rows[r][c]);
                }
            });
            team.parallel_for(0..2 * W, |r| columns[[j + 1, r]] = rows[r][j + 1]);
        }

        let mut scales = team.scratch::<T>([W]);
        team.parallel_for(0..W, |c| scales[c] = columns[[c, c]].sqrt().recip());
        if by_columns {
            team.parallel_for([0..width, 0..height], |[c, r]| own[[r, c]] = columns[[c, W + r]] * scales[c]);
        } else {
            team.parallel_for([0..height, 0..width], |[r, c]| own[[r, c]] = columns[[c, W + r]] * scales[c]);
        }
        if team.league_rank() == 0 {
            let mut block = factored.tile_mut([team.league_rank(), 0], [W, W]);
            team.parallel_for([0..block.extent(1), 0..block.extent(0)], |[c, r]| {
                block[[r, c]] = columns[[c, r]]
            });
            let failed = team.parallel_reduce(0..side.min(W), Min, |c| {
                if columns[[c, c]] > T::ZERO && columns[[c, c]].is_finite() { W } else { c }
            });
            team.single(|| {
                if failed < W && verdict[team.league_rank()] == 0 {
                    verdict[team.league_rank()] = first + failed + 1;
                }
            });
        }
    });
    space.parallel_for("cholesky", league, factor)
}

/// Scales the factors of the blocks on the diagonal, and puts them in their places.
pub(super) fn restore<E: ExecutionSpace, T: Scalar>(
    space: &E,
    corners: &Matrix<T, E>,
    mut a: ViewMut<'_, T, 2, E::Memory>,
) -> Result<()> {
    let [side, width] = corners.extents();
    let restore = kernel!(|team: Team| {
        let block = corners.tile([team.league_rank(), 0], [width, width]);
        let first = team.league_rank() * width;
        let mut rows = a.tile_mut([team.league_rank(), 0], [width, side]);
        team.parallel_for(0..block.extent(0), |r| {
            for c in 0..r {
                rows[[r, first + c]] = block[[r, c]] * block[[c, c]].sqrt().recip();
            }
            rows[[r, first + r]] = block[[r, r]].sqrt();
        });
    });
    space.parallel_for("cholesky blocks", Teams::new(side.div_ceil(width)), restore)
}
