//! Puts each piece of work after what other queues have pending on its buffers.

use std::any::Any;
use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use einkorn_core::Result;
use einkorn_core::internal::{DeviceBuffer, Launch, Progress};

use super::log::first_cause;
use super::order::{Event, SharedStream, VectorClock};
use super::stream::Stream;
use crate::Driver;
use crate::fork::is_forked;

/// A buffer, and whether the work writes it.
pub(super) type Use<'a> = (&'a DeviceBuffer, bool);

/// Whether work has ended when its call returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Completion {
    Queued,
    Awaited,
}

/// Locks a stream for each piece of work, and keeps its dependencies on other queues.
pub(super) struct Scheduler {
    pub(super) shared: Arc<SharedStream>,
    /// The queues that this one has waited for, since the host last waited for it.
    upstream: Mutex<VectorClock>,
}

impl Scheduler {
    pub(super) fn new(shared: Arc<SharedStream>) -> Self {
        Self { shared, upstream: Mutex::default() }
    }

    /// Only ever locked under the stream's lock.
    fn upstream(&self) -> MutexGuard<'_, VectorClock> {
        self.upstream.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// As for [`Stream::launch`]. `uses` has the launch's buffers.
    #[inline]
    pub(super) unsafe fn launch(&self, uses: &[Use<'_>], launch: &Launch<'_>, result: *mut u8) -> Result<()> {
        let program = launch.program;
        let returns = program.reduction.is_some() && launch.destination.is_none();
        let completion = if returns { Completion::Awaited } else { Completion::Queued };
        let loops =
            [program.body].into_iter().chain(program.write).any(|id| program.functions[id].summary.loops);
        self.submit(uses, completion, |stream| {
            if loops {
                self.upstream().inherit(stream, launch)?;
            }
            // Whoever has taken this thread's fault has also lowered the flag, so the launch might loop on what that left.
            self.shared.take_forwarded()?;
            // SAFETY: the contract is the same.
            unsafe { stream.launch(launch, result) }
        })
    }

    /// Runs `work` on the locked stream. On buffers that no other queue has used, it adds no call to the driver.
    #[inline]
    pub(super) fn submit(
        &self,
        uses: &[Use<'_>],
        completion: Completion,
        work: impl FnOnce(&mut Stream) -> Result<()>,
    ) -> Result<()> {
        let mut stream = self.shared.enter()?;
        let outcome = if uses.iter().any(|(buffer, _)| buffer.uses().is_tracked()) {
            self.in_order(&mut stream, uses, completion, Box::new(work))
        } else {
            work(&mut stream)
        };
        stream.faults.note_user();
        self.upstream().note_user();
        if completion == Completion::Queued {
            return outcome;
        }
        // Work that was refused has waited for nothing.
        if outcome.is_err() && stream.device.driver.fence().is_err() {
            return outcome;
        }
        let upstream = mem::take(&mut *self.upstream());
        drop(stream);
        let faults = upstream.faults();
        first_cause([self.shared.take_forwarded(), faults, outcome])
    }

    #[cold]
    #[expect(clippy::type_complexity, reason = "it is only a closure")]
    fn in_order(
        &self,
        stream: &mut Stream,
        uses: &[Use<'_>],
        completion: Completion,
        work: Box<dyn FnOnce(&mut Stream) -> Result<()> + '_>,
    ) -> Result<()> {
        let id = self.shared.id;
        let tracked = || uses.iter().filter(|(buffer, _)| buffer.uses().is_tracked());
        let awaited: Vec<_> =
            tracked().flat_map(|(buffer, writes)| buffer.uses().conflicts(Some(id), *writes)).collect();
        awaited.iter().try_for_each(|point| self.wait_for(stream, &**point))?;
        let outcome = work(stream);
        if completion == Completion::Awaited && uses.iter().all(|(_, writes)| !writes) {
            return outcome;
        }
        // Work that failed may be queued in part, so it gets an event too.
        match self.record(stream) {
            Ok(end) => {
                tracked().for_each(|(buffer, writes)| buffer.uses().note(id, *writes, &end, &awaited));
                outcome
            }
            Err(error) => outcome.and(stream.device.driver.fence()).and(Err(error)),
        }
    }

    /// An event at the end of the stream's work.
    pub(super) fn record(&self, stream: &mut Stream) -> Result<Arc<dyn Progress>> {
        Ok(Arc::new(self.shared.record(stream, &self.upstream())?))
    }

    /// Puts the stream's later work after a point.
    pub(super) fn wait_for(&self, stream: &Stream, point: &dyn Progress) -> Result<()> {
        let Some(event) = (point as &dyn Any).downcast_ref::<Event>() else { return point.reach() };
        let mut upstream = self.upstream();
        if event.shared.id == self.shared.id || upstream.is_past(event) {
            return Ok(());
        }
        match (&event.marker, stream.device.driver.concurrency()) {
            (Some(marker), Some(concurrency)) => concurrency.wait_for(&**marker),
            _ => event.reach(),
        }?;
        upstream.pass(stream, event)
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        if is_forked() {
            return mem::forget((Arc::clone(&self.shared), mem::take(&mut *self.upstream())));
        }
        // Events keep the stream until it is known to have no fault for them.
        if self.shared.lock().drain().is_ok() {
            self.shared.closed.store(true, Relaxed);
        }
    }
}
