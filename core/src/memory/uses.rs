//! The work that is pending on a buffer which several queues use.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Progress;

/// With more uses than this, reads that have ended are forgotten.
const MANY: usize = 16;

struct Use {
    queue: u64,
    writes: bool,
    end: Arc<dyn Progress>,
}

/// Each queue's last write and last read of one buffer.
///
/// While only its own queue has used a buffer, that queue's order is enough and nothing is noted.
pub struct Uses {
    tracked: AtomicBool,
    list: Mutex<Vec<Use>>,
}

impl Uses {
    pub(super) fn new(tracked: bool) -> Self {
        Self { tracked: AtomicBool::new(tracked), list: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Use>> {
        self.list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether every use is noted. It turns true once, under the lock of the buffer's own queue.
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.tracked.load(Acquire)
    }

    /// The ends of the work that a read or a write must come after. A queue's own work is left out.
    pub fn conflicts(&self, queue: Option<u64>, writes: bool) -> Vec<Arc<dyn Progress>> {
        let conflicts = |other: &&Use| Some(other.queue) != queue && (writes || other.writes);
        self.lock().iter().filter(conflicts).map(|other| Arc::clone(&other.end)).collect()
    }

    /// Notes a use that came after the work in `awaited`, and tracks the buffer from now on.
    pub fn note(&self, queue: u64, writes: bool, end: &Arc<dyn Progress>, awaited: &[Arc<dyn Progress>]) {
        let mut list = self.lock();
        // Another thread may have used another part since, so a write replaces only what it waited for.
        let earlier =
            |other: &Use| other.queue == queue || awaited.iter().any(|end| Arc::ptr_eq(end, &other.end));
        let crowded = list.len() > MANY;
        list.retain(|other| match other.writes {
            true => !(writes && earlier(other)),
            false => !(earlier(other) || (crowded && other.end.is_reached().unwrap_or(false))),
        });
        list.push(Use { queue, writes, end: Arc::clone(end) });
        self.tracked.store(true, Release);
    }
}
