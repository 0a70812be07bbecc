//! The parameters of the greatest likelihood.

mod axis;
mod chain;
mod density;
mod minimise;
mod restarts;

use std::ops::Range;

use einkorn::AnySpace;
use einkorn::distributed::Communicator;
use einkorn::random::Philox;
use einkorn_table::quoted;

use self::axis::Axis;
use self::density::Density;
use self::restarts::Restarts;
use crate::covariance::check;
use crate::error::require;
use crate::memory::require_room;
use crate::{Covariance, Observations, Result, Samples};

/// With so many observations for each free parameter, and for each task, the parameters' own uncertainty no longer shows.
const ENOUGH: usize = 15;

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
    categories: Vec<Range<usize>>,
}

/// How far a [`Fit`] has come on this rank.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The optimiser's run that is under way, from 0.
    pub start: u32,
    /// The evaluations of this rank's restarts so far.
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
    /// The [jitter](crate::Posterior::jitter) that they need.
    pub jitter: f64,
    /// The evaluations of the likelihood and its gradient.
    pub evaluations: u64,
    /// Those of them that needed jitter.
    pub jittered: u64,
    /// Whether the best run ended before its limit of iterations.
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
    /// Its limit of iterations for each run of the optimiser.
    pub const ITERATIONS: u32 = 500;

    /// A search with the usual settings, and the seed 0.
    pub fn new() -> Self {
        Self {
            restarts: Self::RESTARTS,
            iterations: Self::ITERATIONS,
            seed: 0,
            bounds: Vec::new(),
            priors: Vec::new(),
            categories: Vec::new(),
        }
    }

    /// The optimiser's runs after the first, each from a random start.
    pub fn restarts(self, restarts: u32) -> Self {
        Self { restarts, ..self }
    }

    /// The most iterations of each run of the optimiser.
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

    /// Gives some neighbouring inputs one lengthscale, as suits the one-hot coding of a category.
    pub fn category(mut self, inputs: Range<usize>) -> Self {
        self.categories.push(inputs);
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
        progress: impl FnMut(Progress),
    ) -> Result<Fitted> {
        self.run_divided(&Communicator::solo(), space, covariance, observations, progress)
    }

    /// The same search with its restarts shared among ranks, each of which passes all the observations. It is collective.
    ///
    /// If their spaces are alike, every rank gets the result that one would alone. `progress` hears only of this rank's
    /// restarts, which may be none.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if the ranks' settings, covariances or observations differ. All ranks then fail, once each has
    /// ended its restarts. One that met no error of its own gets another's, as an [`einkorn::Error::Rank`] in [`Backend`](crate::Error::Backend).
    pub fn run_divided(
        &self,
        world: &Communicator,
        space: &AnySpace,
        covariance: &mut dyn Covariance,
        observations: &Observations,
        mut progress: impl FnMut(Progress),
    ) -> Result<Fitted> {
        let first = covariance.parameters();
        if world.size() > 1 {
            world.require_same("observations", &observations.bits().collect::<Vec<_>>())?;
            world.require_same(
                "a covariance and a search",
                &(covariance.identity(), format!("{self:?} {first:?}")),
            )?;
        }
        let neighbours = world.local_size().min(self.restarts as usize + 1);
        let axes = check(covariance, observations.points())
            .and_then(|()| require_room(space, observations.points().len(), neighbours))
            .and_then(|()| self.axes(covariance, observations));
        let axes = world.agree(axes)?;
        let first: Vec<_> = first.into_iter().map(|(_, value)| value).collect();

        let mut restarts = Restarts::new(self, Density { space, observations, axes: &axes }, &first);
        let mut starts = (0..=self.restarts).skip(world.rank()).step_by(world.size());
        let ran = starts.try_for_each(|start| restarts.run(start, covariance, &mut progress));
        let outcome = world.agree(ran).and_then(|()| restarts.best(world));
        covariance.set_parameters(outcome.as_ref().map_or(&first, |(values, _)| values))?;
        outcome.map(|(_, fitted)| fitted)
    }

    /// If the observations are too few to settle the parameters, draws sets of them from their posterior.
    ///
    /// They are few if there are under 15 for each free parameter, or for some task. The draws start from the covariance's
    /// parameters, which are left as they are, and keep within the bounds. A parameter with no [`prior`](Self::prior) gets a
    /// wide one that follows the data's magnitudes. `progress` hears the share of the work that is done.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn sample(
        &self,
        space: &AnySpace,
        covariance: &mut dyn Covariance,
        observations: &Observations,
        mut progress: impl FnMut(f64),
    ) -> Result<Option<Samples>> {
        let points = observations.points();
        check(covariance, points)?;
        let mut axes = self.axes(covariance, observations)?;
        let free = axes.iter().filter(|axis| !axis.is_held()).count();
        let is_small = |task| (1..ENOUGH).contains(&observations.count(task));
        if free == 0 || (points.len() >= ENOUGH * free && !(0..points.task_count()).any(is_small)) {
            return Ok(None);
        }
        axes.iter_mut().for_each(Axis::expect_vaguely);
        let own: Vec<_> = covariance.parameters().into_iter().map(|(_, value)| value).collect();
        let density = Density { space, observations, axes: &axes };
        // The restarts have the streams below.
        let draws = chain::draws(density, covariance, &own, Philox::new(self.seed, 1 << 32), &mut progress);
        covariance.set_parameters(&own)?;
        Ok(Some(Samples(draws?)))
    }

    fn axes(&self, covariance: &dyn Covariance, observations: &Observations) -> Result<Vec<Axis>> {
        let pairs = covariance.describe().into_iter().zip(covariance.searches(observations)).enumerate();
        let mut axes: Vec<_> =
            pairs.map(|(number, (parameter, search))| Axis::new(number, parameter, search)).collect();
        axes.dedup_by(|next, first| {
            let is_tied = first.input().zip(next.input()).is_some_and(|((rest, a), (other, b))| {
                rest == other
                    && self.categories.iter().any(|inputs| inputs.contains(&a) && inputs.contains(&b))
            });
            if is_tied {
                first.parameters.append(&mut next.parameters);
            }
            is_tied
        });
        type Setter = fn(&mut Axis, f64, f64) -> Result<()>;
        let bounds = self.bounds.iter().map(|bound| (bound, Axis::bound as Setter));
        for ((name, a, b), set) in
            bounds.chain(self.priors.iter().map(|prior| (prior, Axis::expect as Setter)))
        {
            let mut named = axes.iter_mut().filter(|axis| axis.answers_to(name)).peekable();
            let unknown = named.peek().is_none();
            named.try_for_each(|axis| set(axis, *a, *b))?;
            require!(!unknown, "there is no parameter {}: the first is `{}`", quoted(name), axes[0].name());
        }
        Ok(axes)
    }
}
