//! Kernels that use teams, scratch and groups. Each is one safe source for every space.
//!
//! `peers/teams.h` makes the same data.

use anyhow::Result;
use einkorn::prelude::*;

use crate::job::{Job, mix, summed_job};

/// The side of a tile.
const SIDE: usize = 64;

/// The tiles of one team, which share the cost of setting up its scratch.
const RUN: usize = 4;
const WIDTH: usize = RUN * SIDE;

#[device]
fn matrix_at(i: usize) -> f32 {
    (mix(i) >> 40) as f32
}

/// A tile goes through scratch, so that both matrices are walked along their rows.
pub(crate) fn transpose<E: ExecutionSpace>(space: &E, n: usize) -> Result<Box<dyn Job>> {
    let mut x = View::<f32, 2, _>::zeros(space, "x", Shape::right([n, n]))?;
    space.parallel_for("fill", [0..n, 0..n], kernel!(|[i, j]| x[[i, j]] = matrix_at(i * n + j)))?;
    summed_job(
        space,
        View::<f32, 2, _>::zeros(space, "y", Shape::right([n, n]))?,
        move |space, y| {
            let transpose = kernel!(|team: Team<2>| {
                let [a, b] = team.league_index();
                let mut run = y.tile_mut([a, b], [SIDE, WIDTH]);
                // One more column keeps a column's elements in different banks and cache sets.
                let mut tile = team.scratch::<f32>([SIDE, SIDE + 1]);
                for k in 0..RUN {
                    let from = x.tile([RUN * b + k, a], [SIDE, SIDE]);
                    let mut to = run.tile_mut([0, k], [SIDE, SIDE]);
                    let [rows, columns] = to.extents();
                    team.parallel_for([0..columns, 0..rows], |[j, i]| tile[[j, i]] = from[[j, i]]);
                    team.parallel_for([0..rows, 0..columns], |[i, j]| to[[i, j]] = tile[[j, i]]);
                }
            });
            space.parallel_for("transpose", Teams::grid([n.div_ceil(SIDE), n.div_ceil(WIDTH)]), transpose)
        },
        move |place| matrix_at(place % n * n + place / n),
    )
}

/// The words of eight bytes that one team counts.
const WORDS: usize = 1 << 14;

/// Each team counts in scratch, and then adds its counts to the whole.
pub(crate) fn histogram<E: ExecutionSpace>(space: &E, bytes: usize) -> Result<Box<dyn Job>> {
    let n = bytes / 8;
    let mut x = View::<u64, 1, _>::zeros(space, "x", [n])?;
    space.parallel_for("fill", 0..n, kernel!(|i| x[i] = mix(i)))?;
    let mut expected = [0; 256];
    (0..n).flat_map(|i| mix(i).to_le_bytes()).for_each(|byte| expected[usize::from(byte)] += 1);
    summed_job(
        space,
        View::<u32, 1, _>::zeros(space, "bins", [256])?,
        move |space, bins| {
            bins.fill(0)?;
            let bins = bins.atomic();
            let histogram = kernel!(|team: Team| {
                let words = x.tile([team.league_rank()], [WORDS]);
                let mut counts = team.scratch::<u32>([256]);
                let shared = counts.atomic();
                team.parallel_for(0..words.len(), |i| {
                    let word = words[i];
                    #[unroll]
                    for byte in 0..8 {
                        shared.fetch_add((word >> (8 * byte)) as u8, 1);
                    }
                });
                team.parallel_for(0..256, |bin| {
                    bins.fetch_add(bin, counts[bin]);
                });
            });
            space.parallel_for("histogram", Teams::new(n.div_ceil(WORDS)), histogram)
        },
        move |bin| expected[bin],
    )
}

/// The rows that one team multiplies.
const ROWS: usize = 256;

/// The threads that share a row on a device.
const GROUP: usize = 8;

/// Rows have 9 to 39 entries.
#[device]
pub(crate) fn row_start(row: usize) -> u32 {
    if row == 0 { 0 } else { (24 * row as u64 + mix(row) % 16) as u32 }
}

#[device]
fn column_at(row: usize, entry: usize, rows: usize) -> u32 {
    ((row + 97 * (entry - row_start(row) as usize) + (mix(entry) % 97) as usize) % rows) as u32
}

#[device]
fn entry_at(entry: usize) -> f64 {
    (entry % 13 + 1) as f64
}

#[device]
fn vector_at(i: usize) -> f64 {
    (i % 977) as f64
}

/// A group of threads to each row, so that neighbours read neighbouring entries.
pub(crate) fn spmv<E: ExecutionSpace>(space: &E, n: usize) -> Result<Box<dyn Job>> {
    let row = |row| row_start(row) as usize..row_start(row + 1) as usize;
    let columns: Vec<_> = (0..n).flat_map(|i| row(i).map(move |entry| column_at(i, entry, n))).collect();
    let columns = View::from_slice(space, "columns", [columns.len()], &columns)?;
    let mut starts = View::<u32, 1, _>::zeros(space, "starts", [n + 1])?;
    let mut entries = View::<f64, 1, _>::zeros(space, "entries", [columns.len()])?;
    let mut x = View::<f64, 1, _>::zeros(space, "x", [n])?;
    space.parallel_for("fill", 0..n + 1, kernel!(|i| starts[i] = row_start(i)))?;
    space.parallel_for("fill", 0..columns.len(), kernel!(|k| entries[k] = entry_at(k)))?;
    space.parallel_for("fill", 0..n, kernel!(|i| x[i] = vector_at(i)))?;
    summed_job(
        space,
        View::<f64, 1, _>::zeros(space, "y", [n])?,
        move |space, y| {
            let product = kernel!(|team: Team| {
                let block = team.league_rank();
                let mut sums = y.tile_mut([block], [ROWS]);
                team.parallel_groups(0..sums.len(), GROUP, |i, group| {
                    let row = block * ROWS + i;
                    let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
                    let sum = group.parallel_reduce(start..end, Sum, |k| entries[k] * x[columns[k]]);
                    group.single(|| sums[i] = sum);
                });
            });
            space.parallel_for("spmv", Teams::new(n.div_ceil(ROWS)), product)
        },
        move |i| row(i).map(|entry| entry_at(entry) * vector_at(column_at(i, entry, n) as usize)).sum(),
    )
}
