//! Answers from a history alone.

mod configuration;
mod model;
mod setups;
mod sobol;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use einkorn::random::Philox;
use einkorn::{AnySpace, Serial};
use indexmap::IndexMap;
use serde::Serialize;

pub(crate) use self::configuration::predicted_place;
use self::model::Fits;
pub use self::setups::Setup;
pub(crate) use self::setups::describe_setups;
pub use self::sobol::{Index, Sensitivity};
use crate::error::{invalid, require};
use crate::model::{Normal, Posterior, Warp, with_parameter_uncertainty};
use crate::problem::{Constraints, Loss};
use crate::ranking::{best_of, confirmed, medians, pareto_set};
use crate::search::{Evidence, Machine, Region, Search, Tried};
use crate::{History, Problem, Record, Result, Values};

/// The successes for each parameter below which Sobol indices come with a warning.
const RELIABLE: usize = 10;

/// Each task's records at the highest fidelity, by setup.
type Tasks<'a> = IndexMap<Values, BTreeMap<usize, Vec<&'a Record>>>;

/// Questions about a history: the best so far, what an untried configuration or task would give, and what matters.
#[derive(Clone, Debug)]
pub struct Analysis<'a> {
    problem: Problem,
    history: &'a History,
    machine: Option<String>,
    objective: Option<String>,
    tasks: Tasks<'a>,
    fits: Arc<Fits>,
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

/// A setup that is left with no record goes too.
fn retain(setups: &mut BTreeMap<usize, Vec<&Record>>, keeps: impl Fn(&Record) -> bool) {
    setups.values_mut().for_each(|records| records.retain(|record| keeps(record)));
    setups.retain(|_, records| !records.is_empty());
}

impl<'a> Analysis<'a> {
    /// For the history's [`problem`](History::problem), with every machine's records.
    pub fn new(history: &'a History) -> Self {
        let problem = history.problem();
        let mut tasks = Tasks::new();
        for record in history.records().iter().filter(|record| !record.is_waiting()) {
            let level = problem.fidelity.as_ref().and_then(|own| Some((own, record.task.get(&own.name)?)));
            let task = level.map_or_else(|| record.task.clone(), |(own, _)| record.task.without(&own.name));
            let own = tasks.entry(task).or_default().entry(record.setup).or_default();
            own.extend(level.is_none_or(|(own, level)| own.levels()[0] == *level).then_some(record));
        }
        for setups in tasks.values_mut() {
            if setups.values().flatten().any(|record| problem.describes(record)) {
                retain(setups, |record| problem.describes(record));
            }
        }
        let space = Serial::new().into();
        Self { problem, history, machine: None, objective: None, tasks, fits: Arc::default(), space }
    }

    /// With one machine's records only.
    pub fn machine(mut self, name: &str) -> Result<Self> {
        self.tasks.values_mut().for_each(|setups| retain(setups, |record| record.is_from(name)));
        self.tasks.retain(|_, setups| !setups.is_empty());
        require!(!self.tasks.is_empty(), "the history has no record from a machine {name:?}");
        Ok(Self { machine: Some(name.to_owned()), ..self })
    }

    /// For this objective, and not the first.
    pub fn objective(self, name: &str) -> Result<Self> {
        let known = self.history.records().iter().any(|record| record.objectives().any(|own| own == name));
        require!(
            known,
            "the history has no objective {name:?}: its problem has {:?}",
            self.problem.optimized()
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

    /// A task's evaluations at the highest fidelity in its newest [setup](Self::setups), oldest first: the problem's, or if it has none, any.
    pub fn records(&self, task: &Values) -> &[&'a Record] {
        self.tasks.get(task).and_then(|setups| setups.values().next_back()).map_or(&[], Vec::as_slice)
    }

    /// The objective that answers are about. A task that was tuned for another problem has that one's.
    pub fn objective_of(&self, task: &Values) -> &str {
        let usual = self.problem.optimized()[0];
        let records = self.records(task);
        let mut names = records.iter().flat_map(|record| record.objectives());
        let own = names.next().filter(|&first| first != usual && names.all(|name| name != usual));
        self.objective.as_deref().or(own).unwrap_or(usual)
    }

    fn loss<'n>(&self, task: &Values, objective: &'n str) -> Loss<'n> {
        let newest = self.setups_of(task).pop();
        Loss::within(newest.map_or(&Values::new(), |place| &self.history.setups()[place]), objective)
    }

    /// Whether a task was tuned to make an objective large.
    pub fn is_maximized(&self, task: &Values, objective: &str) -> bool {
        self.loss(task, objective).maximize
    }

    fn medians(&self, task: &Values, keeps: impl Fn(&Record) -> bool) -> Vec<Cow<'a, Record>> {
        let medians = medians(self.records(task).iter().copied()).into_iter();
        confirmed(medians.filter(|own| self.problem.accepts(own) && keeps(own)), self.problem.repeats)
    }

    /// The configurations that could be a task's best, in the order in which they were first tried: each with the medians
    /// of its repeats, and with every objective in its range.
    pub fn candidates(&self, task: &Values) -> Vec<Cow<'a, Record>> {
        self.medians(task, |_| true)
    }

    /// That of them with the best value.
    pub fn best(&self, task: &Values) -> Option<Record> {
        best_of(self.candidates(task).iter().map(AsRef::as_ref), self.loss(task, self.objective_of(task)))
            .cloned()
    }

    /// Those of them that no other beats in every objective, from the best first objective on.
    pub fn pareto(&self, task: &Values) -> Vec<Record> {
        let losses: Vec<_> = self.problem.optimized().into_iter().map(|name| self.loss(task, name)).collect();
        pareto_set(self.candidates(task).iter().map(AsRef::as_ref), &losses)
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
        let setup = self.only_setup(task)?;
        let constraints = &self.problem.constraints()?;
        let allowed = self.medians(task, |own| {
            self.problem.domain.contains(&own.parameters) && constraints.allow(&own.task, &own.parameters)
        });
        let loss = self.loss(task, self.objective_of(task));
        if let Some(best) = best_of(allowed.iter().map(AsRef::as_ref), loss) {
            return Ok(best.parameters.clone());
        }
        self.check_task(task)?;
        let problem = &self.problem;
        let task = &problem.levels(task)[0];
        let machine = Machine(self.machine.as_deref());
        let records = self.history.records().iter().filter(|record| record.setup == setup);
        let evidence =
            Evidence::gather(problem, records.map(|own| (own, (!machine.made(own)).then_some(0))), task);
        let bests = evidence.related.iter();
        let bests = bests.filter_map(|group| {
            best_of(confirmed(group.accepted(problem), problem.repeats).into_iter(), loss)
        });
        let bests: Vec<_> = bests.map(|best| (&best.task, &best.parameters)).collect();
        let place = predicted_place(&self.space, &problem.domain, &bests, task)?;
        let place = place.ok_or_else(|| {
            invalid!("no task of the history has two successful evaluations to predict from")
        })?;
        let mut random = Philox::new(0, 0);
        let region = &Region::find(&problem.domain, constraints, task, &mut random)?;
        let tried = Tried { measured: &IndexMap::new(), pending: Vec::new() };
        let mut search = Search { domain: &problem.domain, constraints, region, task, tried, random };
        Ok(search.nearest(&place)?.expect("a region is not empty").values)
    }

    /// What each of some configurations would give for a task, which may be new.
    pub fn predict(&self, task: &Values, configurations: &[Values]) -> Result<Vec<Estimate>> {
        let domain = &self.problem.domain;
        let model = self.model(task)?;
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
        let features = features.collect::<Result<Vec<_>>>()?;
        let estimate = |warp: &Warp, Normal { mean, deviation }| {
            let [value, low, high] = [0.0, -1.96, 1.96].map(|z| warp.invert(mean + z * deviation));
            Estimate { value, low, high }
        };
        let posteriors = model.process.at(&features)?.into_iter();
        let mut estimates: Vec<_> = posteriors.map(|own| estimate(&model.warp, own)).collect();
        // A stored file predicts as it did.
        if self.history.version() != Some(1) {
            for (warp, covariance) in &model.plausible {
                let series = model.series.map(|value| warp.apply(value));
                let widened = with_parameter_uncertainty(&self.space, covariance, &series, &features)?;
                for (own, other) in
                    estimates.iter_mut().zip(widened.into_iter().map(|own| estimate(warp, own)))
                {
                    own.low = own.low.min(other.low);
                    own.high = own.high.max(other.high);
                }
            }
        }
        Ok(estimates)
    }

    /// The Sobol indices of a task's model, over the parameters' ranges on their own scales. Constraints play no part.
    pub fn sensitivity(&self, task: &Values) -> Result<Sensitivity> {
        let domain = &self.problem.domain;
        let model = self.model(task)?;
        let seen: Vec<_> = model
            .records
            .iter()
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
        let mut warnings: Vec<_> = unvaried
            .iter()
            .map(|&axis| {
                format!("{:?} never varied, so its shares are unknown, and given as 0", indices.names[axis])
            })
            .collect();
        warnings.extend(
            (seen.len() < RELIABLE * domain.len())
                .then(|| format!("{} evaluations are too few to trust these shares", seen.len())),
        );
        Ok(Sensitivity { warnings, ..indices })
    }
}
