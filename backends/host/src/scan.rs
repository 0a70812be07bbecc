//! A chained scan on several threads, in one pass over memory.
//!
//! Threads take blocks in order. Each totals its block, waits for the prefix before it, passes the
//! next prefix on, and only then runs the block again, from its cache, to write.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, PoisonError};

use einkorn_core::internal::{Faults, Flow, Stop};

use crate::blocks::Blocks;
use crate::pool::{WorkerPool, wait_until};

/// The points that one thread runs at once. Where one of them is outside the interior, all are checked.
const RUN: usize = 1024;

type Pass<'a, T> = &'a (dyn Fn(Range<usize>, &mut T) -> Flow<()> + Sync);

/// The steps of one scan.
pub struct ChainedScan<'a, T> {
    pub identity: T,
    /// Joins a run of points to a total.
    pub total: Pass<'a, T>,
    /// Writes whole blocks, from the prefix before them.
    pub write: Pass<'a, T>,
    pub join: &'a (dyn Fn(T, T) -> Flow<T> + Sync),
}

impl<T: Copy + Send + Sync> ChainedScan<'_, T> {
    /// The same prefixes on one thread, which needs no totals.
    pub fn serial(&self, blocks: &Blocks) -> Flow<T> {
        let count = blocks.count();
        let step = blocks.holding(RUN);
        let mut prefix = self.identity;
        for first in (0..count).step_by(step) {
            (self.write)(blocks.points(first..count.min(first + step)), &mut prefix)?;
        }
        Ok(prefix)
    }

    /// The total, which means nothing after a fault.
    pub fn parallel(&self, pool: &Arc<WorkerPool>, blocks: &Blocks, faults: &Faults) -> T {
        let ticket = AtomicUsize::new(0);
        let turn = AtomicUsize::new(0);
        let carry = Mutex::new(self.identity);
        let block = |block: usize| {
            let points = blocks.points(block..block + 1);
            let mut total = self.identity;
            (self.total)(points.clone(), &mut total)?;
            // The block before belongs to a thread that is running, so this wait ends.
            wait_until(|| turn.load(Acquire) == block || faults.raised());
            if faults.raised() {
                return Err(Stop);
            }
            let mut carry = carry.lock().unwrap_or_else(PoisonError::into_inner);
            let mut prefix = *carry;
            *carry = (self.join)(prefix, total)?;
            drop(carry);
            turn.store(block + 1, Release);
            (self.write)(points, &mut prefix)
        };
        let count = blocks.count();
        pool.broadcast(count, &|| {
            let tickets = std::iter::repeat_with(|| ticket.fetch_add(1, Relaxed));
            // A fault is in `faults`.
            let _ = tickets.take_while(|&next| next < count).try_for_each(block);
        });
        carry.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
