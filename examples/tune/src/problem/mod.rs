//! What is to be tuned.

mod constraint;
mod domain;
mod fidelity;
mod parameter;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub(crate) use self::constraint::Constraints;
use self::constraint::Predicate;
pub(crate) use self::domain::Domain;
pub use self::fidelity::Fidelity;
pub use self::parameter::Parameter;
use crate::error::require;
use crate::{Record, Result, Values};

const MAX_PARAMETERS: usize = 64;
const MAX_FEATURES: usize = 512;
const MAX_TASKS: usize = 256;
const MAX_OBJECTIVES: usize = 8;
const MAX_CONSTRAINTS: usize = 64;
const MAX_NAME: usize = 200;

/// The name of the one objective of a problem that names none.
const USUAL: &str = "y";

/// Parameters to choose, for each of some tasks, so that some objectives are least.
///
/// It deserializes from the keys of a problem file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    name: String,
    #[serde(rename = "parameters")]
    pub(crate) domain: Domain,
    #[serde(default)]
    tasks: Vec<Values>,
    #[serde(default)]
    objectives: IndexMap<String, Objective>,
    #[serde(default)]
    constraints: Vec<String>,
    #[serde(skip)]
    predicates: Vec<Predicate>,
    pub(crate) fidelity: Option<Fidelity>,
}

/// A number that each evaluation gives.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Objective {
    pub(crate) optimize: bool,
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
        Self { optimize: true, min: None, max: None }
    }

    /// One that only has to stay within a range, whose ends may be infinite.
    pub fn within(min: f64, max: f64) -> Self {
        Self {
            optimize: false,
            min: (min != f64::NEG_INFINITY).then_some(min),
            max: (max != f64::INFINITY).then_some(max),
        }
    }

    /// Whether it should be as small as it can.
    pub fn is_minimized(&self) -> bool {
        self.optimize
    }

    pub(crate) fn allows(&self, value: f64) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}

impl Problem {
    /// A problem with no parameters yet. Until it is given others it has one task with no values, and one objective, `y`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            domain: Domain::default(),
            tasks: Vec::new(),
            objectives: IndexMap::new(),
            constraints: Vec::new(),
            predicates: Vec::new(),
            fidelity: None,
        }
    }

    /// Adds a parameter, or replaces the one of this name.
    pub fn parameter(mut self, name: impl Into<String>, parameter: Parameter) -> Self {
        self.domain.0.insert(name.into(), parameter);
        self
    }

    /// Adds a task, such as a size of input. All have the same names, and each is tuned with the help of the others.
    pub fn task(mut self, task: Values) -> Self {
        self.tasks.push(task);
        self
    }

    /// Adds an objective. An [`Outcome`](crate::Outcome) has their values in this order.
    pub fn objective(mut self, name: impl Into<String>, objective: Objective) -> Self {
        self.objectives.insert(name.into(), objective);
        self
    }

    /// Adds a condition on the parameters and the task, such as `tile * 4 <= n and mode != 'rows'`.
    pub fn constraint(mut self, expression: impl Into<String>) -> Self {
        self.constraints.push(expression.into());
        self
    }

    /// Adds such a condition in Rust. A history does not keep it.
    pub fn constraint_fn(mut self, allows: impl Fn(&Values) -> bool + Send + Sync + 'static) -> Self {
        self.predicates.push(Predicate(Arc::new(allows)));
        self
    }

    /// Tunes by GPTuneBand: many cheap evaluations, of which the best are repeated at higher levels.
    pub fn fidelity(self, fidelity: Fidelity) -> Self {
        Self { fidelity: Some(fidelity), ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parameters, by name.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Parameter)> {
        self.domain.names().zip(self.domain.0.values())
    }

    /// Its tasks, of which there is at least one.
    pub fn tasks(&self) -> Vec<Values> {
        if self.tasks.is_empty() { vec![Values::new()] } else { self.tasks.clone() }
    }

    /// Its objectives by name, of which there is at least one.
    pub fn objectives(&self) -> Vec<(&str, Objective)> {
        let usual = self.objectives.is_empty().then_some((USUAL, Objective::minimize()));
        self.objectives.iter().map(|(name, own)| (name.as_str(), *own)).chain(usual).collect()
    }

    /// The names that a trial has values for: the task's, the fidelity's and the parameters'.
    pub fn names(&self) -> Vec<&str> {
        let task = self.tasks.first().into_iter().flat_map(Values::names);
        task.chain(self.fidelity.iter().map(|own| own.name.as_str())).chain(self.domain.names()).collect()
    }

    pub(crate) fn minimized(&self) -> Vec<&str> {
        self.objectives().into_iter().filter(|(_, own)| own.optimize).map(|(name, _)| name).collect()
    }

    /// A task at each level of fidelity, from the highest down, as records have it.
    pub(crate) fn levels(&self, task: &Values) -> Vec<Values> {
        let Some(fidelity) = &self.fidelity else { return vec![task.clone()] };
        fidelity.levels().into_iter().map(|level| task.clone().with(&fidelity.name, level)).collect()
    }

    /// Whether a record is an evaluation of these parameters for these objectives, whatever their ranges were.
    pub fn describes(&self, record: &Record) -> bool {
        !record.is_waiting()
            && record.parameters.has_names(self.domain.names())
            && self.objectives().iter().all(|(name, _)| record.objectives().any(|own| own == *name))
    }

    /// Whether an evaluation succeeded, with each objective in its range.
    pub fn accepts(&self, record: &Record) -> bool {
        let allows = |(name, own): &(&str, Objective)| match record.value(name) {
            Some(value) => own.allows(value),
            None => record.failure.is_none() && own.min.or(own.max).is_none(),
        };
        self.objectives().iter().all(allows)
    }

    pub(crate) fn constraints(&self) -> Result<Constraints> {
        Constraints::new(&self.constraints, &self.predicates, &self.names())
    }

    /// Refuses parameters that cannot be modelled.
    pub(crate) fn check_domain(&self) -> Result<()> {
        let count = self.domain.len();
        require!(
            (1..=MAX_PARAMETERS).contains(&count),
            "the problem has {count} parameters, but must have 1 to {MAX_PARAMETERS}"
        );
        self.parameters().try_for_each(|(name, parameter)| parameter.check(name))?;
        let features = self.domain.features(&vec![0.5; count]).len();
        require!(
            features <= MAX_FEATURES,
            "the problem has {features} ranges and categories in all, but the most is {MAX_FEATURES}"
        );
        Ok(())
    }

    /// Refuses a problem that is malformed. Whether its constraints can be met is left to a tuner.
    pub fn check(&self) -> Result<()> {
        for (what, count, most) in [
            ("tasks", self.tasks.len(), MAX_TASKS),
            ("values in a task", self.tasks.first().map_or(0, |task| task.names().len()), MAX_PARAMETERS),
            ("objectives", self.objectives.len(), MAX_OBJECTIVES),
            ("constraints", self.constraints.len(), MAX_CONSTRAINTS),
        ] {
            require!(count <= most, "the problem has {count} {what}, but the most is {most}");
        }
        let (names, mut seen) = (self.names(), HashSet::new());
        for name in
            names.iter().copied().chain(self.objectives.keys().map(String::as_str)).chain([self.name()])
        {
            require!(
                (1..=MAX_NAME).contains(&name.len()),
                "a name has {} bytes, but must have 1 to {MAX_NAME}",
                name.len()
            );
        }
        for name in names {
            require!(
                seen.insert(name),
                "{name:?} names more than one of a parameter, a task's value and the fidelity"
            );
        }
        self.check_domain()?;
        self.fidelity.iter().try_for_each(Fidelity::check)?;
        for (number, task) in self.tasks.iter().enumerate() {
            require!(
                task.has_names(self.tasks[0].names()),
                "the tasks {} and {task} differ in their names",
                self.tasks[0]
            );
            require!(!self.tasks[..number].contains(task), "the task {task} is listed twice");
            let finite = task.iter().all(|(_, value)| value.number().is_none_or(f64::is_finite));
            require!(finite, "the task {task} has a number that is not finite");
        }
        for (name, Objective { min, max, .. }) in self.objectives() {
            let finite = min.into_iter().chain(max).all(f64::is_finite);
            require!(
                finite && min.zip(max).is_none_or(|(min, max)| min <= max),
                "the range of the objective {name:?} is empty or not finite"
            );
        }
        require!(!self.minimized().is_empty(), "no objective is to be optimized");
        self.constraints().map(drop)
    }
}
