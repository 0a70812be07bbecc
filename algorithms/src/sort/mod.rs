//! Stable sorts: by digits for numbers, and by merging for a comparator.

mod count;
mod device;
mod host;
mod merge;
mod radix;

use einkorn_core::{Element, ExecutionSpace, MemorySpace, Result};
use einkorn_views::ViewMut;

use self::device::Tiling;
pub use self::merge::sort_by;
use self::radix::{Pairs, Tables, Workspace};
use crate::key::SortKey;
use crate::support::require;

/// Sorts numbers into ascending order, with a parallel radix sort.
///
/// It allocates a second vector. To reuse that memory over many sorts, keep a [`Sorter`].
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = View::from_slice(&space, "x", [4], &[3, -1, 4, 1])?;
/// einkorn::algorithms::sort(&space, x.view_mut())?;
/// assert_eq!(x.to_vec()?, [-1, 1, 3, 4]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn sort<E: ExecutionSpace, K: SortKey>(space: &E, keys: ViewMut<'_, K, 1, E::Memory>) -> Result<()> {
    Sorter::new().sort(space, keys)
}

/// Sorts the keys as [`sort`] does, and moves each value with its key.
///
/// The sort is stable, so equal keys keep their order. With the indices as the values, it is an argsort.
///
/// # Errors
/// Returns an error if the lengths differ. Nothing has then moved.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut keys = View::from_slice(&space, "keys", [3], &[30, 10, 20])?;
/// let mut names = View::from_slice(&space, "names", [3], b"cab")?;
/// einkorn::algorithms::sort_by_key(&space, keys.view_mut(), names.view_mut())?;
/// assert_eq!(names.to_vec()?, b"abc");
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn sort_by_key<E: ExecutionSpace, K: SortKey, V: Element>(
    space: &E,
    keys: ViewMut<'_, K, 1, E::Memory>,
    values: ViewMut<'_, V, 1, E::Memory>,
) -> Result<()> {
    PairSorter::new().sort(space, keys, values)
}

/// The workspace of a radix sort, which you can keep from one sort to the next.
///
/// Once it has grown to the longest input, a sort allocates no view, and on a GPU it is asynchronous.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut sorter = einkorn::algorithms::Sorter::new();
/// for unsorted in [[3, 1, 2], [2, 3, 1]] {
///     let mut x = View::from_slice(&space, "x", [3], &unsorted)?;
///     sorter.sort(&space, x.view_mut())?;
///     assert_eq!(x.to_vec()?, [1, 2, 3]);
/// }
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Sorter<K: SortKey, M: MemorySpace>(PairSorter<K, u8, M>);

impl<K: SortKey, M: MemorySpace> Default for Sorter<K, M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: SortKey, M: MemorySpace> Sorter<K, M> {
    /// Makes a sorter, which allocates nothing until its first sort.
    pub fn new() -> Self {
        Self(PairSorter::new())
    }

    /// Sorts as the function [`sort`] does, in this sorter's workspace.
    pub fn sort(
        &mut self,
        space: &impl ExecutionSpace<Memory = M>,
        keys: ViewMut<'_, K, 1, M>,
    ) -> Result<()> {
        let Self(sorter) = self;
        let (values, other) = sorter.values.take(space, keys.label(), 0)?.into_split_at(0, 0)?;
        let spare = Pairs { keys: sorter.keys.take(space, keys.label(), keys.len())?, values: other };
        radix_sort::<_, K, u8, false>(space, Pairs { keys, values }, spare, &mut sorter.tables)
    }
}

/// The workspace of a sort of keys with values. It is to [`sort_by_key`] what [`Sorter`] is to [`sort`].
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut sorter = einkorn::algorithms::PairSorter::new();
/// let mut keys = View::from_slice(&space, "keys", [3], &[30, 10, 20])?;
/// let mut names = View::from_slice(&space, "names", [3], b"cab")?;
/// sorter.sort(&space, keys.view_mut(), names.view_mut())?;
/// assert_eq!(names.to_vec()?, b"abc");
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct PairSorter<K: SortKey, V: Element, M: MemorySpace> {
    keys: Workspace<K, M>,
    values: Workspace<V, M>,
    tables: Tables<M>,
}

impl<K: SortKey, V: Element, M: MemorySpace> Default for PairSorter<K, V, M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: SortKey, V: Element, M: MemorySpace> PairSorter<K, V, M> {
    /// Makes a sorter, which allocates nothing until its first sort.
    pub fn new() -> Self {
        Self { keys: Workspace::EMPTY, values: Workspace::EMPTY, tables: Tables::EMPTY }
    }

    /// Sorts as [`sort_by_key`] does, in this sorter's workspace.
    pub fn sort(
        &mut self,
        space: &impl ExecutionSpace<Memory = M>,
        keys: ViewMut<'_, K, 1, M>,
        values: ViewMut<'_, V, 1, M>,
    ) -> Result<()> {
        require("sort_by_key", &values, keys.extents())?;
        let spare = Pairs {
            keys: self.keys.take(space, keys.label(), keys.len())?,
            values: self.values.take(space, values.label(), keys.len())?,
        };
        radix_sort::<_, K, V, true>(space, Pairs { keys, values }, spare, &mut self.tables)
    }
}

fn radix_sort<'a, E: ExecutionSpace, K: SortKey, V: Element, const PAIRS: bool>(
    space: &E,
    columns: Pairs<'a, K, V, E::Memory>,
    spare: Pairs<'a, K, V, E::Memory>,
    tables: &mut Tables<E::Memory>,
) -> Result<()> {
    if space.info().is_host() {
        host::sort::<E, K, V, PAIRS>(space, columns, spare, true, tables)
    } else {
        Tiling::new(space.info(), size_of::<K>()).sort::<E, K, V, PAIRS>(space, columns, spare, tables)
    }
}
