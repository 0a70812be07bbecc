//! The methods of a group, as rustdoc shows them.

use super::range::NestedRange;
use crate::declare::kernel_methods;
use crate::value::Data;
use crate::{Group, Int, Reducer};

impl Group {
    kernel_methods! {
        /// Returns this thread's number in the group, counted from 0. CUDA calls it the lane.
        ///
        /// It is a parallel index, so a write may have it as a subscript.
        #[doc(alias("laneid", "thread_rank"))]
        fn rank(&self) -> usize;

        /// Returns the number of threads that the group really has, which is 1 on the host and in OpenCL.
        #[doc(alias = "warpSize")]
        fn size(&self) -> usize;

        /// Runs `body` once for each index of `range`, and shares the indices among the group's threads.
        ///
        /// It takes the same ranges as [`Team::parallel_for`](crate::Team::parallel_for). This is Kokkos'
        /// `parallel_for` over a `ThreadVectorRange`.
        #[doc(alias("ThreadVectorRange", "ThreadVectorMDRange"))]
        fn parallel_for[A: NestedRange](&self, range: A, body: impl FnMut(A::Index));

        /// Combines the values of `body` over `range` with a [`Reducer`], and returns the result to every thread.
        ///
        /// This is Kokkos' `parallel_reduce` over a `ThreadVectorRange`. [`Group`] has an example.
        #[doc(alias = "ThreadVectorRange")]
        fn parallel_reduce[A: NestedRange, T, J: Reducer<T>](
            &self, range: A, reducer: J, body: impl FnMut(A::Index) -> T
        ) -> J::Output;

        /// Runs `body` on one thread of the group, and returns its value to every thread.
        ///
        /// This is Kokkos' `single(PerThread(team), …)`. [`Group`] has an example.
        #[doc(alias = "PerThread")]
        fn single[T: Data](&self, body: impl FnOnce() -> T) -> T;

        /// Combines one value from each thread with a [`Reducer`], and returns the result to every thread.
        ///
        /// This is `cub::WarpReduce` or `__reduce_add_sync` in CUDA. [`ballot`](Self::ballot) has an example.
        #[doc(alias("WarpReduce", "__reduce_add_sync"))]
        fn reduce[T, J: Reducer<T>](&self, reducer: J, value: T) -> J::Output;

        /// Returns the `value` of the thread whose rank is `rank`, modulo the group's size, like CUDA's `__shfl_sync`.
        ///
        /// # Examples
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut y = View::<usize, 2, _>::zeros(&space, "y", [1, 2])?;
        /// space.parallel_for("broadcast", Teams::new(1), kernel!(|team: Team| {
        ///     let mut row = y.row_mut(team.league_rank());
        ///     team.parallel_groups(0..2, 4, |j, group| {
        ///         let own = 10 * j + group.rank() + 1;
        ///         let first = group.shuffle(own, 0);
        ///         group.single(|| row[j] = first);
        ///     });
        /// }))?;
        /// assert_eq!(y.to_vec()?, [1, 11]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        #[doc(alias = "__shfl_sync")]
        fn shuffle[T: Data](&self, value: T, rank: usize) -> T;

        /// Returns the `value` of the thread whose rank is lower by `distance`, like CUDA's `__shfl_up_sync`.
        ///
        /// If there is no such thread, it returns this thread's own value.
        #[doc(alias = "__shfl_up_sync")]
        fn shuffle_up[T: Data](&self, value: T, distance: usize) -> T;

        /// Returns the `value` of the thread whose rank is higher by `distance`, like CUDA's `__shfl_down_sync`.
        ///
        /// If there is no such thread, it returns this thread's own value.
        #[doc(alias = "__shfl_down_sync")]
        fn shuffle_down[T: Data](&self, value: T, distance: usize) -> T;

        /// Returns the `value` of the thread whose rank is `self.rank() ^ mask`, like CUDA's `__shfl_xor_sync`.
        ///
        /// If there is no such thread, it returns this thread's own value.
        #[doc(alias = "__shfl_xor_sync")]
        fn shuffle_xor[T: Data](&self, value: T, mask: usize) -> T;

        /// Returns a mask in which bit `k` is the `vote` of the thread with rank `k`, like CUDA's `__ballot_sync`.
        ///
        /// # Examples
        /// A ballot and a reduction count the same threads, whatever size the group has.
        /// ```
        /// # use einkorn::prelude::*;
        /// # let space = Serial::new();
        /// let mut agree = View::<bool, 2, _>::zeros(&space, "agree", [1, 2])?;
        /// space.parallel_for("count", Teams::new(1), kernel!(|team: Team| {
        ///     let mut row = agree.row_mut(team.league_rank());
        ///     team.parallel_groups(0..2, 8, |j, group| {
        ///         let vote = group.rank() % 2 == j;
        ///         let by_ballot = group.ballot(vote).count_ones();
        ///         let by_sum = group.reduce(Sum, vote as u32);
        ///         group.single(|| row[j] = by_ballot == by_sum);
        ///     });
        /// }))?;
        /// assert_eq!(agree.to_vec()?, [true, true]);
        /// # einkorn::Result::<()>::Ok(())
        /// ```
        #[doc(alias = "__ballot_sync")]
        fn ballot(&self, vote: bool) -> u64;

        /// Returns whether the `vote` of any thread is true, like CUDA's `__any_sync`.
        #[doc(alias = "__any_sync")]
        fn any(&self, vote: bool) -> bool;

        /// Returns whether the `vote` of every thread is true, like CUDA's `__all_sync`.
        #[doc(alias = "__all_sync")]
        fn all(&self, vote: bool) -> bool;

        /// Returns a mask with a bit for each rank whose `value` equals this thread's, like CUDA's `__match_any_sync`.
        ///
        /// It costs a ballot for each bit of the type, so pass it a narrow integer.
        #[doc(alias = "__match_any_sync")]
        fn match_any[T: Int](&self, value: T) -> u64;
    }
}
