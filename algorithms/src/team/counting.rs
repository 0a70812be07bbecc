//! A team's histogram and segmented reduction.

use einkorn_core::__private::methods::{reducer_identity, reducer_join, reducer_lift};
use einkorn_core::{AtomicNum, DeviceFn, Element, Int, Part, Reducer, Team, Window, device};

/// Sets each `counts[k]` to the number of elements whose `bin` is `k`. Those with a later bin are not counted.
#[device(crate = einkorn_core)]
pub fn histogram<T, F, C, const R: usize>(team: &Team<R>, x: &Window<T, 1>, bin: &F, counts: &mut Part<C, 1>)
where
    T: Element,
    F: DeviceFn<(T,), Output = usize>,
    C: AtomicNum + Int,
{
    let bins = counts.len();
    team.parallel_for(0..bins, |k| counts[k] = C::ZERO);
    let shared = counts.atomic();
    team.parallel_for(0..x.len(), |i| {
        let k = bin(x[i]);
        if k < bins {
            shared.fetch_add(k, C::ONE);
        }
    });
}

/// Sets each `out[k]` to the join of the elements from `offsets[k]` up to `offsets[k + 1]`. One thread has a segment.
#[device(crate = einkorn_core)]
#[track_caller]
pub fn reduce_segments<I, T, J, const R: usize>(
    team: &Team<R>,
    x: &Window<T, 1>,
    offsets: &Window<I, 1>,
    reducer: J,
    out: &mut Part<J::Output, 1>,
) where
    I: Int,
    T: Element,
    J: Reducer<T, Output: Element>,
{
    team.parallel_for(0..offsets.len().saturating_sub(1), |k| {
        let mut total = reducer_identity::<T, J>(reducer);
        for i in offsets[k].cast::<usize>()..offsets[k + 1].cast::<usize>() {
            total = reducer_join::<T, J>(reducer, total, reducer_lift(reducer, x[i]));
        }
        out[k] = total;
    });
}
