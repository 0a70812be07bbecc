//! The parameters of the greatest likelihood.

mod axis;
mod minimise;

use einkorn::AnySpace;
use einkorn::random::Philox;

use self::axis::Axis;
use crate::covariance::check;
use crate::error::{quoted, require};
use crate::{Covariance, Error, Observations, Posterior, Result};

/// A search by L-BFGS-B, from the covariance's own parameters and then from random ones.
///
/// Bounds and restarts follow the data's magnitudes, so units do not matter.
#[derive(Clone, Debug)]
pub struct Fit {
    restarts: u32,
    iterations: u32,
    seed: u64,
    bounds: Vec<(String, f64, f64)>,
    priors: Vec<(String, f64, f64)>,
}

/// How far a [`Fit`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The climb that is under way, from 0.
    pub start: u32,
    /// The evaluations of all climbs so far.
    pub evaluations: u64,
    /// The likelihood of the best among them.
    pub log_marginal_likelihood: f64,
}

/// How a [`Fit`] ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// That of the parameters which were found.
    pub log_marginal_likelihood: f64,
    /// The logarithm of their [priors](Fit::prior)' density, as a share of its greatest.
    pub log_prior: f64,
    /// The [jitter](Posterior::jitter) that they need.
    pub jitter: f64,
    /// The evaluations of the likelihood and its gradient.
    pub evaluations: u64,
    /// Those of them that needed jitter.
    pub jittered: u64,
    /// Whether the best climb ended before its limit of iterations.
    pub converged: bool,
    /// The names of the parameters that ended on a bound, and were not held there.
    pub on_bounds: Vec<String>,
}

impl Default for Fit {
    fn default() -> Self {
        Self::new()
    }
}

impl Fit {
    /// The restarts of a new search.
    pub const RESTARTS: u32 = 5;
    /// Its limit of iterations for each climb.
    pub const ITERATIONS: u32 = 500;

    /// A search with the usual settings, and the seed 0.
    pub fn new() -> Self {
        Self {
            restarts: Self::RESTARTS,
            iterations: Self::ITERATIONS,
            seed: 0,
            bounds: Vec::new(),
            priors: Vec::new(),
        }
    }

    /// The climbs after the first.
    pub fn restarts(self, restarts: u32) -> Self {
        Self { restarts, ..self }
    }

    /// The most iterations of each climb.
    pub fn iterations(self, iterations: u32) -> Self {
        Self { iterations, ..self }
    }

    /// The seed of the restarts.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Bounds for one parameter, such as `lengthscale_2`, or for all of a name, such as `lengthscale`. Equal bounds
    /// hold it fixed, and later ones win.
    pub fn bounds(mut self, name: &str, low: f64, high: f64) -> Self {
        self.bounds.push((name.to_owned(), low, high));
        self
    }

    /// A prior for parameters that are named as for [`bounds`](Self::bounds). It is normal for a signed one, and for the
    /// logarithm of any other. The search then finds the posterior's mode, which few observations mislead less.
    pub fn prior(mut self, name: &str, median: f64, deviation: f64) -> Self {
        self.priors.push((name.to_owned(), median, deviation));
        self
    }

    /// Leaves the best parameters in the covariance, and calls `progress` after each evaluation.
    ///
    /// # Errors
    /// If a bound or a prior suits no parameter, or no start has a likelihood. The covariance is then as it was.
    pub fn run(
        &self,
        space: &AnySpace,
        covariance: &mut dyn Covariance,
        observations: &Observations,
        mut progress: impl FnMut(Progress),
    ) -> Result<Fitted> {
        check(covariance, observations.points())?;
        let (axes, first) = (self.axes(covariance, observations)?, covariance.parameters());
        let first: Vec<_> = first.into_iter().map(|(_, value)| value).collect();
        let outcome = self.search(space, covariance, observations, &axes, &first, &mut progress);
        covariance.set_parameters(outcome.as_ref().map_or(&first, |(values, _)| values))?;
        outcome.map(|(_, fitted)| fitted)
    }

    fn axes(&self, covariance: &dyn Covariance, observations: &Observations) -> Result<Vec<Axis>> {
        let pairs = covariance.describe().into_iter().zip(covariance.searches(observations));
        let mut axes: Vec<_> = pairs.map(|(parameter, search)| Axis::new(parameter, search)).collect();
        type Setter = fn(&mut Axis, f64, f64) -> Result<()>;
        let bounds = self.bounds.iter().map(|bound| (bound, Axis::bound as Setter));
        for ((name, a, b), set) in
            bounds.chain(self.priors.iter().map(|prior| (prior, Axis::expect as Setter)))
        {
            let mut named = axes.iter_mut().filter(|axis| axis.answers_to(name)).peekable();
            let unknown = named.peek().is_none();
            named.try_for_each(|axis| set(axis, *a, *b))?;
            require!(!unknown, "there is no parameter {}: the first is `{}`", quoted(name), axes[0].name);
        }
        Ok(axes)
    }

    fn search(
        &self,
        space: &AnySpace,
        covariance: &mut dyn Covariance,
        observations: &Observations,
        axes: &[Axis],
        first: &[f64],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(Vec<f64>, Fitted)> {
        let mut fitted = Fitted {
            log_marginal_likelihood: f64::NEG_INFINITY,
            log_prior: 0.0,
            jitter: 0.0,
            evaluations: 0,
            jittered: 0,
            converged: true,
            on_bounds: Vec::new(),
        };
        let (mut best, mut highest, mut failure) = (None, f64::NEG_INFINITY, None);
        let values =
            |place: &[f64]| -> Vec<_> { axes.iter().zip(place).map(|(axis, &at)| axis.value(at)).collect() };
        let bounds: Vec<_> = axes.iter().map(Axis::limits).collect();
        // For each observation the likelihood is near 1, which the tolerances assume.
        let weight = -1.0 / observations.points().len() as f64;

        for start in 0..=self.restarts {
            let mut random = Philox::new(self.seed, start.into());
            let level = (f64::from(start) * 0.618_033_988_749_895).fract();
            let place = axes.iter().zip(first).map(|(axis, &value)| match start {
                0 => axis.place(value),
                _ => axis.draw(level, random.uniform()),
            });
            let before = highest;
            let climb = minimise::within(&bounds, place.collect(), self.iterations, &mut |place| {
                covariance.set_parameters(&values(place))?;
                let posterior = Posterior::with_jitter(space, covariance, observations)?;
                let (likelihood, jitter) = (posterior.log_marginal_likelihood(), posterior.jitter());
                fitted.evaluations += 1;
                fitted.jittered += u64::from(jitter > 0.0);
                let priors: Vec<_> = axes.iter().zip(place).map(|(axis, &at)| axis.log_prior(at)).collect();
                let height = likelihood + priors.iter().map(|prior| prior.0).sum::<f64>();
                if height > highest {
                    (highest, fitted.log_prior) = (height, height - likelihood);
                    (fitted.log_marginal_likelihood, fitted.jitter, best) =
                        (likelihood, jitter, Some(place.to_vec()));
                }
                let Fitted { evaluations, log_marginal_likelihood, .. } = fitted;
                progress(Progress { start, evaluations, log_marginal_likelihood });
                let slopes = axes.iter().zip(posterior.into_derivatives()?).zip(priors);
                let slopes = slopes.map(|((axis, slope), prior)| weight * (axis.slope(slope) + prior.1));
                Ok((weight * height, slopes.collect()))
            });
            match climb {
                Ok(converged) if highest > before => fitted.converged = converged,
                Ok(_) => {}
                // Another start may fare better.
                Err(error @ (Error::NotPositiveDefinite { .. } | Error::Invalid(_))) => {
                    failure = failure.or(Some(error))
                }
                Err(error) => return Err(error),
            }
        }
        let best = best.ok_or_else(|| failure.expect("a climb evaluates its start, or fails"))?;
        let stopped = axes.iter().zip(&best).filter(|(axis, at)| axis.stops(**at));
        fitted.on_bounds = stopped.map(|(axis, _)| axis.name.clone()).collect();
        Ok((values(&best), fitted))
    }
}
