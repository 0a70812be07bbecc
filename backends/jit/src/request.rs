//! What to compile.

use einkorn_core::internal::Isa;
use einkorn_ir::Program;

use crate::{Legality, Signature};

/// Which indices of a rectangle are the lanes of one block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// So many of one row. This is a power of two, from 4 to 32.
    Columns(usize),
    /// A power of two of whole rows, where those are short. They make a multiple of 4 lanes, up to 32.
    Rows {
        /// The rows in a block.
        rows: usize,
        /// The indices in a row.
        columns: usize,
    },
    /// So many of a nested range, in one team at a time.
    Nested(usize),
}

impl Shape {
    /// The lanes in a block.
    pub fn lanes(self) -> usize {
        match self {
            Self::Columns(lanes) | Self::Nested(lanes) => lanes,
            Self::Rows { rows, columns } => rows * columns,
        }
    }
}

/// One version of a kernel.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The kernel.
    pub program: &'a Program,
    /// The program's.
    pub legality: Legality,
    /// What its launches have in common.
    pub signature: &'a Signature,
    /// The widest instruction set that it may use.
    pub isa: Isa,
    /// Its lanes.
    pub shape: Shape,
    /// Whether its rectangles lie in a launch's interior.
    pub interior: bool,
    /// Whether they are too short to fill a block.
    pub short: bool,
    /// Whether a reduction stores its values in place of joining them.
    pub keeps: bool,
}
