//! Every case, written once and run on each space.
//!
//! `EINKORN_TEST_SPACES` is a comma-separated list of the spaces to use; see [`spaces`].

#![forbid(unsafe_code)]

mod spaces;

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

mod copies;
mod views;

fn main() {
    let topics = topics!(copies, views);
    let mut trials = Vec::new();
    for space in spaces::chosen() {
        for (topic, cases) in topics {
            for &(name, case) in cases {
                let space = space.clone();
                // A queue reports a fault to whoever waits next, so each case has its own.
                trials.push(Trial::test(format!("{space}::{topic}::{name}"), move || Ok(case(&spaces::open(&space)?)?)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
