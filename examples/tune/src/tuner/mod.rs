//! Ask and tell.

mod continuation;
mod index;
mod proposal;
mod run;
mod schedule;
mod trial;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use einkorn::random::Philox;

use self::index::{Goal, RecordIndex, Tally};
use self::proposal::{Choice, Proposal};
use self::schedule::Turn;
pub use self::trial::{Outcome, Trial};
use crate::error::{invalid, require};
use crate::history::{Measurement, Provenance};
use crate::model::FitCache;
use crate::problem::Constraints;
use crate::ranking::{best_of, confirmed, pareto_set, ranked};
use crate::search::{Evidence, Machine, Region, Search, Tried};
use crate::{History, Problem, Record, Result, Settings, Values};

const MAX_BUDGET: usize = 100_000;

/// Proposes configurations for a problem's tasks in turn, until each has had its budget.
///
/// All that it knows is in its history, so a new tuner on the same file goes on where this one stopped.
pub struct Tuner {
    problem: Problem,
    settings: Settings,
    history: History,
    constraints: Constraints,
    /// As it was at the start.
    provenance: Provenance,
    /// With what the last evaluation showed.
    latest: Provenance,
    index: RecordIndex,
    pending: Vec<Trial>,
    fits: FitCache,
    /// For each task, the level and the configuration of its last trial that was no repeat.
    newest: HashMap<usize, (usize, Values)>,
}

impl std::fmt::Debug for Tuner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tuner")
            .field("problem", &self.problem)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

/// A tuner that is dropped early leaves no record in the journal, where GPTune would not look.
impl Drop for Tuner {
    fn drop(&mut self) {
        _ = self.history.save(&self.problem);
    }
}

/// The streams of random numbers that each task and level has.
enum Stream {
    Region,
    Pilot,
    Proposal(usize),
}

fn random(seed: u64, [task, level]: [usize; 2], stream: Stream) -> Philox {
    let number = match stream {
        Stream::Region => 0,
        Stream::Pilot => 1,
        Stream::Proposal(number) => 2 + number as u64,
    };
    Philox::new(seed, number << 16 | (task as u64) << 8 | level as u64)
}

fn under_way(pending: &[Trial], goal: [usize; 2]) -> Vec<&Values> {
    pending.iter().filter(|trial| trial.goal == goal).map(|trial| &trial.parameters).collect()
}

impl Tuner {
    /// # Errors
    /// If the problem is malformed, or a task has no configuration that meets the constraints, or the history's
    /// records are another problem's or another [setup](Settings::setup)'s. Nothing is written.
    pub fn new(problem: Problem, history: History, settings: Settings) -> Result<Self> {
        problem.check()?;
        for (what, count) in [("budget", settings.budget), ("pilot", settings.pilot.unwrap_or(0))] {
            require!(count <= MAX_BUDGET, "the {what} is {count} evaluations, but the most is {MAX_BUDGET}");
        }
        let constraints = problem.constraints()?;
        let goals = problem.tasks().into_iter().enumerate().map(|(number, task)| {
            let goal = |(level, task)| {
                let random = &mut random(settings.seed, [number, level], Stream::Region);
                let region = Region::find(&problem.domain, &constraints, &task, random)?;
                Ok(Goal { task, region, design: Vec::new(), tally: Tally::default() })
            };
            problem.levels(&task).into_iter().enumerate().map(goal).collect()
        });
        let index = RecordIndex::new(goals.collect::<Result<_>>()?);
        let machine = Machine(settings.machine.as_deref());
        let counting = history.records().iter().filter(|own| index.goal_of(&problem, machine, own).is_some());
        let name = problem.name();
        let last = history.problem();
        require!(
            history.name().is_none() || last.name() == name || counting.clone().next().is_none(),
            "the history is of {:.200?}, whose evaluations would count for {name:?}: use that name, or another history",
            last.name()
        );
        let provenance =
            continuation::provenance(&problem, &settings, &history, counting.map(|own| own.setup))?;
        let mut tuner = Self {
            problem,
            settings,
            history,
            constraints,
            latest: provenance.clone(),
            provenance,
            index,
            pending: Vec::new(),
            fits: FitCache::default(),
            newest: HashMap::new(),
        };
        tuner.update();
        Ok(tuner)
    }

    fn update(&mut self) {
        let machine = Machine(self.settings.machine.as_deref());
        self.index.update(&self.history, &self.problem, &self.constraints, &self.latest, machine);
    }

    /// The next trial, or `None` if the results and the trials under way fill each task's budget.
    ///
    /// Ask again before telling to have several under way. They will be apart.
    pub fn ask(&mut self) -> Result<Option<Trial>> {
        let refreshed = self.history.refresh();
        self.update();
        refreshed?;
        let under_way = |task: usize| self.pending.iter().filter(|trial| trial.goal[0] == task).count();
        let counts = (0..self.index.goals.len()).map(|task| (self.evaluations(task) + under_way(task), task));
        let next = counts.min().filter(|&(made, _)| made < self.settings.budget);
        let ready = match next {
            Some(_) => self.history.prepare(&self.problem, self.pending.len() + 1),
            None if self.pending.is_empty() => self.history.save(&self.problem),
            None => Ok(()),
        };
        self.update();
        let Some((made, task)) = ready.map(|()| next)? else { return Ok(None) };
        let (level, turn) = self.turn(task, made);
        let choice = match turn {
            Turn::New => self.propose([task, level], made)?,
            Turn::Promotion(parameters) => (parameters, "Promoted"),
            Turn::Repeat(parameters) => (parameters, "Repeat"),
        };
        Ok(Some(self.begin([task, level], choice)))
    }

    /// A trial of your own choice at the highest fidelity: today's default, say, or one that was measured elsewhere.
    ///
    /// # Errors
    /// Unless the problem has this task, and allows the configuration for it.
    pub fn trial(&mut self, task: usize, parameters: Values) -> Result<Trial> {
        let goals =
            self.index.goals.get(task).ok_or_else(|| invalid!("the problem has no task number {task}"))?;
        require!(
            self.allows(&goals[0].task, &parameters),
            "{parameters} is not within the problem's ranges and constraints"
        );
        Ok(self.begin([task, 0], (parameters, "Given")))
    }

    fn allows(&self, task: &Values, parameters: &Values) -> bool {
        self.problem.domain.contains(parameters) && self.constraints.allow(task, parameters)
    }

    fn begin(&mut self, goal @ [task, level]: [usize; 2], (parameters, modeling): Choice) -> Trial {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if modeling != "Repeat" {
            self.newest.insert(task, (level, parameters.clone()));
        }
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let task = self.index.goals[task][level].task.clone();
        let domain = &self.problem.domain;
        let parameters: Values =
            parameters.iter().map(|(name, value)| (name, domain.0[name].spelling(value))).collect();
        let together = task.iter().chain(parameters.iter()).chain(self.problem.constants.iter()).collect();
        let trial = Trial { id, goal, task, parameters, together, modeling };
        self.pending.push(trial.clone());
        trial
    }

    fn propose(&mut self, goal @ [number, level]: [usize; 2], made: usize) -> Result<Choice> {
        let Self { problem, settings, history, constraints, index, pending, fits, .. } = self;
        let mut design = std::mem::take(&mut index.goals[number][level].design);
        let Goal { task, region, tally, .. } = &index.goals[number][level];
        let tried = Tried { measured: &tally.counts, pending: under_way(pending, goal) };
        let [pilot_random, random] =
            [Stream::Pilot, Stream::Proposal(made)].map(|stream| random(settings.seed, goal, stream));
        let search = Search { domain: &problem.domain, constraints, region, task, tried, random };
        let gather = || {
            let machine = Machine(settings.machine.as_deref());
            // The history's other setups are numbered down from the top, and the sources' up from 0.
            let own = history.records().iter().map(|record| {
                (
                    record,
                    (!machine.made(record) || !index.owns(record)).then_some(u64::MAX - record.setup as u64),
                )
            });
            let sources = settings.sources.iter().map(|record| (record, Some(record.setup as u64)));
            Evidence::gather(problem, own.chain(sources), task)
        };
        let proposal = Proposal { problem, settings, fits, search, design: &mut design, pilot_random };
        let choice = proposal.make(tally.candidates(history.records()), gather);
        index.goals[number][level].design = design;
        choice
    }

    /// Stores what came of a trial, and returns when it is on the disk.
    ///
    /// # Errors
    /// If the trial is not under way, the number of values is wrong, or neither the history nor its journal can be written.
    /// The trial is then still under way, and can be told again.
    pub fn tell(&mut self, trial: &Trial, outcome: impl Into<Outcome>) -> Result<&Record> {
        let place = self.pending.iter().position(|own| own.id == trial.id);
        let place =
            place.ok_or_else(|| invalid!("the trial {} is not under way in this tuner", trial.together))?;
        let Outcome { values: outcome, setup } = outcome.into();
        let objectives: Vec<_> = self.problem.objectives().iter().map(|(name, _)| *name).collect();
        if let Ok(values) = &outcome {
            require!(
                values.len() == objectives.len(),
                "there are {} values for the objectives {objectives:?}",
                values.len()
            );
        }
        let Trial { task, parameters, modeling, .. } = trial;
        let machine = self.settings.machine.as_deref();
        let constants = &self.problem.constants;
        let mut provenance = self.provenance.clone();
        provenance.facts.extend(setup.iter());
        let measurement = Measurement {
            task,
            parameters,
            constants,
            provenance: &provenance,
            objectives,
            outcome: &outcome,
            machine,
            modeling,
        };
        let added = self.history.add(&self.problem, &measurement);
        self.latest = provenance;
        self.update();
        added?;
        self.pending.remove(place);
        Ok(self.history.records().last().expect("it was just added"))
    }

    /// Forgets a trial that will never be told, which frees its share of the budget.
    pub fn abandon(&mut self, trial: &Trial) {
        self.pending.retain(|own| own.id != trial.id);
    }

    /// A task's configurations that could be its best.
    fn candidates(&self, task: usize) -> impl Iterator<Item = &Record> {
        let goal = self.index.goals.get(task).into_iter().map(|levels| &levels[0]);
        confirmed(goal.flat_map(|goal| goal.tally.candidates(self.history.records())), self.problem.repeats)
            .into_iter()
    }

    /// The evaluations so far of a task, which is given by its place in [`Problem::tasks`].
    pub fn evaluations(&self, task: usize) -> usize {
        self.index.goals.get(task).into_iter().flatten().map(|goal| goal.tally.evaluations).sum()
    }

    /// Its configuration with the best first objective, of those that the problem allows. Repeats count by their median.
    pub fn best(&self, task: usize) -> Option<Record> {
        best_of(self.candidates(task), self.problem.first_loss()).cloned()
    }

    /// All of those, from the best on.
    pub(crate) fn ranked(&self, task: usize) -> Vec<&Record> {
        ranked(self.candidates(task), self.problem.first_loss())
    }

    /// Those of them that no other beats in every objective, from the best first objective on.
    pub fn pareto(&self, task: usize) -> Vec<Record> {
        let losses: Vec<_> =
            self.problem.optimized().into_iter().map(|name| self.problem.loss(name)).collect();
        pareto_set(self.candidates(task), &losses)
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The history, as it was at the last question or answer.
    pub fn history(&self) -> &History {
        &self.history
    }
}
