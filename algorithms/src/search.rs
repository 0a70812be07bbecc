//! Searches: for a match, for an extreme, and in sorted elements.

use einkorn_core::{Capture, DeviceFn, Element, ExecutionSpace, MaxLoc, Min, MinLoc, Num, Result, Window};
use einkorn_core::{device, device_fn, kernel};
use einkorn_views::View;

use crate::key::{SortKey, precedes};
use crate::support::NOWHERE;

/// The least and the greatest element, each with its index.
pub(crate) type Extremes<T> = ((T, usize), (T, usize));

#[device(crate = einkorn_core)]
pub(crate) fn found(index: usize) -> Option<usize> {
    (index != NOWHERE).then_some(index)
}

#[device(crate = einkorn_core)]
pub(crate) fn located<T: Num>(extreme: (T, usize)) -> Option<(T, usize)> {
    (extreme.1 != NOWHERE).then_some(extreme)
}

/// The greatest's index comes counted from the end, since ties go to the lowest.
#[device(crate = einkorn_core)]
pub(crate) fn extremes<T: Num>((least, greatest): Extremes<T>, len: usize) -> Option<Extremes<T>> {
    Some((located(least)?, (greatest.0, len - 1 - greatest.1)))
}

#[device(crate = einkorn_core)]
pub(crate) fn stands_at<T: Num>(x: &Window<T, 1>, pattern: &Window<T, 1>, start: usize) -> bool {
    let here = x.window(start, pattern.len());
    for k in 0..pattern.len() {
        if here[k] != pattern[k] {
            return false;
        }
    }
    true
}

/// The first index below `len` that passes. The ranges grow, so that an early match costs little.
fn first<E, F>(space: &E, label: &str, len: usize, passes: &F) -> Result<Option<usize>>
where
    E: ExecutionSpace,
    F: DeviceFn<(usize,), Output = bool> + Capture<E::Memory>,
{
    let (mut start, mut end) = (0, len.min(1 << 16));
    loop {
        let least = kernel!(|i| if passes.call((i,)) { i } else { NOWHERE });
        let index = space.parallel_reduce(label, start..end, Min, least)?;
        if index != NOWHERE || end == len {
            return Ok(found(index));
        }
        (start, end) = (end, len.min(end.saturating_mul(16)));
    }
}

/// Returns the index of the first element that meets the predicate, like C++'s `find_if`.
///
/// The predicate may also be called for later elements.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[3, -1, 4, -5])?;
/// assert_eq!(einkorn::algorithms::find(&space, &x, &device_fn!(|x: i32| x < 0))?, Some(1));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn find<E, T, F>(space: &E, x: &View<T, 1, E::Memory>, wanted: &F) -> Result<Option<usize>>
where
    E: ExecutionSpace,
    T: Element,
    F: DeviceFn<(T,), Output = bool> + Capture<E::Memory>,
{
    first(space, "find", x.len(), &device_fn!(|i: usize| wanted.call((x[i],))))
}

/// Returns the first index at which the whole of `pattern` occurs in `x`. An empty pattern is found at 0.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let text = View::from_slice(&space, "text", [6], b"banana")?;
/// let pattern = View::from_slice(&space, "pattern", [3], b"nan")?;
/// assert_eq!(einkorn::algorithms::search(&space, &text, &pattern)?, Some(2));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn search<E: ExecutionSpace, T: Num>(
    space: &E,
    x: &View<T, 1, E::Memory>,
    pattern: &View<T, 1, E::Memory>,
) -> Result<Option<usize>> {
    let stands =
        device_fn!(|i: usize| stands_at(&x.window(0, x.len()), &pattern.window(0, pattern.len()), i));
    first(space, "search", (x.len() + 1).saturating_sub(pattern.len()), &stands)
}

/// Returns the smallest element and the first index at which it occurs (the argmin).
///
/// It skips NaN, and returns `None` if there is no other element.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[3, 1, 4, 1])?;
/// assert_eq!(einkorn::algorithms::min_element(&space, &x)?, Some((1, 1)));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn min_element<E: ExecutionSpace, T: Num>(
    space: &E,
    x: &View<T, 1, E::Memory>,
) -> Result<Option<(T, usize)>> {
    space.parallel_reduce("min_element", 0..x.len(), MinLoc, kernel!(|i| (x[i], i))).map(located)
}

/// Returns the largest element and the first index at which it occurs (the argmax).
///
/// It skips NaN, and returns `None` if there is no other element.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[3, 1, 4, 1])?;
/// assert_eq!(einkorn::algorithms::max_element(&space, &x)?, Some((4, 2)));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn max_element<E: ExecutionSpace, T: Num>(
    space: &E,
    x: &View<T, 1, E::Memory>,
) -> Result<Option<(T, usize)>> {
    space.parallel_reduce("max_element", 0..x.len(), MaxLoc, kernel!(|i| (x[i], i))).map(located)
}

/// Returns the smallest element with its first index, and the largest element with its last index.
///
/// Those are the two that a stable sort would put at the ends. It skips NaN, and returns `None` if there is no other
/// element.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [4], &[4, 1, 4, 1])?;
/// assert_eq!(einkorn::algorithms::min_max_element(&space, &x)?, Some(((1, 1), (4, 2))));
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn min_max_element<E: ExecutionSpace, T: Num>(
    space: &E,
    x: &View<T, 1, E::Memory>,
) -> Result<Option<Extremes<T>>> {
    let len = x.len();
    let both = kernel!(|i| ((x[i], i), (x[i], len - 1 - i)));
    space.parallel_reduce("min_max_element", 0..len, (MinLoc, MaxLoc), both).map(|both| extremes(both, len))
}

/// Counts by binary search the elements that meet the predicate, which must all come first. Call it in a kernel.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::algorithms::partition_point;
///
/// let sorted = View::from_slice(&space, "sorted", [4], &[-7, -2, 0, 5])?;
/// let negative = device_fn!(|x: i32| x < 0);
/// let count = kernel!(|_i| partition_point(&sorted.window(0, 4), &negative));
/// assert_eq!(space.parallel_reduce("count", 0..1, Sum, count)?, 2);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn partition_point<T, F>(x: &Window<T, 1>, comes_first: &F) -> usize
where
    T: Element,
    F: DeviceFn<(T,), Output = bool>,
{
    let (mut low, mut high) = (0, x.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if comes_first(x[middle]) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Counts by binary search the elements that come before `key`. Call it in a kernel.
///
/// That is the first place where `key` could be inserted. The elements must be in [the order that a sort
/// gives](SortKey).
///
/// # Examples
/// ```
/// use einkorn::algorithms::lower_bound;
/// # use einkorn::prelude::*;
///
/// # let space = Serial::new();
/// let sorted = View::from_slice(&space, "sorted", [4], &[10, 20, 20, 30])?;
/// let mut x = View::from_slice(&space, "x", [3], &[20, 5, 99])?;
/// space.parallel_for("rank", 0..3, kernel!(|i| x[i] = lower_bound(&sorted.window(0, 4), x[i])))?;
/// assert_eq!(x.to_vec()?, [1, 0, 4]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn lower_bound<K: SortKey>(sorted: &Window<K, 1>, key: K) -> usize {
    let below = |element: K| precedes(element, key);
    partition_point(sorted, &below)
}

/// Counts by binary search the elements that do not come after `key`. Call it in a kernel.
///
/// That is the last place where `key` could be inserted. It is otherwise like [`lower_bound`].
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::algorithms::upper_bound;
///
/// let sorted = View::from_slice(&space, "sorted", [4], &[10, 20, 20, 30])?;
/// let mut x = View::from_slice(&space, "x", [3], &[20, 5, 99])?;
/// space.parallel_for("rank", 0..3, kernel!(|i| x[i] = upper_bound(&sorted.window(0, 4), x[i])))?;
/// assert_eq!(x.to_vec()?, [3, 0, 4]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn upper_bound<K: SortKey>(sorted: &Window<K, 1>, key: K) -> usize {
    let not_above = |element: K| !precedes(key, element);
    partition_point(sorted, &not_above)
}
