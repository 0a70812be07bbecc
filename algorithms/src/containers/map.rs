//! A hash map with open addressing.

use einkorn_core::internal::mismatch;
use einkorn_core::{AtomicNum, Capture, DeviceFn, Element, Error, ExecutionSpace, MemorySpace, Result, Sum};
use einkorn_core::{device, device_fn, kernel};
use einkorn_views::{View, ViewMut};

use super::insert::Slots;
use super::key::{PROBES, cell, hash};
use super::{Accumulator, HashKey, Inserter};

/// A concurrent hash map of fixed capacity, like `Kokkos::UnorderedMap`.
///
/// All indices of a kernel can insert at once, through an [`inserter`](Self::inserter) or an
/// [`accumulator`](Self::accumulator). A later kernel looks keys up with [`get`](Self::get). The slot that a key gets
/// may differ from run to run. A device needs 64-bit atomics.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut tally = einkorn::containers::HashMap::<usize, u32, _>::new(&space, "tally", 10)?;
/// let sums = tally.accumulator();
/// space.parallel_for("count", 0..100, kernel!(|i| { sums.add(i * i % 4, 1); }))?;
/// assert!(!tally.overflowed()?);
/// assert_eq!(tally.count(&space)?, 2);
/// assert_eq!(space.parallel_reduce("look up", 0..4, Sum, kernel!(|i| tally.get(i).unwrap_or(0)))?, 100);
/// # einkorn::Result::<()>::Ok(())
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
    /// Allocates an empty map with room for at least `capacity` keys. It has at least twice as many slots.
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

    /// Returns the number of keys that there is room for. More may fit, but inserts then get slower and begin to fail.
    pub fn capacity(&self) -> usize {
        self.keys.len() / 2
    }

    /// Returns the number of slots.
    pub fn slots(&self) -> usize {
        self.keys.len()
    }

    /// Counts the entries, with a kernel on `space`.
    pub fn count(&self, space: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        let cells = &self.cells;
        let taken = kernel!(|slot| usize::from(cells[slot * K::WORDS] != 0));
        space.parallel_reduce("count entries", 0..self.keys.len(), Sum, taken)
    }

    /// Returns whether an insert has found the map full since it was last made, cleared or rehashed.
    pub fn overflowed(&self) -> Result<bool> {
        Ok(self.overflow.read(0)? != 0)
    }

    /// Removes every entry.
    pub fn clear(&mut self) -> Result<()> {
        self.cells.fill(0)?;
        self.overflow.fill(0)?;
        self.values.realloc(self.values.extents())
    }

    /// Moves the entries to a new table with room for `capacity` keys, or for all its entries if they are more.
    ///
    /// After an error the map is as it was.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut map = einkorn::containers::HashMap::<usize, u32, _>::new(&space, "map", 2)?;
    /// map.inserter().insert(7, 1);
    /// map.rehash(&space, 100)?;
    /// assert!(map.capacity() >= 100);
    /// assert_eq!(map.to_vec()?, [(7, 1)]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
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

    /// Copies the entries to the host, in the order of their slots.
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        let cells = self.cells.mirror_view()?;
        let keys = self.keys.mirror_view()?;
        let values = self.values.mirror_view()?;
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

    /// Borrows the value of each slot for writing. If you write a free slot, an accumulator later starts from that
    /// value.
    pub fn values_mut(&mut self) -> ViewMut<'_, V, 1, M> {
        self.values.view_mut()
    }

    /// Returns a handle through which any index of a kernel may make entries.
    pub fn inserter(&mut self) -> Inserter<'_, K, V, M> {
        let (slots, values) = self.split();
        // SAFETY: only the thread that takes a slot writes its value, and none reads one.
        Inserter { slots, values: unsafe { values.disjoint() } }
    }

    /// Returns a handle through which any index of a kernel may add to the value of any key.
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
    /// Returns the key's value, if it has an entry.
    #[track_caller]
    pub fn get(&self, key: K) -> Option<V> {
        Some(self.values[self.slot(key)?])
    }

    /// Returns the key's slot, which stays the same until a rehash. You can use it as an index into views of your own.
    #[track_caller]
    pub fn slot(&self, key: K) -> Option<usize> {
        let home = hash(key);
        let count = self.keys.len();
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

    /// Returns the key and the value in a slot, if it is taken. A kernel over `0..slots()` meets each entry once.
    #[track_caller]
    pub fn entry(&self, slot: usize) -> Option<(K, V)> {
        let entry = (self.keys[slot], self.values[slot]);
        (self.cells[slot * K::WORDS] != 0).then_some(entry)
    }
}
