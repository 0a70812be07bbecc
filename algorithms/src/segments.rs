//! Reductions of each segment of a vector.

use einkorn_core::{Element, ExecutionSpace, Int, Reducer, Result, Team, Teams, kernel};
use einkorn_views::{Segments, View, ViewMut};

use crate::support::{group_size, require};

/// The mean length from which a whole team has a segment.
const LONG: usize = 1024;
/// The threads of a team that has many segments.
const THREADS: usize = 256;

/// Does a segmented reduction: it sets each `out[k]` to the reduction of segment `k` of `x`.
///
/// An empty segment gives the reducer's identity. At most one team works on a segment, so the call is slow if one
/// segment has most of the elements. On a GPU the call is asynchronous.
///
/// # Errors
/// Returns an error unless `out` has an element for each segment. A segment that passes the end of `x` is a fault.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let runs = einkorn::Segments::new(&space, View::from_slice(&space, "offsets", [4], &[0_u32, 2, 2, 5])?)?;
/// let x = View::from_slice(&space, "x", [5], &[1, 2, 3, 4, 5])?;
/// let mut sums = View::zeros(&space, "sums", [3])?;
/// einkorn::algorithms::reduce_segments(&space, &x, &runs, Sum, sums.view_mut())?;
/// assert_eq!(sums.to_vec()?, [3, 0, 12]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn reduce_segments<E, I, T, R>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    segments: &Segments<I, E::Memory>,
    reducer: R,
    mut out: ViewMut<'_, R::Output, 1, E::Memory>,
) -> Result<()>
where
    E: ExecutionSpace,
    I: Int,
    T: Element,
    R: Reducer<T, Output: Element>,
{
    let count = segments.count();
    require("reduce_segments", &out, [count])?;
    if x.len() / LONG >= count {
        let by_team = kernel!(|team: Team| {
            let k = team.league_rank();
            let run = x.window(segments.start(k), segments.size(k));
            let total = team.parallel_reduce(0..run.len(), reducer, |i| run[i]);
            team.single(|| out[k] = total);
        });
        return space.parallel_for("reduce_segments", Teams::new(count), by_team);
    }
    let threads = group_size(x.len(), count);
    let share = THREADS / threads;
    let by_group = kernel!(|team: Team| {
        let first = team.league_rank() * share;
        let mut own = out.tile_mut(team.league_rank(), share);
        team.parallel_groups(0..own.len(), threads, |k, group| {
            let run = x.window(segments.start(first + k), segments.size(first + k));
            let total = group.parallel_reduce(0..run.len(), reducer, |i| run[i]);
            group.single(|| own[k] = total);
        });
    });
    space.parallel_for("reduce_segments", Teams::new(count.div_ceil(share)), by_group)
}
