//! Compaction: a scan gives each element that is kept its place.

use einkorn_core::internal::mismatch;
use einkorn_core::{Capture, DeviceFn, Element, Error, ExecutionSpace, Num, Result, Sum, device_fn, kernel};
use einkorn_ir::Access;
use einkorn_views::{View, ViewMut};

/// Copies the elements that meet the predicate to the front of `out`, in order, and returns their number.
///
/// This is stream compaction, also known as a filter or `copy_if`.
///
/// # Errors
/// Returns an error if `out` is too short. `out` then holds as many as fit, and the error says how many there are.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[3, -1, 4, -5])?;
/// let mut out = View::zeros(&space, "out", [4])?;
/// let count = einkorn::algorithms::select(&space, &x, &device_fn!(|x: i32| x > 0), out.view_mut())?;
/// assert_eq!(out.subview(..count)?.to_vec()?, [3, 4]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn select<E, T, F>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    keep: &F,
    out: ViewMut<'_, T, 1, E::Memory>,
) -> Result<usize>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T,), Output = bool> + Capture<E::Memory>,
{
    compact(space, "select", x, &device_fn!(|i: usize| keep.call((x[i],))), out, None)
}

/// Moves the elements that meet the predicate to the front of `x`, in order, and returns their number.
///
/// The elements behind them stay as they were. It allocates a second vector.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut x = View::from_slice(&space, "x", [4], &[3, -1, 4, -5])?;
/// let count = einkorn::algorithms::retain(&space, x.view_mut(), &device_fn!(|x: i32| x > 0))?;
/// assert_eq!(x.subview(..count)?.to_vec()?, [3, 4]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn retain<E, T, F>(space: &E, x: ViewMut<'_, T, 1, E::Memory>, keep: &F) -> Result<usize>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T,), Output = bool> + Capture<E::Memory>,
{
    select(space, &x.to_space(space)?, keep, x)
}

/// Copies the elements that meet the predicate to the front of `chosen`, and the others to the front of `rest`.
///
/// Both keep their order, as with C++'s `partition_copy`. It returns the number of elements in each.
///
/// # Errors
/// Returns an error if an output is too short, as [`select`] does.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::algorithms::partition;
///
/// let x = View::from_slice(&space, "x", [3], &[3, -1, 4])?;
/// let mut above = View::zeros(&space, "above", [2])?;
/// let mut below = View::zeros(&space, "below", [1])?;
/// let positive = device_fn!(|x: i32| x > 0);
/// assert_eq!(partition(&space, &x, &positive, above.view_mut(), below.view_mut())?, (2, 1));
/// assert_eq!(above.to_vec()?, [3, 4]);
/// assert_eq!(below.to_vec()?, [-1]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn partition<E, T, F>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    choose: &F,
    chosen: ViewMut<'_, T, 1, E::Memory>,
    rest: ViewMut<'_, T, 1, E::Memory>,
) -> Result<(usize, usize)>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T,), Output = bool> + Capture<E::Memory>,
{
    let count =
        compact(space, "partition", x, &device_fn!(|i: usize| choose.call((x[i],))), chosen, Some(rest))?;
    Ok((count, x.len() - count))
}

/// Removes consecutive duplicates: it copies the first of each run of equal numbers to the front of `out`.
///
/// It returns the number of elements that it copied. To remove all duplicates, sort first.
///
/// # Errors
/// Returns an error if `out` is too short, as [`select`] does.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [5], &[1, 1, 2, 2, 1])?;
/// let mut out = View::zeros(&space, "out", [5])?;
/// let count = einkorn::algorithms::unique(&space, &x, out.view_mut())?;
/// assert_eq!(out.subview(..count)?.to_vec()?, [1, 2, 1]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn unique<E: ExecutionSpace, T: Num>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    out: ViewMut<'_, T, 1, E::Memory>,
) -> Result<usize> {
    unique_by(space, x, &device_fn!(|a: T, b: T| a == b), out)
}

/// Does the same as [`unique`] for elements of any type. It leaves out each one for which `same(previous, element)` is
/// true.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[11, 17, 23, 25])?;
/// let mut out = View::zeros(&space, "out", [4])?;
/// let same_tens = device_fn!(|a: i32, b: i32| a / 10 == b / 10);
/// let count = einkorn::algorithms::unique_by(&space, &x, &same_tens, out.view_mut())?;
/// assert_eq!(out.subview(..count)?.to_vec()?, [11, 23]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn unique_by<E, T, F>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    same: &F,
    out: ViewMut<'_, T, 1, E::Memory>,
) -> Result<usize>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T, T), Output = bool> + Capture<E::Memory>,
{
    compact(space, "unique", x, &device_fn!(|i: usize| i == 0 || !same.call((x[i - 1], x[i]))), out, None)
}

fn compact<'a, E, T, F>(
    space: &E,
    call: &str,
    x: &View<T, 1, E::Memory>,
    keep: &F,
    kept: ViewMut<'a, T, 1, E::Memory>,
    dropped: Option<ViewMut<'a, T, 1, E::Memory>>,
) -> Result<usize>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(usize,), Output = bool> + Capture<E::Memory>,
{
    let mut accesses = Vec::new();
    F::accesses(&mut accesses);
    if accesses.contains(&Access::Atomic) {
        let reason = "its predicate holds an atomic handle, so it could answer twice in two ways".to_owned();
        return Err(Error::Launch { kernel: call.to_owned(), reason });
    }
    let wants_both = dropped.is_some();
    let (mut dropped, mut kept) = match dropped {
        Some(dropped) => (dropped, kept),
        None => kept.into_split_at(0, 0)?,
    };
    let room = (kept.len(), dropped.len());
    // SAFETY: the predicate reads only what nothing can change meanwhile, so the scan gives each element its own place.
    let (front, back) = unsafe { (kept.disjoint(), dropped.disjoint()) };
    let place = kernel!(|i| usize::from(keep.call((i,))), |i, before, through| {
        if through > before {
            if before < room.0 {
                front.write(before, x[i]);
            }
        } else if i - before < room.1 {
            back.write(i - before, x[i]);
        }
    });
    let count = space.parallel_scan(call, 0..x.len(), Sum, place)?;
    for (out, needed) in [(&kept, count), (&dropped, if wants_both { x.len() - count } else { 0 })] {
        if needed > out.len() {
            let reason = format!("`{call}` has {needed} elements for it, but its length is {}", out.len());
            return Err(mismatch(out.label(), reason));
        }
    }
    Ok(count)
}
