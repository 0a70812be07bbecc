//! The outcomes of a run, and their formats.

mod json;
mod junit;

use std::fmt;

use crate::{Outcome, Verdict};

/// The outcomes of a run, in its order. It prints as each failure, and then the counts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// One for each case on each backend.
    pub outcomes: Vec<Outcome>,
}

impl FromIterator<Outcome> for Report {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        Self { outcomes: outcomes.into_iter().collect() }
    }
}

/// The numbers that passed, failed and were skipped.
fn counts<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> [usize; 3] {
    let mut counts = [0; 3];
    for outcome in outcomes {
        match outcome.verdict {
            Verdict::Passed(_) => counts[0] += 1,
            Verdict::Failed(_) => counts[1] += 1,
            Verdict::Skipped(_) => counts[2] += 1,
        }
    }
    counts
}

impl Report {
    /// The number of cases that passed.
    pub fn passed(&self) -> usize {
        counts(&self.outcomes)[0]
    }

    /// The number that failed.
    pub fn failed(&self) -> usize {
        counts(&self.outcomes)[1]
    }

    /// The number that a device could not run.
    pub fn skipped(&self) -> usize {
        counts(&self.outcomes)[2]
    }

    /// # Panics
    /// If a case failed, with the report as the message.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.failed() == 0, "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures = self.outcomes.iter().filter_map(|outcome| match &outcome.verdict {
            Verdict::Failed(failure) => Some((outcome, failure)),
            _ => None,
        });
        for (Outcome { backend, case, printed, .. }, failure) in failures.clone() {
            writeln!(f, "==== {case} on {backend}\n{failure}\n")?;
            if !printed.is_empty() {
                writeln!(f, "---- it printed\n{}\n", printed.trim_end())?;
            }
        }
        // The sources are long, so the reader who starts at the end finds the messages again.
        for (Outcome { backend, case, .. }, failure) in failures {
            writeln!(f, "FAIL {case} on {backend}: {}", failure.message.replace('\n', "\n    "))?;
        }
        let [passed, failed, skipped] = counts(&self.outcomes);
        write!(f, "{passed} passed, {failed} failed, {skipped} skipped")
    }
}
