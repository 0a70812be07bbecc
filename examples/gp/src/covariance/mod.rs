//! The covariance functions.

mod composite;
mod custom;
mod lcm;
mod stationary;

use std::ops::RangeInclusive;

use einkorn::{AnyMemory, AnySpace, ViewMut};

pub use self::composite::{Composite, Factor, Shape, Term};
pub use self::custom::Custom;
pub use self::lcm::Lcm;
pub use self::stationary::Stationary;
use crate::error::require;
use crate::kernels::{Cloud, Weights};
use crate::{Observations, Points, Result};

/// A covariance function with its parameters and its noise: [`Stationary`], [`Composite`], [`Lcm`] or [`Custom`].
pub trait Covariance: Family + Send + Sync {
    /// Each parameter's name and value, in the order of a gradient.
    fn parameters(&self) -> Vec<(String, f64)> {
        self.describe().into_iter().map(|parameter| (parameter.name, parameter.value)).collect()
    }

    /// Sets all parameters, in that order.
    ///
    /// # Errors
    /// Unless there is one value for each.
    fn set_parameters(&mut self, values: &[f64]) -> Result<()> {
        let slots = self.slots();
        require!(
            slots.len() == values.len(),
            "there are {} values for {} parameters",
            values.len(),
            slots.len()
        );
        slots.into_iter().zip(values).for_each(|(slot, &value)| *slot = value);
        Ok(())
    }
}

/// What a posterior and a fit ask of a covariance. No other crate can name it, which seals [`Covariance`].
pub trait Family {
    /// What tells it from another function with the same parameters.
    fn identity(&self) -> String {
        std::any::type_name::<Self>().to_owned()
    }

    fn describe(&self) -> Vec<Parameter>;

    /// The values, in the same order.
    fn slots(&mut self) -> Vec<&mut f64>;

    /// The numbers of inputs and of tasks, if the parameters agree on them.
    fn shape(&self) -> Result<(usize, usize)>;

    fn noise(&self, task: usize) -> f64;

    /// Sets `out[[i, j]]` to the covariance of point `i` of `rows` and point `j` of `columns`. With no columns they
    /// are the rows again, and only the upper triangle is needed.
    fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()>;

    /// The covariance of each point with itself.
    fn variances(&self, space: &AnySpace, points: &Cloud) -> Result<Vec<f64>>;

    /// The likelihood's derivative by each parameter's logarithm, or by the parameter itself if it is signed.
    fn derivatives(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Vec<f64>>;

    /// Where to look for each parameter. The shape suits the observations.
    fn searches(&self, observations: &Observations) -> Vec<Search>;
}

pub struct Parameter {
    pub name: String,
    pub value: f64,
    pub sign: Sign,
}

impl Parameter {
    fn new(name: impl Into<String>, value: f64, sign: Sign) -> Self {
        Self { name: name.into(), value, sign }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    NotNegative,
    Any,
}

/// Where a parameter may go, and where a restart may put it, as multiples of its natural size.
pub struct Search {
    pub unit: f64,
    pub bounds: RangeInclusive<f64>,
    pub starts: RangeInclusive<f64>,
    /// The steps of a search for each unit of the parameter's logarithm.
    pub stretch: f64,
}

impl Search {
    fn new(unit: f64, bounds: RangeInclusive<f64>, starts: RangeInclusive<f64>) -> Self {
        Self { unit, bounds, starts, stretch: 1.0 }
    }

    /// For a variance of the signal, given the targets' mean square and variance.
    fn signal((square, variance): (f64, f64)) -> Self {
        Self::new(square, 1e-8 * variance / square..=1e6, 0.3..=3.0)
    }

    fn noise((square, variance): (f64, f64)) -> Self {
        Self::new(variance, 1e-10..=10.0 * square / variance, 1e-3..=0.5)
    }

    /// For the lengthscale of one input.
    fn lengthscale(observations: &Observations, input: usize) -> Self {
        Self::lengthscale_among(observations, input, observations.points().inputs())
    }

    /// Among more inputs, points are further apart.
    fn lengthscale_among(observations: &Observations, input: usize, inputs: usize) -> Self {
        let spread = (inputs as f64).sqrt();
        let Some((range, unit)) = observations.widths(input) else {
            // The data say nothing of this input, so it is made to matter as little as it can.
            return Self::held(1e5 * observations.points().coordinates()[input].abs().max(1.0), 1.0);
        };
        Self::new(unit, 1e-5..=1e5 * range / unit, 0.02 * spread * spread.min(3.0)..=2.0 * spread)
    }

    fn held(unit: f64, multiple: f64) -> Self {
        Self::new(unit, multiple..=multiple, 1.0..=1.0)
    }

    /// The same, with its starts within a factor of 10 of a value.
    fn around(self, value: f64) -> Self {
        let multiple = (value / self.unit).clamp(*self.bounds.start(), *self.bounds.end());
        Self { starts: 0.1 * multiple..=10.0 * multiple, ..self }
    }

    /// The geometric middle of the starts.
    fn guess(&self) -> f64 {
        self.unit * (self.starts.start() * self.starts.end()).sqrt()
    }
}

/// Refuses parameters that make no covariance, or none for these points.
pub(crate) fn check(covariance: &dyn Covariance, points: &Points) -> Result<()> {
    let (inputs, tasks) = covariance.shape()?;
    require!(
        inputs == points.inputs(),
        "the covariance is for {inputs} inputs, but the points have {}",
        points.inputs()
    );
    let last = points.task_count() - 1;
    require!(last < tasks, "a point has task {last}, but the covariance has only the tasks below {tasks}");
    for Parameter { name, value, sign } in covariance.describe() {
        let (allowed, words) = match sign {
            Sign::Positive => (1e-150..=1e250, "positive, from 1e-150 to 1e250"),
            Sign::NotNegative => (0.0..=1e250, "from 0 to 1e250, since it is a variance"),
            Sign::Any => (-1e125..=1e125, "within ±1e125"),
        };
        require!(allowed.contains(&value), "`{name}` is {value:?}, but must be {words}");
    }
    Ok(())
}
