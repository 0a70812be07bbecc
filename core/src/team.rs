//! A team and a group, as their kernel sees them.

use std::mem::offset_of;

use einkorn_ir::Type;

use crate::value::{Anywhere, Referent, Value};

/// One team of a [`Teams`](crate::Teams) launch.
///
/// A team's body is one logical thread without side effects. Work and writes happen in these methods,
/// which exist only inside `kernel!` and `#[device]`:
///
/// | Method | What it does |
/// |---|---|
/// | `parallel_for(a..b, \|j\| …)` | shares the indices among the team's threads; `[a..b, c..d]` takes `\|[i, j]\|` |
/// | `parallel_reduce(a..b, reducer, \|j\| …)` | the same, and gives the body the joined value |
/// | `parallel_scan(a..b, reducer, \|j\| …, \|j, before\| …)` | hands each index its prefix, and gives the total |
/// | `parallel_groups(a..b, size, \|j, group\| …)` | gives each index to a [`Group`] of threads |
/// | `single(\|\| …)` | runs once, and gives the body the closure's value |
/// | `scratch::<T>(extents)`, `large_scratch::<T>(extents)` | a zeroed [`Part`](crate::Part) that the team shares |
/// | `private(extents, initial)` | state that each nested index keeps from one pattern to the next |
/// | `multiply_add(&mut sum, &left, &right)` | adds a product of matrices, on tensor cores where there are any |
///
/// Each acts as if it had a barrier before and after it. A device function takes `&Team`. `R` is the
/// number of axes in the league. The `einkorn::guide::teams` page has the rules.
#[derive(Debug)]
pub struct Team<const R: usize = 1> {
    index: [usize; R],
    extents: [usize; R],
}

impl Team {
    /// This team's number in the league. It is a parallel index, so a write may name it.
    #[inline(always)]
    pub fn league_rank(&self) -> usize {
        self.index[0]
    }

    /// The number of teams.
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

    /// This team's place in the league. After `let [i, j] = team.league_index()`, both are parallel indices.
    #[inline(always)]
    pub fn league_index(&self) -> [usize; R] {
        self.index
    }

    /// The number of teams along each axis.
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

/// Neighbouring threads of a team that work on one index of `team.parallel_groups`.
///
/// Each runs the closure with values of its own, and all must come to each of these methods together.
/// They exist only inside `kernel!` and `#[device]`, where a function takes `&Group`.
///
/// | Method | What it gives |
/// |---|---|
/// | `rank()`, `size()` | the thread's number, and how many there really are: 1 on the host and in OpenCL |
/// | `shuffle(value, rank)` | the value of the thread with that rank, modulo the size |
/// | `shuffle_up(value, d)`, `shuffle_down`, `shuffle_xor` | that of rank `- d`, `+ d` or `^ d`, or else the thread's own |
/// | `ballot(vote)`, `any(vote)`, `all(vote)` | a `u64` with a bit for each rank, or a `bool` |
/// | `match_any(value)` | a `u64` with a bit for each rank that has this thread's integer. It costs a ballot for each bit of the type |
/// | `reduce(reducer, value)` | the join of all the threads' values |
/// | `single`, `parallel_for`, `parallel_reduce` | as a [`Team`]'s |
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
