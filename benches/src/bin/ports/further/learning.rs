//! Machine learning and data analysis.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{random, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// The assignment step of k-means.
pub fn nearest_centre(space: &AnySpace, n: usize) -> Result<Run> {
    let (clusters, features) = black_box((12, 10));
    let point = random::<f32, 2>(space, [n, features], 1, -1.0, 1.0)?;
    let centre = random::<f32, 2>(space, [clusters, features], 2, -1.0, 1.0)?;
    let mut label = zeros::<u32, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "nearest_centre",
            0..n,
            kernel!(|i| {
                let (mut best, mut least) = (0, f32::INFINITY);
                for c in 0..clusters {
                    let mut distance = 0.0;
                    for d in 0..features {
                        let gap = point[[i, d]] - centre[[c, d]];
                        distance += gap * gap;
                    }
                    if distance < least {
                        (best, least) = (c as u32, distance);
                    }
                }
                label[i] = best;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&label)?, seconds })
}

/// Scores become probabilities. A team takes a row.
pub fn softmax(space: &AnySpace, n: usize) -> Result<Run> {
    let classes = black_box(333);
    let score = random::<f32, 2>(space, [n, classes], 1, -8.0, 8.0)?;
    let mut probability = zeros::<f32, 2>(space, [n, classes])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "softmax",
            Teams::new(n),
            kernel!(|team: Team| {
                let row = team.league_rank();
                let top = team.parallel_reduce(0..classes, Max, |c| score[[row, c]]);
                let sum = team.parallel_reduce(0..classes, Sum, |c| (score[[row, c]] - top).exp());
                team.parallel_for(0..classes, |c| {
                    probability[[row, c]] = (score[[row, c]] - top).exp() / sum;
                });
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&probability)?, seconds })
}

/// The length of each trip on the globe, by the haversine formula.
pub fn great_circle(space: &AnySpace, n: usize) -> Result<Run> {
    let latitude = random::<f64, 2>(space, [n, 2], 1, -1.2, 1.2)?;
    let longitude = random::<f64, 2>(space, [n, 2], 2, -3.1, 3.1)?;
    let mut kilometres = zeros::<f64, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "great_circle",
            0..n,
            kernel!(|i| {
                let north = (0.5 * (latitude[[i, 1]] - latitude[[i, 0]])).sin();
                let east = (0.5 * (longitude[[i, 1]] - longitude[[i, 0]])).sin();
                let haversine = north * north + latitude[[i, 0]].cos() * latitude[[i, 1]].cos() * east * east;
                kilometres[i] = 12_742.0 * haversine.sqrt().asin();
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&kilometres)?, seconds })
}
