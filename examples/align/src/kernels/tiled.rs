//! One pair on a device. Its matrix is cut into tiles, and each launch gives the tiles of one anti-diagonal to a wave each.

use einkorn::prelude::*;

use super::cell::{Edge, Gaps};
use super::sweep::{CHUNK, Scores, Strip, Sweep, group_size};
use super::{Span, diagonals, upload_matrix};
use crate::matrix::CODES;
use crate::{Array, Result, Scoring};

pub const COLUMNS: usize = 256;
pub const TEAMS_PER_UNIT: usize = 8;

/// A tile's rows go through in bands, of one chunk for each thread.
const ROWS: usize = 256;
const GROUP: usize = 32;

pub fn score<T: Int>(space: &AnySpace, scoring: &Scoring, rows: &[u8], columns: &[u8]) -> Result<i64> {
    let matrix = upload_matrix::<T>(space, scoring)?;
    let gaps = Gaps::<T>::of(scoring);
    let query = View::from_slice(space, "rows", [rows.len()], rows)?;
    let letters = View::from_slice(space, "columns", [columns.len()], columns)?;
    let codes = matrix.len();
    // The profile of 64-bit scores is too large for a whole wave on some devices.
    let fitting = space.info().team_memory / 2 / (CODES * size_of::<Scores<T>>());
    let asked = GROUP.min(1 << fitting.max(1).ilog2());
    let size = group_size(space, asked);
    let across = columns.len().div_ceil(COLUMNS);
    let bands = ROWS / (size * CHUNK);

    let mut borders =
        Array::<Edge<T, 1>, 4>::zeros(space, "borders", Shape::right([across, 1, COLUMNS / size, size]))?;
    let mut highest = Array::<T, 2>::zeros(space, "highest", [across, 1])?;
    // What each tile takes from its left. The first has zeros.
    let sides =
        || Array::<Strip<T, 1, 1>, 4>::zeros(space, "sides", Shape::right([across + 1, 1, bands, size]));
    let (mut before, mut after) = (sides()?, sides()?);

    for (diagonal, tiles) in diagonals(rows.len().div_ceil(ROWS), across) {
        let start = tiles.start;
        let mut rights = after.subview_mut((tiles.start + 1..tiles.end + 1, .., .., ..))?;
        let mut tops = borders.subview_mut((tiles.clone(), .., .., ..))?;
        let mut bests = highest.subview_mut((tiles.clone(), ..))?;
        let align = kernel!(|team: Team| {
            let own = team.league_rank();
            let tile = start + own;
            let mut profile = team.scratch::<Scores<T>>([CODES, 1, size]);
            let whole = query.window(0, query.len());
            let length = COLUMNS.min(letters.len() - tile * COLUMNS) as u32;
            for band in 0..bands {
                team.parallel_for([0..codes, 0..size], |[code, rank]| {
                    let first = (diagonal - tile) * ROWS + (band * size + rank) * CHUNK;
                    profile[[code, 0, rank]] = Scores::of(&matrix, &whole, first, code);
                });
                team.parallel_groups(0..1, asked, |member, group| {
                    let rank = group.rank();
                    let target = Span { start: tile * COLUMNS, length, slot: 0 };
                    let blocks = (length as usize).div_ceil(size);
                    let mut sweep =
                        Sweep::<T, 1, 1, true>::new(before[[tile, member, band, rank]], [target], gaps);
                    for block in 0..blocks + 1 {
                        let above = tops[[own, member, block.min(blocks - 1), rank]];
                        let below = sweep.block(&group, (block, 1), above, &letters, &profile);
                        if block > 0 {
                            tops[[own, member, block - 1, rank]] = below;
                        }
                    }
                    rights[[own, member, band, rank]] = sweep.strip;
                    let best = sweep.highest(&group);
                    group.single(|| bests[[own, member]] = bests[[own, member]].max(best[0]));
                });
            }
        });
        space.parallel_for("tiles", Teams::new(tiles.len()).team_size(size), align)?;
        std::mem::swap(&mut before, &mut after);
    }
    Ok(highest.to_vec()?.into_iter().fold(0, |best, score| best.max(score.cast())))
}
