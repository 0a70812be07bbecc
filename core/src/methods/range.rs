//! The steps of a `for` loop over anything but a plain `a..b`.
//!
//! A walk is its first value, its last, and whether it has any. It never steps past the last, so it
//! cannot overflow.

use super::functions;
use crate::Int;

type Walk<T> = (T, T, bool);

functions! {
    [T: Int]

    fn walk_to(start: T, end: T) -> Walk<T> { (start, end - T::ONE, start < end) }
    fn walk_through(start: T, last: T) -> Walk<T> { (start, last, start <= last) }
    fn walk_back(walk: Walk<T>) -> Walk<T> { (walk.1, walk.0, walk.2) }

    // Pulls the last value in to a whole number of steps from the first.
    fn walk_by(walk: Walk<T>, step: usize) -> Walk<T> {
        assert!(step != 0, "`step_by` needs a step above 0");
        let (first, last, any) = walk;
        let distance = first.abs_diff(last);
        let stride: T::Unsigned = step.cast();
        let whole: T = if stride.cast::<usize>() == step { (distance - distance % stride).cast() } else { T::ZERO };
        (first, if first < last { first + whole } else { first - whole }, any)
    }
}

/// The end of a nested range that includes `last`.
#[einkorn_macros::device(crate = crate)]
#[track_caller]
pub fn one_past(last: usize) -> usize {
    assert!(last < usize::MAX, "a nested range cannot include `usize::MAX`");
    last + 1
}
