//! A team, as its kernel sees it.

use std::mem::offset_of;

use crate::ir::Type;
use crate::value::{Anywhere, Referent, Value};

/// One team of a [`Teams`](crate::Teams) launch.
///
/// A team's body is one logical thread without side effects. Work and writes happen in three
/// methods, which exist only inside `kernel!` and `#[device]`:
///
/// | Method | What it does |
/// |---|---|
/// | `team.parallel_for(a..b, \|j\| …)` | shares the indices among the team's threads |
/// | `team.parallel_reduce(a..b, reducer, \|j\| …)` | the same, and gives the body the joined value |
/// | `team.single(\|\| …)` | runs once, and gives the body the closure's value |
///
/// Each acts as if it had a barrier before and after it. A device function takes `&Team`.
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
            .named(crate::ir::TEAM, &["index", "extents"])
    }
}

impl<const R: usize> Referent for Team<R> {}
