//! The topics, from the simplest up. Each asks a little more of a backend than those before it.

use crate::support::Topic;

macro_rules! topics {
    ($($topic:ident),* $(,)?) => {
        pub(crate) static TOPICS: &[Topic] = &[$((stringify!($topic), $topic::CASES)),*];
    };
}

mod arithmetic;
mod arrays;
mod atomics;
mod callables;
mod complex;
mod containers;
mod control;
mod copies;
mod faults;
mod found;
mod functions;
mod graphs;
mod groups;
mod halves;
mod hints;
mod impls;
mod lanes;
mod language;
mod large;
mod launch;
mod linalg;
mod math;
mod memory;
mod model;
mod nested;
mod observers;
mod options;
mod ordering;
mod partitions;
mod parts;
mod policies;
mod proofs;
mod queues;
mod random;
mod ranges;
mod reductions;
mod scans;
mod scatter;
mod scratch;
mod selection;
mod sorting;
mod stopping;
mod tails;
mod teams;
mod teamwork;
mod types;
mod views;

topics![
    memory, launch, ranges, views, copies, arithmetic, math, control, language, functions, found, reductions,
    scans, atomics, faults, policies, types, impls, options, callables, halves, complex, random, arrays,
    scatter, partitions, lanes, tails, teams, nested, scratch, parts, groups, hints, proofs, ordering,
    queues, stopping, observers, linalg, selection, sorting, teamwork, containers, graphs, model, large,
];
