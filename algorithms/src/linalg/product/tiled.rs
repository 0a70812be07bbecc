//! The product on a device.
//!
//! A team keeps a square of sums in registers, and steps through the factors by way of scratch. It loads the next
//! step's tiles into registers before it multiplies, which hides the latency of memory.

use einkorn_core::tuning::Tunables;
use einkorn_core::{
    DeviceInfo, Element, ExecutionSpace, Real, Result, Team, Teams, Unchecked, Window, device, kernel,
};
use einkorn_views::ViewRef;

use super::{Factors, Update, kernel_name};
use crate::linalg::{MatrixMut, Region, Scalar, is_column_major, team_size};

/// What a row of scratch has to spare, so that a matrix instruction's operands are in different banks.
const PADDING: usize = 4;

/// How a product is cut up.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The most that the side of a team's sums may be.
    side: usize,
    /// The columns of the factors in one step.
    depth: usize,
}

impl Tiling {
    pub fn tuned<T>(space: &impl ExecutionSpace, size: usize) -> Result<Self> {
        let choices = [("side", &[32, 64, 128][..]), ("step", &[8, 16, 32])];
        let [side, depth] = Tunables::new(kernel_name::<T>(), choices).get(space, size, [128, 16])?;
        Ok(Self { side, depth })
    }

    /// For one product. A larger side has the better ratio of work to loads, if it has the scratch and leaves no part
    /// of the device idle.
    fn fitted<T>(self, info: &DeviceInfo, [rows, columns]: [usize; 2]) -> Self {
        let words = |side: usize| (side * (self.depth + PADDING)).max(self.depth * (side + PADDING));
        let fits = |side: usize| side <= self.side && 2 * words(side) * size_of::<T>() <= info.team_memory;
        let fills =
            rows.min(columns) > 64 && rows.div_ceil(128) * columns.div_ceil(128) >= info.compute_units;
        match [128, 64, 32].into_iter().find(|&side| fits(side) && (side < 128 || fills)) {
            Some(side) => Self { side, ..self },
            None => Self { side: 32, depth: self.depth.min(16) },
        }
    }
}

/// A factor as it lies in memory, whether that is its transpose, and the extents of its tiles.
fn as_stored<T: Scalar, E: ExecutionSpace>(
    factor: ViewRef<'_, T, 2, E::Memory>,
    Tiling { side, depth }: Tiling,
) -> (ViewRef<'_, T, 2, E::Memory>, usize, [usize; 2]) {
    if is_column_major(&factor) {
        (factor.transposed(), 1, [depth, side])
    } else {
        (factor, 0, [side, depth])
    }
}

#[device(crate = einkorn_core)]
fn element_or_zero<T: Real>(tile: &Window<T, 2>, row: usize, column: usize) -> T {
    if row < tile.extent(0) && column < tile.extent(1) { tile[[row, column]] } else { T::ZERO }
}

/// The part of a team's square that is in the result. Its test has no branch and 32 bits, since a thread makes 128.
#[derive(Clone, Copy, Element)]
#[einkorn(crate = einkorn_core)]
struct Share {
    extents: [u32; 2],
    /// The least and the most that a row is past a column.
    diagonals: [i32; 2],
}

#[device(crate = einkorn_core)]
impl Share {
    fn new(region: Region, [i, j]: [usize; 2], side: usize, [rows, columns]: [usize; 2]) -> Self {
        let limit = |half: Region| if i == j && region == half { 0 } else { side as i32 };
        Self {
            extents: [rows as u32, columns as u32],
            diagonals: [-limit(Region::Lower), limit(Region::Upper)],
        }
    }

    fn has(self, row: usize, column: usize) -> bool {
        let past = row as i32 - column as i32;
        ((row as u32) < self.extents[0])
            & ((column as u32) < self.extents[1])
            & (past >= self.diagonals[0])
            & (past <= self.diagonals[1])
    }
}

pub(super) fn multiply<E: ExecutionSpace, T: Scalar>(
    space: &E,
    tiling: Tiling,
    Update { alpha, beta, region }: Update<T>,
    factors: Factors<'_, T, E>,
    mut c: MatrixMut<'_, T, E>,
) -> Result<()> {
    let ([m, depth], [n, other]) = (factors.left.extents(), factors.right.extents());
    assert!(c.extents() == [m, n] && depth == other, "the extents of a product agree");
    let tiling = tiling.fitted::<T>(space.info(), [m, n]);
    let (side, steps, whole_steps) = (tiling.side, depth.div_ceil(tiling.depth), depth / tiling.depth);
    let (a, a_turned, [a_rows, a_columns]) = as_stored::<T, E>(factors.left, tiling);
    let (b, b_turned, [b_rows, b_columns]) = as_stored::<T, E>(factors.right, tiling);
    let league = Teams::grid(c.extents().map(|extent| extent.div_ceil(side)));
    let multiply = kernel!(|team: Team<2>| {
        let [i, j] = team.league_index();
        if !region.overlap([i * side, j * side], [side, side]).0 {
            return;
        }
        let mut own = c.tile_mut([i, j], [side, side]);
        let [rows, columns] = own.extents();
        let share = Share::new(region, [i, j], side, [rows, columns]);
        let mut sums = team.private([specialize(side), side], T::ZERO);
        // Nothing uses one of these loads before all are issued. At the end, each would wait for the last store.
        if beta != T::ZERO {
            team.parallel_for([0..side, 0..side], |[r, s]| {
                if share.has(r, s) {
                    sums[[r, s]] = own[[r, s]];
                }
            });
            team.parallel_for([0..side, 0..side], |[r, s]| sums[[r, s]] *= beta);
        }
        let mut next_a = team.private([specialize(a_rows), specialize(a_columns)], T::ZERO);
        let mut next_b = team.private([specialize(b_rows), specialize(b_columns)], T::ZERO);
        let mut tile_a = team.scratch::<T>([a_rows, a_columns + PADDING]);
        let mut tile_b = team.scratch::<T>([b_rows, b_columns + PADDING]);
        for step in 0..steps + 1 {
            let from_a =
                a.tile(if specialize(a_turned) == 1 { [step, i] } else { [i, step] }, [a_rows, a_columns]);
            let from_b =
                b.tile(if specialize(b_turned) == 1 { [step, j] } else { [j, step] }, [b_rows, b_columns]);
            if step < whole_steps && rows == side && columns == side {
                team.parallel_for([0..a_rows, 0..a_columns], |[r, s]| next_a[[r, s]] = from_a[[r, s]]);
                team.parallel_for([0..b_rows, 0..b_columns], |[r, s]| next_b[[r, s]] = from_b[[r, s]]);
            } else {
                team.parallel_for([0..a_rows, 0..a_columns], |[r, s]| {
                    next_a[[r, s]] = element_or_zero(&from_a, r, s)
                });
                team.parallel_for([0..b_rows, 0..b_columns], |[r, s]| {
                    next_b[[r, s]] = element_or_zero(&from_b, r, s)
                });
            }
            if step > 0 {
                let left = tile_a.window([0, 0], [a_rows, a_columns]);
                let right = tile_b.window([0, 0], [b_rows, b_columns]);
                team.multiply_add(
                    &mut sums,
                    &left.permuted([a_turned, 1 - a_turned]),
                    &right.permuted([1 - b_turned, b_turned]),
                );
            }
            team.parallel_for([0..a_rows, 0..a_columns], |[r, s]| tile_a[[r, s]] = alpha * next_a[[r, s]]);
            team.parallel_for([0..b_rows, 0..b_columns], |[r, s]| tile_b[[r, s]] = next_b[[r, s]]);
        }
        team.parallel_for([0..side, 0..side], |[r, s]| {
            if share.has(r, s) {
                own[[r, s]] = sums[[r, s]];
            }
        });
    });
    // Checks would cost each step a vote and a third of its instructions.
    // SAFETY: a subscript of a view is compared with its tile's extents, or that tile is whole; the tiles
    // past the last step are empty. The team's own memory and its windows are used within the extents given here.
    let league = unsafe { Unchecked::new(league.team_size(team_size(space.info()).min(2 * side))) };
    space.parallel_for("gemm", league, multiply)
}
