//! The next configuration of a task.

use einkorn::random::Philox;

use super::{Method, Settings, Transfer, Trial};
use crate::analysis::predicted_place;
use crate::model::{Memory, squared_distance};
use crate::search::{Acquisition, Candidate, Evidence, Search, latin_hypercube};
use crate::{Problem, Result, Values};

/// The least pilot of one task, and that of each of several.
const PILOT: usize = 7;
const SHARED_PILOT: usize = 5;
/// The best configurations of the nearest tasks that a new one tries as they are, after the one that they predict.
const BORROWED: usize = 2;
/// The best few of a task's configurations, near which the search looks closely.
const ANCHORS: usize = 3;

/// A configuration, and GPTune's word for how it was chosen.
pub(super) type Choice = (Values, &'static str);

pub(super) struct Proposal<'a> {
    pub problem: &'a Problem,
    pub settings: &'a Settings,
    pub memory: &'a mut Memory,
    pub evidence: Evidence<'a>,
    /// The task's trials that are under way.
    pub pending: Vec<&'a Trial>,
    pub search: Search<'a>,
    /// The same for each proposal of the task, so that a pilot can be resumed.
    pub pilot_random: Philox,
}

impl Proposal<'_> {
    pub fn make(mut self) -> Result<Choice> {
        if self.settings.transfer == Transfer::None {
            self.evidence.related.clear();
        }
        let (made, axes) = (self.evidence.own.records.len() + self.pending.len(), self.problem.domain.len());
        let usual =
            (axes + 1).max(if self.problem.tasks().len() > 1 && self.settings.transfer != Transfer::None {
                SHARED_PILOT
            } else {
                PILOT
            });
        let usual = usual.min(self.settings.budget.div_ceil(2)).max(2);
        let informed = self.evidence.related.iter().any(|group| group.successes.len() >= usual);
        let pilot = self.settings.pilot.unwrap_or(if informed { 0 } else { usual });
        let (found, modeling) = match self.settings.method {
            Method::Random => (self.search.any(), "Random"),
            Method::Bayesian if made < pilot => {
                let place = &latin_hypercube(pilot, axes, &mut self.pilot_random)[made];
                (self.search.at(place).or_else(|| self.search.any()), "Pilot")
            }
            Method::Bayesian
                if informed && (1..=BORROWED).contains(&made) && self.untried_lead().is_some() =>
            {
                (self.untried_lead(), self.modeling())
            }
            Method::Bayesian if self.evidence.own.successes.len() >= if informed { 1 } else { 2 } => {
                (self.most_promising()?, self.modeling())
            }
            Method::Bayesian => match self.borrowed(made)? {
                Some(found) => (Some(found), self.modeling()),
                None => (self.remotest()?, "Pilot"),
            },
        };
        Ok(found.map_or_else(|| (self.repeated(), "Repeat"), |found| (found.values, modeling)))
    }

    fn modeling(&self) -> &'static str {
        match self.settings.transfer {
            _ if self.evidence.related.is_empty() => "SLA_GP",
            Transfer::Sum => "TLA_Sum",
            Transfer::Regression => "TLA_RegressionSum",
            Transfer::Stacking => "TLA_Stacking",
            _ if self.problem.tasks().len() > 1 || self.problem.fidelity.is_some() => "MLA_LCM",
            _ => "TLA_LCM",
        }
    }

    fn most_promising(&mut self) -> Result<Option<Candidate>> {
        let Self { problem, settings, evidence, .. } = self;
        let pending: Vec<_> =
            self.pending.iter().filter_map(|trial| problem.domain.features_of(&trial.parameters)).collect();
        let acquisition =
            Acquisition::new(problem, settings, self.memory, evidence, &pending, &mut self.search.random)?;
        let anchors = evidence.own.ranked(problem).into_iter().take(ANCHORS).chain(evidence.leads(problem));
        let anchors: Vec<_> = anchors.filter_map(|record| problem.domain.place(&record.parameters)).collect();
        self.search.best(&anchors, |features| acquisition.scores(features))
    }

    /// For a task with no result yet: the configuration that the others predict, and then the best of each.
    fn borrowed(&mut self, made: usize) -> Result<Option<Candidate>> {
        if made > 0 {
            return Ok(self.untried_lead());
        }
        let bests: Vec<_> =
            self.evidence.leads(self.problem).map(|best| (&best.task, &best.parameters)).collect();
        let place =
            predicted_place(&self.settings.space, &self.problem.domain, &bests, self.evidence.own.task)?;
        place.map_or(Ok(None), |place| self.search.nearest(&place))
    }

    fn untried_lead(&self) -> Option<Candidate> {
        let lead = self.evidence.leads(self.problem).find(|best| self.search.admits(&best.parameters))?;
        Candidate::new(&self.problem.domain, lead.parameters.clone())
    }

    /// With nothing to model, the furthest of a few from all that was tried. The furthest of all is always a corner.
    fn remotest(&mut self) -> Result<Option<Candidate>> {
        let tried: Vec<_> =
            self.search.tried.iter().filter_map(|values| self.problem.domain.features_of(values)).collect();
        let gap = |own: &Candidate| {
            tried.iter().map(|other| squared_distance(&own.features, other)).fold(f64::INFINITY, f64::min)
        };
        Ok((0..8).map_while(|_| self.search.any()).max_by(|a, b| gap(a).total_cmp(&gap(b))))
    }

    /// All have been tried, so the best of those that were tried least is measured again.
    fn repeated(&self) -> Values {
        let (own, ranked) = (&self.evidence.own, self.evidence.own.ranked(self.problem));
        let tried = own
            .records
            .iter()
            .map(|record| &record.parameters)
            .chain(self.pending.iter().map(|trial| &trial.parameters));
        let mut counts = std::collections::HashMap::<_, usize>::new();
        tried.clone().for_each(|values| *counts.entry(values).or_default() += 1);
        let rank = |values: &Values| {
            ranked.iter().position(|record| record.parameters == *values).unwrap_or(usize::MAX)
        };
        let allowed = self.search.region.known();
        allowed
            .min_by_key(|&values| (counts.get(values).copied(), rank(values)))
            .expect("a region is not empty")
            .clone()
    }
}
