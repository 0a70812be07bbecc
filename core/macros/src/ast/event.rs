//! What the parser notes for the checks.

use proc_macro2::Span;

use super::Parallel;

/// Which rules apply to the code at some point.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    /// One thread runs it, once.
    Plain,
    /// A scan's first closure, which may run more than once.
    ScanValue,
    /// A team's body, which each of its threads runs with the same values.
    Team,
    /// A group's body, which each of its threads runs with values of its own.
    Group,
}

/// A nested pattern, or the body of a function that takes a group.
#[derive(Clone, Copy, PartialEq)]
pub struct Construct {
    pub number: usize,
    /// Variables below this were declared outside it.
    pub outer: usize,
}

pub struct Event {
    pub span: Span,
    pub level: Level,
    /// What encloses it, outermost first.
    pub within: Vec<Construct>,
    pub kind: EventKind,
}

/// A view whose accesses are judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Capture(usize),
    /// A variable that is a part.
    Variable(usize),
}

/// A subscript that differs wherever a parallel index does.
#[derive(Clone, PartialEq)]
pub struct Position {
    pub index: Parallel,
    /// How it follows from the index: empty if it is the index itself, else a shift, a tiling or segments.
    pub scheme: String,
    /// The last variable that the scheme depends on.
    pub newest: Option<usize>,
}

pub enum EventKind {
    /// An element is used, or with `part` a part is taken.
    Access {
        base: Base,
        subscripts: Vec<Option<Position>>,
        write: bool,
        part: bool,
    },
    /// It is used whole, so its elements may be read anywhere.
    Whole(Base),
    /// A variable is assigned or borrowed mutably.
    Mutation {
        variable: usize,
    },
    /// An atomic operation or a print.
    Effect,
    Call {
        callee: usize,
    },
}
