//! A team and a group, as their kernel sees them.

use std::mem::offset_of;

use einkorn_ir::Type;

use crate::value::{Anywhere, Referent, Value};

/// One team of a [`Teams`](crate::Teams) launch, which is a set of threads that work together.
///
/// On a GPU a team is a thread block, which OpenCL calls a work-group. On the host it is one thread. Kokkos calls this
/// type the `member_type` of a `TeamPolicy`. All the teams of a launch are the *league*, and `R` is its number of axes.
///
/// Write the kernel's body as if one thread ran it. The body may read, branch and loop, but it has no side effects. The
/// work and the writes go in the nested patterns, such as [`parallel_for`](Self::parallel_for). Each of those acts as
/// if it had a barrier before and after it, so there is no `team_barrier` or `__syncthreads` to call.
///
/// A team exists only inside `kernel!` and `#[device]`, where a function takes `&Team`. The guide's page on
/// [teams](../einkorn/guide/teams/index.html) says what a team may write.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let mut a = View::from_slice(&space, "a", [2, 2], &[1.0, 3.0, 2.0, 2.0])?;
/// space.parallel_for("normalise", Teams::new(2), kernel!(|team: Team| {
///     let i = team.league_rank();
///     let sum = team.parallel_reduce(0..2, Sum, |j| a[[i, j]]);
///     team.parallel_for(0..2, |j| a[[i, j]] /= sum);
/// }))?;
/// assert_eq!(a.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias("member_type", "TeamMember", "thread block", "work-group", "team_barrier", "__syncthreads"))]
#[derive(Debug)]
pub struct Team<const R: usize = 1> {
    index: [usize; R],
    extents: [usize; R],
}

impl Team {
    /// Returns this team's number in the league, like Kokkos' method of this name or CUDA's `blockIdx.x`.
    ///
    /// It is a parallel index, so a write may have it as a subscript.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn league_rank(&self) -> usize {
        self.index[0]
    }

    /// Returns the number of teams, like Kokkos' method of this name or CUDA's `gridDim.x`.
    #[doc(alias = "gridDim")]
    #[inline(always)]
    pub fn league_size(&self) -> usize {
        self.extents[0]
    }
}

impl<const R: usize> Team<R> {
    #[inline(always)]
    pub(crate) fn new(index: [usize; R], extents: [usize; R]) -> Self {
        Self { index, extents }
    }

    /// Returns this team's place along each axis of the league, like CUDA's `blockIdx`.
    ///
    /// After `let [i, j] = team.league_index()`, both are parallel indices, so a write may have them as subscripts.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn league_index(&self) -> [usize; R] {
        self.index
    }

    /// Returns the number of teams along each axis of the league, like CUDA's `gridDim`.
    #[doc(alias = "gridDim")]
    #[inline(always)]
    pub fn league_extents(&self) -> [usize; R] {
        self.extents
    }
}

// SAFETY: the record is the struct's layout.
unsafe impl<const R: usize> Value for Team<R> {
    type Memory = Anywhere;

    fn ty() -> Type {
        let fields = [offset_of!(Self, index), offset_of!(Self, extents)];
        Type::record::<Self>(fields.map(|offset| (offset, <[usize; R]>::ty())).into())
            .named(einkorn_ir::TEAM, &["index", "extents"])
    }
}

// SAFETY: it is no reference.
unsafe impl<const R: usize> Referent for Team<R> {}

/// A few neighbouring threads of a team, which work on one index of [`Team::parallel_groups`].
///
/// A group is a warp (on AMD, a wavefront) or a part of one, and its threads pass values through registers. Kokkos
/// calls them the vector lanes of a thread. On the host and in OpenCL a group is one thread, so write code that works
/// for any [`size`](Self::size).
///
/// Every thread runs the closure, each with its own variables. They must all reach each shuffle, vote or nested pattern
/// together. If one stands in a branch or a loop that depends on the rank or on an atomic, the launch is an
/// [`Error::Launch`](crate::Error::Launch), on the host too.
///
/// A group exists only inside `kernel!` and `#[device]`, where a function takes `&Group`.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let a = View::from_slice(&space, "a", [2, 3], &[1, 2, 3, 4, 5, 6])?;
/// let mut sums = View::<i32, 1, _>::zeros(&space, "sums", [2])?;
/// space.parallel_for("row sums", Teams::new(1), kernel!(|team: Team| {
///     let rows = a.tile([team.league_rank(), 0], [2, 3]);
///     let mut own = sums.tile_mut(team.league_rank(), 2);
///     team.parallel_groups(0..own.len(), 4, |row, group| {
///         let sum = group.parallel_reduce(0..3, Sum, |column| rows[[row, column]]);
///         group.single(|| own[row] = sum);
///     });
/// }))?;
/// assert_eq!(sums.to_vec()?, [6, 15]);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[doc(alias("warp", "wavefront", "sub-group", "thread_block_tile"))]
#[derive(Debug)]
#[non_exhaustive]
pub struct Group;

// SAFETY: it has no bytes.
unsafe impl Value for Group {
    type Memory = Anywhere;

    fn ty() -> Type {
        Type::record::<Self>(Vec::new())
    }
}

// SAFETY: it is no reference.
unsafe impl Referent for Group {}
