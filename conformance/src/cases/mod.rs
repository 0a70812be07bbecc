//! The ladder. Each topic is a rung, and asks a little more of a backend than those before it.

use crate::case::Topic;

macro_rules! ladder {
    ($($topic:ident),* $(,)?) => {
        pub(crate) static LADDER: &[Topic] = &[$((stringify!($topic), $topic::CASES)),*];
    };
}

mod arithmetic;
mod atomics;
mod control;
mod copies;
mod faults;
mod functions;
mod language;
mod large;
mod launch;
mod math;
mod memory;
mod observers;
mod ordering;
mod policies;
mod queues;
mod ranges;
mod reductions;
mod scans;
mod teams;
mod views;

ladder![
    memory, launch, ranges, views, copies, arithmetic, math, control, language, functions, reductions, scans,
    atomics, teams, faults, policies, ordering, queues, observers, large,
];
