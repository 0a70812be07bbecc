//! Ask and tell.

mod proposal;
mod run;
mod settings;
mod trial;

use std::sync::atomic::{AtomicU64, Ordering};

use einkorn::random::Philox;

use self::proposal::{Choice, Proposal};
pub use self::settings::{Method, Settings, Transfer};
pub use self::trial::{Outcome, Trial};
use crate::analysis::{best_of, pareto_set, ranked};
use crate::error::{invalid, require};
use crate::history::Measurement;
use crate::model::Memory;
use crate::problem::Constraints;
use crate::search::{Evidence, Machine, Region, Search, Step, step};
use crate::{History, Problem, Record, Result, Values};

const MAX_BUDGET: usize = 100_000;

/// Proposes configurations for a problem's tasks in turn, until each has had its budget.
///
/// All that it knows is in its history, so a new tuner on the same file goes on where this one stopped.
pub struct Tuner {
    problem: Problem,
    settings: Settings,
    history: History,
    constraints: Constraints,
    /// By task, and then by level of fidelity: the task as records have it, and what it allows.
    goals: Vec<Vec<(Values, Region)>>,
    pending: Vec<Trial>,
    memory: Memory,
}

impl std::fmt::Debug for Tuner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tuner")
            .field("problem", &self.problem)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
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

impl Tuner {
    /// # Errors
    /// If the problem is malformed, or a task has no configuration that meets the constraints, or the history's
    /// records are another problem's. Nothing is written.
    pub fn new(problem: Problem, history: History, settings: Settings) -> Result<Self> {
        problem.check()?;
        for (what, count) in [("budget", settings.budget), ("pilot", settings.pilot.unwrap_or(0))] {
            require!(count <= MAX_BUDGET, "the {what} is {count} evaluations, but the most is {MAX_BUDGET}");
        }
        let constraints = problem.constraints()?;
        let goals = problem.tasks().into_iter().enumerate().map(|(number, task)| {
            let goal = |(level, task)| {
                let random = &mut random(settings.seed, [number, level], Stream::Region);
                Region::find(&problem.domain, &constraints, &task, random).map(|region| (task, region))
            };
            problem.levels(&task).into_iter().enumerate().map(goal).collect()
        });
        let goals = goals.collect::<Result<_>>()?;
        let tuner = Self {
            problem,
            settings,
            history,
            constraints,
            goals,
            pending: Vec::new(),
            memory: Memory::default(),
        };
        let (name, last) = (tuner.problem.name(), tuner.history.problem());
        require!(
            tuner.history.name().is_none()
                || last.name() == name
                || (0..tuner.goals.len()).all(|task| tuner.evaluations(task) == 0),
            "the history is of {:.200?}, whose evaluations would count for {name:?}: use that name, or another history",
            last.name()
        );
        Ok(tuner)
    }

    /// The next trial, or `None` if the results and the trials under way fill each task's budget.
    ///
    /// Ask again before telling to have several under way. They will be apart.
    pub fn ask(&mut self) -> Result<Option<Trial>> {
        self.history.refresh()?;
        let under_way =
            |task: usize| self.pending.iter().filter(|trial| self.level(task, &trial.task).is_some()).count();
        let counts = (0..self.goals.len()).map(|task| (self.evaluations(task) + under_way(task), task));
        let Some((made, task)) = counts.min().filter(|&(made, _)| made < self.settings.budget) else {
            return Ok(None);
        };
        if self.pending.is_empty() {
            self.history.require_writable()?;
        }

        let (level, promoted) = match &self.problem.fidelity {
            None => (0, None),
            // A last evaluation at a lower level could not be the best.
            Some(_) if made + 1 == self.settings.budget => {
                (0, (1..self.goals[task].len()).find_map(|from| self.promoted(task, from, 0)))
            }
            Some(fidelity) => match step(made, self.settings.budget, self.goals[task].len(), fidelity.eta) {
                Step::New(level) => (level, None),
                Step::Promote(level) => (level, self.promoted(task, level + 1, level)),
            },
        };
        let (parameters, modeling) = match promoted {
            Some(parameters) => (parameters, "Promoted"),
            None => self.propose([task, level], made)?,
        };
        Ok(Some(self.begin([task, level], (parameters, modeling))))
    }

    /// A trial of your own choice at the highest fidelity: today's default, say, or one that was measured elsewhere.
    ///
    /// # Errors
    /// Unless the problem has this task, and allows the configuration for it.
    pub fn trial(&mut self, task: usize, parameters: Values) -> Result<Trial> {
        let goal =
            &self.goals.get(task).ok_or_else(|| invalid!("the problem has no task number {task}"))?[0].0;
        let allowed = self.problem.domain.contains(&parameters) && self.constraints.allow(goal, &parameters);
        require!(allowed, "{parameters} is not within the problem's ranges and constraints");
        Ok(self.begin([task, 0], (parameters, "Given")))
    }

    fn begin(&mut self, [task, level]: [usize; 2], (parameters, modeling): Choice) -> Trial {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let task = self.goals[task][level].0.clone();
        let together = task.iter().chain(parameters.iter()).collect();
        let trial =
            Trial { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), task, parameters, together, modeling };
        self.pending.push(trial.clone());
        trial
    }

    fn propose(&mut self, goal @ [task, level]: [usize; 2], made: usize) -> Result<Choice> {
        let Self { problem, settings, history, constraints, goals, pending, memory } = self;
        let (task, region) = &goals[task][level];
        let evidence = Evidence::gather(
            problem,
            [history.records(), &settings.sources],
            task,
            Machine(settings.machine.as_deref()),
        );
        let pending: Vec<_> = pending.iter().filter(|trial| trial.task == *task).collect();
        let tried = evidence
            .own
            .records
            .iter()
            .map(|record| &record.parameters)
            .chain(pending.iter().map(|trial| &trial.parameters))
            .collect();
        let [pilot_random, random] =
            [Stream::Pilot, Stream::Proposal(made)].map(|stream| random(settings.seed, goal, stream));
        let search = Search { domain: &problem.domain, constraints, region, task, tried, random };
        Proposal { problem, settings, memory, evidence, pending, search, pilot_random }.make()
    }

    /// The best configuration at one level that has not been at another.
    fn promoted(&self, task: usize, from: usize, to: usize) -> Option<Values> {
        let there = &self.goals[task][to].0;
        let tried: Vec<_> = self
            .records(task)
            .map(|record| (&record.task, &record.parameters))
            .chain(self.pending.iter().map(|trial| (&trial.task, &trial.parameters)))
            .collect();
        let open = self.candidates(task, from).filter(|record| {
            !tried.contains(&(there, &record.parameters)) && self.constraints.allow(there, &record.parameters)
        });
        best_of(open, self.problem.minimized()[0]).map(|record| record.parameters.clone())
    }

    /// Stores what came of a trial, and returns when it is on the disk.
    ///
    /// # Errors
    /// If the trial is not under way, the number of values is wrong, or the history cannot be written. The trial is then
    /// still under way, and can be told again.
    pub fn tell(&mut self, trial: &Trial, outcome: impl Into<Outcome>) -> Result<&Record> {
        let place = self.pending.iter().position(|own| own.id == trial.id);
        let place =
            place.ok_or_else(|| invalid!("the trial {} is not under way in this tuner", trial.together))?;
        let (Outcome(outcome), objectives) = (outcome.into(), self.problem.objectives());
        let objectives: Vec<_> = objectives.iter().map(|(name, _)| *name).collect();
        if let Ok(values) = &outcome {
            require!(
                values.len() == objectives.len(),
                "there are {} values for the objectives {objectives:?}",
                values.len()
            );
        }
        let Trial { task, parameters, modeling, .. } = trial;
        let machine = self.settings.machine.as_deref();
        let record = self.history.add(
            &self.problem,
            &Measurement { task, parameters, objectives, outcome: &outcome, machine, modeling },
        )?;
        self.pending.remove(place);
        Ok(record)
    }

    /// Forgets a trial that will never be told, which frees its share of the budget.
    pub fn abandon(&mut self, trial: &Trial) {
        self.pending.retain(|own| own.id != trial.id);
    }

    fn level(&self, task: usize, values: &Values) -> Option<usize> {
        self.goals.get(task)?.iter().position(|(own, _)| own == values)
    }

    fn records(&self, task: usize) -> impl Iterator<Item = &Record> {
        let machine = Machine(self.settings.machine.as_deref());
        let own = move |record: &&Record| {
            self.level(task, &record.task).is_some() && machine.made(record) && self.problem.describes(record)
        };
        self.history.records().iter().filter(own)
    }

    /// The records at a level that today's ranges and constraints allow.
    fn candidates(&self, task: usize, level: usize) -> impl Iterator<Item = &Record> {
        self.records(task).filter(move |record| {
            self.level(task, &record.task) == Some(level)
                && self.problem.accepts(record)
                && self.problem.domain.contains(&record.parameters)
                && self.constraints.allow(&self.goals[task][level].0, &record.parameters)
        })
    }

    /// The evaluations so far of a task, which is given by its place in [`Problem::tasks`].
    pub fn evaluations(&self, task: usize) -> usize {
        self.records(task).count()
    }

    /// Its evaluation with the least first objective, of those that the problem allows.
    pub fn best(&self, task: usize) -> Option<&Record> {
        best_of(self.candidates(task, 0), self.problem.minimized()[0])
    }

    /// All of those, from the least up.
    pub(crate) fn ranked(&self, task: usize) -> Vec<&Record> {
        ranked(self.candidates(task, 0), self.problem.minimized()[0])
    }

    /// Those of them that no other beats in every objective, from the least first objective up.
    pub fn pareto(&self, task: usize) -> Vec<&Record> {
        pareto_set(self.candidates(task, 0), &self.problem.minimized())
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
