//! Shares cases among workers, and hands back their outcomes in order.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::worker::{Setting, Worker};
use crate::{Backend, Case, Outcome};

/// Long enough for an emulator to run any case that is not marked slow.
const USUAL_LIMIT: Duration = Duration::from_secs(600);

/// Runs the tasks until `ended` returns false. An error is that of a worker that did not exit cleanly.
pub(super) fn run(
    setting: &Setting,
    tasks: &[(&Backend, &Case)],
    jobs: usize,
    limit: Option<Duration>,
    mut ended: impl FnMut(Outcome) -> bool,
) -> Result<()> {
    let next = &AtomicUsize::new(0);
    let stop = &AtomicBool::new(false);
    let (sender, outcomes) = mpsc::channel();
    let work = move |sender: mpsc::Sender<_>| {
        let mut worker = Worker::default();
        while let number = next.fetch_add(1, Relaxed)
            && let Some(&(backend, case)) = tasks.get(number)
            && !stop.load(Relaxed)
        {
            let limit = limit.unwrap_or(if case.is_slow() { Duration::MAX } else { USUAL_LIMIT });
            sender.send((number, worker.run(setting, backend, case, limit, stop)))?;
        }
        worker.finish(limit.unwrap_or(USUAL_LIMIT))
    };
    thread::scope(|scope| {
        let senders = std::iter::repeat_n(sender, jobs.min(tasks.len()));
        let threads: Vec<_> = senders.map(|sender| scope.spawn(move || work(sender))).collect();
        let mut early = BTreeMap::new();
        let mut due = 0;
        for (number, outcome) in &outcomes {
            early.insert(number, outcome);
            while !stop.load(Relaxed)
                && let Some(outcome) = early.remove(&due)
            {
                stop.store(!ended(outcome), Relaxed);
                due += 1;
            }
        }
        threads.into_iter().try_for_each(|thread| thread.join().expect("a worker's thread does not panic"))
    })
}
