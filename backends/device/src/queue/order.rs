//! The order between queues, and the way that a fault takes along it.
//!
//! A queue that has waited for another has also used what that one wrote. So it remembers which
//! queues are upstream of it, and its next wait reports their faults too. It must find those without
//! waiting for the work that they were given later, or nothing would overlap. A kernel that could loop on what a fault
//! has left first takes over their flags, on the device.

use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use einkorn_core::Result;
use einkorn_core::internal::{Launch, Progress};

use super::log::{Report, first_cause};
use super::stream::Stream;
use super::users::{Period, Users, take_forwarded};
use crate::fork::{is_forked, refuse_if_forked};
use crate::{Driver, Handle, Marker};

/// Bytes of the mailbox that are zero until a kernel faults.
type FaultFlag = [AtomicU8; 4];

const FLAG_OFFSET: usize = offset_of!(Report, site);

/// A stream behind its lock, which its queue and its events keep alive. It holds no event, so there is no cycle.
pub(super) struct SharedStream {
    pub(super) id: u64,
    pub(super) backend: String,
    stream: Mutex<Stream>,
    users: Arc<Users>,
    /// The stream's `ek_state`.
    state: Handle,
    /// Whether the queue has been dropped, and its work has ended.
    pub(super) closed: AtomicBool,
    events: AtomicU64,
    /// The flag in a mailbox that is mapped.
    mapped: Option<NonNull<FaultFlag>>,
    /// Where any other's is copied before each event. It outlives `stream`, whose drop waits.
    copied: Box<FaultFlag>,
}

// SAFETY: the pointer is to atomics that live as long as the stream.
unsafe impl Send for SharedStream {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedStream {}

impl SharedStream {
    pub(super) fn new(mut stream: Stream) -> Result<Arc<Self>> {
        let state = stream.faults.state(&stream.device)?;
        let concurrency = stream.device.driver.concurrency();
        // SAFETY: the mailbox is this driver's, and begins with a report.
        let mapped = concurrency.and_then(|concurrency| unsafe {
            Some(concurrency.host_address(stream.faults.mailbox)?.add(FLAG_OFFSET))
        });
        Ok(Arc::new(Self {
            id: stream.faults.users.queue.id,
            backend: stream.device.info.backend.clone(),
            users: Arc::clone(&stream.faults.users),
            state,
            closed: AtomicBool::new(false),
            stream: Mutex::new(stream),
            events: AtomicU64::new(0),
            mapped: mapped.map(NonNull::cast),
            copied: Box::default(),
        }))
    }

    pub(super) fn context(&self) -> usize {
        self.users.queue.context
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Stream> {
        // Buffers must still be freed while a panic unwinds.
        self.stream.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a fault that another thread has seen first.
    #[inline]
    pub(super) fn take_forwarded(&self) -> Result<()> {
        take_forwarded(self.users.queue)
    }

    pub(super) fn try_lock(&self) -> Option<MutexGuard<'_, Stream>> {
        self.stream.try_lock().ok()
    }

    /// The stream, for work that can fail.
    #[inline]
    pub(super) fn enter(&self) -> Result<MutexGuard<'_, Stream>> {
        refuse_if_forked(&self.backend).map(|()| self.lock())
    }

    /// An event at the end of the queue's work, which `stream` is the lock of. A driver with no markers waits instead.
    pub(super) fn record(self: &Arc<Self>, stream: &mut Stream, upstream: &VectorClock) -> Result<Event> {
        let marker = match stream.device.driver.concurrency() {
            None => stream.wait().map(|()| None)?,
            Some(concurrency) => {
                if self.mapped.is_none() && stream.faults.may_have_faulted() {
                    let to = self.copied.as_ptr().cast_mut().cast();
                    // SAFETY: the bytes are in the mailbox, and the target outlives the queue's work.
                    unsafe {
                        concurrency.start_read(to, stream.faults.mailbox, FLAG_OFFSET, size_of::<FaultFlag>())
                    }?;
                }
                Some(concurrency.record(false)?)
            }
        };
        let number = self.events.fetch_add(1, Relaxed);
        let mut clock = VectorClock::default();
        let period = stream.faults.may_have_faulted().then(|| self.users.period());
        upstream.0.iter().for_each(|entry| clock.advance(entry));
        clock.advance(&Entry { shared: Arc::clone(self), number, period, inherited: None });
        Ok(Event { shared: Arc::clone(self), number, marker, clock })
    }

    /// Takes a fault from before an event that is reached. It waits only if there is one.
    fn fault(&self) -> Result<()> {
        // SAFETY: the mailbox lives as long as the stream.
        let flag = self.mapped.map_or(&*self.copied, |mapped| unsafe { mapped.as_ref() });
        if flag.iter().all(|byte| byte.load(Relaxed) == 0) {
            return Ok(());
        }
        let mut stream = self.lock();
        let fault = stream.wait();
        self.copied.iter().for_each(|byte| byte.store(0, Relaxed));
        fault
    }
}

/// The last event of one queue that some work comes after.
struct Entry {
    shared: Arc<SharedStream>,
    number: u64,
    /// The event's period, if the work before it might fault.
    period: Option<Period>,
    /// The latest event whose flag has been taken over. That kernel needs the queue's state to stay.
    inherited: Option<u64>,
}

impl Entry {
    /// The period, unless it has since ended.
    fn open_period(&self) -> Option<Period> {
        self.period.filter(|&period| period == self.shared.users.period())
    }

    /// Whether nothing more can come of the queue.
    fn is_finished(&self) -> bool {
        self.shared.closed.load(Relaxed) && self.open_period().is_none()
    }
}

/// An entry for each queue that some work comes after. Causes stand before their effects.
#[derive(Default)]
pub(super) struct VectorClock(Vec<Entry>);

impl VectorClock {
    /// The dropped queues that are kept for kernels that read their flags, before those are waited for.
    const MAX_FINISHED: usize = 16;

    fn advance(&mut self, entry: &Entry) {
        match self.0.iter_mut().find(|known| known.shared.id == entry.shared.id) {
            Some(known) if known.number < entry.number => {
                (known.number, known.period) = (entry.number, entry.period)
            }
            None if !entry.is_finished() => {
                self.0.push(Entry { shared: Arc::clone(&entry.shared), inherited: None, ..*entry })
            }
            _ => {}
        }
    }

    pub(super) fn is_past(&self, event: &Event) -> bool {
        self.0.iter().any(|entry| entry.shared.id == event.shared.id && entry.number >= event.number)
    }

    /// Notes that the stream's later work comes after an event.
    pub(super) fn pass(&mut self, stream: &Stream, event: &Event) -> Result<()> {
        let is_idle = self.0.iter().filter(|entry| entry.is_finished()).count() > Self::MAX_FINISHED;
        if is_idle {
            stream.device.driver.fence()?;
        }
        self.0.retain(|entry| !entry.is_finished() || (entry.inherited.is_some() && !is_idle));
        event.clock.0.iter().for_each(|entry| self.advance(entry));
        Ok(())
    }

    /// Notes that the calling thread has work after these events.
    #[inline]
    pub(super) fn note_user(&self) {
        for entry in &self.0 {
            entry.period.into_iter().for_each(|period| entry.shared.users.note_follower(period));
        }
    }

    /// Keeps a launch from running after a fault of the other queues. Only those of the stream's context can share its views.
    pub(super) fn inherit(&mut self, stream: &mut Stream, launch: &Launch<'_>) -> Result<()> {
        for entry in self.0.iter_mut().filter(|entry| entry.inherited != Some(entry.number)) {
            let users = &entry.shared.users;
            let is_sibling = users.queue.context == stream.faults.users.queue.context
                && !Arc::ptr_eq(users, &stream.faults.users);
            if let Some(period) = entry.open_period().filter(|_| is_sibling) {
                entry.inherited = Some(entry.number);
                // SAFETY: the entry now keeps the queue until the stream has been waited for.
                unsafe { stream.inherit(launch, entry.shared.state, period.cleared) }?;
            }
        }
        Ok(())
    }

    /// Takes the faults of these queues, and returns the first. The events are reached, and no queue is locked.
    pub(super) fn faults(&self) -> Result<()> {
        first_cause(self.0.iter().map(|entry| entry.shared.fault()))
    }
}

/// A point in one queue.
pub(super) struct Event {
    pub(super) shared: Arc<SharedStream>,
    number: u64,
    /// `None` if it was reached when it was made.
    pub(super) marker: Option<Box<dyn Marker>>,
    clock: VectorClock,
}

// SAFETY: the marker is the driver's, or the queue was waited for.
unsafe impl Progress for Event {
    fn backend(&self) -> &str {
        &self.shared.backend
    }

    fn is_reached(&self) -> Result<bool> {
        refuse_if_forked(self.backend())?;
        self.marker.as_ref().map_or(Ok(true), |marker| marker.is_reached())
    }

    fn reach(&self) -> Result<()> {
        refuse_if_forked(self.backend())?;
        self.marker.as_ref().map_or(Ok(()), |marker| marker.wait())
    }

    fn finish(&self) -> Result<()> {
        self.reach()?;
        let faults = self.clock.faults();
        first_cause([self.shared.take_forwarded(), faults])
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget((self.marker.take(), Arc::clone(&self.shared), std::mem::take(&mut self.clock)));
        }
    }
}
