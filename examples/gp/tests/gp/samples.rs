//! What the tests share.

use std::path::PathBuf;

use einkorn::AnySpace;
use einkorn::random::Philox;
use einkorn_gp::{Observations, Points};

pub fn serial() -> AnySpace {
    einkorn::Serial::new().into()
}

/// A file of one of the suite's cases.
pub fn reference(file: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../conformance/data/gp", file].iter().collect()
}

/// What task 0 measures. Task 1 measures its negative, task 2 twice it, and so on.
pub fn wave(point: &[f64], task: usize) -> f64 {
    (5.0 * point[0]).sin() * [1.0, -1.0][task % 2] * (1 + task / 2) as f64
}

/// Random points in the unit cube, with random tasks, and the wave there with an error of this deviation.
pub fn observations(seed: u64, [rows, inputs, tasks]: [usize; 3], error: f64) -> Observations {
    let mut random = Philox::new(seed, 0);
    let coordinates: Vec<f64> = (0..rows * inputs).map(|_| random.uniform()).collect();
    let tasks: Vec<_> = (0..rows).map(|_| random.below(tasks as u32) as usize).collect();
    let targets = coordinates
        .chunks(inputs)
        .zip(&tasks)
        .map(|(point, &task)| wave(point, task) + error * random.normal::<f64>())
        .collect();
    Observations::new(Points::new(inputs, coordinates).unwrap().with_tasks(tasks).unwrap(), targets).unwrap()
}
