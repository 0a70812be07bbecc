//! The posterior of one task, from its own observations and those of others.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::slice::from_ref;

use einkorn::AnySpace;

use super::calibration::Calibrated;
use super::combined::{Stacked, Weighted, regress};
use super::covariance::log_posterior;
use super::{Covariance, Normal, Posterior, Process, Series, Smoothness};
use crate::{Result, Transfer};

/// What a shared covariance must gain for each task, in log density, to make up for its further parameters.
const OCCAM: f64 = 1.0;

/// The covariances that were last fitted.
#[derive(Default)]
pub(crate) struct FitCache(HashMap<u64, CachedFit>);

#[derive(Clone)]
struct CachedFit {
    covariance: Covariance,
    /// The number of observations that it saw.
    seen: usize,
    /// For several tasks: whether it explains them better than a covariance for each.
    worthwhile: bool,
    log_posterior: f64,
}

/// Makes the posteriors of one objective.
pub(crate) struct Modeller<'a> {
    pub space: &'a AnySpace,
    pub fits: &'a mut FitCache,
    pub transfer: Transfer,
    pub smoothness: Smoothness,
    /// The objective, and each series' task. They find a covariance again.
    pub objective: usize,
    pub labels: &'a [u64],
    /// The new observations after which a shared covariance is fitted again: one for each task that is being tuned.
    pub round: usize,
    /// Whether the series hold guesses, from which no covariance may learn.
    pub frozen: bool,
}

impl Modeller<'_> {
    /// About the first series. The others follow by their distance from it.
    pub fn posterior(&mut self, series: &[Series]) -> Result<Box<dyn Posterior>> {
        Ok(match self.transfer {
            Transfer::Lcm if series.len() > 1 && self.smoothness != Smoothness::Rough => {
                Box::new(self.shared(series)?)
            }
            Transfer::Sum | Transfer::Regression if series.len() > 1 => Box::new(self.weighted(series)?),
            Transfer::Stacking if series.len() > 1 => Box::new(self.stacked(series)?),
            _ => Box::new(self.separate(series)?),
        })
    }

    fn fitted(
        &mut self,
        label: impl Hash,
        series: &[Series],
        fit: impl FnOnce(&mut Self) -> Result<CachedFit>,
    ) -> Result<CachedFit> {
        let key = self.fits.0.hasher().hash_one((self.objective, self.smoothness, label));
        let count = series.iter().map(Series::len).sum::<usize>();
        let round = if series.len() > 1 { self.round } else { 1 };
        match self.fits.0.get(&key) {
            Some(known) if self.frozen || count.abs_diff(known.seen) < round => Ok(known.clone()),
            _ => fit(self).inspect(|known| _ = self.fits.0.insert(key, known.clone())),
        }
    }

    fn single(&mut self, label: impl Hash, series: &Series) -> Result<CachedFit> {
        self.fitted(label, from_ref(series), |own| {
            let (covariance, fitted) = Covariance::single(own.space, own.smoothness, series)?;
            Ok(CachedFit {
                covariance,
                seen: series.len(),
                worthwhile: true,
                log_posterior: log_posterior(&fitted),
            })
        })
    }

    fn process(&mut self, label: impl Hash, series: &Series) -> Result<Process> {
        Process::new(self.space, self.single(label, series)?.covariance, from_ref(series), 0)
    }

    /// The task's own process. Fine detail is not shared, but where there is any may be.
    fn separate(&mut self, series: &[Series]) -> Result<Calibrated> {
        let tasks = if self.smoothness == Smoothness::Rough { series.len() } else { 1 };
        let mut calibrated =
            |k: usize| Calibrated::new(self.process(self.labels[k], &series[k])?, &series[k..=k]);
        let mut own = calibrated(0)?;
        for other in 1..tasks {
            own.learn_from(calibrated(other)?);
        }
        Ok(own)
    }

    /// Tasks that turn out to have little in common would only mislead each other.
    fn shared(&mut self, series: &[Series]) -> Result<Calibrated> {
        let mut order: Vec<_> = (0..series.len()).collect();
        // So that each task of a round finds the same covariance.
        order.sort_by_key(|&k| self.labels[k]);
        let labels: Vec<_> = order.iter().map(|&k| self.labels[k]).collect();
        let sorted: Vec<_> = order.iter().map(|&k| series[k].clone()).collect();
        let task = order.iter().position(|&k| k == 0).expect("it is one of them");
        let known = self.fitted(&labels, &sorted, |own| {
            let (covariance, fitted) = Covariance::shared(own.space, &sorted)?;
            let apart = labels
                .iter()
                .zip(&sorted)
                .map(|(label, series)| Ok(own.single(label, series)?.log_posterior));
            let seen = sorted.iter().map(Series::len).sum();
            let log_posterior = log_posterior(&fitted);
            Ok(CachedFit {
                covariance,
                seen,
                worthwhile: log_posterior > apart.sum::<Result<f64>>()? + OCCAM * sorted.len() as f64,
                log_posterior,
            })
        })?;
        match known.worthwhile {
            true => Calibrated::new(Process::new(self.space, known.covariance, &sorted, task)?, &sorted),
            false => self.separate(series),
        }
    }

    fn weighted(&mut self, series: &[Series]) -> Result<Weighted> {
        let parts = series.iter().zip(self.labels).map(|(own, label)| self.process(label, own));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        let own = &series[0];
        let mut weights = vec![1.0 / parts.len() as f64; parts.len()];
        if self.transfer == Transfer::Regression {
            let means: Vec<_> = parts.iter().map(|part| part.means(&own.features)).collect::<Result<_>>()?;
            regress(&mut weights, &means, &own.values);
        }
        Ok(Weighted { parts, weights })
    }

    /// Each process learns what the earlier ones miss, from the furthest task to the own.
    fn stacked(&mut self, series: &[Series]) -> Result<Stacked> {
        let mut stack = Stacked(Vec::new());
        let mut labels = Vec::new();
        for k in (0..series.len()).rev() {
            let pairs = series[k].values.iter().zip(stack.at(&series[k].features)?);
            let misses: Vec<_> = pairs.map(|(value, posterior)| value - posterior.mean).collect();
            let offset = Normal::of(misses.iter().copied()).mean;
            let residual =
                Series { features: series[k].features.clone(), values: misses }.map(|miss| miss - offset);
            labels.push(self.labels[k]);
            stack.0.push((self.process(("stack", &labels), &residual)?, offset, series[k].len()));
        }
        Ok(stack)
    }
}
