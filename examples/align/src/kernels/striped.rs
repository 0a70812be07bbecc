//! One pair on a processor. Its matrix is cut into tiles, and each launch gives the tiles of one anti-diagonal to the threads.
//!
//! Each lane has a run of a tile's columns. A row is computed twice: first for the gap that leaves each run, and then
//! with the gap that enters it.

use einkorn::prelude::*;

use super::cell::{Edge, Gaps, Vector, update};
use super::{Counter, diagonals, needs_64_bits, upload_matrix};
use crate::{Array, Result, Scoring};

/// The most rows and columns of a tile.
pub const SIDE: usize = 1024;

/// Where an alignment may begin or end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Anywhere.
    Free,
    /// In the corner.
    Closed,
    /// In the corner, where a gap down the rows is open already.
    InGap,
}

pub struct Sweep {
    /// The highest H, or 0.
    pub best: i64,
    /// H of the last row and F of the one below it, from the column before the first letter.
    pub last_row: Vec<[i64; 2]>,
}

pub fn sweep(
    space: &AnySpace,
    scoring: &Scoring,
    rows: &[u8],
    columns: &[u8],
    start: End,
    count: Counter<'_>,
) -> Result<Sweep> {
    let path = if start == End::Free { columns.len() } else { rows.len() + columns.len() };
    if needs_64_bits(scoring, path + SIDE) {
        sweep_in::<i64, 8>(space, scoring, rows, columns, start, count)
    } else {
        sweep_in::<i32, 16>(space, scoring, rows, columns, start, count)
    }
}

/// H along the matrix's top or left, as the cost of a gap from its corner.
#[derive(Clone, Copy, Element)]
struct Boundary {
    open: i64,
    extend: i64,
}

#[device]
impl Boundary {
    fn at(self, letters: usize) -> i64 {
        if letters == 0 { 0 } else { -self.open - letters as i64 * self.extend }
    }
}

/// One row of a tile. It takes the H before its first diagonal step and the gap into its first cell, and gives the gap
/// out of its last.
#[device]
fn row<T: Int, const N: usize>(
    top: &mut Part<Edge<T, N>, 1>,
    scores: &Window<Vector<T, N>, 1>,
    [corner, mut gap]: [T; 2],
    best: &mut Vector<T, N>,
    (gaps, floor): (Gaps<T>, T),
) -> T {
    let steps = top.len();
    let mut first = Vector::<T, N>::splat(corner);
    let ends = top[steps - 1].h;
    for lane in 1..N {
        first[lane] = ends[lane - 1];
    }
    let mut diagonal = first;
    let mut left = Edge::<T, N>::splat(T::MIN >> 1_usize);
    for step in 0..steps {
        left = update(diagonal, scores[step], (top[step], left), gaps, Some(floor)).1;
        diagonal = top[step].h;
    }
    let across = gaps.extend * steps.cast::<T>();
    for lane in 0..N {
        (left.gap[lane], gap) = (gap, left.gap[lane].max(gap + across));
    }
    diagonal = first;
    for step in 0..steps {
        let above = top[step];
        (top[step], left) = update(diagonal, scores[step], (above, left), gaps, Some(floor));
        (diagonal, *best) = (above.h, best.max(left.h));
    }
    gap
}

fn sweep_in<T: Int, const N: usize>(
    space: &AnySpace,
    scoring: &Scoring,
    rows: &[u8],
    columns: &[u8],
    start: End,
    count: Counter<'_>,
) -> Result<Sweep> {
    let matrix = upload_matrix::<T>(space, scoring)?;
    let gaps = Gaps::<T>::of(scoring);
    let first = scoring.gap_first();
    let free = Boundary { open: 0, extend: 0 };
    let paid = Boundary { open: scoring.gap_open(), extend: scoring.gap_extend() };
    let (upper, side, floor) = match start {
        End::Free => (free, free, T::ZERO),
        End::Closed => (paid, paid, T::MIN),
        End::InGap => (paid, Boundary { open: 0, ..paid }, T::MIN),
    };
    let query = View::from_slice(space, "rows", [rows.len()], rows)?;
    let letters = View::from_slice(space, "columns", [columns.len()], columns)?;
    let across = columns.len().div_ceil(SIDE);
    let codes = matrix.len();
    let steps = columns.len().div_ceil(N * across.max(1));

    let mut borders = View::from_fn(space, "borders", Shape::right([across, steps]), |[tile, step]| {
        let h = Vector::<T, N>::from_fn(|lane| upper.at((tile * N + lane) * steps + step + 1).cast());
        Edge { h, gap: h + Simd::splat(gaps.first) }
    })?;
    let mut highest = Array::<T, 1>::zeros(space, "highest", [across])?;
    // What each tile leaves for the one to its right: for each row, the H above its last cell and the gap out of that.
    let sides = || Array::<[T; 2], 2>::zeros(space, "sides", Shape::right([across, SIDE.min(rows.len())]));
    let (mut before, mut after) = (sides()?, sides()?);

    let down = rows.len().div_ceil(SIDE);
    for (diagonal, tiles) in diagonals(down, across) {
        let start = tiles.start;
        let mut rights = after.subview_mut((tiles.clone(), ..))?;
        let mut tops = borders.subview_mut((tiles.clone(), ..))?;
        let mut bests = highest.subview_mut(tiles.clone())?;
        let align = kernel!(|team: Team| {
            let own = team.league_rank();
            let tile = start + own;
            let codes_down = query.tile(diagonal - tile, SIDE);
            let above = (diagonal - tile) * SIDE;
            let mut profile = team.large_scratch::<Vector<T, N>>([codes, steps]);
            team.single(|| {
                let mut top = tops.row_mut(own);
                let mut right = rights.row_mut(own);
                for lane in 0..N {
                    let run = letters.tile(tile * N + lane, steps);
                    for code in 1..codes {
                        for step in 0..run.len() {
                            profile[[code, step]][lane] = matrix[code][run[step]];
                        }
                    }
                }
                let mut best = Vector::<T, N>::splat(bests[own]);
                for k in 0..codes_down.len() {
                    let left = match tile {
                        0 => [side.at(above + k).cast::<T>(), (side.at(above + k + 1) - first).cast::<T>()],
                        _ => before[[tile - 1, k]],
                    };
                    let corner = top[steps - 1].h[N - 1];
                    right[k] = [
                        corner,
                        row(&mut top, &profile.row(codes_down[k] as usize), left, &mut best, (gaps, floor)),
                    ];
                }
                bests[own] = best.reduce_max();
            });
        });
        space.parallel_for("stripes", Teams::new(tiles.len()), align)?;
        count((tiles.len() * (rows.len() / down) * (columns.len() / across)) as u64);
        std::mem::swap(&mut before, &mut after);
    }

    let borders = borders.mirror_view()?;
    let column = |column: usize| {
        let Edge { h, gap } = borders[[column / (N * steps), column % steps]];
        let lane = column / steps % N;
        [h, gap].map(|lanes| lanes.as_slice()[lane].cast())
    };
    let edge = [side.at(rows.len()), if start == End::Free { -first } else { side.at(rows.len() + 1) }];
    Ok(Sweep {
        best: highest.to_vec()?.into_iter().fold(0, |best, score| best.max(score.cast())),
        last_row: std::iter::once(edge).chain((0..columns.len()).map(column)).collect(),
    })
}
