//! What only a team or a group can do.

use super::{Closure, Expr};

/// What a team knows of its league.
#[derive(Clone, Copy, PartialEq)]
pub enum League {
    Rank,
    Size,
    Index,
    Extents,
}

/// A nested pattern, or `single`.
pub struct Collective {
    /// The variable of the team or the group.
    pub owner: usize,
    pub of_group: bool,
    pub form: Form,
    /// The number of its [`Construct`](super::Construct).
    pub number: usize,
    /// The start and the end of each axis.
    pub bounds: Vec<Expr>,
    /// The reducer, or the size of a group.
    pub operand: Option<Expr>,
    /// The fact of the reducer.
    pub reducer: Option<usize>,
    pub guards: Vec<NestedGuard>,
    /// With a range, the first parameter of each is an array of the indices.
    pub closures: Vec<Closure>,
}

/// Named as in the library's syntax.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Single,
    For,
    Reduce,
    Scan,
    Groups,
}

pub struct NestedGuard {
    pub base: Expr,
    pub axis: usize,
    /// The axis of the range.
    pub index: usize,
    /// The distance from the index, and whether it is subtracted.
    pub offset: Option<(Expr, bool)>,
}

/// An allocation of a team.
#[derive(Clone)]
pub struct Scratch {
    pub name: String,
    pub storage: Storage,
    /// The fact of the element's type, and that type if it is spelled.
    pub fact: usize,
    pub element: Option<syn::GenericArgument>,
    pub extents: Vec<Expr>,
    /// What fills it in place of zeros.
    pub initial: Option<Expr>,
}

/// Named as the IR's levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Fast,
    Large,
    Private,
}
