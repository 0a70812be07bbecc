//! A Gaussian process that has seen some series.

use einkorn::AnySpace;

use super::series::{observations, points};
use super::{Covariance, Normal, Posterior, Series, Smoothness};
use crate::Result;

/// The posterior of one of the tasks.
pub(crate) struct Process {
    posterior: einkorn_gp::Posterior<'static>,
    task: usize,
}

impl Process {
    pub fn new(space: &AnySpace, covariance: Covariance, series: &[Series], task: usize) -> Result<Self> {
        let covariance: Box<dyn einkorn_gp::Covariance> = match covariance {
            Covariance::Single(own) => Box::new(own),
            Covariance::Shared(own) => Box::new(own),
        };
        Ok(Self {
            posterior: einkorn_gp::Posterior::owning(space, covariance, &observations(series)?)?,
            task,
        })
    }

    /// One task's, with a covariance fitted afresh.
    pub fn fitted(space: &AnySpace, smoothness: Smoothness, series: Series) -> Result<Self> {
        Self::new(space, Covariance::single(space, smoothness, &series)?.0, &[series], 0)
    }

    pub fn means(&self, features: &[Vec<f64>]) -> Result<Vec<f64>> {
        Ok(self.posterior.mean(&points(features, vec![self.task; features.len()])?)?)
    }

    pub(super) fn leave_one_out(&self) -> Result<Vec<f64>> {
        Ok(self.posterior.leave_one_out()?)
    }
}

impl Posterior for Process {
    fn at(&self, features: &[Vec<f64>]) -> Result<Vec<Normal>> {
        if features.is_empty() {
            return Ok(Vec::new());
        }
        let prediction = self.posterior.predict(&points(features, vec![self.task; features.len()])?)?;
        let pairs = prediction.mean.into_iter().zip(prediction.variance);
        Ok(pairs.map(|(mean, variance)| Normal { mean, deviation: variance.sqrt() }).collect())
    }
}
