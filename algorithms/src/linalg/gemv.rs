//! A matrix times a vector. It is bound by memory, so each layout has a kernel that reads it in order.

use einkorn_core::{ExecutionSpace, Real, Result, Sum, Team, Teams, device, kernel, target};
use einkorn_views::{View, ViewMut};

use super::{Matrix, Scalar, is_column_major, require, team_size};

/// The threads that share a row on a device.
const GROUP: usize = 32;
/// The rows of one team, where rows are contiguous.
const ROWS: usize = 8;

/// Multiplies a matrix by a vector: it sets `y` to `alpha A x + beta y`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let a = View::from_slice(&space, "a", [2, 2], &[1.0, 2.0, 3.0, 4.0])?;
/// let x = View::from_slice(&space, "x", [2], &[1.0, 10.0])?;
/// let mut y = View::zeros(&space, "y", [2])?;
/// einkorn::linalg::gemv(&space, 1.0, &a, &x, 0.0, y.view_mut())?;
/// assert_eq!(y.to_vec()?, [21.0, 43.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn gemv<E: ExecutionSpace, T: Scalar>(
    space: &E,
    alpha: T,
    a: &View<T, 2, E::Memory>,
    x: &View<T, 1, E::Memory>,
    beta: T,
    y: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    require("gemv", x, [a.extent(1)])?;
    require("gemv", &y, [a.extent(0)])?;
    let depth = if alpha == T::ZERO { 0 } else { x.len() };
    let x = x.subview(..depth)?;
    if is_column_major(a) {
        by_columns(space, [alpha, beta], a, &x, y)
    } else {
        by_rows(space, [alpha, beta], a, &x, y)
    }
}

#[device(crate = einkorn_core)]
pub(super) fn update<T: Real>(y: &mut T, sum: T, [alpha, beta]: [T; 2]) {
    *y = if beta == T::ZERO { alpha * sum } else { alpha * sum + beta * *y };
}

fn by_rows<E: ExecutionSpace, T: Scalar>(
    space: &E,
    factors: [T; 2],
    a: &Matrix<T, E>,
    x: &View<T, 1, E::Memory>,
    mut y: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    let league = Teams::new(y.len().div_ceil(ROWS));
    let multiply = kernel!(
        #[fuse]
        |team: Team| {
            let first = team.league_rank() * ROWS;
            let mut own = y.tile_mut(team.league_rank(), ROWS);
            team.parallel_groups(0..own.len(), GROUP, |i, group| {
                let row = a.row(first + i);
                let sum = group.parallel_reduce(0..x.len(), Sum, |k| row[k] * x[k]);
                group.single(|| update(&mut own[i], sum, factors));
            });
        }
    );
    space.parallel_for("gemv", league, multiply)
}

fn by_columns<E: ExecutionSpace, T: Scalar>(
    space: &E,
    factors: [T; 2],
    a: &Matrix<T, E>,
    x: &View<T, 1, E::Memory>,
    mut y: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    // The host streams long runs. A device needs many threads, so it deals the columns out to slices of a team.
    let (rows, slices) = if space.info().is_host() { (512, 1) } else { (16, 16) };
    let league = Teams::new(y.len().div_ceil(rows)).team_size(team_size(space.info()));
    let columns = a.transposed();
    let multiply = kernel!(
        #[fuse]
        |team: Team| {
            let mut own = y.tile_mut(team.league_rank(), rows);
            let block = columns.window([0, team.league_rank() * rows], [x.len(), own.len()]);
            let mut sums = team.scratch::<T>([slices, rows]);
            if target::IS_HOST {
                for k in 0..x.len() {
                    let factor = x[k];
                    team.parallel_for(0..own.len(), |i| sums[[0, i]] += block[[k, i]] * factor);
                }
            } else {
                team.parallel_for([0..slices, 0..own.len()], |[slice, i]| {
                    let mut sum = T::ZERO;
                    #[unroll(8)]
                    for k in (slice..x.len()).step_by(slices) {
                        sum += block[[k, i]] * x[k];
                    }
                    sums[[slice, i]] = sum;
                });
            }
            team.parallel_for(0..own.len(), |i| {
                let mut sum = T::ZERO;
                for slice in 0..slices {
                    sum += sums[[slice, i]];
                }
                update(&mut own[i], sum, factors);
            });
        }
    );
    space.parallel_for("gemv", league, multiply)
}
