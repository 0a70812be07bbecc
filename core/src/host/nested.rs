//! A team's nested patterns on the host, where one thread is the whole team.

use std::ops::Range;

use super::{Cx, Flow, Shaped};
use crate::kernel::Slot;
use crate::launch::valid_indices;
use crate::reducer::fold;
use crate::value::Data;
use crate::{Group, Reducer};

/// The most indices in a range of several axes. It is compared as an `f32`, which cannot overflow on a device.
pub(crate) const MAX_POINTS: f32 = 4e18;
pub(crate) const TOO_MANY: &str = "a nested range has more than 4e18 indices";
pub(crate) const GROUP_SIZES: &str = "a group's size is a power of two, up to 64";

/// Whether the nested checks are known to pass, or `None` without any; the range; and its line.
type Nested<const R: usize> = (Option<bool>, [Range<usize>; R], u32);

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

/// Runs a loop without its nested checks if they are known to pass.
#[inline(always)]
fn versions<T>(cx: Cx<'_>, fits: Option<bool>, mut run: impl FnMut(Cx<'_>) -> T) -> T {
    if cx.fast && fits == Some(true) {
        run(Cx { nested: true, ..cx })
    } else {
        run(Cx { nested: false, ..cx })
    }
}

/// Calls `row` with the first index of each run along the last axis.
#[inline(always)]
fn rows<const R: usize>(
    cx: Cx<'_>,
    (fits, ranges, line): &Nested<R>,
    mut row: impl FnMut(Cx<'_>, [usize; R]) -> Flow<()>,
) -> Flow<()> {
    let (mut first, mut points, mut axis) = ([0; R], 1.0, 0);
    while axis < R {
        if ranges[axis].is_empty() {
            return Ok(());
        }
        first[axis] = ranges[axis].start;
        points *= (ranges[axis].end - first[axis]) as f32;
        axis += 1;
    }
    if R > 1 && points > MAX_POINTS {
        return Err(cx.panic(TOO_MANY, *line));
    }
    versions(
        cx,
        *fits,
        #[inline(always)]
        |cx| {
            let mut index = first;
            'rows: loop {
                // The last axis but one is a plain loop, which the compiler can count and unroll.
                if const { R == 1 } {
                    return row(cx, index);
                }
                let mut axis = R.saturating_sub(2);
                for at in ranges[axis].clone() {
                    index[axis] = at;
                    row(cx, index)?;
                }
                while axis > 0 {
                    axis -= 1;
                    index[axis] += 1;
                    if index[axis] < ranges[axis].end {
                        continue 'rows;
                    }
                    index[axis] = first[axis];
                }
                return Ok(());
            }
        },
    )
}

#[inline(always)]
fn with_last<const R: usize>(mut index: [usize; R], last: usize) -> [usize; R] {
    index[R - 1] = last;
    index
}

/// `parallel_for`.
#[inline(always)]
pub fn nested_for<const R: usize>(
    cx: Cx<'_>,
    range: Nested<R>,
    body: impl Fn(Cx<'_>, [usize; R]) -> Flow<()>,
) -> Flow<()> {
    rows(
        cx,
        &range,
        #[inline(always)]
        |cx, row| {
            for last in range.1[R - 1].clone() {
                body(cx, with_last(row, last))?;
            }
            Ok(())
        },
    )
}

/// `parallel_reduce`.
#[inline(always)]
pub fn nested_reduce<T, J: Reducer<T>, const R: usize>(
    cx: Cx<'_>,
    range: Nested<R>,
    reducer: J,
    _: Slot<(J, T)>,
    body: impl Fn(Cx<'_>, [usize; R]) -> Flow<T>,
) -> Flow<J::Output> {
    let mut total = reducer.identity();
    rows(
        cx,
        &range,
        #[inline(always)]
        |cx, row| {
            let joined = fold(
                cx,
                &reducer,
                range.1[R - 1].clone(),
                #[inline(always)]
                |last| body(cx, with_last(row, last)),
            )?;
            total = if R == 1 { joined } else { reducer.join(cx, total, joined)? };
            Ok(())
        },
    )?;
    Ok(total)
}

/// `parallel_scan`.
#[inline(always)]
pub fn nested_scan<T: Data, J: Reducer<T, Output = T>>(
    cx: Cx<'_>,
    (fits, [range], _): Nested<1>,
    reducer: J,
    _: Slot<(J, T)>,
    value: impl Fn(Cx<'_>, [usize; 1]) -> Flow<T>,
    write: impl Fn(Cx<'_>, [usize; 1], T, T) -> Flow<()>,
) -> Flow<T> {
    versions(
        cx,
        fits,
        #[inline(always)]
        |cx| {
            let mut before = reducer.identity();
            for index in range.clone() {
                let through = reducer.join(cx, before, reducer.lift(cx, value(cx, [index])?)?)?;
                write(cx, [index], before, through)?;
                before = through;
            }
            Ok(before)
        },
    )
}

/// `parallel_groups`.
#[inline(always)]
pub fn nested_groups(
    cx: Cx<'_>,
    (_, [range], line): Nested<1>,
    size: usize,
    body: impl Fn(Cx<'_>, [usize; 1], Group) -> Flow<()>,
) -> Flow<()> {
    if !size.is_power_of_two() || size > 64 {
        return Err(cx.panic(GROUP_SIZES, line));
    }
    for index in range {
        body(Cx { in_group: true, ..cx }, [index], Group)?;
    }
    Ok(())
}

/// `single`.
#[inline(always)]
pub fn nested_single<T: Data>(cx: Cx<'_>, body: impl Fn(Cx<'_>) -> Flow<T>) -> Flow<T> {
    body(cx)
}
