//! A launch's scatter handles, and where each thread's updates go.
//!
//! One thread updates the views themselves. Each other thread that arrives gets copies, which are merged
//! at the end. A view that is too large for that is shared by all, through atomics.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use einkorn_core::internal::{Flow, MAX_PLAIN_SCATTERS, Scattered, Worker};

/// The most memory for the copies of one view.
const MAX_COPIES: usize = 256 << 20;

/// A copy of this size is cleared and merged in a few microseconds, so it always pays.
const SMALL_COPY: usize = 32 << 10;

/// The bytes that are cleared and merged in the time of one atomic update.
const BYTES_PER_ATOMIC: usize = 64;

/// A pair of cache lines, so that no two copies share one.
#[repr(align(128))]
struct Lines(#[allow(dead_code, reason = "it is used through pointers")] [u8; 128]);

/// Whether a copy for each thread but one is cheaper than about this many atomic updates.
fn copies_pay(bytes: usize, threads: usize, updates: usize) -> bool {
    let all = bytes.saturating_mul(threads - 1);
    all <= MAX_COPIES && (bytes <= SMALL_COPY || all <= updates.saturating_mul(BYTES_PER_ATOMIC))
}

/// The handles of one launch.
pub struct Scatters<'a> {
    /// Those that are updated without atomics.
    plain: Vec<Copies<'a>>,
    free_list: Mutex<FreeList>,
    _turns: Vec<MutexGuard<'a, ()>>,
}

/// Room for a copy of one view for each worker after the first. Pages that none uses are never touched.
struct Copies<'a> {
    handle: &'a dyn Scattered,
    start: *mut Lines,
    _memory: Vec<Lines>,
}

// SAFETY: each copy is used by one thread at a time.
unsafe impl Sync for Copies<'_> {}

impl<'a> Copies<'a> {
    fn new(handle: &'a dyn Scattered, threads: usize) -> Option<Self> {
        let mut memory = Vec::new();
        memory.try_reserve_exact(Self::lines(handle) * (threads - 1)).ok()?;
        Some(Self { handle, start: memory.as_mut_ptr(), _memory: memory })
    }

    fn lines(handle: &dyn Scattered) -> usize {
        handle.bytes().div_ceil(size_of::<Lines>())
    }

    fn origin(&self, worker: usize) -> *mut u8 {
        match worker.checked_sub(1) {
            Some(copy) => self.start.wrapping_add(copy * Self::lines(self.handle)).cast(),
            None => self.handle.origin(),
        }
    }
}

#[derive(Default)]
struct FreeList {
    /// The last one in is the first out, so a thread tends to get its own back.
    idle: Vec<Worker>,
    made: usize,
}

impl<'a> Scatters<'a> {
    /// Waits until no other launch uses these handles.
    ///
    /// # Safety
    /// The views are in host memory, and at most `threads` calls of `with_worker` run at once.
    pub unsafe fn new(mut handles: Vec<&'a dyn Scattered>, threads: usize, updates: usize) -> Self {
        // Every launch takes its turns in one order, so none waits in a circle.
        handles.sort_unstable_by_key(|handle| std::ptr::from_ref(handle.turn()));
        handles.dedup_by_key(|handle| std::ptr::from_ref(handle.turn()));
        let turns = handles
            .iter()
            .map(|handle| handle.turn().lock().unwrap_or_else(PoisonError::into_inner))
            .collect();
        let paying = handles.iter().filter(|handle| copies_pay(handle.bytes(), threads, updates));
        let plain =
            paying.filter_map(|&handle| Copies::new(handle, threads)).take(MAX_PLAIN_SCATTERS).collect();
        Self { plain, free_list: Mutex::default(), _turns: turns }
    }

    /// Whether each worker has a target for the handle.
    pub fn is_plain(&self, handle: &dyn Scattered) -> bool {
        self.plain.iter().any(|copies| std::ptr::eq(copies.handle.turn(), handle.turn()))
    }

    fn free_list(&self) -> MutexGuard<'_, FreeList> {
        self.free_list.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends a worker that no other thread has.
    pub fn with_worker(&self, work: &mut dyn FnMut(&Worker) -> Flow<()>) -> Flow<()> {
        if self.plain.is_empty() {
            return work(&Worker::default());
        }
        let mut free_list = self.free_list();
        let idle = free_list.idle.pop();
        let number = free_list.made;
        free_list.made += usize::from(idle.is_none());
        drop(free_list);
        let worker = idle.unwrap_or_else(|| self.make(number));
        let done = work(&worker);
        self.free_list().idle.push(worker);
        done
    }

    fn make(&self, number: usize) -> Worker {
        let mut worker = Worker::default();
        for (slot, copies) in self.plain.iter().enumerate() {
            if number > 0 {
                // SAFETY: a worker is only made when all others are at work, so there is room for it.
                unsafe { copies.handle.clear(copies.origin(number)) };
            }
            worker.aim(slot, copies.handle, copies.origin(number));
        }
        worker
    }

    /// Joins the copies to the views. `share` runs a job over each of so many elements once.
    pub fn merge(mut self, share: impl Fn(usize, &(dyn Fn(Range<usize>) + Sync))) {
        let made = self.free_list.get_mut().map_or(0, |free_list| free_list.made);
        for copies in self.plain.iter().filter(|_| made > 1) {
            share(copies.handle.elements(), &|elements| {
                for worker in 1..made {
                    // SAFETY: no worker is lent, and these elements are this thread's.
                    unsafe { copies.handle.merge(copies.origin(worker), elements.clone()) };
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_pay_for_small_views_many_updates_or_one_thread() {
        assert!(copies_pay(1024, 64, 2) && copies_pay(8 << 20, 4, 1 << 20) && copies_pay(usize::MAX, 1, 1));
        assert!(!copies_pay(8 << 20, 4, 1000) && !copies_pay(1 << 30, 2, usize::MAX));
    }
}
