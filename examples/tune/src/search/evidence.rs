//! The records that bear on a task.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;

use crate::model::{Series, squared_distance};
use crate::problem::{Domain, Loss};
use crate::ranking::{medians, ranked};
use crate::{Problem, Record, Values};

/// The other tasks that a model draws on, the nearest first.
const MAX_RELATED: usize = 11;
/// The observations of the task itself that a model takes, and those of all others together.
const MAX_OWN: usize = 400;
const MAX_OTHERS: usize = 330;
/// The squared distances of another setup, and of a task with other names.
const OTHER_SETUP: f64 = 0.01;
const OTHER_NAMES: f64 = 1e3;

/// Whose records count as a task's own. With no name, any machine's do.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'a>(pub Option<&'a str>);

impl Machine<'_> {
    pub fn made(self, record: &Record) -> bool {
        self.0.is_none_or(|name| record.is_from(name))
    }
}

/// The records of one task under one setup.
pub(crate) struct Group<'a> {
    pub task: &'a Values,
    pub label: u64,
    /// The medians of each configuration.
    pub records: Vec<Cow<'a, Record>>,
    /// Those that succeeded and have a place, with their features.
    pub successes: Vec<(Cow<'a, Record>, Vec<f64>)>,
}

impl Group<'_> {
    pub fn series(&self, loss: Loss<'_>) -> Series {
        self.successes
            .iter()
            .filter_map(|(record, features)| Some((features.clone(), loss.of(record)?)))
            .collect()
    }

    /// The successes that the problem accepts.
    pub fn accepted(&self, problem: &Problem) -> impl Iterator<Item = &Record> {
        self.successes.iter().map(|own| &*own.0).filter(|record| problem.accepts(record))
    }

    /// Those, from the best in its first objective on.
    pub fn ranked(&self, problem: &Problem) -> Vec<&Record> {
        ranked(self.accepted(problem), problem.first_loss())
    }
}

pub(crate) struct Evidence<'a> {
    pub own: Group<'a>,
    /// Other tasks, fidelities and setups with two successes or more, the nearest first.
    pub related: Vec<Group<'a>>,
}

impl<'a> Evidence<'a> {
    /// From records that each have a number for their setup, unless that is the run's own.
    pub fn gather(
        problem: &Problem,
        records: impl Iterator<Item = (&'a Record, Option<u64>)>,
        task: &'a Values,
    ) -> Self {
        let mut sorted = IndexMap::<_, Vec<_>>::from([((task, None, None), Vec::new())]);
        for (record, setup) in records.filter(|(record, _)| problem.describes(record)) {
            sorted.entry((&record.task, setup.map(|_| &record.machine), setup)).or_default().push(record);
        }
        let tasks = Domain::spanning(sorted.keys().map(|key| key.0));
        let here = tasks.features_of(task).unwrap_or_default();
        let mut groups = sorted.into_iter().map(|((task, elsewhere, setup), records)| {
            let mut hasher = DefaultHasher::new();
            (task, elsewhere).hash(&mut hasher);
            let label = hasher.finish() ^ setup.unwrap_or(0);
            let records = medians(records.into_iter());
            let succeeded = records.iter().filter(|record| record.failure.is_none());
            let successes = succeeded
                .filter_map(|record| Some((record.clone(), problem.domain.features_of(&record.parameters)?)))
                .collect();
            let distance =
                tasks.features_of(task).map_or(OTHER_NAMES, |there| squared_distance(&here, &there));
            (distance + elsewhere.map_or(0.0, |_| OTHER_SETUP), Group { task, label, records, successes })
        });
        let (_, own) = groups.next().expect("the task's own is first");
        let mut related: Vec<_> = groups.filter(|(_, group)| group.successes.len() >= 2).collect();
        related.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { own, related: related.into_iter().take(MAX_RELATED).map(|(_, group)| group).collect() }
    }

    /// The own, and then the related.
    pub fn groups(&self) -> impl Iterator<Item = &Group<'a>> + Clone {
        [&self.own].into_iter().chain(&self.related)
    }

    /// The best record of each related group.
    pub fn leads(&self, problem: &Problem) -> impl Iterator<Item = &Record> {
        self.related.iter().filter_map(|group| group.ranked(problem).first().copied())
    }

    /// An objective's observations in each group.
    pub fn series(&self, loss: Loss<'_>) -> Vec<Series> {
        let others =
            self.related.iter().map(|group| group.series(loss).thinned(MAX_OTHERS / self.related.len()));
        [self.own.series(loss).thinned(MAX_OWN)].into_iter().chain(others).collect()
    }
}
