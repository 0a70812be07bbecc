//! Covariances for features of order 1 and values of deviation 1.
//!
//! A tuner has few observations, so each parameter has a prior.

use einkorn::AnySpace;
use einkorn_gp::{Fit, Fitted, Kernel, Lcm, Stationary};

use super::Series;
use super::series::observations;
use crate::Result;

/// The optimiser stops here, near enough to its optimum.
const ITERATIONS: u32 = 40;
/// Two starts for several tasks: loosely related, and nearly the same. Each has a coarse and a fine latent function, with
/// its lengthscale as a share of the usual one, each task's weight on it, and the variance of a task's own at that scale.
const STARTS: [[[f64; 3]; 2]; 2] =
    [[[1.0, 0.6, 0.3], [0.25, 0.3, 0.3]], [[3.0, 1.5, 0.01], [1.0, 0.3, 0.003]]];
/// A latent function of this lengthscale is a constant.
const FLAT: f64 = 1e3;

/// What one task's objective is taken to be like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Smoothness {
    /// With every derivative.
    Analytic,
    /// With two.
    Smooth,
    /// With two, and few turns across the whole range.
    Trend,
    /// With none, and with detail that is finer than the observations' spacing.
    Rough,
}

#[derive(Clone, Debug)]
pub(crate) enum Covariance {
    Single(Stationary),
    Shared(Lcm),
}

/// Among more inputs, points are further apart, and each input matters less.
pub(super) fn usual_lengthscale(inputs: usize) -> f64 {
    0.1 * (inputs as f64).powf(0.8)
}

pub(super) fn search() -> Fit {
    Fit::new().restarts(0).iterations(ITERATIONS).bounds("lengthscale", 1e-3, 1e2).bounds("noise", 1e-8, 2.0)
}

impl Covariance {
    /// The most probable for one task.
    pub fn single(space: &AnySpace, smoothness: Smoothness, series: &Series) -> Result<(Self, Fitted)> {
        let observations = observations(std::slice::from_ref(series))?;
        let inputs = observations.points().inputs();
        let (kernel, stretch) = match smoothness {
            Smoothness::Analytic => (Kernel::Rbf, 1.0),
            Smoothness::Smooth => (Kernel::Matern52, 1.0),
            Smoothness::Trend => (Kernel::Matern52, 2.0 / usual_lengthscale(inputs)),
            Smoothness::Rough => (Kernel::Matern12, (0.15 * (inputs as f64).sqrt()).min(1.0)),
        };
        let usual = stretch * usual_lengthscale(inputs);
        let fit = search()
            .bounds("variance", 1e-2, 1e4)
            .prior("variance", 1.0, 1.0)
            .prior("lengthscale", usual, 1.0)
            .prior("noise", 1e-5, 3.0);
        let optimise = |stretch: f64, noise| {
            let mut covariance =
                Stationary { kernel, variance: 1.0, lengthscales: vec![stretch * usual; inputs], noise };
            fit.run(space, &mut covariance, &observations, |_| ()).map(|fitted| (covariance, fitted))
        };
        // Wiggles can be detail or noise, and the optimiser keeps to the explanation that it starts with.
        let (covariance, fitted) = more_probable([optimise(0.3, 1e-5)?, optimise(1.5, 3e-2)?]);
        Ok((Self::Single(covariance), fitted))
    }

    /// The most probable for several tasks, which are expected to rise and fall together, each about its own level.
    pub fn shared(space: &AnySpace, series: &[Series]) -> Result<(Self, Fitted)> {
        let observations = observations(series)?;
        let tasks = series.len();
        let inputs = observations.points().inputs();
        let optimise = |latents: [[f64; 3]; 2]| {
            let mut lcm = Lcm {
                lengthscales: vec![vec![FLAT; inputs]],
                variance: vec![1.0; latents.len() + 1],
                kappa: vec![vec![1.0; tasks]],
                noise: vec![1e-2; tasks],
                w: vec![vec![0.0; tasks]],
            };
            let fit = search().bounds("kappa", 1e-6, 1e2).prior("noise", 1e-3, 1.5);
            let mut fit =
                fit.bounds("lengthscale_0", FLAT, FLAT).bounds("kappa_0", 1.0, 1.0).bounds("w_0", 0.0, 0.0);
            for (q, [share, w, kappa]) in (1..).zip(latents) {
                let lengthscale = share * usual_lengthscale(inputs);
                lcm.lengthscales.push(vec![lengthscale; inputs]);
                lcm.kappa.push(vec![kappa; tasks]);
                lcm.w.push(vec![w; tasks]);
                for (name, median, deviation) in
                    [("lengthscale", lengthscale, 1.0), ("kappa", kappa, 1.0), ("w", w, 0.4)]
                {
                    fit = fit.prior(&format!("{name}_{q}"), median, deviation);
                }
            }
            fit.run(space, &mut lcm, &observations, |_| ()).map(|fitted| (lcm, fitted))
        };
        let (lcm, fitted) = more_probable([optimise(STARTS[0])?, optimise(STARTS[1])?]);
        Ok((Self::Shared(lcm), fitted))
    }
}

/// The logarithm of its posterior density, but for a constant.
pub(super) fn log_posterior(fitted: &Fitted) -> f64 {
    fitted.log_marginal_likelihood + fitted.log_prior
}

fn more_probable<C>([a, b]: [(C, Fitted); 2]) -> (C, Fitted) {
    if log_posterior(&a.1) >= log_posterior(&b.1) { a } else { b }
}
