//! One rank's restarts of the optimiser, and the best place that any rank has reached.

use einkorn::distributed::Communicator;
use einkorn::random::Philox;

use super::density::{Density, LogDensity};
use super::{Fit, Fitted, Progress, minimise};
use crate::{Covariance, Error, Result};

pub(super) struct Restarts<'a> {
    fit: &'a Fit,
    density: Density<'a>,
    /// The parameters from which the first run starts.
    first: &'a [f64],
    record: Record,
    /// The best so far. It is empty until one has a likelihood.
    place: Vec<f64>,
    failure: Option<Error>,
}

/// What a rank tells the others: its best place's figures, and its counts.
#[derive(Clone, Copy, einkorn::Element)]
#[repr(C)]
struct Record {
    log_density: f64,
    likelihood: f64,
    jitter: f64,
    start: u32,
    converged: u32,
    evaluations: u64,
    jittered: u64,
}

impl<'a> Restarts<'a> {
    pub fn new(fit: &'a Fit, density: Density<'a>, first: &'a [f64]) -> Self {
        let record = Record {
            log_density: f64::NEG_INFINITY,
            likelihood: f64::NEG_INFINITY,
            jitter: 0.0,
            start: 0,
            converged: 1,
            evaluations: 0,
            jittered: 0,
        };
        Self { fit, density, first, record, place: Vec::new(), failure: None }
    }

    /// A restart depends on its number alone, so any rank may make it.
    pub fn run(
        &mut self,
        start: u32,
        covariance: &mut dyn Covariance,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let Self { fit, density, first, ref mut record, .. } = *self;
        let mut random = Philox::new(fit.seed, start.into());
        let level = (f64::from(start) * 0.618_033_988_749_895).fract();
        let place = match start {
            0 => density.place(first),
            _ => density.axes.iter().map(|axis| axis.draw(level, random.uniform())).collect(),
        };

        let outcome = minimise::within(&density.limits(), place, fit.iterations, &mut |place| {
            density.at(
                covariance,
                place,
                density.cost_weight(),
                |LogDensity { likelihood, total, jitter }| {
                    record.evaluations += 1;
                    record.jittered += u64::from(jitter > 0.0);
                    if total > record.log_density {
                        *record =
                            Record { log_density: total, likelihood, jitter, start, converged: 1, ..*record };
                        self.place = place.to_vec();
                    }
                    progress(Progress {
                        start,
                        evaluations: record.evaluations,
                        log_marginal_likelihood: record.likelihood,
                    });
                },
            )
        });
        match outcome {
            Ok(converged) if record.start == start => record.converged = converged.into(),
            Ok(_) => {}
            // Another start may fare better.
            Err(error @ (Error::NotPositiveDefinite { .. } | Error::Invalid(_))) => {
                self.failure.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The best parameters of all ranks. Of equals, the earliest restart's win, as they do on one rank.
    pub fn best(self, world: &Communicator) -> Result<(Vec<f64>, Fitted)> {
        let records = world.all_gather_slices(&[self.record])?.concat();
        let places = world.all_gather_slices(&self.place)?;
        let reached =
            records.iter().zip(&places).filter(|(record, _)| record.log_density > f64::NEG_INFINITY);
        let best = reached
            .max_by(|(a, _), (b, _)| a.log_density.total_cmp(&b.log_density).then(b.start.cmp(&a.start)));
        let Some((best, place)) = best else {
            // A rank that had no restart learns the cause from the others.
            world.agree(self.failure.map_or(Ok(()), Err))?;
            return Err(Error::Invalid("no start has a finite likelihood".to_owned()));
        };
        let stopped = self.density.axes.iter().zip(place).filter(|(axis, at)| axis.stops(**at));
        let fitted = Fitted {
            log_marginal_likelihood: best.likelihood,
            log_prior: best.log_density - best.likelihood,
            jitter: best.jitter,
            evaluations: records.iter().map(|record| record.evaluations).sum(),
            jittered: records.iter().map(|record| record.jittered).sum(),
            converged: best.converged == 1,
            on_bounds: stopped.flat_map(|(axis, _)| &axis.parameters).map(|(_, name)| name.clone()).collect(),
        };
        Ok((self.density.values(place), fitted))
    }
}
