//! Predictions that allow for the uncertainty in a covariance's own parameters.

use einkorn::AnySpace;
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Covariance, Observations, Points, Posterior, Result};

/// Sets of a covariance's [parameters](Covariance::parameters) that the observations allow, from [`Fit::sample`](crate::Fit::sample).
///
/// A fit to few observations explains them too well, so a [`Posterior`]'s variances are too small. These give the honest ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples(pub Vec<Vec<f64>>);

impl Samples {
    /// The expected squared error of some `means` at each point, against the process itself or a new observation.
    ///
    /// Each set of parameters costs one factorisation. `progress` is called after each.
    ///
    /// # Errors
    /// If there is no set, a set or a point does not suit the covariance, or a point has no mean.
    pub fn squared_errors(
        &self,
        space: &AnySpace,
        covariance: &mut dyn Covariance,
        observations: &Observations,
        (points, means): (&Points, &[f64]),
        with_noise: bool,
        mut progress: impl FnMut(),
    ) -> Result<Vec<f64>> {
        require!(!self.0.is_empty(), "there are no samples");
        require!(means.len() == points.len(), "there are {} means for {} points", means.len(), points.len());
        let own: Vec<_> = covariance.parameters().into_iter().map(|(_, value)| value).collect();
        let mut errors = vec![0.0; points.len()];
        let outcome = self.0.iter().try_for_each(|values| {
            covariance.set_parameters(values)?;
            let prediction = Posterior::with_jitter(space, covariance, observations)?.predict(points)?;
            for (at, error) in errors.iter_mut().enumerate() {
                let noise = if with_noise { covariance.noise(points.tasks()[at]) } else { 0.0 };
                let square = prediction.variance[at] + noise + (prediction.mean[at] - means[at]).powi(2);
                *error += square / self.0.len() as f64;
            }
            progress();
            Ok(())
        });
        covariance.set_parameters(&own)?;
        outcome.map(|()| errors)
    }
}
