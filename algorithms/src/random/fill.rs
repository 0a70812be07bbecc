//! Views full of random numbers.

use std::ops::Range;

use einkorn_core::{ExecutionSpace, Real, Result, kernel};
use einkorn_views::ViewMut;

use super::Philox;

/// The elements that one index fills. They use up whole blocks of words.
const RUN: usize = 4;

impl Philox {
    /// Fills a view with uniform random numbers from `range`, like `Kokkos::fill_random`.
    ///
    /// Each element is `range.start + (range.end - range.start) * self.uniform()`, drawn in row-major order. So the
    /// numbers are the same for every layout and backend. The generator moves past them. For any range but `0..1`,
    /// rounding can give the range's end.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # use einkorn::random::Philox;
    /// # let space = Serial::new();
    /// let mut x = View::<f32, 2, _>::zeros(&space, "x", [2, 3])?;
    /// Philox::new(1, 0).fill_uniform(&space, x.view_mut(), 0.0..1.0)?;
    ///
    /// let mut random = Philox::new(1, 0);
    /// assert_eq!(x.to_vec()?, [(); 6].map(|()| random.uniform::<f32>()));
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn fill_uniform<E: ExecutionSpace, T: Real, const R: usize>(
        &mut self,
        space: &E,
        view: ViewMut<'_, T, R, E::Memory>,
        range: Range<T>,
    ) -> Result<()> {
        self.fill::<false, E, T, R>(space, view, range.start, range.end - range.start)
    }

    /// Fills a view with random numbers from the normal distribution with this mean and standard deviation.
    ///
    /// It uses both numbers of each [`normal_pair`](Self::normal_pair), in row-major order, so they are the same for
    /// every layout. The generator moves past them.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// let mut x = View::<f64, 1, _>::zeros(&space, "x", [100])?;
    /// einkorn::random::Philox::new(1, 0).fill_normal(&space, x.view_mut(), 10.0, 0.5)?;
    /// assert!((x.iter().sum::<f64>() / 100.0 - 10.0).abs() < 0.25);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn fill_normal<E: ExecutionSpace, T: Real, const R: usize>(
        &mut self,
        space: &E,
        view: ViewMut<'_, T, R, E::Memory>,
        mean: T,
        deviation: T,
    ) -> Result<()> {
        self.fill::<true, E, T, R>(space, view, mean, deviation)
    }

    fn fill<const NORMAL: bool, E: ExecutionSpace, T: Real, const R: usize>(
        &mut self,
        space: &E,
        mut view: ViewMut<'_, T, R, E::Memory>,
        offset: T,
        scale: T,
    ) -> Result<()> {
        let start = *self;
        let extents = view.extents();
        let len = view.len();
        let words = T::MANTISSA_DIGITS.div_ceil(32) as usize;
        // SAFETY: each index writes its own run of row-major positions, and nothing is read.
        let target = unsafe { view.disjoint() };
        space.parallel_for(
            if NORMAL { "fill_normal" } else { "fill_uniform" },
            0..len.div_ceil(RUN),
            kernel!(|run| {
                let mut random = start;
                random.skip((run * RUN * words) as u64);
                let values: [T; RUN] = if NORMAL {
                    let (a, b) = random.normal_pair();
                    let (c, d) = random.normal_pair();
                    [a, b, c, d]
                } else {
                    [random.uniform(), random.uniform(), random.uniform(), random.uniform()]
                };
                let mut at = index_at(run * RUN, extents);
                for k in 0..RUN {
                    if run * RUN + k < len {
                        target.write(at, offset + scale * values[k]);
                        at = next_index(at, extents);
                    }
                }
            }),
        )?;
        self.skip((len.next_multiple_of(1 + usize::from(NORMAL)) * words) as u64);
        Ok(())
    }
}

/// The index at a row-major position.
#[einkorn_core::device(crate = einkorn_core)]
fn index_at<const R: usize>(mut position: usize, extents: [usize; R]) -> [usize; R] {
    let mut at = [0; R];
    for axis in (0..R).rev() {
        (at[axis], position) =
            if axis == 0 { (position, 0) } else { (position % extents[axis], position / extents[axis]) };
    }
    at
}

/// The index after `at` in row-major order.
#[einkorn_core::device(crate = einkorn_core)]
fn next_index<const R: usize>(mut at: [usize; R], extents: [usize; R]) -> [usize; R] {
    let mut carry = true;
    for axis in (0..R).rev() {
        at[axis] += usize::from(carry);
        carry = axis > 0 && at[axis] == extents[axis];
        if carry {
            at[axis] = 0;
        }
    }
    at
}
