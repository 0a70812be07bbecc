//! Loops of ask and tell.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use super::{Outcome, Trial, Tuner};
use crate::error::{invalid, require};
use crate::{Record, Result};

const MAX_JOBS: usize = 1024;

impl Tuner {
    /// Spends the budget, one trial at a time on this thread. An error from the objective ends the run.
    pub fn run<O: Into<Outcome>>(&mut self, mut objective: impl FnMut(&Trial) -> Result<O>) -> Result<()> {
        while let Some(trial) = self.ask()? {
            let told = objective(&trial).and_then(|outcome| self.tell(&trial, outcome).map(drop));
            told.inspect_err(|_| self.abandon(&trial))?;
        }
        Ok(())
    }

    /// Spends it with up to `jobs` trials at once, each on a thread, and calls `told` with each record once it is stored.
    ///
    /// After an error or a panic no more trials begin, and those under way are awaited and stored.
    pub fn run_parallel<O: Into<Outcome>>(
        &mut self,
        jobs: usize,
        objective: impl Fn(&Trial) -> Result<O> + Sync,
        mut told: impl FnMut(&Record),
    ) -> Result<()> {
        require!((1..=MAX_JOBS).contains(&jobs), "there are {jobs} jobs, but there must be 1 to {MAX_JOBS}");
        let (sender, results) = mpsc::channel();
        let mut running = 0;
        let mut status = Ok(());
        let mut panic = None;
        std::thread::scope(|scope| {
            loop {
                // A result that is in gets stored before another trial begins.
                let finished = results.try_recv().ok();
                if finished.is_none() && running < jobs && status.is_ok() && panic.is_none() {
                    let sender = sender.clone();
                    let objective = &objective;
                    let begin = |trial: Trial| {
                        let evaluate = move || {
                            let outcome = catch_unwind(AssertUnwindSafe(|| objective(&trial).map(O::into)));
                            _ = sender.send((outcome, trial));
                        };
                        std::thread::Builder::new()
                            .spawn_scoped(scope, evaluate)
                            .map_err(|error| invalid!("cannot start a thread for a trial: {error}"))
                    };
                    match self.ask().and_then(|trial| trial.map(begin).transpose()) {
                        Ok(Some(_)) => {
                            running += 1;
                            continue;
                        }
                        outcome => status = outcome.map(drop),
                    }
                }
                let Some((outcome, trial)) =
                    finished.or_else(|| (running > 0).then(|| results.recv().ok())?)
                else {
                    break;
                };
                running -= 1;
                match outcome.map(|outcome| self.tell(&trial, outcome?).map(&mut told)) {
                    Ok(Ok(())) => {}
                    Ok(Err(later)) => {
                        status = Err(match std::mem::replace(&mut status, Ok(())) {
                            Ok(()) => later,
                            Err(first) => first.and(later),
                        });
                    }
                    Err(payload) => panic = Some(payload),
                }
                self.abandon(&trial);
            }
        });
        panic.map_or(status, |payload| resume_unwind(payload))
    }
}
