//! The kernels of the built-in covariances, and the data that all covariances work on.

mod gradient;
mod mixture;
pub mod products;

use einkorn::prelude::*;

pub use self::mixture::Mixture;
use crate::{Array, Points, Result};

/// What a row has past its end, so that a vector can be loaded from any point on.
pub const PADDING: usize = 8;

/// Points on the device.
pub struct Cloud {
    /// By input, and then by point.
    pub coordinates: Array<f64, 2>,
    device_tasks: Array<u32, 1>,
    tasks: Vec<usize>,
}

impl Cloud {
    /// Some of the points, in this order.
    pub fn new(space: &AnySpace, points: &Points, order: &[usize]) -> Result<Self> {
        let inputs = points.inputs();
        let padded = order.len() + PADDING;
        let coordinate = |[input, at]: [usize; 2]| {
            order.get(at).map_or(0.0, |point| points.coordinates()[point * inputs + input])
        };
        let tasks: Vec<_> = order.iter().map(|&point| points.tasks()[point]).collect();
        Ok(Self {
            coordinates: View::from_fn(space, "points", Shape::right([inputs, padded]), coordinate)?,
            device_tasks: View::from_fn(space, "tasks", [padded], |[at]| {
                tasks.get(at).map_or(0, |&task| task as u32)
            })?,
            tasks,
        })
    }

    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    pub fn tasks(&self) -> &[usize] {
        &self.tasks
    }
}

/// The likelihood's derivative by the covariance matrix, which is `(α αᵀ − K⁻¹) / 2`. Both views are padded.
pub struct Weights<'a> {
    /// In the order of their tasks.
    pub points: &'a Cloud,
    pub alpha: &'a Array<f64, 1>,
    pub inverse: &'a Array<f64, 2>,
    pub diagonal: Vec<f64>,
}

impl Weights<'_> {
    /// The derivative by a task's noise.
    pub fn trace(&self, task: usize) -> f64 {
        self.diagonal
            .iter()
            .zip(self.points.tasks())
            .filter(|&(_, &own)| own == task)
            .map(|(weight, _)| weight)
            .sum()
    }
}
