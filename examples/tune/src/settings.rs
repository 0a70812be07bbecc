//! How to tune.

use einkorn::{AnySpace, Serial};

use crate::{History, Record, Values};

/// How configurations are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// After a pilot, each is where a Gaussian process expects the most improvement.
    #[default]
    Bayesian,
    /// Any that is allowed and untried.
    Random,
}

/// How a task learns from other tasks, fidelities and machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transfer {
    /// One process for all, by the linear coregionalization model. It learns how alike they are.
    #[default]
    Lcm,
    /// The mean of a process for each.
    Sum,
    /// Their mean with the weights that fit the task's own evaluations best.
    Regression,
    /// A process for each, on what the further ones miss.
    Stacking,
    /// It does not.
    None,
}

/// How a [`Tuner`](crate::Tuner) works.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) budget: usize,
    pub(crate) seed: u64,
    pub(crate) method: Method,
    pub(crate) transfer: Transfer,
    pub(crate) pilot: Option<usize>,
    pub(crate) machine: Option<String>,
    pub(crate) setup: Values,
    pub(crate) reuse: bool,
    pub(crate) sources: Vec<Record>,
    pub(crate) space: AnySpace,
}

impl Settings {
    /// The usual ones, for this many evaluations of each task. Those in the history count, and so do failures.
    pub fn new(budget: usize) -> Self {
        let (method, transfer) = Default::default();
        Self {
            budget,
            seed: 0,
            method,
            transfer,
            pilot: None,
            machine: None,
            setup: Values::new(),
            reuse: false,
            sources: Vec::new(),
            space: Serial::new().into(),
        }
    }

    /// The seed, by default 0. Tuners that share a history should have different ones.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// The use of other tasks' records.
    pub fn transfer(self, transfer: Transfer) -> Self {
        Self { transfer, ..self }
    }

    /// The evaluations of each task that are spread evenly before a model is used, even if other tasks are known.
    pub fn pilot(self, evaluations: usize) -> Self {
        Self { pilot: Some(evaluations), ..self }
    }

    /// This machine's name. Others' records then inform the model, but count for neither the budget nor the best.
    pub fn machine(self, name: impl Into<String>) -> Self {
        Self { machine: Some(name.into()), ..self }
    }

    /// What else the results depend on, such as a command or the checksum of an input. Each record keeps it, and a tuner
    /// refuses a history in which one of these names had another value.
    pub fn setup(self, setup: Values) -> Self {
        Self { setup, ..self }
    }

    /// Whether the history's records count though the setup or the constants have changed since.
    pub fn reuse(self, reuse: bool) -> Self {
        Self { reuse, ..self }
    }

    /// Adds another history to learn from. Its records are like another machine's, and are not copied to the tuner's own.
    pub fn source(mut self, history: &History) -> Self {
        let earlier = self.sources.iter().map(|record| record.setup + 1).max().unwrap_or(0);
        let first = self.sources.len();
        self.sources.extend_from_slice(history.records());
        self.sources[first..].iter_mut().for_each(|record| record.setup += earlier);
        self
    }

    /// Where the models are computed. By default that is the calling thread, which leaves the machine to the trials.
    pub fn space(self, space: impl Into<AnySpace>) -> Self {
        Self { space: space.into(), ..self }
    }
}
