//! The fewest and longest loops that visit the elements of a copy.

use einkorn_core::internal::MAX_VIEW_RANK;

use crate::geometry::{self, PerAxis};

/// The axes of a copy that has elements, from the target's smallest stride to its largest.
///
/// Axes of extent 1 are gone, and neighbours that both sides step through as one are merged. At
/// least one axis is left. Entries past `rank` have extent 1.
#[derive(Clone)]
pub(super) struct Plan {
    pub(super) rank: usize,
    pub(super) extents: PerAxis,
    pub(super) to: PerAxis,
    pub(super) from: PerAxis,
}

impl Plan {
    pub(super) fn new(extents: &[usize], to: &[usize], from: &[usize]) -> Self {
        let ones = [1; MAX_VIEW_RANK];
        let mut plan = Self { rank: 0, extents: ones, to: ones, from: ones };
        for &axis in geometry::order_by_stride(to)[..extents.len()].iter().filter(|&&axis| extents[axis] > 1)
        {
            // A stride times its extent is under twice the span, so it cannot overflow.
            let continued = plan.rank.checked_sub(1).filter(|&last| {
                to[axis] == plan.to[last] * plan.extents[last]
                    && from[axis] == plan.from[last] * plan.extents[last]
            });
            if let Some(last) = continued {
                plan.extents[last] *= extents[axis];
            } else {
                let next = plan.rank;
                (plan.extents[next], plan.to[next], plan.from[next]) = (extents[axis], to[axis], from[axis]);
                plan.rank += 1;
            }
        }
        plan.rank = plan.rank.max(1);
        plan
    }

    /// Whether both sides are one run of bytes in the same order.
    pub(super) fn is_one_run(&self) -> bool {
        self.rank == 1 && self.to[0] == 1 && self.from[0] == 1
    }

    pub(super) fn swap_axes(&mut self, a: usize, b: usize) {
        for values in [&mut self.extents, &mut self.to, &mut self.from] {
            values.swap(a, b);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_packed_layouts_are_one_run() {
        for strides in [[20, 99, 5, 1], [1, 0, 3, 12], [5, 7, 15, 1]] {
            let plan = Plan::new(&[3, 1, 4, 5], &strides, &strides);
            assert!(plan.is_one_run());
            assert_eq!(plan.extents[0], 60);
        }
        assert!(Plan::new(&[], &[], &[]).is_one_run());
    }

    #[test]
    fn a_gap_on_either_side_stops_a_merge() {
        for (to, from) in [([24, 5, 1], [20, 5, 1]), ([20, 5, 1], [24, 5, 1])] {
            let plan = Plan::new(&[3, 4, 5], &to, &from);
            assert_eq!(plan.extents[..plan.rank], [20, 3]);
        }
    }
}
