//! Answers from a history alone.

mod best;
mod configuration;
mod sobol;

use std::collections::HashSet;

use einkorn::random::Philox;
use einkorn::{AnySpace, Serial};
use indexmap::IndexMap;
use serde::Serialize;

pub(crate) use self::best::{best_of, dominates, pareto_set, ranked};
pub(crate) use self::configuration::predicted_place;
pub use self::sobol::{Index, Sensitivity};
use crate::error::{invalid, require};
use crate::model::{Belief, Covariance, Process, Series, Texture, Warp};
use crate::problem::{Constraints, Domain};
use crate::search::{Evidence, Machine, Region, Search};
use crate::{History, Problem, Record, Result, Values};

/// The records that a model takes.
const MAX_RECORDS: usize = 600;
/// A task with fewer successes is modelled together with the others.
const ENOUGH: usize = 5;
/// The successes for each parameter below which Sobol indices come with a warning.
const RELIABLE: usize = 10;

/// Questions about a history: the best so far, what an untried configuration or task would give, and what matters.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    problem: Problem,
    records: &'a [Record],
    machine: Option<String>,
    objective: Option<String>,
    /// Each task's records at the highest fidelity.
    tasks: IndexMap<Values, Vec<&'a Record>>,
    space: AnySpace,
}

/// What an evaluation is expected to give.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The median.
    pub value: f64,
    /// The lower end of the 95% interval, which leaves out the noise of one measurement.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// A model of one task, which may have drawn on others.
struct Model {
    process: Process,
    warp: Warp,
    /// What follows a configuration's features.
    task_features: Vec<f64>,
}

impl<'a> Analysis<'a> {
    /// For the history's [`problem`](History::problem), with every machine's records.
    pub fn new(history: &'a History) -> Self {
        let (problem, records) = (history.problem(), history.records());
        let mut tasks = IndexMap::<_, Vec<_>>::new();
        for record in records.iter().filter(|record| !record.is_waiting()) {
            let level = problem.fidelity.as_ref().and_then(|own| Some((own, record.task.get(&own.name)?)));
            let own = tasks
                .entry(level.map_or_else(|| record.task.clone(), |(own, _)| record.task.without(&own.name)))
                .or_default();
            own.extend(level.is_none_or(|(own, level)| own.levels()[0] == *level).then_some(record));
        }
        for own in tasks.values_mut().filter(|own| own.iter().any(|record| problem.describes(record))) {
            own.retain(|record| problem.describes(record));
        }
        Self { problem, records, machine: None, objective: None, tasks, space: Serial::new().into() }
    }

    /// With one machine's records only.
    pub fn machine(mut self, name: &str) -> Result<Self> {
        self.tasks.values_mut().for_each(|records| records.retain(|record| record.is_from(name)));
        self.tasks.retain(|_, records| !records.is_empty());
        require!(!self.tasks.is_empty(), "the history has no record from a machine {name:?}");
        Ok(Self { machine: Some(name.to_owned()), ..self })
    }

    /// For this objective, and not the first.
    pub fn objective(self, name: &str) -> Result<Self> {
        let known = self.records.iter().any(|record| record.objectives().any(|own| own == name));
        require!(
            known,
            "the history has no objective {name:?}: its problem has {:?}",
            self.problem.minimized()
        );
        Ok(Self { objective: Some(name.to_owned()), ..self })
    }

    /// Where the models are computed, by default on the calling thread.
    pub fn space(self, space: impl Into<AnySpace>) -> Self {
        Self { space: space.into(), ..self }
    }

    /// The problem.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The tasks, in the order of their first records.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = &Values> + Clone {
        self.tasks.keys()
    }

    /// A task's evaluations at the highest fidelity, oldest first: the problem's, or if it has none, any.
    pub fn records(&self, task: &Values) -> &[&'a Record] {
        self.tasks.get(task).map_or(&[], Vec::as_slice)
    }

    /// The objective that answers are about. A task that was tuned for another problem has that one's.
    pub fn objective_of(&self, task: &Values) -> &str {
        let (usual, records) = (self.problem.minimized()[0], self.records(task));
        let mut names = records.iter().flat_map(|record| record.objectives());
        let own = names.next().filter(|&first| first != usual && names.all(|name| name != usual));
        self.objective.as_deref().or(own).unwrap_or(usual)
    }

    fn accepted(&self, task: &Values) -> impl Iterator<Item = &'a Record> {
        self.records(task).iter().copied().filter(|record| self.problem.accepts(record))
    }

    /// A task's evaluation with the least value, of those with every objective in its range.
    pub fn best(&self, task: &Values) -> Option<&'a Record> {
        best_of(self.accepted(task), self.objective_of(task))
    }

    /// Those of them that no other beats in every objective.
    pub fn pareto(&self, task: &Values) -> Vec<&'a Record> {
        pareto_set(self.accepted(task), &self.problem.minimized())
    }

    fn check_task(&self, task: &Values) -> Result<()> {
        self.problem.check_domain()?;
        let known = self.tasks().next().ok_or_else(|| invalid!("the history has no evaluations"))?;
        require!(
            self.tasks().any(|own| own.has_names(task.names())),
            "the task {task} has other names than the history's, such as {known}"
        );
        for (name, value) in task.iter().filter(|(_, value)| value.number().is_none()) {
            let mut others = self.tasks().filter_map(|own| own.get(name));
            let is_category = others.any(|other| other == value || other.number().is_none());
            require!(is_category, "the task's {name:?} is {:?}, but must be a number", value.to_string());
        }
        Ok(())
    }

    /// Whether a configuration is within the problem's ranges and constraints. Outside them a prediction is a guess.
    pub fn allows(&self, task: &Values, configuration: &Values) -> bool {
        let meets =
            |constraints: Constraints| constraints.allow(&self.problem.levels(task)[0], configuration);
        self.problem.domain.contains(configuration) && self.problem.constraints().is_ok_and(meets)
    }

    /// Of those that are: a known task's best, or for a new one that which the others' best predict.
    pub fn configuration(&self, task: &Values) -> Result<Values> {
        let constraints = &self.problem.constraints()?;
        let allowed = self.accepted(task).filter(|own| {
            self.problem.domain.contains(&own.parameters) && constraints.allow(&own.task, &own.parameters)
        });
        if let Some(best) = best_of(allowed, self.objective_of(task)) {
            return Ok(best.parameters.clone());
        }
        self.check_task(task)?;
        let (problem, task) = (&self.problem, &self.problem.levels(task)[0]);
        let evidence = Evidence::gather(problem, [self.records, &[]], task, Machine(self.machine.as_deref()));
        let bests = evidence
            .related
            .iter()
            .filter_map(|group| best_of(group.ranked(problem).into_iter(), self.objective_of(group.task)));
        let bests: Vec<_> = bests.map(|best| (&best.task, &best.parameters)).collect();
        let place = predicted_place(&self.space, &problem.domain, &bests, task)?;
        let place = place.ok_or_else(|| {
            invalid!("no task of the history has two successful evaluations to predict from")
        })?;
        let mut random = Philox::new(0, 0);
        let region = &Region::find(&problem.domain, constraints, task, &mut random)?;
        let mut search =
            Search { domain: &problem.domain, constraints, region, task, tried: HashSet::new(), random };
        Ok(search.nearest(&place)?.expect("a region is not empty").values)
    }

    /// Of the textures and the warps, the pair under which the records are likeliest.
    fn model(&self, task: &Values) -> Result<Model> {
        self.check_task(task)?;
        let objective = self.objective_of(task);
        let observations = |own: &Values, task_features: Vec<f64>| {
            self.records(own).iter().filter_map(move |record| {
                Some((
                    [self.problem.domain.features_of(&record.parameters)?, task_features.clone()].concat(),
                    record.value(objective)?,
                ))
            })
        };
        let (mut series, mut task_features): (Series, _) =
            (observations(task, Vec::new()).collect(), Vec::new());
        if series.len() < ENOUGH && self.tasks().any(|own| own != task) {
            let tasks = Domain::spanning([task].into_iter().chain(self.tasks()));
            task_features = tasks.features_of(task).unwrap_or_default();
            series = self
                .tasks()
                .filter_map(|own| Some(observations(own, tasks.features_of(own)?)))
                .flatten()
                .collect();
        }
        require!(
            series.len() >= 2,
            "a model of {objective:?} needs two successful evaluations, and the history has {}",
            series.len()
        );
        let (series, mut models) = (series.thinned(MAX_RECORDS), Vec::new());
        let textures =
            [Texture::Smooth, if task_features.is_empty() { Texture::Analytic } else { Texture::Trend }];
        for (warp, texture) in Warp::candidates(&series.values)
            .into_iter()
            .flat_map(|warp| textures.map(|texture| (warp, texture)))
        {
            let (covariance, fitted) =
                Covariance::single(&self.space, texture, &series.map(|value| warp.apply(value)))?;
            models.push((
                fitted.log_marginal_likelihood + warp.log_jacobian(&series.values),
                warp,
                covariance,
            ));
        }
        let (_, warp, covariance) =
            models.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always a warp");
        let process = Process::new(&self.space, covariance, &[series.map(|value| warp.apply(value))], 0)?;
        Ok(Model { process, warp, task_features })
    }

    /// What each of some configurations would give for a task, which may be new.
    pub fn predict(&self, task: &Values, configurations: &[Values]) -> Result<Vec<Estimate>> {
        let (domain, model) = (&self.problem.domain, self.model(task)?);
        let features = configurations.iter().map(|values| {
            let names: Vec<_> = domain.names().collect();
            require!(
                values.has_names(domain.names()),
                "{values} must have a value for each of {names:?}, and no other"
            );
            let strange = values.iter().find(|(name, value)| domain.0[*name].place(value).is_none());
            let own = domain.features_of(values).ok_or_else(|| {
                let (name, value) = strange.expect("one has no place");
                invalid!("{name:?} cannot be {:?}: the history has {}", value.to_string(), domain.0[name])
            })?;
            Ok([own, model.task_features.clone()].concat())
        });
        let beliefs = model.process.at(&features.collect::<Result<Vec<_>>>()?)?.into_iter();
        let estimates =
            beliefs.map(|own| [0.0, -1.96, 1.96].map(|z| model.warp.invert(own.mean + z * own.deviation)));
        Ok(estimates.map(|[value, low, high]| Estimate { value, low, high }).collect())
    }

    /// The Sobol indices of a task's model, over the parameters' ranges on their own scales. Constraints play no part.
    pub fn sensitivity(&self, task: &Values) -> Result<Sensitivity> {
        let (domain, model) = (&self.problem.domain, self.model(task)?);
        let records = self
            .tasks
            .iter()
            .filter(|(own, _)| *own == task || !model.task_features.is_empty())
            .flat_map(|own| own.1);
        let seen: Vec<_> = records
            .filter(|record| record.failure.is_none())
            .filter_map(|record| domain.place(&record.parameters))
            .collect();
        // A model can only make up the effect of what never varied.
        let unvaried: Vec<_> =
            (0..domain.len()).filter(|&axis| seen.iter().all(|place| place[axis] == seen[0][axis])).collect();
        let indices = sobol::sobol(domain.names().map(str::to_owned).collect(), |places| {
            let features = |place: &Vec<f64>| {
                let mut place = domain.snapped(place);
                unvaried.iter().for_each(|&axis| place[axis] = seen[0][axis]);
                [domain.features(&place), model.task_features.clone()].concat()
            };
            let means = model.process.means(&places.iter().map(features).collect::<Vec<_>>())?;
            Ok(means.into_iter().map(|mean| model.warp.invert(mean)).collect())
        })?;
        let mut doubts: Vec<_> = unvaried
            .iter()
            .map(|&axis| {
                format!("{:?} never varied, so its shares are unknown, and given as 0", indices.names[axis])
            })
            .collect();
        doubts.extend(
            (seen.len() < RELIABLE * domain.len())
                .then(|| format!("{} evaluations are too few to trust these shares", seen.len())),
        );
        Ok(Sensitivity { doubts, ..indices })
    }
}
