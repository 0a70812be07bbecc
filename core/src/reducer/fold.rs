//! The host's reduction over one run of indices.

use std::hint::black_box;
use std::ops::Range;

use super::Reducer;
use crate::context::{Cx, Flow, rarely};
use crate::value::{Columns, Data};

/// A group's ranges are mostly short and uneven, as a sparse row is. One chain is then faster than
/// lanes, which must be cleared and joined.
const LEAST_GROUP_ROUNDS: usize = 4;

/// Joins the values of a range. The grouping depends only on the reducer, the range's length, and
/// whether it is a group's.
#[inline(always)]
pub fn fold<T, R: Reducer<T>>(
    cx: Cx<'_>,
    reducer: &R,
    range: Range<usize>,
    value: impl Fn(usize) -> Flow<T>,
) -> Flow<R::Output> {
    let long = range.end.saturating_sub(range.start) >= LEAST_GROUP_ROUNDS * R::LANES;
    let (mut total, rest) = if !cx.in_group {
        rounds(cx, reducer, range.clone(), &value)?
    } else if long {
        rarely();
        rounds(cx, reducer, range.clone(), &value)?
    } else {
        (reducer.identity(), range.start)
    };
    for index in rest..range.end {
        total = reducer.join(cx, total, reducer.lift(cx, value(index)?)?)?;
    }
    Ok(total)
}

#[inline(always)]
pub(super) fn rounds<T, R: Reducer<T>>(
    cx: Cx<'_>,
    reducer: &R,
    range: Range<usize>,
    value: &impl Fn(usize) -> Flow<T>,
) -> Flow<(R::Output, usize)> {
    if const { R::LANES == 32 } {
        lanes::<32, T, R>(cx, reducer, range, value)
    } else if const { R::LANES == 8 } {
        lanes::<8, T, R>(cx, reducer, range, value)
    } else {
        Ok((reducer.identity(), range.start))
    }
}

/// Joins whole rounds of `N` values in `N` independent chains, and returns the first index left over.
#[inline(always)]
fn lanes<const N: usize, T, R: Reducer<T>>(
    cx: Cx<'_>,
    reducer: &R,
    range: Range<usize>,
    value: &impl Fn(usize) -> Flow<T>,
) -> Flow<(R::Output, usize)> {
    let rounds = range.end.saturating_sub(range.start) / N;
    if rounds == 0 {
        return Ok((reducer.identity(), range.start));
    }
    let mut totals = <R::Output as Data>::Columns::<N>::splat(reducer.identity());
    for round in 0..rounds {
        let first = range.start + round * N;
        for lane in 0..N {
            let value = reducer.lift(cx, (*value)(first + lane)?)?;
            totals.set(lane, reducer.join(cx, totals.get(lane), value)?);
        }
    }
    // A store of the whole array shows LLVM how wide the vectors can be. Working back from the root of
    // this tree, it settles for two lanes, in the loop above too.
    let mut totals = black_box(totals);
    let mut width = N;
    while width > 1 {
        width /= 2;
        for lane in 0..width {
            totals.set(lane, reducer.join(cx, totals.get(lane), totals.get(lane + width))?);
        }
    }
    Ok((totals.get(0), range.start + rounds * N))
}
