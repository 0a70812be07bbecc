//! How a case ended.

use std::fmt;
use std::time::Duration;

use crate::{Backend, Case, Source, Speed, difference};

/// The kernels whose source a failure prints. A case stops at its first wrong value, so the last
/// ones matter, and among them may be the copy that fetched the result.
const SOURCES_SHOWN: usize = 3;

/// One run of a case on a backend.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The backend's name.
    pub backend: String,
    /// The case's name.
    pub case: String,
    /// How it ended.
    pub verdict: Verdict,
    /// The time that it took, with its compilations.
    pub time: Duration,
    /// What its kernels printed. Only the command collects that.
    pub printed: String,
}

impl Outcome {
    pub(crate) fn new(backend: &Backend, case: &Case, verdict: Verdict, time: Duration) -> Self {
        let (backend, case) = (backend.name().to_owned(), case.name().to_owned());
        Self { backend, case, verdict, time, printed: String::new() }
    }
}

/// The three ends of a case.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The answers were right. Only a workload has a speed.
    Passed(Option<Speed>),
    /// A value was wrong, or there was an error or a panic.
    Failed(Failure),
    /// The device says that it lacks a capability, which this names.
    Skipped(String),
}

impl Verdict {
    pub(crate) fn with_sources(self, sources: Vec<Source>) -> Self {
        match self {
            Self::Failed(failure) => Self::Failed(Failure { sources, ..failure }),
            other => other,
        }
    }
}

/// What went wrong. It prints as the message and the source of the last kernels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The error; or the input, both values and the line of the assertion.
    pub message: String,
    /// The kernels that were built for the case, in order. The host runs Rust, and has none.
    pub sources: Vec<Source>,
}

impl Failure {
    pub(crate) fn new(message: &str) -> Self {
        Self { message: difference::focus(message), sources: Vec::new() }
    }

    pub(crate) fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let count = self.sources.len();
        for (number, source) in self.sources.iter().enumerate().rev().take(SOURCES_SHOWN) {
            let Source { label, text } = source;
            write!(f, "\n\n---- source of kernel `{label}`, {} of {count}\n{}", number + 1, text.trim_end())?;
        }
        if count > SOURCES_SHOWN {
            write!(f, "\n\n---- EINKORN_DUMP=DIR writes the earlier kernels too")?;
        }
        Ok(())
    }
}
