//! One evaluation of a configuration.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::Values;

/// GPTune's name for a machine that has none.
pub(crate) const UNNAMED: &str = "Unknown";

/// One evaluation, or the medians of a configuration's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// The task, with the level of any [`Fidelity`](crate::Fidelity).
    pub task: Values,
    /// The configuration.
    pub parameters: Values,
    /// Why it gave no result.
    pub failure: Option<String>,
    /// The machine, if it was named.
    pub machine: Option<String>,
    /// How it was chosen, in GPTune's words: `Pilot`, `SLA_GP`, `MLA_LCM` and so on.
    pub modeling: Option<String>,
    /// Its place among the history's [`setups`](crate::History::setups).
    pub setup: usize,
    /// The evaluations that it stands for.
    pub measurements: usize,
    pub(crate) results: IndexMap<String, Option<f64>>,
    pub(crate) uid: Option<String>,
}

impl Record {
    /// An objective's value, unless the evaluation failed or has yet to be made.
    pub fn value(&self, objective: &str) -> Option<f64> {
        self.results.get(objective).copied().flatten().filter(|_| self.failure.is_none())
    }

    /// Whether this machine made it. One with no name is `Unknown`, as in the file.
    pub fn is_from(&self, machine: &str) -> bool {
        self.machine.as_deref().unwrap_or(UNNAMED) == machine
    }

    /// The names of its objectives.
    pub fn objectives(&self) -> impl Iterator<Item = &str> {
        self.results.keys().map(String::as_str)
    }

    /// Whether it has `null` for a result, as GPTune writes for an outside script to fill in.
    pub fn is_waiting(&self) -> bool {
        self.failure.is_none() && (self.results.is_empty() || self.results.values().any(Option::is_none))
    }

    /// Of one or more measurements of a configuration, each objective's median. If most failed, so does this.
    pub(crate) fn median<'a>(repeats: &[&'a Self]) -> Cow<'a, Self> {
        if let [only] = repeats {
            return Cow::Borrowed(only);
        }
        let (successes, failures): (Vec<&Self>, _) = repeats.iter().partition(|own| own.failure.is_none());
        let typical = if failures.len() > successes.len() { failures[0] } else { successes[0] };
        let mut median = Self { measurements: repeats.len(), ..typical.clone() };
        for (name, result) in &mut median.results {
            let mut values: Vec<_> = successes.iter().filter_map(|own| own.value(name)).collect();
            values.sort_unstable_by(f64::total_cmp);
            *result =
                values.get(values.len() / 2).map(|upper| upper.midpoint(values[(values.len() - 1) / 2]));
        }
        Cow::Owned(median)
    }
}
