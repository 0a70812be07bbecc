//! Insertion without locks or fences.
//!
//! A slot has a cell for each word of a key, and a cell is written once, by an exchange. A key claims the cells
//! in order, and moves on to the next slot at the first that holds another word. Keys that begin alike may share
//! the first cells' work, but the last cell goes to exactly one thread, and all before it then hold that thread's
//! words. No thread waits for another, so it is safe within a warp.

use einkorn_core::{AtomicNum, Capture, Element, MemorySpace, device};
use einkorn_views::{Atomic, Disjoint};

use super::HashKey;
use super::key::{PROBES, cell, hash};
use crate::support::NOWHERE;

/// The outcome of inserting a key into a [`HashMap`](super::HashMap).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
#[einkorn(crate = einkorn_core)]
pub struct Insertion {
    at: usize,
    new: bool,
}

#[device(crate = einkorn_core)]
impl Insertion {
    /// Returns the key's [slot](super::HashMap::slot), or `None` if the map had no room. The map [remembers such an
    /// overflow](super::HashMap::overflowed).
    pub fn slot(self) -> Option<usize> {
        (self.at != NOWHERE).then_some(self.at)
    }

    /// Returns whether this call made the entry. If several calls race, exactly one of them does.
    pub fn is_new(self) -> bool {
        self.new
    }
}

#[derive(Clone, Copy, Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub(super) struct Slots<'a, K: HashKey, M: MemorySpace> {
    pub cells: Atomic<'a, u64, 1, M>,
    /// Only the thread that takes a slot's last cell writes its key.
    pub keys: Disjoint<'a, K, 1, M>,
    pub overflow: Atomic<'a, u32, 1, M>,
    /// A power of two.
    pub count: usize,
}

#[device(crate = einkorn_core)]
impl<K: HashKey, M: MemorySpace> Slots<'_, K, M> {
    fn claim(&self, key: K) -> Insertion {
        let home = hash(key);
        'slots: for step in 0..PROBES.min(self.count) {
            let slot = (home + step) & (self.count - 1);
            let mut took = false;
            for number in 0..K::WORDS {
                let at = slot * K::WORDS + number;
                let own = cell(key, number);
                // A load is enough for a key that is there, and keeps the cache line shared.
                let mut held = self.cells.load(at);
                if held == 0 {
                    held = self.cells.compare_exchange(at, 0, own);
                }
                took = held == 0;
                if !took && held != own {
                    continue 'slots;
                }
            }
            if took {
                self.keys.write(slot, key);
            }
            return Insertion { at: slot, new: took };
        }
        self.overflow.store(0, 1);
        Insertion { at: NOWHERE, new: false }
    }
}

/// The handle through which a kernel inserts into a hash map. Take it with
/// [`HashMap::inserter`](super::HashMap::inserter).
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut squares = einkorn::containers::HashMap::<usize, usize, _>::new(&space, "squares", 8)?;
/// let entries = squares.inserter();
/// space.parallel_for("insert", 0..4, kernel!(|i| { entries.insert(i, i * i); }))?;
/// assert_eq!(squares.get(3), Some(9));
/// assert_eq!(squares.get(4), None);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct Inserter<'a, K: HashKey, V: Element, M: MemorySpace> {
    pub(super) slots: Slots<'a, K, M>,
    /// As for the keys.
    pub(super) values: Disjoint<'a, V, 1, M>,
}

#[device(crate = einkorn_core)]
impl<K: HashKey, V: Element, M: MemorySpace> Inserter<'_, K, V, M> {
    /// Makes an entry, unless the key already has one. If several values race for one key, any one of them is kept.
    pub fn insert(&self, key: K, value: V) -> Insertion {
        let outcome = self.slots.claim(key);
        if outcome.new {
            self.values.write(outcome.at, value);
        }
        outcome
    }
}

/// The handle through which a kernel adds to the values of a [`HashMap`](super::HashMap), which has an example.
///
/// Take it with [`HashMap::accumulator`](super::HashMap::accumulator).
#[derive(Clone, Copy, Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct Accumulator<'a, K: HashKey, V: AtomicNum, M: MemorySpace> {
    pub(super) slots: Slots<'a, K, M>,
    pub(super) values: Atomic<'a, V, 1, M>,
}

#[device(crate = einkorn_core)]
impl<K: HashKey, V: AtomicNum, M: MemorySpace> Accumulator<'_, K, V, M> {
    /// Adds to the key's value atomically. A new entry starts from zero.
    ///
    /// The sums of a kernel that met a full map are partial, so `clear` the map before you run it again.
    pub fn add(&self, key: K, value: V) -> Insertion {
        let outcome = self.slots.claim(key);
        if let Some(slot) = outcome.slot() {
            self.values.fetch_add(slot, value);
        }
        outcome
    }
}
