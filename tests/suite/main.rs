//! Every case, written once and run on each space.
//!
//! `EINKORN_TEST_SPACES` is a comma-separated list of the spaces to use; see [`spaces`]. The topic
//! `huge` takes minutes, and runs with `--include-ignored`.

#![forbid(unsafe_code)]

mod arithmetic;
mod atomics;
mod control;
mod copies;
mod faults;
mod functions;
mod huge;
mod language;
mod large;
mod math;
mod ordering;
mod ranges;
mod reductions;
mod scans;
mod spaces;
mod support;
mod teams;
mod views;

use einkorn::{AnySpace, Result};
use libtest_mimic::{Arguments, Trial};

type Case = (&'static str, fn(&AnySpace) -> Result<()>);

/// Lists a file's cases.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[$crate::Case] = &[$((stringify!($case), $case::<einkorn::AnySpace>)),*];
    };
}
use cases;

macro_rules! topics {
    ($($topic:ident),*) => {
        [$((stringify!($topic), $topic::CASES)),*]
    };
}

fn main() {
    let topics = topics!(
        ranges, views, copies, control, language, functions, arithmetic, math, reductions, scans, atomics,
        teams, faults, ordering, large, huge
    );
    let mut trials = Vec::new();
    for space in spaces::chosen() {
        for (topic, cases) in topics {
            for &(name, case) in cases {
                let space = space.clone();
                // A queue reports a fault to whoever waits next, so each case has its own.
                let trial = Trial::test(format!("{space}::{topic}::{name}"), move || {
                    Ok(case(&spaces::open(&space)?)?)
                });
                trials.push(trial.with_ignored_flag(topic == "huge"));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
