//! What an evaluation promises: its expected improvement, times the chance that it succeeds and stays in range.

use einkorn::random::Philox;

use super::Evidence;
use super::front::Front;
use crate::model::{FitCache, Modeller, Posterior, Process, Series, Smoothness, Warp, squared_distance};
use crate::{Problem, Result, Settings};

/// With fewer values, a task takes its scale from one that has many more.
const FEW: usize = 8;
/// The evaluations that the model of failures takes, the latest ones.
const MAX_VERDICTS: usize = 300;
/// From this many evaluations for each parameter, every other one is chosen by a rough model. A smooth one alone takes
/// a narrow valley for an outlier, and never looks there again.
const DENSE: usize = 5;
/// The deviations by which an improvement must beat the best: the smooth model refines, and the rough one explores.
const SMOOTH_MARGIN: f64 = 0.005;
const ROUGH_MARGIN: f64 = 0.2;
/// The deviations by which what is far from all observations is expected to be worse than their mean, among many inputs.
/// Without it, a search there goes from corner to corner.
const PESSIMISM: f64 = 0.8;
/// The best configurations of other tasks draw the search, from about this far along each axis. Their pull is that of
/// this many evaluations, and fades as the task's own come in.
const LEAD_REACH: f64 = 0.05;
const LEAD_WEIGHT: f64 = 10.0;

struct Output {
    posterior: Box<dyn Posterior>,
    minimized: bool,
    /// Its range, warped.
    min: Option<f64>,
    max: Option<f64>,
    /// Its warped value at each configuration that is in every range, and the guess at each that is under way.
    reached: Vec<f64>,
}

enum Aim {
    /// No evaluation has been in range yet.
    Range,
    Below(f64),
    Beyond(Front),
}

pub(crate) struct Acquisition {
    outputs: Vec<Output>,
    aim: Aim,
    /// Positive where evaluations succeed.
    success: Option<Process>,
    /// The features of other tasks' best, the nearest task's first.
    leads: Vec<Vec<f64>>,
    lead_power: f64,
}

impl Acquisition {
    /// The task needs a success. `pending` has the features of its trials that are under way.
    pub fn new(
        problem: &Problem,
        settings: &Settings,
        fits: &mut FitCache,
        evidence: &Evidence<'_>,
        pending: &[Vec<f64>],
        random: &mut Philox,
    ) -> Result<Self> {
        let own = &evidence.own;
        let domain = &problem.domain;
        let space = &settings.space;
        let verdicts = own.records.iter().rev().take(MAX_VERDICTS).filter_map(|record| {
            Some((domain.features_of(&record.parameters)?, if record.failure.is_some() { -1.0 } else { 1.0 }))
        });
        let verdicts: Series = verdicts.collect();
        let failed: Vec<_> = verdicts
            .features
            .iter()
            .zip(&verdicts.values)
            .filter(|own| *own.1 < 0.0)
            .map(|own| own.0.clone())
            .collect();
        let accepted: Vec<_> = own.accepted(problem).collect();
        let labels: Vec<_> = evidence.groups().map(|group| group.label).collect();
        let made = own.records.len() + pending.len();
        let (smoothness, margin) = if made >= DENSE * domain.len() && made.is_multiple_of(2) {
            (Smoothness::Rough, ROUGH_MARGIN)
        } else {
            (Smoothness::Smooth, SMOOTH_MARGIN)
        };

        let several = problem.optimized().len() > 1;
        let mut outputs = Vec::new();
        for (number, (name, objective)) in problem.objectives().into_iter().enumerate() {
            let loss = problem.loss(name);
            let (warp, mut series) =
                warped(evidence.series(loss), several, PESSIMISM * (1.0 - 1.0 / domain.len() as f64));
            let transfer = settings.transfer;
            let round = problem.tasks().len();
            let mut modeller = Modeller {
                space,
                fits,
                transfer,
                smoothness,
                objective: number,
                labels: &labels,
                round,
                frozen: false,
            };
            let mut posterior = modeller.posterior(&series)?;
            let mut reached: Vec<_> =
                accepted.iter().filter_map(|record| loss.of(record)).map(|value| warp.apply(value)).collect();
            if !pending.is_empty() || !failed.is_empty() {
                // Taking the mean there for an observation ends its uncertainty, and so its expected improvement. A failure beats nothing.
                let least = series[0].values.iter().copied().fold(f64::INFINITY, f64::min);
                let guesses: Vec<_> = posterior.at(pending)?.iter().map(|own| own.mean).collect();
                reached.extend(&guesses);
                series[0].values.extend(
                    guesses.into_iter().chain(posterior.at(&failed)?.iter().map(|own| own.mean.max(least))),
                );
                series[0].features.extend(pending.iter().chain(&failed).cloned());
                posterior = Modeller { frozen: true, ..modeller }.posterior(&series)?;
            }
            let ends =
                if loss.maximize { [objective.max, objective.min] } else { [objective.min, objective.max] };
            let [min, max] = ends.map(|end| end.map(|end| warp.apply(loss.signed(end))));
            outputs.push(Output { posterior, minimized: objective.optimize, min, max, reached });
        }
        let reached: Vec<_> =
            outputs.iter().filter(|output| output.minimized).map(|output| output.reached.clone()).collect();
        let aim = match &reached[..] {
            _ if accepted.is_empty() => Aim::Range,
            [values] => Aim::Below(values.iter().copied().fold(f64::INFINITY, f64::min) - margin),
            _ => Aim::Beyond(Front::new(&reached, random)),
        };
        let success =
            (!failed.is_empty()).then(|| Process::fitted(space, Smoothness::Smooth, verdicts)).transpose()?;
        let leads = evidence.leads(problem).filter_map(|record| domain.features_of(&record.parameters));
        // One objective's best says little of a front, and so does the best of a few points of anything.
        let leads = leads.filter(|_| !several).collect();
        let searched = evidence.related.iter().map(|group| group.successes.len()).max().unwrap_or(0);
        let trust = (searched as f64 / (DENSE * domain.len()) as f64).min(1.0).powi(2);
        Ok(Self { outputs, aim, success, leads, lead_power: trust * LEAD_WEIGHT / (made + 1) as f64 })
    }

    /// The logarithm of each configuration's promise.
    pub fn scores(&self, features: &[Vec<f64>]) -> Result<Vec<f64>> {
        let posteriors: Vec<_> =
            self.outputs.iter().map(|output| output.posterior.at(features)).collect::<Result<_>>()?;
        let success = self.success.as_ref().map(|process| process.at(features)).transpose()?;
        let score = |k: usize| {
            let here =
                self.outputs.iter().zip(&posteriors).map(|(output, posteriors)| (output, posteriors[k]));
            let in_range = here.clone().map(|(output, posterior)| {
                output.min.map_or(0.0, |min| posterior.log_chance_above(min))
                    + output.max.map_or(0.0, |max| posterior.log_chance_below(max))
            });
            let minimized: Vec<_> = here.filter(|own| own.0.minimized).map(|own| own.1).collect();
            let gain = match &self.aim {
                Aim::Range => 0.0,
                Aim::Below(best) => minimized[0].log_improvement(*best),
                Aim::Beyond(front) => front.log_improvement(&minimized),
            };
            let succeeds = success.as_ref().map_or(0.0, |posteriors| posteriors[k].log_chance_above(0.0));
            gain + in_range.sum::<f64>() + succeeds + self.lead_power * self.pull(&features[k]).ln()
        };
        Ok((0..features.len()).map(score).collect())
    }

    fn pull(&self, features: &[f64]) -> f64 {
        let breadth = 2.0 * LEAD_REACH * LEAD_REACH * features.len() as f64;
        let pulls = self
            .leads
            .iter()
            .zip(1..)
            .map(|(lead, rank)| (-squared_distance(lead, features) / breadth).exp() / f64::from(rank));
        0.01 + pulls.sum::<f64>()
    }
}

/// The first series' warp, and each series on a scale of its own, with its mean this far below zero.
fn warped(series: Vec<Series>, for_front: bool, depth: f64) -> (Warp, Vec<Series>) {
    let longest = series.iter().max_by_key(|own| own.len()).expect("the task's own is there");
    let warp = |own: &Series| {
        let warp = match own.len() {
            _ if for_front => return Warp::for_front(&own.values),
            count @ ..FEW if longest.len() >= 2 * count.max(2) => {
                Warp::borrowed(&own.values, &longest.values)
            }
            _ => Warp::for_search(&own.values),
        };
        warp.lowered(depth)
    };
    let standard =
        series.iter().map(|own| (own, warp(own))).map(|(own, warp)| own.map(|value| warp.apply(value)));
    (warp(&series[0]), standard.collect())
}
