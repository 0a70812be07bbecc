//! The ladder. Each topic is a rung, and asks a little more of a backend than those before it.

use crate::case::Topic;

macro_rules! ladder {
    ($($topic:ident),* $(,)?) => {
        pub(crate) static LADDER: &[Topic] = &[$((stringify!($topic), $topic::CASES)),*];
    };
}

mod arithmetic;
mod arrays;
mod atomics;
mod callables;
mod control;
mod copies;
mod faults;
mod functions;
mod halves;
mod language;
mod large;
mod launch;
mod math;
mod memory;
mod observers;
mod options;
mod ordering;
mod partitions;
mod policies;
mod queues;
mod random;
mod ranges;
mod reductions;
mod scans;
mod scatter;
mod teams;
mod types;
mod views;

ladder![
    memory, launch, ranges, views, copies, arithmetic, math, control, language, functions, reductions, scans,
    atomics, faults, policies, types, options, callables, halves, random, arrays, scatter, partitions, teams,
    ordering, queues, observers, large,
];
