//! A merge sort: each team sorts a run, and the runs are then merged in pairs.

use einkorn_core::{Capture, DeviceFn, Element, ExecutionSpace, Result, Team, Teams, kernel};
use einkorn_views::{View, ViewMut};

use crate::merge::{DEVICE_STRETCH, HOST_STRETCH, merge};
use crate::team::sorting;

/// The elements that one team sorts within its cache, before the passes over the whole vector.
const RUN: usize = HOST_STRETCH;

/// Sorts elements of any type by a comparator, with a stable parallel merge sort.
///
/// Afterwards no element is `less` than the one before it. The sort allocates two more vectors.
///
/// `less` must be a strict weak order. `<` is not one for floats that may be NaN, so use
/// [`precedes`](crate::algorithms::precedes) for those. With any other comparator, the elements end in an unspecified
/// order, or the sort is a fault. A fault leaves them as they were.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = View::from_slice(&space, "x", [4], &[-3, 1, 3, -2])?;
/// einkorn::algorithms::sort_by(&space, x.view_mut(), &device_fn!(|a: i32, b: i32| a.abs() > b.abs()))?;
/// assert_eq!(x.to_vec()?, [-3, 3, -2, 1]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn sort_by<E, T, F>(space: &E, mut items: ViewMut<'_, T, 1, E::Memory>, less: &F) -> Result<()>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T, T), Output = bool> + Capture<E::Memory>,
{
    let len = items.len();
    let room = || View::zeros(space, &format!("room to sort {}", items.label()), [len]);
    let (mut from, mut to) = (room()?, room()?);
    let runs = kernel!(|team: Team| {
        let first = team.league_rank() * RUN;
        let mut run = from.tile_mut(team.league_rank(), RUN);
        let mut room = to.tile_mut(team.league_rank(), RUN);
        team.parallel_for(0..run.len(), |k| run[k] = items[first + k]);
        sorting::sort_in_turns(&team, &mut run, &less, &mut room);
    });
    space.parallel_for("sort runs", Teams::new(len.div_ceil(RUN)), runs)?;

    let step = if space.info().is_host() { HOST_STRETCH } else { DEVICE_STRETCH };
    let mut width = RUN;
    while width < len {
        let pass =
            kernel!(|k| merge(&mut to.tile_mut(k, step), k * step, &from.window(0, len), width, &less));
        space.parallel_for("sort merge", 0..len.div_ceil(step), pass)?;
        (from, to, width) = (to, from, 2 * width);
    }
    // A kernel that loops does not run after a fault.
    let deliver = kernel!(|k| {
        let mut stretch = items.tile_mut(k, step);
        for j in 0..stretch.len() {
            stretch[j] = from[k * step + j];
        }
    });
    space.parallel_for("sort deliver", 0..len.div_ceil(step), deliver)
}
