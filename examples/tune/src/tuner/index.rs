//! The records that count for each task and level, kept up as they come so that a trial need not read them all.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::history::Provenance;
use crate::problem::Constraints;
use crate::search::{Machine, Region};
use crate::{History, Problem, Record, Values};

/// A task at one level of fidelity.
pub(super) struct Goal {
    /// As records have it.
    pub task: Values,
    pub region: Region,
    /// The places of its pilot, once they are needed.
    pub design: Vec<Vec<f64>>,
    pub tally: Tally,
}

#[derive(Default)]
pub(super) struct Tally {
    pub evaluations: usize,
    /// The measurements of each configuration.
    pub counts: IndexMap<Values, usize>,
    /// The place in the history of the last.
    pub latest: Option<usize>,
    /// By machine and configuration.
    repeats: IndexMap<(Option<String>, Values), Repeats>,
}

#[derive(Default)]
struct Repeats {
    places: Vec<usize>,
    /// If there are several.
    median: Option<Box<Record>>,
    /// Whether the median, and the configuration, are within today's ranges and constraints.
    is_candidate: bool,
}

impl Repeats {
    fn median<'a>(&'a self, records: &'a [Record]) -> &'a Record {
        self.median.as_deref().unwrap_or(&records[self.places[0]])
    }
}

impl Tally {
    /// The medians that today's ranges and constraints allow.
    pub fn candidates<'a>(&'a self, records: &'a [Record]) -> impl Iterator<Item = &'a Record> {
        self.repeats.values().filter(|own| own.is_candidate).map(|own| own.median(records))
    }

    /// Whether the configuration has been measured, and has not failed.
    pub fn has_succeeded(&self, records: &[Record], parameters: &Values) -> bool {
        self.repeats
            .iter()
            .any(|((_, own), repeats)| own == parameters && repeats.median(records).failure.is_none())
    }

    /// That of a record's configuration.
    pub fn median<'a>(&'a self, records: &'a [Record], record: &Record) -> &'a Record {
        self.repeats[&key(record)].median(records)
    }
}

fn key(record: &Record) -> (Option<String>, Values) {
    (record.machine.clone(), record.parameters.clone())
}

pub(super) struct RecordIndex {
    /// By task, and then by level.
    pub goals: Vec<Vec<Goal>>,
    numbers: HashMap<Values, [usize; 2]>,
    /// Whether each of the history's setups is the run's.
    owned: Vec<bool>,
    /// The history's, and the number of its records that have been entered.
    generation: u64,
    entered: usize,
}

impl RecordIndex {
    pub fn new(goals: Vec<Vec<Goal>>) -> Self {
        let numbers = goals.iter().enumerate().flat_map(|(task, levels)| {
            levels.iter().enumerate().map(move |(level, goal)| (goal.task.clone(), [task, level]))
        });
        Self { numbers: numbers.collect(), goals, owned: Vec::new(), generation: 0, entered: 0 }
    }

    /// The task and the level for which a record counts, if it is of the run's setup.
    pub fn goal_of(&self, problem: &Problem, machine: Machine<'_>, record: &Record) -> Option<[usize; 2]> {
        self.numbers.get(&record.task).copied().filter(|_| machine.made(record) && problem.describes(record))
    }

    pub fn owns(&self, record: &Record) -> bool {
        self.owned[record.setup]
    }

    /// Enters the records that are new.
    pub fn update(
        &mut self,
        history: &History,
        problem: &Problem,
        constraints: &Constraints,
        provenance: &Provenance,
        machine: Machine<'_>,
    ) {
        let owned: Vec<_> = history.setups().iter().map(|setup| provenance.fits(setup)).collect();
        if self.generation != history.generation() || !owned.starts_with(&self.owned) {
            self.goals.iter_mut().flatten().for_each(|goal| goal.tally = Tally::default());
            self.entered = 0;
        }
        self.generation = history.generation();
        self.owned = owned;

        let records = history.records();
        let mut touched = HashSet::new();
        for (place, record) in records.iter().enumerate().skip(self.entered) {
            let goal = self.goal_of(problem, machine, record).filter(|_| self.owns(record));
            let Some([task, level]) = goal else { continue };
            let tally = &mut self.goals[task][level].tally;
            tally.evaluations += 1;
            tally.latest = Some(place);
            *tally.counts.entry(record.parameters.clone()).or_default() += 1;
            let entry = tally.repeats.entry(key(record));
            touched.insert([task, level, entry.index()]);
            entry.or_default().places.push(place);
        }
        self.entered = records.len();

        for [task, level, number] in touched {
            let goal = &mut self.goals[task][level];
            let own = &mut goal.tally.repeats[number];
            let median = Record::median(&own.places.iter().map(|&place| &records[place]).collect::<Vec<_>>());
            own.is_candidate = problem.accepts(&median)
                && problem.domain.contains(&median.parameters)
                && constraints.allow(&goal.task, &median.parameters);
            own.median = if let Cow::Owned(median) = median { Some(median.into()) } else { None };
        }
    }
}
