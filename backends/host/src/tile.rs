//! Cutting a run of a launch's indices into tiles, each all inside the interior or checked.
//!
//! A tile here is a rectangle for one call of an inner loop. A tile that the iteration order asks for has any rank, and
//! is cut into those.

use std::ops::Range;

use einkorn_core::internal::{Bounds, Domain, Flow, MAX_RANGE_RANK};

use crate::order::{IterationOrder, Point};

/// A rectangle on the iteration order's two fastest axes. Its points are `origin + row * down + column * across`.
#[derive(Clone)]
pub struct Tile {
    /// The subscripts on the other axes, and 0 on these two.
    pub origin: Point,
    /// `0..1` at rank 1.
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// A 1 on the rows' axis.
    pub down: Point,
    /// A 1 on the columns' axis.
    pub across: Point,
    pub bounds: Bounds,
}

/// Takes a tile, and whether it is in the interior.
type Visitor<'a> = &'a mut dyn FnMut(&Tile, bool) -> Flow<()>;

/// A launch's indices, numbered in their iteration order.
#[derive(Clone)]
pub struct IterationSpace<'a> {
    pub domain: &'a Domain,
    pub lanes: Range<usize>,
    pub order: IterationOrder,
    /// Where a fast version may run, if anywhere.
    pub interior: Option<&'a Domain>,
    /// Whether a row must stay in one tile and the rows in order, as a reduction's grouping needs.
    pub whole_rows: bool,
}

impl IterationSpace<'_> {
    /// Visits the points with these numbers.
    pub fn visit(&self, points: Range<usize>, each: Visitor<'_>) -> Flow<()> {
        let unit = |place: usize| {
            let mut step = [0; MAX_RANGE_RANK];
            step[self.order.axes[place]] = 1;
            step
        };
        let bounds = Bounds { end: self.domain.end, lanes: self.lanes.clone() };
        let origin = [0; MAX_RANGE_RANK];
        let mut tile = Tile { origin, rows: 0..0, columns: 0..0, down: unit(1), across: unit(0), bounds };
        let Some(extents) = &self.order.tile else {
            return self.visit_box(self.domain, points, &mut tile, each);
        };
        let mut point = points.start;
        while point < points.end {
            let (outer, within) = self.locate(extents, point);
            let size: usize = (0..outer.rank).map(|axis| outer.extent(axis)).product();
            let length = (size - within).min(points.end - point);
            self.visit_box(&outer, within..within + length, &mut tile, each)?;
            point += length;
        }
        Ok(())
    }

    /// The order's tile that holds a point, and the point's number within it.
    fn locate(&self, extents: &Point, mut point: usize) -> (Domain, usize) {
        let mut outer = *self.domain;
        let axes = &self.order.axes[..self.domain.rank];
        for &axis in axes.iter().rev() {
            // Those before this one on the axis are whole, so each heads a slab of the same size.
            let face: usize =
                axes.iter().filter(|&&other| other != axis).map(|&other| outer.extent(other)).product();
            let side = extents[axis].min(outer.extent(axis));
            outer.start[axis] += point / (face * side) * side;
            outer.end[axis] = outer.start[axis] + side.min(outer.extent(axis));
            point %= face * side;
        }
        (outer, point)
    }

    fn visit_box(
        &self,
        outer: &Domain,
        points: Range<usize>,
        tile: &mut Tile,
        each: Visitor<'_>,
    ) -> Flow<()> {
        let axes = &self.order.axes[..outer.rank];
        let [across, down, ..] = self.order.axes;
        let mut point = points.start;
        while point < points.end {
            let mut first = outer.start;
            let mut rest = point;
            for &axis in &axes[..outer.rank - 1] {
                first[axis] += rest % outer.extent(axis);
                rest /= outer.extent(axis);
            }
            first[axes[outer.rank - 1]] += rest;

            let left = points.end - point;
            let width = left.min(outer.end[across] - first[across]);
            let height = if outer.rank > 1 && width == outer.extent(across) {
                (left / width).min(outer.end[down] - first[down])
            } else {
                1
            };
            point += height * width;
            (tile.rows, tile.columns) =
                (first[down]..first[down] + height, first[across]..first[across] + width);
            (first[down], first[across]) = (0, 0);
            tile.origin = first;
            self.split(tile, each)?;
        }
        Ok(())
    }

    fn split(&self, tile: &mut Tile, each: Visitor<'_>) -> Flow<()> {
        let Some(interior) = self.interior else { return each(tile, false) };
        if std::ptr::eq(interior, self.domain) {
            return each(tile, true);
        }
        let within = |axis: usize, range: &Range<usize>| {
            let start = interior.start[axis].clamp(range.start, range.end);
            start..interior.end[axis].clamp(start, range.end)
        };
        let [across, down, others @ ..] = self.order.axes;
        let (all_rows, all_columns) = (tile.rows.clone(), tile.columns.clone());
        let (rows, columns) = (within(down, &all_rows), within(across, &all_columns));
        let outside = others
            .iter()
            .any(|&axis| !(interior.start[axis]..interior.end[axis]).contains(&tile.origin[axis]));
        if outside || columns.is_empty() || (self.whole_rows && columns != all_columns) {
            return each(tile, false);
        }

        let parts = [
            (all_rows.start..rows.start, all_columns.clone(), false),
            (rows.clone(), all_columns.start..columns.start, false),
            (rows.clone(), columns.clone(), true),
            (rows.clone(), columns.end..all_columns.end, false),
            (rows.end..all_rows.end, all_columns, false),
        ];
        for (rows, columns, fast) in parts {
            if !rows.is_empty() && !columns.is_empty() {
                (tile.rows, tile.columns) = (rows, columns);
                each(tile, fast)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each point of the domain, sorted by its tile and then by its subscripts, slowest axis first.
    fn along(domain: &Domain, order: &IterationOrder) -> Vec<Point> {
        let mut points = vec![domain.start];
        for axis in 0..domain.rank {
            let line = |point: Point| {
                (domain.start[axis]..domain.end[axis])
                    .map(move |k| std::array::from_fn(|other| if other == axis { k } else { point[other] }))
            };
            points = points.into_iter().flat_map(line).collect();
        }
        let sides = order.tile.unwrap_or([usize::MAX; 6]);
        let mut slowest = order.axes;
        slowest.reverse();
        points.sort_by_key(|point| {
            (
                slowest.map(|axis| (point[axis] - domain.start[axis]) / sides[axis]),
                slowest.map(|axis| point[axis]),
            )
        });
        points
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn tiles_follow_the_order_and_are_fast_only_inside(
            axes in prop::collection::vec((0..3_usize, 1..6_usize, 0..2_usize, 0..2_usize, 1..7_usize, any::<u8>()), 1..=6),
            cut: (prop::sample::Index, prop::sample::Index),
            (whole_rows, tiled, high) in any::<(bool, bool, bool)>(),
        ) {
            let mut domain = Domain { rank: axes.len(), start: [0; 6], end: [1; 6] };
            let mut interior = domain;
            let mut sides = [1; 6];
            for (axis, &(start, extent, below, above, side, _)) in axes.iter().enumerate() {
                let extent = if axes.len() > 4 { extent.min(3) } else { extent };
                let start = if high { usize::MAX - extent - start } else { start };
                (domain.start[axis], domain.end[axis], sides[axis]) = (start, start + extent, side);
                (interior.start[axis], interior.end[axis]) = (start + below, (start + extent - above).max(start + below));
            }
            let mut order = IterationOrder { axes: [0, 1, 2, 3, 4, 5], tile: tiled.then_some(sides) };
            order.axes[..axes.len()].sort_by_key(|&axis| axes[axis].5);
            let all = along(&domain, &order);
            let (a, b) = (cut.0.index(all.len() + 1), cut.1.index(all.len() + 1));
            let run = a.min(b)..a.max(b);

            let mut seen = Vec::new();
            let space = IterationSpace { domain: &domain, lanes: 0..0, order, interior: Some(&interior), whole_rows };
            let visited = space.visit(run.clone(), &mut |tile, fast| {
                for (row, column) in tile.rows.clone().flat_map(|row| tile.columns.clone().map(move |column| (row, column))) {
                    let point: Point = std::array::from_fn(|k| tile.origin[k] + row * tile.down[k] + column * tile.across[k]);
                    let inside = (0..6).all(|k| (interior.start[k]..interior.end[k]).contains(&point[k]));
                    assert!(fast == inside || (whole_rows && !fast), "{point:?}");
                    seen.push(point);
                }
                Ok(())
            });
            prop_assert!(visited.is_ok());
            let mut expected = all[run].to_vec();
            if !whole_rows {
                seen.sort_unstable();
                expected.sort_unstable();
            }
            prop_assert_eq!(seen, expected);
        }
    }
}
