//! Many pairs on a processor, with one target in each lane of a vector.

use einkorn::prelude::*;
use einkorn::tuning::Tunables;

use super::cell::{Edge, Gaps, Vector, update};
use super::{OVERFLOW, Tier, Work, limit, upload_matrix};
use crate::matrix::{CODES, PADDING};
use crate::{Array, Result};

/// The most rows of the query in one pass over the targets. Their edges fit in the first cache.
const STRIP: usize = 160;
const TUNABLES: Tunables<1> = Tunables::new("einkorn/align", [("strip", &[32, 48, 64, 80, 96, 128, STRIP])]);

pub fn tier<T: Int, const N: usize>() -> Tier {
    Tier { width: N, launch: launch::<T, N> }
}

/// Takes some rows of a query over all columns, and gives each lane's highest H.
#[device]
fn sweep<T: Int, const N: usize>(
    rows: &Window<u8, 1>,
    columns: &Window<Vector<u8, N>, 1>,
    border: &mut Part<Edge<T, N>, 1>,
    matrix: &Array<[i8; CODES], 1>,
    gaps: Gaps<T>,
) -> Vector<T, N> {
    let zero = Edge::<T, N>::splat(T::MIN);
    let mut strip = [zero; STRIP];
    let mut profile = [zero.h; CODES];
    let mut corner = zero.h;
    let mut best = zero.h;
    for column in 0..columns.len() {
        let letters = columns[column];
        for code in 1..matrix.len().min(CODES) {
            profile[code] = letters.lookup(&matrix[code]).cast();
        }
        let mut above = border[column];
        let mut diagonal = corner;
        corner = above.h;
        for row in 0..rows.len().min(STRIP) {
            let left = strip[row];
            (above, strip[row]) =
                update(diagonal, profile[rows[row] as usize % CODES], (above, left), gaps, None);
            (diagonal, best) = (left.h, best.max(above.h));
        }
        border[column] = above;
    }
    best
}

fn launch<T: Int, const N: usize>(space: &AnySpace, work: &mut Work<'_>) -> Result<()> {
    let &mut Work { scoring, queries, letters, spans, longest, ref jobs, ref mut scores } = work;
    let matrix = upload_matrix::<i8>(space, scoring)?;
    let gaps = Gaps::<T>::of(scoring);
    let limit = limit::<T>(scoring);
    let [most_rows] = TUNABLES.get(space, longest, [STRIP])?;
    let workers = space.info().compute_units.min(jobs.len());
    let mut tiles = Array::<Vector<u8, N>, 2>::zeros(space, "columns", Shape::right([workers, longest]))?;
    let mut borders = Array::<Edge<T, N>, 2>::zeros(space, "borders", Shape::right([workers, longest]))?;
    let mut taken = Array::<u32, 1>::zeros(space, "jobs taken", [1])?;
    let (taken, scores) = (taken.atomic(), scores.atomic());

    let align = kernel!(|worker| {
        let mut tile = tiles.row_mut(worker);
        let mut border = borders.row_mut(worker);
        while let number = taken.fetch_add(0, 1) as usize
            && number < jobs.len()
        {
            let job = jobs[number];
            let (columns, rows) = (spans[job.first].length as usize, job.query.length as usize);
            for column in 0..columns {
                (tile[column], border[column]) = (Simd::splat(PADDING), Edge::splat(T::MIN));
            }
            for lane in 0..job.count.min(N) {
                let span = spans[job.first + lane];
                let target = letters.window(span.start, span.length as usize);
                for column in 0..target.len() {
                    tile[column][lane] = target[column];
                }
            }

            let height = rows.div_ceil(rows.div_ceil(most_rows));
            let mut best = Vector::<T, N>::splat(T::MIN);
            for first in (0..rows).step_by(height) {
                let strip = queries.window(job.query.start + first, height.min(rows - first));
                best = best.max(sweep(&strip, &tile.window(0, columns), &mut border, &matrix, gaps));
            }
            for lane in 0..job.count {
                let score = if best[lane] > limit {
                    OVERFLOW
                } else {
                    best[lane].cast::<i32>() - T::MIN.cast::<i32>()
                };
                scores.fetch_max(job.query.slot + spans[job.first + lane].slot, score);
            }
        }
    });
    Ok(space.parallel_for("lanes", 0..workers, align)?)
}
