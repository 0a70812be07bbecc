//! Ranges of one or several axes.

use std::ops::Range;

use super::{Indices, Serves};
use crate::Layout;
use crate::index::LaneIndex;
use crate::launch::{Domain, MAX_RANGE_RANK, SIGN, Schedule};

/// The type of a range's bounds.
pub trait Bound: Copy + 'static {
    /// Its place in a [`Domain`].
    fn place(self) -> usize;
}

macro_rules! bounds {
    ($flipped:expr => $($name:ty),*) => {$(
        impl Bound for $name {
            #[inline(always)]
            fn place(self) -> usize {
                self as usize ^ $flipped
            }
        }

        // SAFETY: the rank is 1, and each index lies between two values of the type.
        unsafe impl Serves<$name> for Range<$name> {}
        // SAFETY: likewise, with rank `N`.
        unsafe impl<const N: usize> Serves<[$name; N]> for [Range<$name>; N] {}
    )*};
}

bounds!(usize::MIN => usize);
bounds!(SIGN => isize, i64, i32);

// SAFETY: the rank is 1.
unsafe impl<I: LaneIndex<1>> Serves<I> for Range<usize> {}
// SAFETY: the rank is `N`.
unsafe impl<I: LaneIndex<N>, const N: usize> Serves<I> for [Range<usize>; N] {}

// SAFETY: checks stay on.
unsafe impl<T: Bound> Indices for Range<T> {
    #[inline]
    fn indices(self) -> (Domain, Schedule) {
        [self].indices()
    }
}

// SAFETY: checks stay on.
unsafe impl<T: Bound, const N: usize> Indices for [Range<T>; N] {
    #[inline]
    fn indices(self) -> (Domain, Schedule) {
        const { assert!(N >= 1 && N <= MAX_RANGE_RANK, "a policy has 1 to 6 axes") };
        let mut domain = Domain { rank: N, start: [0; MAX_RANGE_RANK], end: [1; MAX_RANGE_RANK] };
        for (axis, range) in self.iter().enumerate() {
            (domain.start[axis], domain.end[axis]) = (range.start.place(), range.end.place());
        }
        (domain, Schedule::default())
    }
}

/// What [`Ranges`] holds.
#[diagnostic::on_unimplemented(message = "`Ranges::new` takes `a..b` or `[a..b, c..d]`, not `{Self}`")]
pub trait Axes {}

impl<T> Axes for Range<T> {}
impl<T, const N: usize> Axes for [Range<T>; N] {}

/// A policy of `a..b` or `[a..b, c..d]`, with advice on how to run it. Each index still runs once.
///
/// A plain range is a policy already. Wrap it in this type to choose tiles, an iteration order or a dynamic schedule,
/// as with the options of Kokkos' `RangePolicy` and `MDRangePolicy`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let x = View::from_slice(&space, "x", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let mut y = View::zeros(&space, "y", [3, 2])?;
/// let tiles = Ranges::new([0..2, 0..3]).tile([2, 2]);
/// space.parallel_for("transpose", tiles, kernel!(|[i, j]| y[[j, i]] = x[[i, j]]))?;
/// assert_eq!(y.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias("RangePolicy", "MDRangePolicy"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a policy does nothing until a space launches it"]
pub struct Ranges<A> {
    axes: A,
    schedule: Schedule,
}

impl<A: Axes> Ranges<A> {
    /// Wraps a range or an array of ranges. With no further advice, the space runs them as it sees fit.
    pub fn new(axes: A) -> Self {
        Self { axes, schedule: Schedule::default() }
    }

    /// Has the host's threads take `chunk` indices at a time, in order, from one queue. That suits work
    /// that varies widely between indices. It changes no result, and a device ignores it. A launch with
    /// 0 is an error.
    #[doc(alias("Schedule", "ChunkSize"))]
    pub fn dynamic(mut self, chunk: usize) -> Self {
        self.schedule.chunk = Some(chunk);
        self
    }
}

impl<T, const N: usize> Ranges<[Range<T>; N]> {
    /// Runs the indices in boxes of these extents, counted from the ranges' starts. A launch with an
    /// extent of 0 is an error.
    pub fn tile(mut self, extents: [usize; N]) -> Self {
        self.schedule.tile = Some(std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1)));
        self
    }

    /// Varies the first axis fastest for `Left`, and the last for `Right`, both within tiles and among
    /// them. A launch with any other layout is an error.
    #[doc(alias = "Iterate")]
    pub fn order(mut self, order: Layout) -> Self {
        self.schedule.order = Some(order);
        self
    }
}

// SAFETY: the domain is that of the ranges.
unsafe impl<I, A: Serves<I>> Serves<I> for Ranges<A> {}

// SAFETY: checks stay on.
unsafe impl<A: Indices> Indices for Ranges<A> {
    #[inline]
    fn indices(self) -> (Domain, Schedule) {
        (self.axes.indices().0, self.schedule)
    }
}
