//! A team's compaction, a chunk at a time.

use einkorn_core::{DeviceFn, Element, Num, Part, Sum, Team, Window, device};

const CHUNK: usize = 256;

/// Copies the elements that meet the predicate to the front of `out`, in order, and returns their number.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [1, 3], &[3, -1, 4])?;
/// let mut out = View::<i32, 2, _>::zeros(&space, "out", [1, 3])?;
/// let positive = device_fn!(|x: i32| x > 0);
/// space.parallel_for("filter rows", Teams::new(1), kernel!(|team: Team| {
///     let mut own = out.row_mut(team.league_rank());
///     einkorn::algorithms::team::select(&team, &x.row(team.league_rank()), &positive, &mut own);
/// }))?;
/// assert_eq!(out.to_vec()?, [3, 4, 0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
#[track_caller]
pub fn select<T, F, const R: usize>(team: &Team<R>, x: &Window<T, 1>, keep: &F, out: &mut Part<T, 1>) -> usize
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    let mut marks = team.scratch::<bool>(CHUNK);
    let mut count = 0;
    for chunk in 0..x.len().div_ceil(CHUNK) {
        let run = x.tile(chunk, CHUNK);
        team.parallel_for(0..run.len(), |j| marks[j] = keep(run[j]));
        count = append(team, &run, &marks, true, out, count);
    }
    count
}

/// Moves the elements that meet the predicate to the front of `x`, in order, and returns their number.
///
/// It takes 256 elements of scratch memory. It is the in-place form of [`select`](fn@select), which has an example.
#[device(crate = einkorn_core)]
pub fn retain<T, F, const R: usize>(team: &Team<R>, x: &mut Part<T, 1>, keep: &F) -> usize
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    let mut marks = team.scratch::<bool>(CHUNK);
    let mut held = team.scratch::<T>(CHUNK);
    let mut count = 0;
    for first in (0..x.len()).step_by(CHUNK) {
        let len = CHUNK.min(x.len() - first);
        team.parallel_for(0..len, |j| (held[j], marks[j]) = (x[first + j], keep(x[first + j])));
        count = append(team, &held.window(0, len), &marks, true, x, count);
    }
    count
}

/// Copies the elements that meet the predicate to the front of `chosen`, and the others to the front of `rest`.
///
/// Both keep their order. It returns the number of elements in each. Call it as in the example of
/// [`select`](fn@select).
#[device(crate = einkorn_core)]
#[track_caller]
pub fn partition<T, F, const R: usize>(
    team: &Team<R>,
    x: &Window<T, 1>,
    choose: &F,
    chosen: &mut Part<T, 1>,
    rest: &mut Part<T, 1>,
) -> (usize, usize)
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    let mut marks = team.scratch::<bool>(CHUNK);
    let mut counts = (0, 0);
    for chunk in 0..x.len().div_ceil(CHUNK) {
        let run = x.tile(chunk, CHUNK);
        team.parallel_for(0..run.len(), |j| marks[j] = choose(run[j]));
        counts.0 = append(team, &run, &marks, true, chosen, counts.0);
        counts.1 = append(team, &run, &marks, false, rest, counts.1);
    }
    counts
}

/// Copies the first of each run of equal numbers to the front of `out`, and returns their number.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [1, 4], &[5, 5, 7, 7])?;
/// let mut out = View::<i32, 2, _>::zeros(&space, "out", [1, 4])?;
/// space.parallel_for("unique in rows", Teams::new(1), kernel!(|team: Team| {
///     let mut own = out.row_mut(team.league_rank());
///     einkorn::algorithms::team::unique(&team, &x.row(team.league_rank()), &mut own);
/// }))?;
/// assert_eq!(out.to_vec()?, [5, 7, 0, 0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
#[track_caller]
pub fn unique<T: Num, const R: usize>(team: &Team<R>, x: &Window<T, 1>, out: &mut Part<T, 1>) -> usize {
    let same = |a: T, b: T| a == b;
    unique_by(team, x, &same, out)
}

/// Does the same as [`unique`](fn@unique) for elements of any type. It leaves out each one for which
/// `same(previous, element)` is true.
#[device(crate = einkorn_core)]
#[track_caller]
pub fn unique_by<T, F, const R: usize>(
    team: &Team<R>,
    x: &Window<T, 1>,
    same: &F,
    out: &mut Part<T, 1>,
) -> usize
where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    let mut marks = team.scratch::<bool>(CHUNK);
    let mut count = 0;
    for chunk in 0..x.len().div_ceil(CHUNK) {
        let run = x.tile(chunk, CHUNK);
        team.parallel_for(0..run.len(), |j| {
            let i = chunk * CHUNK + j;
            marks[j] = i == 0 || !same(x[i - 1], x[i]);
        });
        count = append(team, &run, &marks, true, out, count);
    }
    count
}

/// Puts the elements of a chunk that have this mark behind the first `count` of `out`, and returns the new count.
#[device(crate = einkorn_core)]
#[track_caller]
fn append<T: Element, const R: usize>(
    team: &Team<R>,
    run: &Window<T, 1>,
    marks: &Window<bool, 1>,
    mark: bool,
    out: &mut Part<T, 1>,
    count: usize,
) -> usize {
    let mut order = team.scratch::<u32>(CHUNK);
    let places = order.atomic();
    let added = team.parallel_scan(
        0..run.len(),
        Sum,
        |j| u32::from(marks[j] == mark),
        |j, before, through| {
            if through > before {
                places.store(before, j as u32);
            }
        },
    );
    let end = count + added as usize;
    team.parallel_for(count..end, |k| out[k] = run[order[k - count]]);
    end
}
