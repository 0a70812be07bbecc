//! The next configuration of a task.

use std::collections::HashMap;

use einkorn::random::Philox;

use crate::analysis::predicted_place;
use crate::model::{FitCache, squared_distance};
use crate::ranking::ranked;
use crate::search::{Acquisition, Candidate, Evidence, Search, latin_hypercube};
use crate::{Method, Problem, Record, Result, Settings, Transfer, Values};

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
    pub fits: &'a mut FitCache,
    pub search: Search<'a>,
    /// The pilot's places, if an earlier proposal has drawn them.
    pub design: &'a mut Vec<Vec<f64>>,
    /// The same for each proposal of the task, so that a pilot can be resumed.
    pub pilot_random: Philox,
}

impl Proposal<'_> {
    /// `candidates` are the task's allowed results. The evidence takes a pass over the history, so only a model asks for it.
    pub fn make<'e>(
        mut self,
        candidates: impl Iterator<Item = &'e Record>,
        gather: impl FnOnce() -> Evidence<'e>,
    ) -> Result<Choice> {
        let made = self.search.tried.measured.len() + self.search.tried.unmeasured().len();
        let (found, modeling) = match (self.settings.method, self.settings.pilot) {
            _ if self.search.is_exhausted() => (None, ""),
            (Method::Random, _) => (self.search.any(), "Random"),
            (Method::Bayesian, Some(pilot)) if made < pilot => (self.piloted(pilot, made), "Pilot"),
            (Method::Bayesian, _) => self.modelled(gather(), made)?,
        };
        Ok(found.map_or_else(|| (self.repeated(candidates), "Repeat"), |found| (found.values, modeling)))
    }

    fn piloted(&mut self, pilot: usize, made: usize) -> Option<Candidate> {
        if self.design.len() != pilot {
            *self.design = latin_hypercube(pilot, self.problem.domain.len(), &mut self.pilot_random);
        }
        self.search.at(&self.design[made]).or_else(|| self.search.any())
    }

    fn modelled(
        &mut self,
        mut evidence: Evidence<'_>,
        made: usize,
    ) -> Result<(Option<Candidate>, &'static str)> {
        let Self { problem, settings, .. } = *self;
        if settings.transfer == Transfer::None {
            evidence.related.clear();
        }
        let is_shared = problem.tasks().len() > 1 && settings.transfer != Transfer::None;
        let usual = (problem.domain.len() + 1).max(if is_shared { SHARED_PILOT } else { PILOT });
        let usual = usual.min((settings.budget / problem.repeats).div_ceil(2)).max(2);
        let informed = evidence.related.iter().any(|group| group.successes.len() >= usual);
        if settings.pilot.is_none() && !informed && made < usual {
            return Ok((self.piloted(usual, made), "Pilot"));
        }
        let lead =
            (informed && (1..=BORROWED).contains(&made)).then(|| self.untried_lead(&evidence)).flatten();
        let found = match lead {
            Some(lead) => Some(lead),
            None if evidence.own.successes.len() >= if informed { 1 } else { 2 } => {
                self.most_promising(&evidence)?
            }
            None => match self.borrowed(&evidence, made)? {
                None => return Ok((self.remotest(), "Pilot")),
                found => found,
            },
        };
        Ok((found, self.modeling(&evidence)))
    }

    fn modeling(&self, evidence: &Evidence<'_>) -> &'static str {
        match self.settings.transfer {
            _ if evidence.related.is_empty() => "SLA_GP",
            Transfer::Sum => "TLA_Sum",
            Transfer::Regression => "TLA_RegressionSum",
            Transfer::Stacking => "TLA_Stacking",
            _ if self.problem.tasks().len() > 1 || self.problem.fidelity.is_some() => "MLA_LCM",
            _ => "TLA_LCM",
        }
    }

    fn most_promising(&mut self, evidence: &Evidence<'_>) -> Result<Option<Candidate>> {
        let Self { problem, settings, .. } = *self;
        let pending = self.search.tried.unmeasured();
        let pending: Vec<_> = pending.iter().filter_map(|own| problem.domain.features_of(own)).collect();
        let acquisition =
            Acquisition::new(problem, settings, self.fits, evidence, &pending, &mut self.search.random)?;
        let anchors = evidence.own.ranked(problem).into_iter().take(ANCHORS).chain(evidence.leads(problem));
        let anchors: Vec<_> = anchors.filter_map(|record| problem.domain.place(&record.parameters)).collect();
        self.search.best(&anchors, |features| acquisition.scores(features))
    }

    /// For a task with no result yet: the configuration that the others predict, and then the best of each.
    fn borrowed(&mut self, evidence: &Evidence<'_>, made: usize) -> Result<Option<Candidate>> {
        if made > 0 {
            return Ok(self.untried_lead(evidence));
        }
        let bests: Vec<_> = evidence.leads(self.problem).map(|best| (&best.task, &best.parameters)).collect();
        let place = predicted_place(&self.settings.space, &self.problem.domain, &bests, evidence.own.task)?;
        place.map_or(Ok(None), |place| self.search.nearest(&place))
    }

    fn untried_lead(&self, evidence: &Evidence<'_>) -> Option<Candidate> {
        let lead = evidence.leads(self.problem).find(|best| self.search.admits(&best.parameters))?;
        Candidate::new(&self.problem.domain, lead.parameters.clone())
    }

    /// With nothing to model, the furthest of a few from all that was tried. The furthest of all is always a corner.
    fn remotest(&mut self) -> Option<Candidate> {
        let tried = self.search.tried.measured.keys().chain(self.search.tried.unmeasured());
        let tried: Vec<_> = tried.filter_map(|values| self.problem.domain.features_of(values)).collect();
        let gap = |own: &Candidate| {
            tried.iter().map(|other| squared_distance(&own.features, other)).fold(f64::INFINITY, f64::min)
        };
        (0..8).map_while(|_| self.search.any()).max_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// All have been tried, so the best of those that were tried least is measured again.
    fn repeated<'e>(&self, candidates: impl Iterator<Item = &'e Record>) -> Values {
        let ranked = ranked(candidates, self.problem.first_loss());
        let ranks: HashMap<_, _> =
            ranked.iter().enumerate().map(|(rank, own)| (&own.parameters, rank)).collect();
        let order =
            |values: &&Values| (self.search.tried.count(values), *ranks.get(values).unwrap_or(&usize::MAX));
        self.search.region.known().min_by_key(order).expect("a region is not empty").clone()
    }
}
