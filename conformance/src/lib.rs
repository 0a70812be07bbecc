//! Runs the same kernels on any execution space, and checks each answer against plain Rust or a
//! known result.
//!
//! A driver joins in one line, as a test with `harness = false`, as a command of its own, or as a call:
//!
//! ```no_run
//! # use einkorn::driver::Driver;
//! use einkorn_conformance::{Backend, command, run, test};
//!
//! # fn join<Mine: Driver>(open_mine: fn() -> einkorn::Result<Mine>) {
//! test([Backend::driver("mine", open_mine)]);
//! command([Backend::driver("mine", open_mine)]);
//! run(&Backend::driver("mine", open_mine)).assert_passed();
//! # }
//! ```
//!
//! To choose the cases:
//!
//! ```
//! use einkorn_conformance::{Backend, Report, cases};
//!
//! let serial = Backend::named("serial");
//! let first_topic = cases().iter().filter(|case| case.name().starts_with("memory::"));
//! let report: Report = first_topic.map(|case| case.run(&serial)).collect();
//! assert!(report.passed() > 0 && report.failed() == 0, "{report}");
//! ```

#![deny(unsafe_code)]

mod backend;
mod case;
// The unit tests are of the runner, and need not compile the kernels a second time.
#[cfg(not(test))]
mod cases;
#[cfg(test)]
mod cases {
    pub(crate) static TOPICS: &[crate::support::Topic] = &[];
}
mod command;
mod difference;
mod harness;
mod outcome;
mod panics;
mod report;
mod sources;
#[cfg_attr(test, allow(unused))]
mod support;

pub use backend::Backend;
pub use case::{Case, cases};
pub use command::command;
pub use einkorn_workloads::{Need, Speed};
pub use harness::test;
pub use outcome::{Failure, Outcome, Verdict};
pub use report::Report;
pub use sources::Source;

/// What the suite holds a backend to, and the cases that check each point.
#[cfg(any(doc, doctest))]
#[doc = include_str!("../requirements.md")]
pub mod requirements {}

/// Runs every case that is not slow, in order, in this thread.
pub fn run(backend: &Backend) -> Report {
    cases().iter().filter(|case| !case.is_slow()).map(|case| case.run(backend)).collect()
}

/// Lists a topic's cases, each with its [`Need`]s: `cases![plain, wide[F64, TeamSize(256)]]`.
#[cfg(not(test))]
macro_rules! list {
    ($($case:ident $([$($need:ident $(($amount:expr))?),* $(,)?])?),* $(,)?) => {
        pub const CASES: &[einkorn_workloads::Entry<einkorn_workloads::Assertions>] = &[$((
            stringify!($case),
            &[$($($crate::Need::$need $(($amount))?),*)?],
            $case::<einkorn::AnySpace>,
        )),*];
    };
}
#[cfg(not(test))]
use list as cases;
