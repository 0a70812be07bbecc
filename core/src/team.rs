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
pub struct Team {
    league_rank: usize,
    league_size: usize,
}

impl Team {
    #[inline(always)]
    pub(crate) fn new(league_rank: usize, league_size: usize) -> Self {
        Self { league_rank, league_size }
    }

    /// This team's number in the league. It is a parallel index, so a write may name it.
    #[inline(always)]
    pub fn league_rank(&self) -> usize {
        self.league_rank
    }

    /// The number of teams.
    #[inline(always)]
    pub fn league_size(&self) -> usize {
        self.league_size
    }
}

// SAFETY: the record is the struct's layout.
unsafe impl Value for Team {
    type Memory = Anywhere;

    fn ty() -> Type {
        let fields = [offset_of!(Self, league_rank), offset_of!(Self, league_size)];
        Type::record::<Self>(fields.map(|offset| (offset, Type::USIZE)).into())
    }
}

impl Referent for Team {}
