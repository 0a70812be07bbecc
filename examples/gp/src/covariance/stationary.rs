//! The radial basis function and the Matérn kernels, for one task.

use einkorn::AnyMemory;
use einkorn::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Covariance, Family, Parameter, Search, Sign};
use crate::kernels::{Cloud, Mixture, Weights};
use crate::{Kernel, Observations, Result};

/// A kernel with a lengthscale for each input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stationary {
    /// The correlation.
    pub kernel: Kernel,
    /// The variance of the signal.
    pub variance: f64,
    /// One for each input, in that input's units.
    pub lengthscales: Vec<f64>,
    /// The variance of each observation's own error.
    pub noise: f64,
}

impl Stationary {
    /// Parameters of the right sizes for some data, from which a [`Fit`](crate::Fit) can start.
    pub fn guess(kernel: Kernel, observations: &Observations) -> Self {
        let (square, variance) = observations.magnitudes(0);
        let inputs = 0..observations.points().inputs();
        let lengthscales = inputs.map(|input| Search::lengthscale(observations, input).guess()).collect();
        Self { kernel, variance: square, lengthscales, noise: 0.1 * variance }
    }

    fn mixture(&self, space: &AnySpace) -> Result<Mixture> {
        Mixture::new(space, self.kernel, std::slice::from_ref(&self.lengthscales), 1, |_| self.variance)
    }
}

impl Covariance for Stationary {}

impl Family for Stationary {
    fn identity(&self) -> String {
        format!("{:?}", self.kernel)
    }

    fn describe(&self) -> Vec<Parameter> {
        let lengthscale =
            |(input, &value)| Parameter::new(format!("lengthscale_{input}"), value, Sign::Positive);
        let mut all = vec![Parameter::new("variance", self.variance, Sign::NotNegative)];
        all.extend(self.lengthscales.iter().enumerate().map(lengthscale));
        all.push(Parameter::new("noise", self.noise, Sign::NotNegative));
        all
    }

    fn slots(&mut self) -> Vec<&mut f64> {
        [&mut self.variance].into_iter().chain(&mut self.lengthscales).chain([&mut self.noise]).collect()
    }

    fn shape(&self) -> Result<(usize, usize)> {
        Ok((self.lengthscales.len(), 1))
    }

    fn noise(&self, _: usize) -> f64 {
        self.noise
    }

    fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()> {
        self.mixture(space)?.fill(space, rows, columns, out)
    }

    fn variances(&self, _: &AnySpace, points: &Cloud) -> Result<Vec<f64>> {
        Ok(vec![self.variance; points.len()])
    }

    fn derivatives(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Vec<f64>> {
        let slopes = self.mixture(space)?.slopes(space, weights)?;
        let variance = self.variance * slopes.couplings[0];
        let noise = self.noise * weights.trace(0);
        Ok([variance].into_iter().chain(slopes.lengthscales).chain([noise]).collect())
    }

    fn searches(&self, observations: &Observations) -> Vec<Search> {
        let magnitudes = observations.magnitudes(0);
        let lengthscales = (0..self.lengthscales.len()).map(|input| Search::lengthscale(observations, input));
        [Search::signal(magnitudes)]
            .into_iter()
            .chain(lengthscales)
            .chain([Search::noise(magnitudes)])
            .collect()
    }
}
