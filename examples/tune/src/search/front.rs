//! The expected gain in the volume that a Pareto front dominates.

use einkorn::random::Philox;

use crate::model::Normal;
use crate::ranking::nondominated;

/// The directions along which the volume is summed, and the draws of the objectives for each.
const RAYS: usize = 128;
const DRAWS: usize = 2;

/// That volume is the mean, over directions from a corner beyond it, of its reach to the
/// power of the dimension. This serves for any number of objectives.
pub(super) struct Front {
    corner: Vec<f64>,
    rays: Vec<Ray>,
}

struct Ray {
    direction: Vec<f64>,
    reach: f64,
    /// Standard normal ones, by draw and objective.
    draws: Vec<Vec<f64>>,
}

fn reach(corner: &[f64], direction: &[f64], point: impl Iterator<Item = f64>) -> f64 {
    point
        .zip(corner)
        .zip(direction)
        .map(|((at, corner), step)| (corner - at) / step)
        .fold(f64::INFINITY, f64::min)
}

impl Front {
    /// From the values by objective.
    pub fn new(values: &[Vec<f64>], random: &mut Philox) -> Self {
        let points = (0..values[0].len()).map(|k| (values.iter().map(|own| own[k]).collect(), ()));
        let front: Vec<_> = nondominated(points.collect()).into_iter().map(|(point, ())| point).collect();
        let ends = |axis: usize| {
            front.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), point| {
                (low.min(point[axis]), high.max(point[axis]))
            })
        };
        // The front can grow at its ends as far as the corner: past its own worst, and all that has been seen but outliers.
        let side = |axis: usize| {
            let (low, high) = ends(axis);
            let spread = Normal::of(values[axis].iter().copied());
            let worst =
                values[axis].iter().copied().fold(high, f64::max).min(spread.mean + 3.0 * spread.deviation);
            let corner = worst.max(high) + 0.2 * (worst.max(high) - low) + 0.1;
            (corner, corner - low)
        };
        let (corner, sides): (Vec<_>, Vec<_>) = (0..values.len()).map(side).unzip();
        let ray = |_| {
            let mut normals = || -> Vec<f64> { sides.iter().map(|_| random.normal()).collect() };
            let heading = normals();
            let length = heading.iter().map(|step| step * step).sum::<f64>().sqrt();
            let direction: Vec<_> = heading
                .iter()
                .zip(&sides)
                .map(|(step, side)| side * (step.abs() / length).max(1e-6))
                .collect();
            let reach = front
                .iter()
                .map(|point| reach(&corner, &direction, point.iter().copied()))
                .fold(0.0, f64::max);
            Ray { direction, reach, draws: (0..DRAWS).map(|_| normals()).collect() }
        };
        Self { rays: (0..RAYS).map(ray).collect(), corner }
    }

    /// Where no draw gains, the nearest miss keeps an order.
    pub fn log_improvement(&self, posteriors: &[Normal]) -> f64 {
        let mut gain = 0.0;
        let mut miss = f64::NEG_INFINITY;
        let power = posteriors.len() as i32;
        for ray in &self.rays {
            for draw in &ray.draws {
                let own = reach(
                    &self.corner,
                    &ray.direction,
                    posteriors
                        .iter()
                        .zip(draw)
                        .map(|(posterior, z)| posterior.mean + z * posterior.deviation),
                );
                gain += if own > ray.reach { own.powi(power) - ray.reach.powi(power) } else { 0.0 };
                miss = miss.max(own - ray.reach);
            }
        }
        if gain > 0.0 { gain.ln() } else { miss - 50.0 }
    }
}
