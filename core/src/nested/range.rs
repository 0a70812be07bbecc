//! The ranges that a nested pattern takes.

use std::ops::{Range, RangeInclusive};

/// `a..b`, `a..=b`, or an array of ranges, written out in the call.
pub trait NestedRange {
    /// The parameter of the pattern's closure.
    type Index;
}

impl NestedRange for Range<usize> {
    type Index = usize;
}

impl NestedRange for RangeInclusive<usize> {
    type Index = usize;
}

impl<A: NestedRange<Index = usize>, const N: usize> NestedRange for [A; N] {
    type Index = [usize; N];
}
