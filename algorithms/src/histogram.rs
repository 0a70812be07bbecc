//! Histograms.

use einkorn_core::{
    AtomicNum, Capture, DeviceFn, Element, ExecutionSpace, Int, Result, Sum, Team, Teams, kernel,
};
use einkorn_views::{View, ViewMut};

use crate::team::counting;

/// The most bins that a team counts in its own scratch.
const TEAM_BINS: usize = 3072;
/// The elements that a team counts for each bin, so that its atomics in global memory are few.
const LOAD: usize = 16;

/// Computes a histogram: it sets each `counts[k]` to the number of elements for which `bin` returns `k`.
///
/// An element whose bin is past the end of `counts` is not counted. Note that `as usize` turns a negative float and a
/// NaN into 0, so choose a bin for those yourself. On a GPU the call is asynchronous.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [5], &[0.1, 0.6, 0.7, 1.5, -0.2])?;
/// let mut counts = View::<u32, 1, _>::zeros(&space, "counts", [2])?;
/// let half = device_fn!(|x: f64| if x >= 0.0 { (2.0 * x) as usize } else { usize::MAX });
/// einkorn::algorithms::histogram(&space, &x, &half, counts.view_mut())?;
/// assert_eq!(counts.to_vec()?, [1, 2]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn histogram<E, T, F, C>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    bin: &F,
    mut counts: ViewMut<'_, C, 1, E::Memory>,
) -> Result<()>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T,), Output = usize> + Capture<E::Memory>,
    C: AtomicNum + Int,
{
    let bins = counts.len();
    let info = space.info();
    counts.fill(C::ZERO)?;
    if info.is_host() || bins > TEAM_BINS.min(info.team_memory / size_of::<u32>()) {
        let sums = counts.scatter(Sum);
        let count = kernel!(|i| {
            let k = bin.call((x[i],));
            if k < bins {
                sums.update(k, C::ONE);
            }
        });
        return space.parallel_for("histogram", 0..x.len(), count);
    }
    let span = LOAD * bins.max(512);
    let sums = counts.atomic();
    let count = kernel!(|team: Team| {
        let mut own = team.scratch::<u32>(bins);
        counting::histogram(&team, &x.tile(team.league_rank(), span), &bin, &mut own);
        team.parallel_for(0..bins, |k| {
            if own[k] > 0 {
                sums.fetch_add(k, own[k].cast::<C>());
            }
        });
    });
    space.parallel_for("histogram", Teams::new(x.len().div_ceil(span)), count)
}
