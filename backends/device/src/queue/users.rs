//! The threads that a fault concerns.
//!
//! The first wait after a fault takes it from the queue, whichever thread makes it. Each other thread whose work came after
//! the fault has a copy forwarded to it, which its next launch or wait on that device returns.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use einkorn_core::{Error, Result};

/// The faults that one thread has yet to hear of, one for each queue.
#[derive(Default)]
struct Inbox {
    any: AtomicBool,
    faults: Mutex<Vec<(QueueId, Error)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct QueueId {
    pub(super) context: usize,
    pub(super) id: u64,
}

thread_local! {
    static INBOX: Arc<Inbox> = Arc::default();
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes a fault on this device that another thread has seen first. The queue's own comes first, but its work may
/// follow any other's.
#[inline]
pub(super) fn take_forwarded(queue: QueueId) -> Result<()> {
    let take = |inbox: &Arc<Inbox>| {
        let mut faults = inbox.any.load(Acquire).then(|| lock(&inbox.faults))?;
        let own = faults.iter().position(|fault| fault.0 == queue);
        let place = own.or_else(|| faults.iter().position(|fault| fault.0.context == queue.context))?;
        let (_, fault) = faults.remove(place);
        inbox.any.store(!faults.is_empty(), Release);
        Some(fault)
    };
    INBOX.try_with(take).ok().flatten().map_or(Ok(()), Err)
}

/// A queue's work from one wait that leaves no fault behind to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Period {
    number: u64,
    /// The faults that were reported before it.
    pub(super) cleared: u32,
}

/// Who has work in one queue's running period.
pub(super) struct Users {
    pub(super) queue: QueueId,
    state: Mutex<State>,
}

struct State {
    period: Period,
    /// Each with the length of the queue's log after its latest work.
    threads: Vec<(Weak<Inbox>, usize)>,
}

impl State {
    fn note(&mut self, position: usize) {
        // A thread that is ending waits for nothing more.
        let _ = INBOX.try_with(|own| {
            match self.threads.iter_mut().find(|known| known.0.as_ptr() == Arc::as_ptr(own)) {
                Some(known) => known.1 = position.max(known.1),
                None => {
                    self.threads.retain(|known| known.0.strong_count() > 0);
                    self.threads.push((Arc::downgrade(own), position));
                }
            }
        });
    }
}

impl Users {
    pub(super) fn new(context: usize) -> Self {
        static QUEUES: AtomicU64 = AtomicU64::new(0);
        Self {
            queue: QueueId { context, id: QUEUES.fetch_add(1, Relaxed) },
            state: Mutex::new(State { period: Period::default(), threads: Vec::with_capacity(4) }),
        }
    }

    pub(super) fn period(&self) -> Period {
        lock(&self.state).period
    }

    /// Notes that this thread has work after so many launches of the log.
    pub(super) fn note(&self, position: usize) {
        lock(&self.state).note(position);
    }

    /// Notes that this thread has work on another queue that follows this period, unless that has ended.
    pub(super) fn note_follower(&self, period: Period) {
        let mut state = lock(&self.state);
        if state.period == period {
            state.note(usize::MAX);
        }
    }

    /// Forgets those whose work all came before this position.
    pub(super) fn keep_from(&self, position: usize) {
        lock(&self.state).threads.retain_mut(|known| std::mem::replace(&mut known.1, usize::MAX) >= position);
    }

    /// Begins the next period. The other threads of this one get a copy of its fault.
    pub(super) fn end_period(&self, fault: Option<&Error>) {
        let mut state = lock(&self.state);
        state.period.number += 1;
        let Some(fault) = fault else { return state.threads.clear() };
        state.period.cleared = state.period.cleared.wrapping_add(1);
        let is_other = |inbox: &Arc<Inbox>| !INBOX.try_with(|own| Arc::ptr_eq(own, inbox)).unwrap_or(false);
        for inbox in state.threads.drain(..).filter_map(|known| known.0.upgrade()).filter(is_other) {
            let mut faults = lock(&inbox.faults);
            if faults.iter().all(|known| known.0 != self.queue) {
                faults.push((self.queue, fault.clone()));
            }
            inbox.any.store(true, Release);
        }
    }
}
