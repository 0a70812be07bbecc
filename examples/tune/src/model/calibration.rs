//! A stationary process is as unsure in a flat region as in a wild one. This widens it near the observations that it
//! predicts badly from the others, and narrows it near the rest.

use super::{Normal, Posterior, Process, Series, squared_distance};
use crate::Result;

/// Observations nearer than this count alike.
const NEAR: f64 = 0.02;
/// The process's own opinion counts as one observation this far along each axis.
const OPINION: f64 = 0.1;
/// The share of its variance that is kept everywhere.
const FLOOR: f64 = 0.1;

pub(super) struct Calibrated {
    process: Process,
    /// Features, and the square of the leave-one-out residual there.
    surprises: Vec<(Vec<f64>, f64)>,
}

impl Calibrated {
    /// The series are those that the process has seen.
    pub fn new(process: Process, series: &[Series]) -> Result<Self> {
        let features = series.iter().flat_map(|own| own.features.iter().cloned());
        Ok(Self {
            surprises: features.zip(process.leave_one_out()?.into_iter().map(|z| z * z)).collect(),
            process,
        })
    }

    /// Tasks whose values are unrelated still tend to be wild in the same places.
    pub fn learn_from(&mut self, other: Self) {
        self.surprises.extend(other.surprises);
    }

    fn stretch(&self, features: &[f64]) -> f64 {
        let own = (OPINION * OPINION * features.len() as f64).powi(-2);
        let (sum, total) = self.surprises.iter().fold((own, own), |(sum, total), (there, surprise)| {
            let weight = (squared_distance(features, there) + NEAR * NEAR).powi(-2);
            (sum + weight * surprise, total + weight)
        });
        (sum / total + FLOOR).sqrt()
    }
}

impl Posterior for Calibrated {
    fn at(&self, features: &[Vec<f64>]) -> Result<Vec<Normal>> {
        let posteriors = self.process.at(features)?.into_iter().zip(features);
        Ok(posteriors
            .map(|(own, here)| Normal { deviation: own.deviation * self.stretch(here), ..own })
            .collect())
    }
}
