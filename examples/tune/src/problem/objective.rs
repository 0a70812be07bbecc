//! The numbers that an evaluation gives.

use serde::{Deserialize, Serialize};

use crate::{Record, Value, Values};

const MAXIMIZE: &str = "maximize";

/// A number that each evaluation gives.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Objective {
    pub(crate) optimize: bool,
    #[serde(alias = "maximise")]
    pub(crate) maximize: bool,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
}

impl Default for Objective {
    fn default() -> Self {
        Self::minimize()
    }
}

impl Objective {
    /// One that should be as small as it can.
    pub fn minimize() -> Self {
        Self { optimize: true, maximize: false, min: None, max: None }
    }

    /// One that should be as large as it can.
    pub fn maximize() -> Self {
        Self { maximize: true, ..Self::minimize() }
    }

    /// One that only has to stay within a range, whose ends may be infinite.
    pub fn within(min: f64, max: f64) -> Self {
        Self {
            optimize: false,
            maximize: false,
            min: (min != f64::NEG_INFINITY).then_some(min),
            max: (max != f64::INFINITY).then_some(max),
        }
    }

    /// Whether it should be as small as it can.
    pub fn is_minimized(&self) -> bool {
        self.optimize && !self.maximize
    }

    pub(crate) fn allows(&self, value: f64) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}

/// An objective, negated if it is maximized, so that less is always better.
#[derive(Clone, Copy)]
pub(crate) struct Loss<'a> {
    pub name: &'a str,
    pub maximize: bool,
}

impl<'a> Loss<'a> {
    /// With the direction that a setup was tuned in. GPTune only minimizes.
    pub fn within(setup: &Values, name: &'a str) -> Self {
        Self { name, maximize: setup.get(&fact_name(name)) == Some(&MAXIMIZE.into()) }
    }

    /// What a setup keeps of it.
    pub fn fact(self) -> (String, Value) {
        (fact_name(self.name), if self.maximize { MAXIMIZE } else { "minimize" }.into())
    }

    /// It is its own inverse.
    pub fn signed(self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }

    pub fn of(self, record: &Record) -> Option<f64> {
        record.value(self.name).map(|value| self.signed(value))
    }
}

fn fact_name(objective: &str) -> String {
    format!("objective {objective}")
}
