//! A team's nested patterns on the host, where one thread is the whole team.

use std::ops::Range;

use super::{Cx, Flow, Shaped};
use crate::Reducer;
use crate::kernel::Slot;
use crate::launch::valid_indices;
use crate::reducer::fold;
use crate::value::Data;

/// Whether each index of the range, plus or minus `distance`, is in bounds on one axis of `base`.
#[inline(always)]
pub fn fits<const R: usize>(
    range: &Range<usize>,
    base: &impl Shaped<R>,
    axis: usize,
    distance: usize,
    subtracted: bool,
) -> bool {
    let (low, high) = valid_indices(base.shape()[axis], distance, subtracted);
    low <= range.start && range.end <= high
}

/// Runs a loop without its nested checks if they are known to pass. `fits` is `None` when it has none.
#[inline(always)]
fn versions<T>(cx: Cx<'_>, fits: Option<bool>, run: impl Fn(Cx<'_>) -> T) -> T {
    if cx.fast && fits == Some(true) { run(Cx { nested: true, ..cx }) } else { run(cx) }
}

/// `team.parallel_for`.
#[inline(always)]
pub fn nested_for(
    cx: Cx<'_>,
    fits: Option<bool>,
    range: Range<usize>,
    body: impl Fn(Cx<'_>, usize) -> Flow<()>,
) -> Flow<()> {
    versions(
        cx,
        fits,
        #[inline(always)]
        |cx| {
            for index in range.clone() {
                body(cx, index)?;
            }
            Ok(())
        },
    )
}

/// `team.parallel_reduce`.
#[inline(always)]
pub fn nested_reduce<T, R: Reducer<T>>(
    cx: Cx<'_>,
    fits: Option<bool>,
    range: Range<usize>,
    reducer: R,
    _: Slot<(R, T)>,
    body: impl Fn(Cx<'_>, usize) -> Flow<T>,
) -> Flow<R::Output> {
    versions(
        cx,
        fits,
        #[inline(always)]
        |cx| {
            fold(
                cx,
                &reducer,
                range.clone(),
                #[inline(always)]
                |index| body(cx, index),
            )
        },
    )
}

/// `team.single`.
#[inline(always)]
pub fn single<T: Data>(cx: Cx<'_>, body: impl Fn(Cx<'_>) -> Flow<T>) -> Flow<T> {
    body(cx)
}
