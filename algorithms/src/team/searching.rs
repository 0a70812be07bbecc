//! A team's searches.

use einkorn_core::{DeviceFn, Element, MaxLoc, Min, MinLoc, Num, Team, Window, device};

use crate::search::{Extremes, extremes, found, located};
use crate::support::NOWHERE;

/// Returns the index of the first element that meets the predicate.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2, 3], &[1, -2, 3, 4, 5, 6])?;
/// let mut firsts = View::<usize, 1, _>::zeros(&space, "firsts", [2])?;
/// let negative = device_fn!(|x: i32| x < 0);
/// space.parallel_for("find in rows", Teams::new(2), kernel!(|team: Team| {
///     let row = team.league_rank();
///     let first = einkorn::algorithms::team::find(&team, &x.row(row), &negative);
///     team.single(|| firsts[row] = first.unwrap_or(99));
/// }))?;
/// assert_eq!(firsts.to_vec()?, [1, 99]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn find<T, F, const R: usize>(team: &Team<R>, x: &Window<T, 1>, wanted: &F) -> Option<usize>
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    found(team.parallel_reduce(0..x.len(), Min, |i| if wanted(x[i]) { i } else { NOWHERE }))
}

/// Returns the first index at which the whole of `pattern` occurs in `x`. An empty pattern is found at 0.
///
/// Call it as in the example of [`find`](fn@find).
#[device(crate = einkorn_core)]
pub fn search<T: Num, const R: usize>(
    team: &Team<R>,
    x: &Window<T, 1>,
    pattern: &Window<T, 1>,
) -> Option<usize> {
    let starts = (x.len() + 1).saturating_sub(pattern.len());
    found(team.parallel_reduce(0..starts, Min, |i| {
        if crate::search::stands_at(x, pattern, i) { i } else { NOWHERE }
    }))
}

/// Returns the smallest element and the first index at which it occurs. It skips NaN.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2, 3], &[3, 1, 2, 4, 6, 5])?;
/// let mut argmin = View::<usize, 1, _>::zeros(&space, "argmin", [2])?;
/// space.parallel_for("argmin of rows", Teams::new(2), kernel!(|team: Team| {
///     let row = team.league_rank();
///     let least = einkorn::algorithms::team::min_element(&team, &x.row(row));
///     team.single(|| argmin[row] = least.unwrap().1);
/// }))?;
/// assert_eq!(argmin.to_vec()?, [1, 0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn min_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<(T, usize)> {
    located(team.parallel_reduce(0..x.len(), MinLoc, |i| (x[i], i)))
}

/// Returns the largest element and the first index at which it occurs. It skips NaN.
///
/// Call it as in the example of [`min_element`](fn@min_element).
#[device(crate = einkorn_core)]
pub fn max_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<(T, usize)> {
    located(team.parallel_reduce(0..x.len(), MaxLoc, |i| (x[i], i)))
}

/// Returns the smallest element with its first index, and the largest with its last index. It skips NaN.
///
/// Call it as in the example of [`min_element`](fn@min_element).
#[device(crate = einkorn_core)]
pub fn min_max_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<Extremes<T>> {
    let len = x.len();
    extremes(team.parallel_reduce(0..len, (MinLoc, MaxLoc), |i| ((x[i], i), (x[i], len - 1 - i))), len)
}
