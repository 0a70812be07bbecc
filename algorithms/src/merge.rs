//! A parallel merge by the merge path: each thread makes its own stretch of the output, and finds where to begin by
//! binary search.

use einkorn_core::{DeviceFn, Element, Part, Window, device};

/// The elements of the output that one thread makes, on the host and on a device.
pub(crate) const HOST_STRETCH: usize = 4096;
pub(crate) const DEVICE_STRETCH: usize = 8;

/// Fills `to` with the elements from `first` on of the vector in which the sorted runs of `from` are merged in pairs.
/// The `width` of a run is a power of two.
#[device(crate = einkorn_core)]
pub(crate) fn merge<T, F>(to: &mut Part<T, 1>, first: usize, from: &Window<T, 1>, width: usize, less: &F)
where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    let mut k = 0;
    while k < to.len() && first + k < from.len() {
        let low = (first + k) & !(2 * width - 1);
        let middle = from.len().min(low + width);
        let high = from.len().min(low + 2 * width);
        let done = first + k - low;
        let taken = split(from, [low, middle, high], done, less);
        let (mut left, mut right) = (low + taken, middle + done - taken);
        let end = to.len().min(high - first);
        for _ in k..end {
            if left >= middle || right >= high {
                break;
            }
            let (a, b) = (from[left], from[right]);
            let overtakes = less(b, a);
            to[k] = if overtakes { b } else { a };
            (left, right, k) = (left + usize::from(!overtakes), right + usize::from(overtakes), k + 1);
        }
        let rest = if left < middle { left } else { right };
        for j in 0..end - k {
            to[k + j] = from[rest + j];
        }
        // Two threads that disagree on where they meet would lose some elements, and repeat others.
        if first + end < high {
            let reached = if left < middle { left + end - k } else { left };
            assert!(
                reached == low + split(from, [low, middle, high], first + end - low, less),
                "the comparator is not an order: with floats that may be NaN, use `algorithms::precedes`"
            );
        }
        k = end;
    }
}

/// How many of the first `done` outputs of a pair of runs come from the left one.
#[device(crate = einkorn_core)]
fn split<T, F>(from: &Window<T, 1>, ends: [usize; 3], done: usize, less: &F) -> usize
where
    T: Element,
    F: DeviceFn<(T, T), Output = bool>,
{
    let [low, middle, high] = ends;
    let mut taken = done.saturating_sub(high - middle);
    let mut most = done.min(middle - low);
    while taken < most {
        let guess = taken + (most - taken) / 2;
        if less(from[middle + done - guess - 1], from[low + guess]) {
            most = guess
        } else {
            taken = guess + 1
        }
    }
    taken
}
