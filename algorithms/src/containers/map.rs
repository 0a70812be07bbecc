//! A hash map with open addressing.

use einkorn_core::internal::mismatch;
use einkorn_core::{AtomicNum, Capture, DeviceFn, Element, Error, ExecutionSpace, MemorySpace, Result, Sum};
use einkorn_core::{device, device_fn, kernel};
use einkorn_views::{View, ViewMut};

use super::insert::Slots;
use super::key::{PROBES, cell, hash};
use super::{Accumulator, HashKey, Inserter};

/// A map of fixed capacity, into which all indices of a kernel can insert at once. It needs atomics of 64 bits.
///
/// Insert through a handle, and look keys up in a later kernel. Which slot a key gets may differ from run to run.
///
/// ```
/// use einkorn::containers::HashMap;
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = einkorn::auto()?;
/// let mut tally = HashMap::<usize, u32, _>::new(&space, "tally", 10)?;
/// let sums = tally.accumulator();
/// space.parallel_for("count", 0..100, kernel!(|i| { sums.add(i * i % 4, 1); }))?;
/// assert!(!tally.overflowed()?);
/// let hits = space.parallel_reduce("look up", 0..4, Sum, kernel!(|i| tally.get(i).unwrap_or(0)))?;
/// assert_eq!((hits, tally.count(&space)?), (100, 2));
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Capture)]
#[einkorn(crate = einkorn_core)]
pub struct HashMap<K: HashKey, V: Element, M: MemorySpace> {
    cells: View<u64, 1, M>,
    keys: View<K, 1, M>,
    /// A free slot starts as zero.
    values: View<V, 1, M>,
    overflow: View<u32, 1, M>,
}

impl<K: HashKey, V: Element, M: MemorySpace> HashMap<K, V, M> {
    /// An empty map with room for at least `capacity` keys. It has at least twice as many slots.
    pub fn new(space: &impl ExecutionSpace<Memory = M>, label: &str, capacity: usize) -> Result<Self> {
        const { assert!(K::WORDS > 0, "a key needs at least one word") };
        let info = space.info();
        if !info.atomics_64 {
            return Err(Error::Unsupported {
                backend: info.backend.clone(),
                request: format!("hold the hash map `{label}`"),
                reason: format!("{} lacks atomics of 64 bits", info.name),
            });
        }
        // Past this, the allocation is refused.
        let slots = (2 * capacity.min(1 << 61)).next_power_of_two();
        Ok(Self {
            cells: View::zeros(space, label, [slots.saturating_mul(K::WORDS)])?,
            keys: View::zeros(space, label, [slots])?,
            values: View::zeros(space, label, [slots])?,
            overflow: View::zeros(space, label, [1])?,
        })
    }

    /// The number of keys that there is room for. More may fit, but inserts then get slower and begin to fail.
    pub fn capacity(&self) -> usize {
        self.keys.len() / 2
    }

    /// The number of slots.
    pub fn slots(&self) -> usize {
        self.keys.len()
    }

    /// The number of entries.
    pub fn count(&self, space: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        let cells = &self.cells;
        let taken = kernel!(|slot| usize::from(cells[slot * K::WORDS] != 0));
        space.parallel_reduce("count entries", 0..self.keys.len(), Sum, taken)
    }

    /// Whether an insert has found the map full, since it was made, cleared or rehashed.
    pub fn overflowed(&self) -> Result<bool> {
        Ok(self.overflow.read(0)? != 0)
    }

    /// Removes every entry.
    pub fn clear(&mut self) -> Result<()> {
        self.cells.fill(0)?;
        self.overflow.fill(0)?;
        self.values.realloc(self.values.extents())
    }

    /// Moves the entries to a map with room for `capacity` keys, or for those that there are. After an error the
    /// map is as it was.
    pub fn rehash(&mut self, space: &impl ExecutionSpace<Memory = M>, capacity: usize) -> Result<()> {
        let capacity = capacity.max(self.count(space)?);
        self.rebuild(space, capacity, &device_fn!(|_key: K, _value: V| true))
    }

    /// Removes the entries that do not meet the predicate. It is a [`rehash`](Self::rehash) with the same capacity.
    pub fn retain<F>(&mut self, space: &impl ExecutionSpace<Memory = M>, keep: &F) -> Result<()>
    where
        F: DeviceFn<(K, V), Output = bool> + Capture<M>,
    {
        let capacity = self.capacity().max(self.count(space)?);
        self.rebuild(space, capacity, keep)
    }

    fn rebuild<F>(&mut self, space: &impl ExecutionSpace<Memory = M>, capacity: usize, keep: &F) -> Result<()>
    where
        F: DeviceFn<(K, V), Output = bool> + Capture<M>,
    {
        let (old, mut new) = (&*self, Self::new(space, self.keys.label(), capacity)?);
        let inserter = new.inserter();
        let carry = kernel!(|slot| {
            if let Some((key, value)) = old.entry(slot)
                && keep.call((key, value))
            {
                inserter.insert(key, value);
            }
        });
        space.parallel_for("rehash", 0..old.slots(), carry)?;
        if new.overflowed()? {
            let reason =
                format!("its keys collide too often for a capacity of {capacity}; ask for a larger one");
            return Err(mismatch(self.keys.label(), reason));
        }
        *self = new;
        Ok(())
    }

    /// The entries, in the order of their slots.
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        let (cells, keys, values) =
            (self.cells.mirror_view()?, self.keys.mirror_view()?, self.values.mirror_view()?);
        let taken = (0..keys.len()).filter(|slot| cells[slot * K::WORDS] != 0);
        Ok(taken.map(|slot| (keys[slot], values[slot])).collect())
    }

    /// Copies the map to another space, with each key in the same slot.
    pub fn to_space<E: ExecutionSpace>(&self, space: &E) -> Result<HashMap<K, V, E::Memory>> {
        Ok(HashMap {
            cells: self.cells.to_space(space)?,
            keys: self.keys.to_space(space)?,
            values: self.values.to_space(space)?,
            overflow: self.overflow.to_space(space)?,
        })
    }

    /// The value of each slot, to change in any way. What a free slot is given, an accumulator later starts from.
    pub fn values_mut(&mut self) -> ViewMut<'_, V, 1, M> {
        self.values.view_mut()
    }

    /// A handle through which any index of a kernel may make entries.
    pub fn inserter(&mut self) -> Inserter<'_, K, V, M> {
        let (slots, values) = self.split();
        // SAFETY: only the thread that takes a slot writes its value, and none reads one.
        Inserter { slots, values: unsafe { values.disjoint() } }
    }

    /// A handle through which any index of a kernel may add to the value of any key.
    pub fn accumulator(&mut self) -> Accumulator<'_, K, V, M>
    where
        V: AtomicNum,
    {
        let (slots, values) = self.split();
        Accumulator { slots, values: values.atomic() }
    }

    fn split(&mut self) -> (Slots<'_, K, M>, &mut View<V, 1, M>) {
        let count = self.keys.len();
        // SAFETY: only the thread that takes a slot writes its key, and none reads one.
        let keys = unsafe { self.keys.disjoint() };
        (
            Slots { cells: self.cells.atomic(), keys, overflow: self.overflow.atomic(), count },
            &mut self.values,
        )
    }
}

/// These are for kernels. In plain Rust they panic unless the map is in host memory: see [`to_space`](Self::to_space).
#[device(crate = einkorn_core)]
impl<K: HashKey, V: Element, M: MemorySpace> HashMap<K, V, M> {
    /// The key's value.
    #[track_caller]
    pub fn get(&self, key: K) -> Option<V> {
        Some(self.values[self.slot(key)?])
    }

    /// The key's slot, which stays the same until a rehash. It can index views of your own.
    #[track_caller]
    pub fn slot(&self, key: K) -> Option<usize> {
        let (home, count) = (hash(key), self.keys.len());
        'slots: for step in 0..PROBES.min(count) {
            let slot = (home + step) & (count - 1);
            for number in 0..K::WORDS {
                let held = self.cells[slot * K::WORDS + number];
                if held == 0 {
                    return None;
                } else if held != cell(key, number) {
                    continue 'slots;
                }
            }
            return Some(slot);
        }
        None
    }

    /// What a slot holds. A kernel over `0..slots()` meets each entry once.
    #[track_caller]
    pub fn entry(&self, slot: usize) -> Option<(K, V)> {
        let entry = (self.keys[slot], self.values[slot]);
        (self.cells[slot * K::WORDS] != 0).then_some(entry)
    }
}
