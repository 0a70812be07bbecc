//! Cutting a run of a launch's indices into rectangles, each all inside the interior or checked.

use std::ops::Range;

use einkorn_core::internal::{Domain, Flow, MAX_RANGE_RANK};

/// The subscripts on every axis but the last.
pub type Row = [usize; MAX_RANGE_RANK];

/// A rectangle on the last two axes.
#[derive(Clone)]
pub struct Patch {
    /// The first row.
    pub row: Row,
    /// The number of rows, along the last axis but one.
    pub rows: usize,
    /// The subscripts on the last axis.
    pub columns: Range<usize>,
    /// Where the domain ends on the last axis.
    pub end: usize,
}

/// A launch's indices, numbered in row-major order.
pub struct Region<'a> {
    pub domain: &'a Domain,
    /// Where the fast version may run, if anywhere.
    pub interior: Option<&'a Domain>,
    /// Whether a row must stay in one patch and the rows in order, as a reduction's grouping needs.
    pub whole_rows: bool,
}

impl Region<'_> {
    /// Visits the points with these numbers. The flag says that a patch is in the interior.
    pub fn visit(&self, points: Range<usize>, each: &mut dyn FnMut(&Patch, bool) -> Flow<()>) -> Flow<()> {
        let Domain { rank, start, end } = *self.domain;
        let (last, width) = (rank - 1, self.domain.extent(rank - 1));
        let mut point = points.start;
        while point < points.end {
            let (mut row, mut rest) = (start, point);
            for axis in (1..rank).rev() {
                row[axis] += rest % self.domain.extent(axis);
                rest /= self.domain.extent(axis);
            }
            row[0] += rest;

            let left = points.end - point;
            let columns = row[last]..row[last] + left.min(end[last] - row[last]);
            let rows = if rank > 1 && columns.len() == width {
                (left / width).min(end[last - 1] - row[last - 1])
            } else {
                1
            };
            point += rows * columns.len();
            self.split(Patch { row, rows, columns, end: end[last] }, each)?;
        }
        Ok(())
    }

    fn split(&self, patch: Patch, each: &mut dyn FnMut(&Patch, bool) -> Flow<()>) -> Flow<()> {
        let Some(interior) = self.interior else { return each(&patch, false) };
        if std::ptr::eq(interior, self.domain) {
            return each(&patch, true);
        }
        let last = interior.rank - 1;
        let within = |axis: usize, range: Range<usize>| {
            let start = interior.start[axis].clamp(range.start, range.end);
            start..interior.end[axis].clamp(start, range.end)
        };
        let columns = within(last, patch.columns.clone());
        let outside = (0..last.saturating_sub(1))
            .any(|axis| !(interior.start[axis]..interior.end[axis]).contains(&patch.row[axis]));
        if outside || columns.is_empty() || (self.whole_rows && columns != patch.columns) {
            return each(&patch, false);
        }

        let first = last.checked_sub(1).map_or(0, |axis| patch.row[axis]);
        let rows = last.checked_sub(1).map_or(0..1, |axis| within(axis, first..first + patch.rows));
        let parts = [
            (first..rows.start, patch.columns.clone(), false),
            (rows.clone(), patch.columns.start..columns.start, false),
            (rows.clone(), columns.clone(), true),
            (rows.clone(), columns.end..patch.columns.end, false),
            (rows.end..first + patch.rows, patch.columns.clone(), false),
        ];
        for (rows, columns, fast) in
            parts.into_iter().filter(|(rows, columns, _)| !rows.is_empty() && !columns.is_empty())
        {
            let mut part = Patch { rows: rows.len(), columns, ..patch };
            if let Some(axis) = last.checked_sub(1) {
                part.row[axis] = rows.start;
            }
            each(&part, fast)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each index of the domain, in row-major order.
    fn indices(domain: &Domain) -> Vec<Vec<usize>> {
        (0..domain.rank).fold(vec![Vec::new()], |prefixes, axis| {
            let extend = |prefix: Vec<usize>| {
                (domain.start[axis]..domain.end[axis]).map(move |k| [&prefix[..], &[k]].concat())
            };
            prefixes.into_iter().flat_map(extend).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn patches_cover_a_run_once_and_are_fast_only_inside(
            axes in prop::collection::vec((0..3_usize, 1..5_usize, 0..2_usize, 0..2_usize), 1..=4),
            cut: (prop::sample::Index, prop::sample::Index),
            whole_rows: bool,
        ) {
            let mut domain = Domain { rank: axes.len(), start: [0; 6], end: [1; 6] };
            let mut interior = domain;
            for (axis, &(start, extent, low, high)) in axes.iter().enumerate() {
                (domain.start[axis], domain.end[axis]) = (start, start + extent);
                (interior.start[axis], interior.end[axis]) = (start + low, (start + extent - high).max(start + low));
            }
            let (all, inside) = (indices(&domain), indices(&interior));
            let (a, b) = (cut.0.index(all.len() + 1), cut.1.index(all.len() + 1));
            let run = a.min(b)..a.max(b);

            let mut seen = Vec::new();
            let visited = Region { domain: &domain, interior: Some(&interior), whole_rows }.visit(run.clone(), &mut |patch, fast| {
                for (row, column) in (0..patch.rows).flat_map(|row| patch.columns.clone().map(move |column| (row, column))) {
                    let mut index = [&patch.row[..domain.rank - 1], &[column]].concat();
                    index[domain.rank.saturating_sub(2)] += row;
                    assert!(fast == inside.contains(&index) || (whole_rows && !fast), "{index:?}");
                    seen.push(index);
                }
                Ok(())
            });
            prop_assert!(visited.is_ok());
            if !whole_rows {
                seen.sort();
            }
            prop_assert_eq!(&seen[..], &all[run]);
        }
    }
}
