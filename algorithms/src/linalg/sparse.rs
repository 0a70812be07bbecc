//! Sparse matrices in compressed rows.

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, ExecutionSpace, Int, MemorySpace, Num, Result, Sum, Team, Teams};
use einkorn_core::{device_fn, kernel};
use einkorn_views::{Segments, View, ViewMut};

use super::gemv::update;
use super::{Scalar, require};
use crate::search::find;
use crate::support::group_size;

/// The threads of a team.
const THREADS: usize = 256;

/// A sparse matrix in compressed rows, with offsets and columns of the type `I`.
///
/// Row `i` has the entries `rows().start(i)..rows().end(i)` of `columns()` and `values()`. A row's columns may
/// have any order, and may repeat.
///
/// ```
/// use einkorn::linalg::{Csr, spmv};
/// use einkorn::prelude::*;
///
/// # fn main() -> einkorn::Result<()> {
/// let space = einkorn::auto()?;
/// let a: Csr<f64, _> = Csr::from_triplets(&space, "a", [2, 3], [(1, 2, 5.0), (0, 0, 1.0), (1, 2, -1.0)])?;
/// let x = View::from_slice(&space, "x", [3], &[1.0, 2.0, 3.0])?;
/// let mut y = View::zeros(&space, "y", [2])?;
/// spmv(&space, 1.0, &a, &x, 0.0, y.view_mut())?;
/// assert_eq!(y.to_vec()?, [1.0, 12.0]);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Csr<T: Element, M: MemorySpace, I: Int = u32> {
    width: usize,
    rows: Segments<I, M>,
    columns: View<I, 1, M>,
    values: View<T, 1, M>,
}

impl<T: Element, M: MemorySpace, I: Int> Csr<T, M, I> {
    /// A matrix of `width` columns. It checks the entries with one kernel, and waits for it.
    ///
    /// # Errors
    /// Unless the offsets run from 0 to the length of both other vectors, and each column is below `width`.
    pub fn new(
        space: &impl ExecutionSpace<Memory = M>,
        width: usize,
        rows: Segments<I, M>,
        columns: View<I, 1, M>,
        values: View<T, 1, M>,
    ) -> Result<Self> {
        require("Csr::new", &values, columns.extents())?;
        let (offsets, entries) = (rows.offsets(), columns.len());
        let (first, last) = (offsets.read(0)?, offsets.read(rows.count())?);
        if first != I::ZERO || last.to_usize() != Some(entries) {
            let reason = format!(
                "the offsets of {entries} entries run from 0 to {entries}, not from {first} to {last}"
            );
            return Err(mismatch(offsets.label(), reason));
        }
        let outside = device_fn!(|column: I| {
            let wide = column.cast::<usize>();
            column < I::ZERO || wide >= width || wide.cast::<I>() != column
        });
        if let Some(entry) = find(space, &columns, &outside)? {
            let reason =
                format!("entry {entry} is in column {}, but the matrix has {width}", columns.read(entry)?);
            return Err(mismatch(columns.label(), reason));
        }
        Ok(Self { width, rows, columns, values })
    }

    /// The rows and the columns.
    pub fn extents(&self) -> [usize; 2] {
        [self.rows.count(), self.width]
    }

    /// Each row's run of entries.
    pub fn rows(&self) -> &Segments<I, M> {
        &self.rows
    }

    /// Each entry's column.
    pub fn columns(&self) -> &View<I, 1, M> {
        &self.columns
    }

    /// Each entry's value.
    pub fn values(&self) -> &View<T, 1, M> {
        &self.values
    }

    /// The rows, the columns, and the values to write, as by `values.segment_mut(i, &rows)`.
    #[allow(clippy::type_complexity, reason = "a tuple is bound in one `let`")]
    pub fn parts_mut(&mut self) -> (&Segments<I, M>, &View<I, 1, M>, ViewMut<'_, T, 1, M>) {
        (&self.rows, &self.columns, self.values.view_mut())
    }
}

impl<T: Num, M: MemorySpace, I: Int> Csr<T, M, I> {
    /// Builds a matrix on the host from `(row, column, value)` in any order. Values for one place are added in the
    /// order given, and each row's columns ascend.
    ///
    /// # Errors
    /// If a place is outside the extents, or `I` cannot hold a column or the number of entries.
    pub fn from_triplets(
        space: &impl ExecutionSpace<Memory = M>,
        label: &str,
        extents: [usize; 2],
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        let mut entries: Vec<_> = triplets.into_iter().collect();
        if let Some((row, column, _)) =
            entries.iter().find(|entry| entry.0 >= extents[0] || entry.1 >= extents[1])
        {
            return Err(mismatch(
                label,
                format!("the entry at [{row}, {column}] is outside the extents {extents:?}"),
            ));
        }
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|later, first| {
            let repeats = (later.0, later.1) == (first.0, first.1);
            if repeats {
                first.2 = first.2.__add(later.2);
            }
            repeats
        });
        let highest = entries.iter().map(|entry| entry.1).fold(entries.len(), usize::max);
        if I::from(highest).is_none() {
            let reason =
                format!("its indices reach {highest}, which `{}` cannot hold", std::any::type_name::<I>());
            return Err(mismatch(label, reason));
        }
        let mut before = 0;
        let offsets =
            View::from_fn(space, &format!("{label} offsets"), [extents[0].saturating_add(1)], |[row]| {
                before += entries[before..].iter().take_while(|entry| entry.0 < row).count();
                before.cast()
            })?;
        let columns =
            View::from_fn(space, &format!("{label} columns"), [entries.len()], |[k]| entries[k].1.cast())?;
        let values = View::from_fn(space, label, [entries.len()], |[k]| entries[k].2)?;
        Ok(Self { width: extents[1], rows: Segments::new(space, offsets)?, columns, values })
    }
}

/// Sets `y` to `alpha A x + beta y`, for a sparse matrix.
pub fn spmv<E: ExecutionSpace, T: Scalar, I: Int>(
    space: &E,
    alpha: T,
    a: &Csr<T, E::Memory, I>,
    x: &View<T, 1, E::Memory>,
    beta: T,
    mut y: ViewMut<'_, T, 1, E::Memory>,
) -> Result<()> {
    let Csr { width, rows, columns, values } = a;
    require("spmv", x, [*width])?;
    require("spmv", &y, [rows.count()])?;
    let threads = group_size(values.len(), y.len());
    let (share, factors) = (THREADS / threads, [alpha, beta]);
    let league = Teams::new(y.len().div_ceil(share));
    let multiply = kernel!(
        #[fuse]
        |team: Team| {
            let first = team.league_rank() * share;
            let mut own = y.tile_mut(team.league_rank(), share);
            team.parallel_groups(0..own.len(), threads, |i, group| {
                let len = if alpha == T::ZERO { 0 } else { rows.size(first + i) };
                let places = columns.window(rows.start(first + i), len);
                let row = values.window(rows.start(first + i), len);
                let sum = group.parallel_reduce(0..len, Sum, |k| row[k] * x[places[k].cast::<usize>()]);
                group.single(|| update(&mut own[i], sum, factors));
            });
        }
    );
    space.parallel_for("spmv", league, multiply)
}
