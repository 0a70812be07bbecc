//! Posteriors that are made of a process for each task.

use super::{Normal, Posterior, Process};
use crate::Result;

/// Moves weights that sum to 1 to where the parts' gaps from the best point fit those observed, in least squares.
pub(super) fn regress(weights: &mut [f64], means: &[Vec<f64>], values: &[f64]) {
    let Some(best) = (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b])) else { return };
    let even = 1.0 / weights.len() as f64;
    // Exponentiated gradients keep them positive, and a little pull keeps each part in while points are few.
    for _ in 0..200 {
        let gap = |own: &[f64], k: usize| own[k] - own[best];
        let miss = |k| {
            weights.iter().zip(means).map(|(weight, own)| weight * gap(own, k)).sum::<f64>() - gap(values, k)
        };
        let misses: Vec<_> = (0..values.len()).map(miss).collect();
        for (weight, own) in weights.iter_mut().zip(means) {
            let slope =
                misses.iter().enumerate().map(|(k, miss)| miss * gap(own, k)).sum::<f64>() + (*weight - even);
            *weight *= (-0.2 * slope / values.len() as f64).clamp(-1.0, 1.0).exp();
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
}

/// Means add, and deviations combine by their geometric mean.
pub(super) struct Weighted {
    pub parts: Vec<Process>,
    pub weights: Vec<f64>,
}

impl Posterior for Weighted {
    fn at(&self, features: &[Vec<f64>]) -> Result<Vec<Normal>> {
        let mut sums = vec![Normal { mean: 0.0, deviation: 1.0 }; features.len()];
        for (part, &weight) in self.parts.iter().zip(&self.weights) {
            for (sum, own) in sums.iter_mut().zip(part.at(features)?) {
                *sum = Normal {
                    mean: sum.mean + weight * own.mean,
                    deviation: sum.deviation * own.deviation.powf(weight),
                };
            }
        }
        Ok(sums)
    }
}

/// Each process, its constant, and the number of its observations.
pub(super) struct Stacked(pub Vec<(Process, f64, usize)>);

impl Posterior for Stacked {
    fn at(&self, features: &[Vec<f64>]) -> Result<Vec<Normal>> {
        let mut sums = vec![Normal { mean: 0.0, deviation: 1.0 }; features.len()];
        let mut below = 0;
        for (process, offset, count) in &self.0 {
            let share = *count as f64 / (count + below) as f64;
            for (sum, own) in sums.iter_mut().zip(process.at(features)?) {
                let deviation = own.deviation.powf(share) * sum.deviation.powf(1.0 - share);
                *sum = Normal { mean: sum.mean + offset + own.mean, deviation };
            }
            below = *count;
        }
        Ok(sums)
    }
}
