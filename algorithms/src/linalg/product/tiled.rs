//! The product on a device.
//!
//! A team keeps a tile of sums in registers, and steps through the factors by way of two buffers of scratch. It
//! multiplies what one holds while the next step's tiles are copied to the other.

use einkorn_core::tuning::Tunables;
use einkorn_core::{DeviceInfo, Element, ExecutionSpace, Result, Team, Teams, device, kernel};
use einkorn_views::ViewRef;

use super::{Factors, Update, kernel_name};
use crate::linalg::{MatrixMut, Region, Scalar, is_column_major, team_size};

/// What a row of scratch has to spare, so that a matrix instruction's operands are in different banks.
const PADDING: usize = 4;
/// The sums of one thread in the larger tiles, and the least threads of a team.
const SUMS: usize = 64;
const THREADS: usize = 128;
/// Up to this many steps a tile is half as wide, so that two teams fit in a multiprocessor, and one multiplies while the
/// other waits. In a longer sum the factors outgrow the cache, and a square tile loads a third less of them.
const SHORT_SUM: usize = 4096;
/// The teams that each compute unit must get, so that the last round of them costs little.
const TEAMS: usize = 4;
/// The most columns of one launch. The teams that run together then span several rows of tiles, and so share both
/// factors in the cache.
const BAND: usize = 4096;

/// How a product is cut up.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The most rows and columns of a team's sums.
    shape: [usize; 2],
    /// The columns of the factors in one step.
    depth: usize,
}

impl Tiling {
    pub fn tuned<T>(space: &impl ExecutionSpace, size: usize) -> Result<Self> {
        let choices = [("side", &[32, 64, 128][..]), ("step", &[8, 16, 32])];
        let [side, depth] = Tunables::new(kernel_name::<T>(), choices).get(space, size, [128, 16])?;
        Ok(Self { shape: [side; 2], depth })
    }

    /// For one product. A larger tile has the better ratio of work to loads, if it has the scratch and there are enough.
    fn fitted<T>(self, info: &DeviceInfo, [rows, columns]: [usize; 2], steps: usize) -> Self {
        let fits = |Self { shape, depth }: &Self| {
            let words = shape.map(|side| (side * (depth + PADDING)).max(depth * (side + PADDING)));
            2 * (words[0] + words[1]) * size_of::<T>() <= info.team_memory
        };
        let fills = |Self { shape: [down, across], .. }: &Self| {
            let teams = rows.div_ceil(*down) * columns.div_ceil(*across);
            2 * rows > *down && 2 * columns > *across && teams >= TEAMS * info.compute_units
        };
        let within = |[down, across]: [usize; 2]| Self {
            shape: [self.shape[0].min(down), self.shape[1].min(across)],
            ..self
        };
        let large = [[128, if steps > SHORT_SUM { 128 } else { 64 }], [128, 64], [64, 64]].map(within);
        // A small product is bound by the latency of each step, so it takes fewer.
        let small = [2 * self.depth, self.depth].map(|depth| Self { shape: [32; 2], depth });
        let mut choices = large.into_iter().filter(fills).chain(small);
        choices.find(fits).unwrap_or(Self { shape: [32; 2], depth: 8 })
    }
}

/// A factor as it lies in memory, whether that is its transpose, and the extents of its tiles.
fn as_stored<T: Scalar, E: ExecutionSpace>(
    factor: ViewRef<'_, T, 2, E::Memory>,
    side: usize,
    depth: usize,
) -> (ViewRef<'_, T, 2, E::Memory>, usize, [usize; 2]) {
    if is_column_major(&factor) {
        (factor.transposed(), 1, [depth, side])
    } else {
        (factor, 0, [side, depth])
    }
}

/// The place of a factor's tile.
#[device(crate = einkorn_core)]
fn place(own: usize, step: usize, turned: usize) -> [usize; 2] {
    if turned == 1 { [step, own] } else { [own, step] }
}

/// The part of a team's tile that is in the region. Its test has no branch and 32 bits, since a thread makes 128.
#[derive(Clone, Copy, Element)]
#[einkorn(crate = einkorn_core)]
struct Share {
    /// The least and the most that a row is past a column.
    diagonals: [i32; 2],
}

#[device(crate = einkorn_core)]
impl Share {
    fn new(region: Region, [row, column]: [usize; 2], [rows, columns]: [usize; 2]) -> Self {
        let far = (rows + columns) as i64;
        let diagonal = (column as i64 - row as i64).max(-far).min(far);
        let limit = |half: Region, none: i64| (if region == half { diagonal } else { none }) as i32;
        Self { diagonals: [limit(Region::Lower, -far), limit(Region::Upper, far)] }
    }

    fn has(self, row: usize, column: usize) -> bool {
        let past = row as i32 - column as i32;
        (past >= self.diagonals[0]) & (past <= self.diagonals[1])
    }
}

pub(super) fn multiply<E: ExecutionSpace, T: Scalar>(
    space: &E,
    tiling: Tiling,
    update: Update<T>,
    factors: Factors<'_, T, E>,
    mut c: MatrixMut<'_, T, E>,
) -> Result<()> {
    let tiling = tiling.fitted::<T>(space.info(), c.extents(), factors.left.extent(1));
    let columns = c.extent(1);
    for first in (0..columns).step_by(BAND) {
        let band = first..columns.min(first + BAND);
        let factors = Factors::<T, E> {
            left: factors.left.subview((.., ..))?,
            right: factors.right.subview((band.clone(), ..))?,
        };
        multiply_band(space, tiling, update, factors, c.subview_mut((.., band))?, first)?;
    }
    Ok(())
}

/// Updates `c`, which is the product's columns from `first` on.
fn multiply_band<E: ExecutionSpace, T: Scalar>(
    space: &E,
    Tiling { shape: [down, across], depth }: Tiling,
    Update { alpha, beta, region }: Update<T>,
    factors: Factors<'_, T, E>,
    mut c: MatrixMut<'_, T, E>,
    first: usize,
) -> Result<()> {
    let (a, a_turned, [a_rows, a_columns]) = as_stored::<T, E>(factors.left, down, depth);
    let (b, b_turned, [b_rows, b_columns]) = as_stored::<T, E>(factors.right, across, depth);
    let league = Teams::grid([c.extent(0).div_ceil(down), c.extent(1).div_ceil(across)]);
    let multiply = kernel!(|team: Team<2>| {
        let [i, j] = team.league_index();
        let mut own = c.tile_mut([i, j], [down, across]);
        let [rows, columns] = own.extents();
        let corner = [i * down, first + j * across];
        if !region.overlap(corner, [down, across]).0 {
            return;
        }
        let mut sums = team.private([specialize(down), specialize(across)], T::ZERO);
        let mut even_a = team.scratch::<T>([specialize(a_rows), specialize(a_columns) + PADDING]);
        let mut even_b = team.scratch::<T>([specialize(b_rows), specialize(b_columns) + PADDING]);
        let mut odd_a = team.scratch::<T>([a_rows, a_columns + PADDING]);
        let mut odd_b = team.scratch::<T>([b_rows, b_columns + PADDING]);

        // The last step may be short, so it comes first, while the scratch holds zeros. Step `steps` is empty.
        let steps = (if a_turned == 1 { a.extent(0) } else { a.extent(1) }).div_ceil(specialize(depth));
        let after = |step: usize| if step + 1 < steps { step } else { steps };
        let step = steps.max(1) - 1;
        let from_a = a.tile(place(i, step, specialize(a_turned)), [a_rows, a_columns]);
        let from_b = b.tile(place(j, step, specialize(b_turned)), [b_rows, b_columns]);
        team.parallel_for([0..from_a.extent(0), 0..from_a.extent(1)], |[r, s]| {
            even_a[[r, s]] = from_a[[r, s]]
        });
        team.parallel_for([0..from_b.extent(0), 0..from_b.extent(1)], |[r, s]| {
            even_b[[r, s]] = from_b[[r, s]]
        });
        for pair in 0..steps.div_ceil(2) {
            let step = after(2 * pair);
            let from_a = a.tile(place(i, step, a_turned), [a_rows, a_columns]);
            let from_b = b.tile(place(j, step, b_turned), [b_rows, b_columns]);
            team.parallel_for([0..from_a.extent(0), 0..from_a.extent(1)], |[r, s]| {
                odd_a[[r, s]] = from_a[[r, s]]
            });
            team.parallel_for([0..from_b.extent(0), 0..from_b.extent(1)], |[r, s]| {
                odd_b[[r, s]] = from_b[[r, s]]
            });
            let left = even_a.window([0, 0], [a_rows, a_columns]);
            let right = even_b.window([0, 0], [b_rows, b_columns]);
            team.multiply_add(
                &mut sums,
                &left.permuted([a_turned, 1 - a_turned]),
                &right.permuted([1 - b_turned, b_turned]),
            );
            if step == steps {
                break;
            }
            let step = after(2 * pair + 1);
            let from_a = a.tile(place(i, step, a_turned), [a_rows, a_columns]);
            let from_b = b.tile(place(j, step, b_turned), [b_rows, b_columns]);
            team.parallel_for([0..from_a.extent(0), 0..from_a.extent(1)], |[r, s]| {
                even_a[[r, s]] = from_a[[r, s]]
            });
            team.parallel_for([0..from_b.extent(0), 0..from_b.extent(1)], |[r, s]| {
                even_b[[r, s]] = from_b[[r, s]]
            });
            let left = odd_a.window([0, 0], [a_rows, a_columns]);
            let right = odd_b.window([0, 0], [b_rows, b_columns]);
            team.multiply_add(
                &mut sums,
                &left.permuted([a_turned, 1 - a_turned]),
                &right.permuted([1 - b_turned, b_turned]),
            );
        }

        let share = Share::new(region, corner, [rows, columns]);
        if steps > 0 {
            team.parallel_for([0..down, 0..across], |[r, s]| sums[[r, s]] *= alpha);
        }
        // These loads come before any store, which each would otherwise wait for.
        if beta != T::ZERO {
            team.parallel_for([0..rows, 0..columns], |[r, s]| {
                if share.has(r, s) {
                    sums[[r, s]] = beta.mul_add(own[[r, s]], sums[[r, s]]);
                }
            });
        }
        team.parallel_for([0..rows, 0..columns], |[r, s]| {
            if share.has(r, s) {
                own[[r, s]] = sums[[r, s]];
            }
        });
    });
    space.parallel_for(
        "gemm",
        league.team_size(team_size(space.info()).min(THREADS.max(down * across / SUMS))),
        multiply,
    )
}
