//! A team's merge sort.

use einkorn_core::{DeviceFn, Element, Part, Team, Window, device, target};

use crate::key::{SortKey, precedes};
use crate::merge::{DEVICE_STRETCH, HOST_STRETCH, merge};

/// Sorts numbers into [ascending order](SortKey). [The module's page](crate::algorithms::team) has an example.
///
/// `spare` is workspace. It must be at least as long as `keys`, and is overwritten.
#[device(crate = einkorn_core)]
#[track_caller]
pub fn sort<K: SortKey, const R: usize>(team: &Team<R>, keys: &mut Part<K, 1>, spare: &mut Part<K, 1>) {
    let less = |a: K, b: K| precedes(a, b);
    check_room(spare.len(), keys.len());
    sort_in_turns(team, keys, &less, spare);
}

/// Sorts elements of any type by the comparator `less`, and keeps the order of equal ones.
///
/// `spare` is workspace. It must be at least as long as `items`, and is overwritten. To move values with their keys,
/// sort pairs. Whatever `less` does, `items` keeps all of its elements.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut rows = View::from_slice(&space, "rows", [1, 3], &[1, 3, 2])?;
/// let descending = device_fn!(|a: i32, b: i32| a > b);
/// space.parallel_for("sort rows", Teams::new(1), kernel!(|team: Team| {
///     let mut row = rows.row_mut(team.league_rank());
///     let mut spare = team.scratch::<i32>(3);
///     einkorn::algorithms::team::sort_by(&team, &mut row, &descending, &mut spare);
/// }))?;
/// assert_eq!(rows.to_vec()?, [3, 2, 1]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
#[track_caller]
pub fn sort_by<T, F, const R: usize>(team: &Team<R>, items: &mut Part<T, 1>, less: &F, spare: &mut Part<T, 1>)
where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    let len = items.len();
    check_room(spare.len(), len);
    let mut width = 1;
    // A pass that faults has lost elements, so none goes straight to `items`.
    while width < len {
        pass(team, spare, &items.window(0, len), width, less);
        team.parallel_for(0..len, |k| items[k] = spare[k]);
        width *= 2;
    }
}

#[device(crate = einkorn_core)]
#[track_caller]
fn check_room(spare: usize, len: usize) {
    assert!(spare >= len, "a team's sort needs a spare part that is as long as the one it sorts");
}

/// The same with fewer copies, where `less` cannot fault or the elements are also kept elsewhere.
#[device(crate = einkorn_core)]
pub(crate) fn sort_in_turns<T, F, const R: usize>(
    team: &Team<R>,
    items: &mut Part<T, 1>,
    less: &F,
    spare: &mut Part<T, 1>,
) where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    let len = items.len();
    let mut width = 1;
    // A pass past the last one only copies.
    while width < len {
        pass(team, spare, &items.window(0, len), width, less);
        pass(team, items, &spare.window(0, len), 2 * width, less);
        width *= 4;
    }
}

#[device(crate = einkorn_core)]
fn pass<T, F, const R: usize>(
    team: &Team<R>,
    to: &mut Part<T, 1>,
    from: &Window<T, 1>,
    width: usize,
    less: &F,
) where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    if target::IS_HOST {
        team.parallel_for(0..from.len().div_ceil(HOST_STRETCH), |k| {
            merge(&mut to.tile_mut(k, HOST_STRETCH), k * HOST_STRETCH, from, width, less);
        });
    } else {
        team.parallel_for(0..from.len().div_ceil(DEVICE_STRETCH), |k| {
            merge(&mut to.tile_mut(k, DEVICE_STRETCH), k * DEVICE_STRETCH, from, width, less);
        });
    }
}
