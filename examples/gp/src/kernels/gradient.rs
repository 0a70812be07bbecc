//! The gradient of a mixture, in one pass over half of the inverse.
//!
//! A team takes a tile whose rows have one task and whose columns have one task. It computes the correlations again,
//! keeps their weighted slopes to itself, and leaves one sum for each latent function and one for each lengthscale.

use einkorn::prelude::*;

use super::Weights;
use super::mixture::{Mixture, Reals, correlation, squared_distance};
use crate::{Array, Result};

/// The most rows and columns of a tile.
const SIDE: usize = 32;
/// The rows that one thread takes.
const ROWS: usize = 8;
/// The most sums that one launch leaves.
const SUMS: usize = 1 << 19;

/// Neighbouring points of one task.
#[derive(Clone, Copy, Element)]
struct Run {
    start: usize,
    len: usize,
    task: usize,
}

/// Derivatives of the likelihood.
pub struct Slopes {
    /// By the logarithm of each lengthscale.
    pub lengthscales: Vec<f64>,
    /// By each coupling. That of two tasks is all in one of its two places.
    pub couplings: Vec<f64>,
}

impl Mixture {
    pub fn slopes(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Slopes> {
        let mut runs = Vec::new();
        let mut start = 0;
        for run in weights.points.tasks().chunk_by(PartialEq::eq).flat_map(|task| task.chunks(SIDE)) {
            runs.push(Run { start, len: run.len(), task: run[0] });
            start += run.len();
        }
        let tiles: Vec<_> = (0..runs.len())
            .flat_map(|k| runs[k..].iter().map(|&columns| [runs[k], columns]).collect::<Vec<_>>())
            .collect();

        let [latents, inputs] = self.scales.extents();
        let tasks = self.couplings.extent(1);
        let mut slopes =
            Slopes { lengthscales: vec![0.0; latents * inputs], couplings: vec![0.0; self.couplings.len()] };
        for batch in tiles.chunks(SUMS.div_ceil(latents * (inputs + 1))) {
            let sums = self.sum_tiles(space, weights, batch)?;
            for (place, sums) in sums.chunks(inputs + 1).enumerate() {
                let [rows, columns] = batch[place / latents];
                let q = place % latents;
                slopes.couplings[(q * tasks + rows.task) * tasks + columns.task] += sums[inputs];
                slopes.lengthscales[q * inputs..]
                    .iter_mut()
                    .zip(&sums[..inputs])
                    .for_each(|(total, sum)| *total += sum);
            }
        }
        Ok(slopes)
    }

    /// By tile and latent function: each lengthscale's share, and then the coupling's.
    fn sum_tiles(&self, space: &AnySpace, weights: &Weights<'_>, tiles: &[[Run; 2]]) -> Result<Vec<f64>> {
        let Self { kernel, scales, couplings } = self;
        let &Weights { points, alpha, inverse, .. } = weights;
        let kernel = *kernel;
        let x = &points.coordinates;
        let [latents, inputs] = scales.extents();
        let tiles = View::from_slice(space, "tiles", [tiles.len()], tiles)?;
        let mut sums =
            Array::<f64, 3>::zeros(space, "sums", Shape::right([tiles.len(), latents, inputs + 1]))?;
        let most_vectors = SIDE / Lanes::<f64>::width_on(space);
        let sum = kernel!(|team: Team| {
            let [rows, columns] = tiles[team.league_rank()];
            let mut own = sums.row_mut(team.league_rank());
            let mut kept = team.private([SIDE / ROWS, specialize(most_vectors)], [Reals::ZERO; ROWS]);
            let blocks = rows.len.div_ceil(ROWS);
            let vectors = columns.len.div_ceil(Reals::width());
            // A tile off the diagonal stands for its mirror image too.
            let share = if rows.start == columns.start { 0.5 } else { 1.0 };
            for q in 0..latents {
                let total = team.parallel_reduce([0..blocks, 0..vectors], Sum, |[block, vector]| {
                    let first = columns.start + vector * Reals::width();
                    let live = Reals::iota().simd_lt((columns.start + columns.len - first) as f64);
                    let mut sum = Reals::ZERO;
                    for k in 0..ROWS {
                        if block * ROWS + k < rows.len {
                            let i = rows.start + block * ROWS + k;
                            let weight = Reals::load_from(&alpha, first) * alpha[i]
                                - Reals::load_from(&inverse.row(i), first);
                            let weight = live.select(weight, 0.0);
                            let (value, slope) =
                                correlation(kernel, squared_distance(&scales.row(q), &x, i, &x, first));
                            sum += weight * value;
                            kept[[block, vector]][k] = weight * slope;
                        }
                    }
                    sum.reduce_sum()
                });
                team.single(|| own[[q, inputs]] = share * total);
                for input in 0..inputs {
                    let scale = scales[[q, input]];
                    let total = team.parallel_reduce([0..blocks, 0..vectors], Sum, |[block, vector]| {
                        let others = Reals::load_from(&x.row(input), columns.start + vector * Reals::width());
                        let these = x.window([input, rows.start + block * ROWS], [1, ROWS]);
                        let mut sum = Reals::ZERO;
                        #[unroll]
                        for k in 0..ROWS {
                            let step = (others - these[[0, k]]) * scale;
                            sum += kept[[block, vector]][k] * step * step;
                        }
                        sum.reduce_sum()
                    });
                    team.single(|| own[[q, input]] = share * couplings[[q, rows.task, columns.task]] * total);
                }
            }
        });
        space.parallel_for("gradient", Teams::new(tiles.len()), sum)?;
        Ok(sums.to_vec()?)
    }
}
