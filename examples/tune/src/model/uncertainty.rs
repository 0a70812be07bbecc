//! A fit to few observations explains them too well, so its process is too sure of itself.

use einkorn::AnySpace;
use einkorn_gp::{Kernel, Stationary};

use super::covariance::{search, usual_lengthscale};
use super::series::{observations, points};
use super::{Covariance, Normal, Posterior, Process, Series};
use crate::Result;

/// Sampling takes over a thousand factorisations.
const MAX_OBSERVATIONS: usize = 200;

/// The process at some points, with deviations that allow for all the covariances that the series does not rule out.
pub(crate) fn with_parameter_uncertainty(
    space: &AnySpace,
    likeliest: &Covariance,
    series: &Series,
    features: &[Vec<f64>],
) -> Result<Vec<Normal>> {
    let mut posteriors =
        Process::new(space, likeliest.clone(), std::slice::from_ref(series), 0)?.at(features)?;
    if !features.is_empty() && series.len() <= MAX_OBSERVATIONS {
        let means: Vec<_> = posteriors.iter().map(|own| own.mean).collect();
        for (posterior, error) in posteriors.iter_mut().zip(squared_errors(space, series, features, &means)?)
        {
            posterior.deviation = posterior.deviation.max(error.sqrt());
        }
    }
    Ok(posteriors)
}

/// The expected squared errors of some means, or none if the series settles its covariance.
fn squared_errors(
    space: &AnySpace,
    series: &Series,
    features: &[Vec<f64>],
    means: &[f64],
) -> Result<Vec<f64>> {
    let observations = observations(std::slice::from_ref(series))?;
    let inputs = observations.points().inputs();
    let lengthscale = 2.0 * usual_lengthscale(inputs);
    // A search expects little noise, which suits it and flatters a prediction.
    let noise = 1e-2;
    let fit = search()
        .bounds("variance", 1e-2, 1e4)
        .prior("variance", 2.0, 1.5)
        .prior("lengthscale", lengthscale, 1.0)
        .prior("noise", noise, 3.0);
    let mut covariance = Stationary {
        kernel: Kernel::Matern52,
        variance: 1.0,
        lengthscales: vec![lengthscale; inputs],
        noise,
    };
    let Some(samples) = fit.sample(space, &mut covariance, &observations, |_| ())? else {
        return Ok(Vec::new());
    };
    let points = points(features, vec![0; features.len()])?;
    Ok(samples.squared_errors(space, &mut covariance, &observations, (&points, means), false, || ())?)
}
