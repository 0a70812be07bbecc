//! L-BFGS-B, from the crate `basin`.

use std::cell::RefCell;

use basin::{BoxBounds, ConstraintDescription, ConstraintSet, Constraints, CostFunction, Executor};
use basin::{ConstraintSolveError, FirstOrderState, Gradient, Lbfgsb};

use crate::{Error, Result};

/// The pairs of steps that are remembered. They cost nothing beside a factorisation.
const MEMORY: usize = 30;
/// A run ends when no derivative is above the first, or a step gains less than the second.
const FLAT: f64 = 1e-7;
const GAIN: f64 = 1e-10;

/// The longest first step along an axis. That step is the gradient itself, which could leap over a narrow peak.
const FIRST_STEP: f64 = 0.02;

/// A value and its gradient.
type Objective<'a> = &'a mut dyn FnMut(&[f64]) -> Result<(f64, Vec<f64>)>;

struct Problem<'a> {
    low: Vec<f64>,
    high: Vec<f64>,
    objective: RefCell<Objective<'a>>,
    scale: f64,
}

impl Constraints for Problem<'_> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(&self.low), Some(&self.high)))
    }
}

impl CostFunction for Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Error;

    fn cost(&self, place: &Vec<f64>) -> Result<f64> {
        Ok(self.cost_and_gradient(place)?.0)
    }
}

impl Gradient for Problem<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, place: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.cost_and_gradient(place)?.1)
    }

    fn cost_and_gradient(&self, place: &Vec<f64>) -> Result<(f64, Vec<f64>)> {
        let (value, slopes) = self.objective.borrow_mut()(place)?;
        Ok((self.scale * value, slopes.into_iter().map(|slope| self.scale * slope).collect()))
    }
}

/// Descends from a start, and says whether that ended before the last iteration. The objective keeps what it finds.
pub(super) fn within(
    bounds: &[(f64, f64)],
    start: Vec<f64>,
    iterations: u32,
    objective: Objective<'_>,
) -> Result<bool> {
    let (low, high) = bounds.iter().copied().unzip();
    let scale = FIRST_STEP / objective(&start)?.1.into_iter().map(f64::abs).fold(FIRST_STEP, f64::max);
    let solver = Lbfgsb::new()
        .with_m_capacity(MEMORY)
        .with_absolute_projected_gradient_tolerance(scale * FLAT)
        .with_relative_cost_reduction_tolerance(scale * GAIN);
    let problem = Problem { low, high, objective: RefCell::new(objective), scale };
    let end = Executor::new(problem, solver, FirstOrderState::new(start)).max_iter(iterations.into()).run();
    let end = end.map_err(|error| match error {
        ConstraintSolveError::Evaluation(error) => error,
        other => Error::Invalid(format!("the search cannot start: {other}")),
    })?;
    Ok(end.iter() < iterations.into())
}
