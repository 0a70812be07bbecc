//! The arithmetic of extents and strides, and the one place where a view's invariants are checked.
//!
//! Every view satisfies these:
//!
//! 1. The product of its non-zero extents is at most `isize::MAX`.
//! 2. Its span is at most `isize::MAX` bytes, and lies inside one allocation.
//! 3. If it can be written, it is injective: no two indices name the same element.
//!
//! [`checked_span`] and [`is_injective`] establish them when a view is made. Subviews and
//! permutations only drop or reorder indices, so they keep them, and the other functions here may
//! assume them.

use einkorn_core::Layout;
use einkorn_core::internal::MAX_VIEW_RANK;

/// One number for each axis, at any rank. Entries past the rank mean nothing.
pub(crate) type PerAxis = [usize; MAX_VIEW_RANK];

const LIMIT: usize = isize::MAX as usize;

/// The span in elements, or `None` if elements of `size` bytes would break invariant 1 or 2.
pub(crate) fn checked_span(extents: &[usize], strides: &[usize], size: usize) -> Option<usize> {
    extents
        .iter()
        .try_fold(1_usize, |len, &extent| len.checked_mul(extent.max(1)).filter(|&n| n <= LIMIT))?;
    if extents.contains(&0) {
        return Some(0);
    }
    let span = (extents.iter().zip(strides))
        .try_fold(1_usize, |span, (&extent, &stride)| span.checked_add((extent - 1).checked_mul(stride)?))?;
    (span.checked_mul(size)? <= LIMIT).then_some(span)
}

/// Whether each axis steps over all that the axes of smaller stride cover.
///
/// This implies that no two indices meet. The converse is a knapsack problem, so axes that
/// interleave without meeting are refused too.
pub(crate) fn is_injective(extents: &[usize], strides: &[usize]) -> bool {
    if extents.contains(&0) {
        return true;
    }
    let mut reach = 0;
    for &axis in order_by_stride(strides)[..extents.len()].iter().filter(|&&axis| extents[axis] > 1) {
        if strides[axis] <= reach {
            return false;
        }
        reach += (extents[axis] - 1) * strides[axis];
    }
    true
}

/// The number of elements.
#[inline]
pub(crate) fn len(extents: &[usize]) -> usize {
    extents.iter().product()
}

/// The number of elements from the first to the last, gaps included.
pub(crate) fn span(extents: &[usize], strides: &[usize]) -> usize {
    if extents.contains(&0) {
        return 0;
    }
    1 + extents.iter().zip(strides).map(|(extent, stride)| (extent - 1) * stride).sum::<usize>()
}

/// Whether the elements fill their span, each place once.
pub(crate) fn is_contiguous(extents: &[usize], strides: &[usize]) -> bool {
    is_packed(extents, strides, &order_by_stride(strides))
}

/// Whether the strides are those of [`packed`] wherever that matters.
pub(crate) fn is_packed(extents: &[usize], strides: &[usize], order: &PerAxis) -> bool {
    let expected = packed(extents, order);
    extents.contains(&0)
        || (0..extents.len()).all(|axis| extents[axis] == 1 || strides[axis] == expected[axis])
}

/// Strides without gaps, where `order` lists the axes from the fastest to the slowest.
///
/// They saturate only for extents that [`checked_span`] refuses.
pub(crate) fn packed(extents: &[usize], order: &PerAxis) -> PerAxis {
    let mut strides = [0; MAX_VIEW_RANK];
    let mut next = 1_usize;
    for &axis in &order[..extents.len()] {
        strides[axis] = next;
        next = next.saturating_mul(extents[axis].max(1));
    }
    strides
}

/// The axes from the fastest to the slowest: first to last for the left layout, else last to first.
pub(crate) fn order_of_layout(layout: Layout, rank: usize) -> PerAxis {
    let mut order = std::array::from_fn(|axis| axis);
    if layout != Layout::Left {
        order[..rank].reverse();
    }
    order
}

/// The axes from the smallest stride to the largest.
pub(crate) fn order_by_stride(strides: &[usize]) -> PerAxis {
    let mut order = order_of_layout(Layout::Right, strides.len());
    order[..strides.len()].sort_by_key(|&axis| strides[axis]);
    order
}

/// The entries that a view of rank `R` uses.
pub(crate) fn truncate<const R: usize>(values: PerAxis) -> [usize; R] {
    std::array::from_fn(|axis| values[axis])
}

/// The distance of `index` from the origin in elements, if it is in bounds.
#[inline(always)]
pub(crate) fn offset<const R: usize>(
    index: [usize; R],
    extents: &[usize; R],
    strides: &[usize; R],
) -> Option<usize> {
    // All axes are checked first: the strides of an empty view are unconstrained.
    let in_bounds = (0..R).all(|axis| index[axis] < extents[axis]);
    in_bounds.then(|| (0..R).map(|axis| index[axis] * strides[axis]).sum())
}

/// Every index of the box, in row-major order.
pub(crate) fn indices<const R: usize>(extents: [usize; R]) -> impl ExactSizeIterator<Item = [usize; R]> {
    let mut next = [0; R];
    (0..len(&extents)).map(move |_| {
        let index = next;
        for axis in (0..R).rev() {
            next[axis] += 1;
            if next[axis] < extents[axis] {
                break;
            }
            next[axis] = 0;
        }
        index
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn offsets(extents: [usize; 3], strides: [usize; 3]) -> Vec<usize> {
        indices(extents).map(|index| offset(index, &extents, &strides).unwrap()).collect()
    }

    fn any_size() -> impl Strategy<Value = usize> {
        prop_oneof![
            0..4_usize,
            (0..64_u32, 0..3_usize).prop_map(|(bits, less)| (1_usize << bits).wrapping_sub(less))
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn predicates_agree_with_enumeration(
            extents in [0..4_usize, 0..4, 0..4],
            strides in [0..5_usize, 0..9, 0..13],
        ) {
            let all = offsets(extents, strides);
            let distinct = all.iter().collect::<BTreeSet<_>>().len() == all.len();
            let expected = all.iter().max().map_or(0, |last| last + 1);
            prop_assert_eq!(checked_span(&extents, &strides, 8), Some(expected));
            prop_assert_eq!(span(&extents, &strides), expected);
            prop_assert!(distinct || !is_injective(&extents, &strides));
            prop_assert_eq!(is_contiguous(&extents, &strides), distinct && expected == all.len());
            let right = order_of_layout(Layout::Right, 3);
            prop_assert_eq!(is_packed(&extents, &strides, &right), all.iter().copied().eq(0..all.len()));
        }

        #[test]
        fn packed_and_padded_strides_are_injective(
            extents in [0..5_usize, 0..5, 0..5],
            padding in [0..3_usize, 0..3, 0..3],
            keys in any::<[usize; 3]>(),
        ) {
            let order = order_by_stride(&keys);
            prop_assert!(is_contiguous(&extents, &packed(&extents, &order)[..3]));
            let padded: [usize; 3] = std::array::from_fn(|axis| extents[axis] + padding[axis]);
            prop_assert!(is_injective(&extents, &packed(&padded, &order)[..3]));
        }

        #[test]
        fn limits_agree_with_wide_arithmetic(
            extents in [any_size(), any_size()],
            strides in [any_size(), any_size()],
            size in 1..17_usize,
        ) {
            let ([m, n], [s, t]) = (extents.map(|x| x as u128), strides.map(|x| x as u128));
            let span = if m * n == 0 { 0 } else { ((m - 1) * s).saturating_add((n - 1) * t + 1) };
            let fits = m.max(1) * n.max(1) <= LIMIT as u128 && span <= (LIMIT / size) as u128;
            prop_assert_eq!(checked_span(&extents, &strides, size), fits.then_some(span as usize));
        }
    }
}
