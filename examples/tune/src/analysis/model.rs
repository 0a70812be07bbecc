//! The model behind a prediction or a sensitivity analysis.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use einkorn::AnySpace;

use super::Analysis;
use crate::error::require;
use crate::model::{Covariance, Process, Series, Smoothness, Warp};
use crate::problem::Domain;
use crate::{Record, Result, Values};

/// The records that a model takes.
const MAX_RECORDS: usize = 600;
/// A task with fewer successes is modelled together with the others.
const ENOUGH: usize = 5;
/// A warp is ruled out if the series is 20 times likelier under another.
const LOG_ODDS: f64 = 3.0;

/// A model of one task, which may have drawn on others.
pub(super) struct Model<'a> {
    pub process: Process,
    pub warp: Warp,
    /// What the process has seen, before the warp.
    pub series: Series,
    /// Each warp that the series does not rule out, with its covariance. The first is the process' own.
    pub plausible: Vec<(Warp, Covariance)>,
    /// What follows a configuration's features.
    pub task_features: Vec<f64>,
    /// Those that it could draw on.
    pub records: Vec<&'a Record>,
}

/// What has been fitted, by a hash of the observations. Tasks that are modelled together have the same ones.
#[derive(Debug, Default)]
pub(super) struct Fits {
    hasher: RandomState,
    known: Mutex<HashMap<u64, Vec<(Warp, Covariance)>>>,
}

impl Fits {
    /// The plausible warps from the likeliest on, each with its likeliest smoothness.
    fn plausible(
        &self,
        space: &AnySpace,
        series: &Series,
        textures: [Smoothness; 2],
    ) -> Result<Vec<(Warp, Covariance)>> {
        let bits: Vec<_> =
            series.features.iter().flatten().chain(&series.values).map(|own| own.to_bits()).collect();
        let key = self.hasher.hash_one((bits, series.len(), textures));
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fit) = known().get(&key) {
            return Ok(fit.clone());
        }
        let mut fits = Vec::new();
        for warp in Warp::candidates(&series.values) {
            let warped = series.map(|value| warp.apply(value));
            let [first, second] = textures.map(|smoothness| Covariance::single(space, smoothness, &warped));
            let (covariance, fitted) = std::cmp::max_by(first?, second?, |a, b| {
                a.1.log_marginal_likelihood.total_cmp(&b.1.log_marginal_likelihood)
            });
            fits.push((
                fitted.log_marginal_likelihood + warp.log_jacobian(&series.values),
                (warp, covariance),
            ));
        }
        fits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, first) = fits.pop().expect("there is always a warp");
        let rivals = fits.into_iter().rev().filter(|own| own.0 > best - LOG_ODDS).map(|own| own.1);
        let fit: Vec<_> = [first].into_iter().chain(rivals).collect();
        known().insert(key, fit.clone());
        Ok(fit)
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn model(&self, task: &Values) -> Result<Model<'a>> {
        self.check_task(task)?;
        let setup = self.only_setup(task)?;
        let loss = self.loss(task, self.objective_of(task));
        let observe = |record: &Record, task_features: &[f64]| {
            let features = self.problem.domain.features_of(&record.parameters)?;
            Some(([&features, task_features].concat(), loss.of(record)?))
        };
        let mut records = self.records(task).to_vec();
        let mut series: Series = records.iter().filter_map(|record| observe(record, &[])).collect();
        let mut task_features = Vec::new();
        let alike = self.tasks.iter().filter(|(own, _)| own.has_names(task.names()));
        let alike = alike.filter_map(|(own, setups)| Some((own, setups.get(&setup)?)));
        if series.len() < ENOUGH && alike.clone().any(|(own, _)| own != task) {
            let new = (!self.tasks.contains_key(task)).then_some(task);
            let tasks = Domain::spanning(new.into_iter().chain(alike.clone().map(|own| own.0)));
            task_features = tasks.features_of(task).unwrap_or_default();
            let placed = alike.clone().filter_map(|(own, records)| Some((tasks.features_of(own)?, records)));
            series = placed
                .flat_map(|(there, records)| records.iter().filter_map(move |record| observe(record, &there)))
                .collect();
            records = alike.flat_map(|own| own.1).copied().collect();
        }
        require!(
            series.len() >= 2,
            "a model of {:?} needs two successful evaluations, and the history has {}",
            loss.name,
            series.len()
        );
        let series = series.thinned(MAX_RECORDS).map(|value| loss.signed(value));
        let textures = [
            Smoothness::Smooth,
            if task_features.is_empty() { Smoothness::Analytic } else { Smoothness::Trend },
        ];
        let plausible = self.fits.plausible(&self.space, &series, textures)?;
        let (warp, covariance) = plausible[0].clone();
        let process = Process::new(&self.space, covariance, &[series.map(|value| warp.apply(value))], 0)?;
        Ok(Model { process, warp, series, plausible, task_features, records })
    }
}
