//! A team's searches.

use einkorn_core::{DeviceFn, Element, MaxLoc, Min, MinLoc, Num, Team, Window, device};

use crate::search::{Extremes, extremes, found, located};
use crate::support::NOWHERE;

/// The index of the first element that meets the predicate.
#[device(crate = einkorn_core)]
pub fn find<T, F, const R: usize>(team: &Team<R>, x: &Window<T, 1>, wanted: &F) -> Option<usize>
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    found(team.parallel_reduce(0..x.len(), Min, |i| if wanted(x[i]) { i } else { NOWHERE }))
}

/// The first index at which all of `pattern` stands in `x`. An empty pattern is at 0.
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

/// The least element and its first index. It passes over NaN.
#[device(crate = einkorn_core)]
pub fn min_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<(T, usize)> {
    located(team.parallel_reduce(0..x.len(), MinLoc, |i| (x[i], i)))
}

/// The greatest element and its first index. It passes over NaN.
#[device(crate = einkorn_core)]
pub fn max_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<(T, usize)> {
    located(team.parallel_reduce(0..x.len(), MaxLoc, |i| (x[i], i)))
}

/// The least element with its first index, and the greatest with its last. It passes over NaN.
#[device(crate = einkorn_core)]
pub fn min_max_element<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>) -> Option<Extremes<T>> {
    let len = x.len();
    extremes(team.parallel_reduce(0..len, (MinLoc, MaxLoc), |i| ((x[i], i), (x[i], len - 1 - i))), len)
}
