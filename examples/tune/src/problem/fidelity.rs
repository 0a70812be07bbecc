//! Cheaper, rougher evaluations.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Result, Value};

const MAX_LEVELS: usize = 8;

/// A setting that trades an evaluation's cost for its truth, such as the number of epochs.
///
/// Its levels are `max`, `max / eta`, and so on down to `min`. They are whole numbers if both ends are. A trial's task
/// has the level under this name, and only evaluations at `max` can be the best.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fidelity {
    pub(crate) name: String,
    min: Value,
    max: Value,
    #[serde(default = "usual_eta")]
    pub(crate) eta: u32,
}

fn usual_eta() -> u32 {
    2
}

impl Fidelity {
    /// Levels that halve from `max` to `min`.
    pub fn new(name: impl Into<String>, min: impl Into<Value>, max: impl Into<Value>) -> Self {
        Self { name: name.into(), min: min.into(), max: max.into(), eta: usual_eta() }
    }

    /// The ratio of two levels, which is also that of the configurations that reach them.
    pub fn eta(self, eta: u32) -> Self {
        Self { eta, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { name, min, max, eta } = self;
        let ordered =
            min.number().zip(max.number()).is_some_and(|(min, max)| 0.0 < min && min <= max && max < 1e15);
        require!(ordered, "the fidelity {name:?} goes from {min} to {max}, but needs 0 < min ≤ max < 1e15");
        require!((2..=16).contains(eta), "the eta of the fidelity {name:?} is {eta}, but must be 2 to 16");
        require!(
            self.levels().len() <= MAX_LEVELS,
            "the fidelity {name:?} has more than {MAX_LEVELS} levels: raise its min or its eta"
        );
        Ok(())
    }

    /// From the highest down.
    pub(crate) fn levels(&self) -> Vec<Value> {
        let least = self.min.number().unwrap_or(f64::NAN) * (1.0 - 1e-9);
        let levels = std::iter::successors(self.max.number(), |level| Some(level / f64::from(self.eta)));
        let value = |level: f64| match (&self.min, &self.max) {
            (Value::Int(_), Value::Int(_)) => Value::Int(level.round() as i64),
            _ => Value::Real(level),
        };
        levels.take_while(|&level| level >= least).take(MAX_LEVELS + 1).map(value).collect()
    }
}
