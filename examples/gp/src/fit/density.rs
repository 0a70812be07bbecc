//! The likelihood and the priors, as a function of a place on the axes.

use einkorn::AnySpace;

use super::axis::Axis;
use crate::{Covariance, Observations, Posterior, Result};

#[derive(Clone, Copy)]
pub(super) struct Density<'a> {
    pub space: &'a AnySpace,
    pub observations: &'a Observations,
    pub axes: &'a [Axis],
}

/// Logarithms of the density at a place.
#[derive(Clone, Copy)]
pub(super) struct LogDensity {
    pub likelihood: f64,
    /// With the priors.
    pub total: f64,
    pub jitter: f64,
}

impl Density<'_> {
    /// The covariance's parameters at a place.
    pub fn values(&self, place: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.axes.iter().map(|axis| axis.parameters.len()).sum()];
        for (axis, &at) in self.axes.iter().zip(place) {
            axis.parameters.iter().for_each(|&(number, _)| values[number] = axis.value(at));
        }
        values
    }

    /// The place of the covariance's parameters, or the nearest within the bounds.
    pub fn place(&self, values: &[f64]) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.place(values[axis.parameters[0].0])).collect()
    }

    pub fn limits(&self) -> Vec<(f64, f64)> {
        self.axes.iter().map(Axis::limits).collect()
    }

    /// The total log density and its gradient, times `weight`. `seen` hears of the density also if there is no gradient.
    pub fn at(
        &self,
        covariance: &mut dyn Covariance,
        place: &[f64],
        weight: f64,
        seen: impl FnOnce(LogDensity),
    ) -> Result<(f64, Vec<f64>)> {
        covariance.set_parameters(&self.values(place))?;
        let posterior = Posterior::with_jitter(self.space, covariance, self.observations)?;
        let likelihood = posterior.log_marginal_likelihood();
        let priors: Vec<_> = self.axes.iter().zip(place).map(|(axis, &at)| axis.log_prior(at)).collect();
        let total = likelihood + priors.iter().map(|prior| prior.0).sum::<f64>();
        seen(LogDensity { likelihood, total, jitter: posterior.jitter() });
        let derivatives = posterior.into_derivatives()?;
        let slopes =
            self.axes.iter().zip(priors).map(|(axis, prior)| weight * (axis.slope(&derivatives) + prior.1));
        Ok((weight * total, slopes.collect()))
    }

    /// The weight for a descent. For each observation the likelihood is near 1, which its tolerances assume.
    pub fn cost_weight(&self) -> f64 {
        -1.0 / self.observations.points().len() as f64
    }
}
