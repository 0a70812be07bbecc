//! Tuning one of einkorn's kernels inside the running program.

use std::time::{Duration, Instant};

use einkorn::ExecutionSpace;
use einkorn::tuning::{self, Lookup};

use crate::error::{invalid, require};
use crate::{Error, History, Objective, Outcome, Parameter, Problem, Result, Settings, Tuner, Values};

const SECONDS: &str = "seconds";
/// The timings of each configuration, after one that may compile.
const REPEATS: usize = 3;
/// The best few are timed again, in turns with the usual values. Of many noisy timings the least is mostly luck.
const FINALISTS: usize = 4;
const ROUNDS: usize = 5;
const FINAL_REPEATS: usize = 2;
/// What tuned values must gain to take the place of the usual ones.
const WORTHWHILE: f64 = 0.01;

/// How long some work takes on a space, from an empty queue to an empty queue.
pub fn time<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
    space: &impl ExecutionSpace,
    work: impl FnOnce() -> Result<(), E>,
) -> Result<Duration> {
    space.fence()?;
    let start = Instant::now();
    work().map_err(|error| Error::Objective(error.into()))?;
    space.fence()?;
    Ok(start.elapsed())
}

/// Finds the [tunable values](einkorn::tuning) with which a workload is fastest.
///
/// The workload returns its own [`time`], so it can leave its preparation out. It must launch from the calling thread.
///
/// ```
/// use einkorn::prelude::*;
/// use einkorn::tuning::Tunables;
/// use einkorn_tune::{History, KernelTuner, Settings, time};
///
/// const SQUARES: Tunables<1> = Tunables::new("manual/squares", [("run", &[16, 64, 256, 1024])]);
///
/// fn squares<E: ExecutionSpace>(space: &E, x: &mut View<f32, 1, E::Memory>) -> einkorn::Result<()> {
///     let [run] = SQUARES.get(space, x.len(), [64])?;
///     space.parallel_for("squares", 0..x.len().div_ceil(run), kernel!(|k| {
///         let mut own = x.tile_mut([k], [run]);
///         for i in 0..own.len() {
///             own[i] *= own[i];
///         }
///     }))
/// }
///
/// let space = einkorn::auto()?;
/// let mut x = View::zeros(&space, "x", [1 << 16])?;
/// let tuner = KernelTuner::new("manual/squares", || time(&space, || squares(&space, &mut x)))?;
/// let tuned = tuner.run(History::new(), Settings::new(4))?;
/// assert!(tuned.seconds <= tuned.usual_seconds);
/// // `tuned.store()?` keeps the values for this run and later ones.
/// # Ok::<(), einkorn_tune::Error>(())
/// ```
pub struct KernelTuner<W> {
    lookup: Lookup,
    workload: W,
}

/// What a [`KernelTuner`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The kernel, the device and the size class.
    pub lookup: Lookup,
    /// The best values, in the kernel's order. They are the usual ones if no others are clearly faster.
    pub values: Vec<usize>,
    /// The workload's time with them.
    pub seconds: f64,
    /// Its time with the usual ones.
    pub usual_seconds: f64,
    /// The history with the new timings, for the next size.
    pub history: History,
}

impl Tuned {
    /// Makes the kernel use these values from now on, in later runs too, in place of any that were stored.
    pub fn store(&self) -> Result<()> {
        Ok(self.lookup.store(&self.values)?)
    }
}

impl<W: FnMut() -> Result<Duration>> KernelTuner<W> {
    /// Runs the workload once, to see what the kernel of this name asks for. Of several sizes, the largest is tuned.
    pub fn new(kernel: &str, mut workload: W) -> Result<Self> {
        let (outcome, lookups) = tuning::lookups(&mut workload);
        outcome?;
        let own =
            lookups.iter().filter(|lookup| lookup.kernel() == kernel).max_by_key(|lookup| lookup.size());
        let seen: Vec<_> = lookups.iter().map(Lookup::kernel).collect();
        let lookup = own.ok_or_else(|| {
            invalid!("the workload runs no tunable kernel {kernel:?} on this thread, only {seen:?}")
        })?;
        Ok(Self { lookup: lookup.clone(), workload })
    }

    /// What the kernel asked for.
    pub fn lookup(&self) -> &Lookup {
        &self.lookup
    }

    /// The least of some timings of the workload with these values.
    pub fn measure(&mut self, values: &[usize], repeats: usize) -> Result<f64> {
        let mut timings = (0..repeats).map(|_| self.lookup.trying(values, &mut self.workload));
        timings.try_fold(f64::INFINITY, |least, timing| Ok(least.min(timing?.as_secs_f64())))
    }

    fn values(&self, named: &Values) -> Result<Vec<usize>> {
        self.lookup.choices().iter().map(|(name, _)| Ok(named.int(name)? as usize)).collect()
    }

    /// Spends the budget, or as much of it as there are configurations. Values with which the workload fails are avoided.
    ///
    /// The size class is the task and the device is the machine, so what a history has of others guides the search.
    pub fn run(self, history: History, settings: Settings) -> Result<Tuned> {
        self.run_with_progress(history, settings, |_, _| ())
    }

    /// The same, calling `progress` with the timings that are done and those that there will be.
    pub fn run_with_progress(
        mut self,
        history: History,
        settings: Settings,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Tuned> {
        require!(settings.budget > 0, "the budget is 0, so nothing can be tuned");
        let kernel = self.lookup.kernel();
        let name = history.name();
        require!(
            name.as_ref().is_none_or(|name| name == kernel),
            "the history is of {:.200?}, and not of {kernel:?}",
            name.unwrap_or_default()
        );
        let lookup = self.lookup.clone();
        let task = Values::new().with("size", self.lookup.size() as i64);
        let problem = Problem::new(lookup.kernel()).task(task).objective(SECONDS, Objective::minimize());
        let problem = lookup.choices().iter().fold(problem, |problem, (name, choices)| {
            problem.parameter(*name, Parameter::categorical(choices.iter().copied()))
        });
        let count = lookup.choices().iter().fold(1_usize, |count, own| count.saturating_mul(own.1.len()));
        let settings = Settings { budget: settings.budget.min(count), ..settings.machine(lookup.device()) };
        let budget = settings.budget;
        let mut tuner = Tuner::new(problem, history, settings)?;
        let search = (1 + REPEATS) * budget.saturating_sub(tuner.evaluations(0));
        let total = search + ROUNDS * FINAL_REPEATS * (1 + FINALISTS.min(budget));
        let mut done = 0;
        let mut advance = |timings| {
            done += timings;
            progress(done.min(total), total);
        };
        tuner.run(|trial| {
            let timing = self.measure(&self.values(trial)?, 1 + REPEATS);
            advance(1 + REPEATS);
            match timing {
                Ok(seconds) => Ok(Outcome::from(seconds)),
                // The values are not to blame if the usual ones fail too.
                Err(error) => self.measure(lookup.usual(), 1).map(|_| Outcome::failure(error)),
            }
        })?;

        let mut finalists = vec![lookup.usual().to_vec()];
        for record in tuner.ranked(0) {
            let values = self.values(&record.parameters)?;
            finalists
                .extend((finalists.len() <= FINALISTS && !finalists.contains(&values)).then_some(values));
        }
        let mut times = vec![f64::INFINITY; finalists.len()];
        for turn in (0..finalists.len()).cycle().take(ROUNDS * finalists.len()) {
            times[turn] = times[turn].min(self.measure(&finalists[turn], FINAL_REPEATS)?);
            advance(FINAL_REPEATS);
        }
        let worthwhile = (1..times.len()).filter(|&k| times[k] < (1.0 - WORTHWHILE) * times[0]);
        let best = worthwhile.min_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap_or(0);
        Ok(Tuned {
            lookup,
            values: finalists.swap_remove(best),
            seconds: times[best],
            usual_seconds: times[0],
            history: tuner.history().clone(),
        })
    }
}
