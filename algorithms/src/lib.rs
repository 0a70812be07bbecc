//! The algorithms of einkorn, written as kernels. Programs use them through the `einkorn` crate.

mod array;
pub mod containers;
mod histogram;
mod key;
pub mod linalg;
mod merge;
pub mod random;
mod search;
mod segments;
mod select;
mod sort;
mod support;
mod team;

pub use array::reduce_array;

/// Sorting, selecting, searching and counting, on vectors of any stride and on any space.
///
/// Each keeps the order of equal elements, so every space gives the same result. A predicate or a comparator
/// is a [`device_fn!`](einkorn_core::device_fn), and may be called more than once for an element.
///
/// ```
/// use einkorn::algorithms::{sort, unique};
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = einkorn::auto()?;
/// let mut x = View::from_slice(&space, "x", [5], &[3, 1, 3, -2, 1])?;
/// let mut distinct = View::zeros(&space, "distinct", [5])?;
/// sort(&space, x.view_mut())?;
/// let count = unique(&space, &x, distinct.view_mut())?;
/// assert_eq!(distinct.subview(..count)?.to_vec()?, [-2, 1, 3]);
/// # Ok(())
/// # }
/// ```
pub mod algorithms {
    pub use crate::histogram::histogram;
    pub use crate::key::{SortKey, precedes};
    pub use crate::search::{find, max_element, min_element, min_max_element, search};
    pub use crate::search::{lower_bound, partition_point, upper_bound};
    pub use crate::segments::reduce_segments;
    pub use crate::select::{partition, retain, select, unique, unique_by};
    pub use crate::sort::{PairSorter, Sorter, sort, sort_by, sort_by_key};

    /// The same algorithms for one team, on windows and parts. Call them from the team's body.
    ///
    /// An output that is too short is a fault.
    ///
    /// ```
    /// use einkorn::algorithms::team::sort;
    /// use einkorn::prelude::*;
    ///
    /// # fn main() -> einkorn::Result<()> {
    /// let space = einkorn::auto()?;
    /// let mut rows = View::from_slice(&space, "rows", [2, 3], &[3, 1, 2, 9, 7, 8])?;
    /// space.parallel_for("sort rows", Teams::new(2), kernel!(|team: Team| {
    ///     let mut row = rows.row_mut(team.league_rank());
    ///     let mut spare = team.scratch::<i32>(3);
    ///     sort(&team, &mut row, &mut spare);
    /// }))?;
    /// assert_eq!(rows.to_vec()?, [1, 2, 3, 7, 8, 9]);
    /// # Ok(())
    /// # }
    /// ```
    pub mod team {
        pub use crate::team::counting::{histogram, reduce_segments};
        pub use crate::team::searching::{find, max_element, min_element, min_max_element, search};
        pub use crate::team::selecting::{partition, retain, select, unique, unique_by};
        pub use crate::team::sorting::{sort, sort_by};
    }
}
