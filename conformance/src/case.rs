//! One check, and how it is run.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use einkorn::{AnySpace, ExecutionSpace};
use einkorn_workloads::{Assertions, Inputs, Workload, align, gp, large, snap};

use crate::sources::{self, Source};
use crate::support::OPENER;
use crate::{Backend, Failure, Need, Outcome, Verdict, panics};

#[derive(Debug)]
enum Check {
    Assertions(Assertions),
    /// The number of a batch.
    Generated(usize),
    /// An application's case that is not timed.
    Reference(Workload),
    Workload(Workload),
}

/// One check of a backend.
#[derive(Debug)]
pub struct Case {
    name: String,
    needs: &'static [Need],
    check: Check,
}

/// Every case, from the simplest up: the order in which to bring up a new backend.
pub fn cases() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let case = |topic, name: &str, needs, check| Case { name: format!("{topic}::{name}"), needs, check };
        let mut cases = Vec::new();
        for &(topic, entries) in crate::cases::TOPICS.iter().chain(&[("large", large::CASES)]) {
            cases.extend(
                entries.iter().map(|&(name, needs, run)| case(topic, name, needs, Check::Assertions(run))),
            );
        }
        for batch in 0..einkorn_generated::BATCHES {
            let needs = &[Need::F64, Need::ExactF32];
            cases.push(case("generated", &format!("batch_{batch:02}"), needs, Check::Generated(batch)));
        }
        for (topic, references) in [("snap", snap::CASES), ("align", align::CASES), ("gp", gp::CASES)] {
            cases.extend(
                references.iter().map(|&(name, needs, run)| case(topic, name, needs, Check::Reference(run))),
            );
        }
        let workloads = einkorn_workloads::suite().into_iter();
        cases
            .extend(workloads.map(|(name, needs, run)| case("workloads", name, needs, Check::Workload(run))));
        cases
    });
    &CASES
}

impl Case {
    /// The topic and the case, such as `scans::operands_keep_their_order`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it asks of a device.
    pub fn needs(&self) -> &[Need] {
        self.needs
    }

    /// Whether it takes minutes, and so runs only on request.
    pub fn is_slow(&self) -> bool {
        self.needs.contains(&Need::Slow)
    }

    /// Whether it measures a speed, and so needs the machine to itself.
    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.check, Check::Workload(_))
    }

    /// Why the space's device cannot run it, if it cannot.
    pub fn unmet(&self, space: &AnySpace) -> Option<String> {
        self.needs.iter().find_map(|need| need.unmet(space.info()))
    }

    /// Runs the case on a new space. A panic or an error is a failure, like a wrong value.
    pub fn run(&self, backend: &Backend) -> Outcome {
        let sources = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&sources);
        let start = Instant::now();
        let keep = move |source| kept.lock().expect("a push does not panic").push(source);
        let verdict = self.verdict(backend, Inputs::small(), keep);
        let sources = std::mem::take(&mut *sources.lock().expect("a push does not panic"));
        Outcome::new(backend, self, verdict.with_sources(sources), start.elapsed())
    }

    /// Hands over each kernel's source before it runs, so that a crash does not lose it.
    pub(crate) fn verdict(
        &self,
        backend: &Backend,
        inputs: &Inputs,
        built: impl Fn(Source) + Send + Sync + 'static,
    ) -> Verdict {
        OPENER.set(Some(Arc::clone(&backend.opener)));
        let ended = panics::catch(|| self.attempt(backend, inputs, built));
        OPENER.set(None);
        let message = match ended {
            Ok(Ok(verdict)) => return verdict,
            Ok(Err(error)) => format!("{error:#}"),
            Err(panic) => panic,
        };
        Verdict::Failed(Failure::new(&message))
    }

    fn attempt(
        &self,
        backend: &Backend,
        inputs: &Inputs,
        built: impl Fn(Source) + Send + Sync + 'static,
    ) -> anyhow::Result<Verdict> {
        let space = backend.open()?;
        if let Some(reason) = self.unmet(&space) {
            return Ok(Verdict::Skipped(reason));
        }
        // The host compiles nothing, and is left to run as it does without an observer.
        let _collecting = space.info().memory.map(|_| sources::collect(built));
        let speed = match self.check {
            Check::Assertions(check) => check(&space).map(|()| None)?,
            Check::Generated(batch) => einkorn_generated::check(batch, &space).map(|()| None)?,
            Check::Reference(check) | Check::Workload(check) => check(&space, inputs)?,
        };
        // A fault that the case never waited for would be dropped with the space.
        space.fence()?;
        Ok(Verdict::Passed(speed))
    }
}
