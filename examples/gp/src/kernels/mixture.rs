//! The covariance matrix of a sum of latent functions. One task with one function is the usual kernel.

use einkorn::AnyMemory;
use einkorn::prelude::*;

use super::Cloud;
use crate::{Array, Kernel, Result};

pub(super) type Reals = Simd<f64>;

/// Past this squared distance every correlation is zero. Stopping there keeps infinity times zero out.
const FAR: f64 = 1e6;

pub struct Mixture {
    pub(super) kernel: Kernel,
    /// The reciprocal lengthscales, by latent function and input.
    pub(super) scales: Array<f64, 2>,
    /// The variance that two tasks share, by latent function, task and task.
    pub(super) couplings: Array<f64, 3>,
}

impl Mixture {
    pub fn new(
        space: &AnySpace,
        kernel: Kernel,
        lengthscales: &[Vec<f64>],
        tasks: usize,
        coupling: impl Fn([usize; 3]) -> f64,
    ) -> Result<Self> {
        let latents = lengthscales.len();
        let inputs = lengthscales[0].len();
        Ok(Self {
            kernel,
            scales: View::from_fn(space, "scales", Shape::right([latents, inputs]), |[q, input]| {
                lengthscales[q][input].recip()
            })?,
            couplings: View::from_fn(space, "couplings", Shape::right([latents, tasks, tasks]), coupling)?,
        })
    }

    pub fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        mut out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()> {
        let whole = columns.is_some();
        let columns = columns.unwrap_or(rows);
        let Self { kernel, scales, couplings } = self;
        let kernel = *kernel;
        let a = &rows.coordinates;
        let b = &columns.coordinates;
        let fill = kernel!(|(i, j): (usize, Lanes<f64>)| {
            if !whole && j.first() + j.count() <= i {
                return;
            }
            let mut sum = Reals::ZERO;
            for q in 0..scales.extent(0) {
                let coupling = if couplings.extent(1) == 1 {
                    Reals::splat(couplings[[q, 0, 0]])
                } else {
                    Reals::gather(
                        &couplings.row(q).row(rows.device_tasks[i] as usize),
                        columns.device_tasks[j],
                    )
                };
                sum +=
                    coupling * correlation(kernel, squared_distance(&scales.row(q), &a, i, &b, j.first())).0;
            }
            out[[i, j]] = sum;
        });
        Ok(space.parallel_for("covariance", [0..rows.len(), 0..columns.len()], fill)?)
    }
}

/// From one point of `a` to a vector of those of `b`. Subtracting first keeps the digits of points far from the origin.
#[device]
pub(super) fn squared_distance(
    scales: &Window<f64, 1>,
    a: &Array<f64, 2>,
    point: usize,
    b: &Array<f64, 2>,
    first: usize,
) -> Reals {
    let mut sum = Reals::ZERO;
    for input in 0..scales.len() {
        let step = (Reals::load_from(&b.row(input), first) - a[[input, point]]) * scales[input];
        sum += step * step;
    }
    sum
}

/// The correlation at a squared distance, and minus twice its derivative by that.
#[device]
pub(super) fn correlation(kernel: Kernel, squared: Reals) -> (Reals, Reals) {
    let squared = squared.simd_lt(FAR).select(squared, FAR);
    let s = match kernel {
        Kernel::Rbf => 0.5 * squared,
        Kernel::Matern12 => squared.sqrt(),
        Kernel::Matern32 => (3.0 * squared).sqrt(),
        Kernel::Matern52 => (5.0 * squared).sqrt(),
    };
    let decay = (-s).exp();
    match kernel {
        Kernel::Rbf => (decay, decay),
        Kernel::Matern12 => (decay, s.simd_gt(0.0).select(decay / s, 0.0)),
        Kernel::Matern32 => ((1.0 + s) * decay, 3.0 * decay),
        Kernel::Matern52 => ((1.0 + s + s * s * (1.0 / 3.0)) * decay, (5.0 / 3.0) * (1.0 + s) * decay),
    }
}
