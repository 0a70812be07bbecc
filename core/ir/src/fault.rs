//! What a failed check reports.

use std::fmt;

/// What went wrong at one index of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A subscript was past an extent.
    OutOfBounds {
        /// The view's label, or a fixed array's name.
        view: String,
        /// One subscript for each axis.
        index: Vec<usize>,
        /// The extents of the view or array.
        extents: Vec<usize>,
    },
    /// An integer `/` or `%` had a divisor of zero.
    DivisionByZero,
    /// An integer `/` or `%` took the lowest value and -1.
    DivisionOverflow,
    /// An `assert!` failed, or a `panic!` or `unreachable!` was reached.
    Assertion {
        /// The message, or else the condition as it was written.
        message: String,
    },
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfBounds { view, index, extents } => {
                write!(f, "index {index:?} is out of bounds for `{view}` with extents {extents:?}")
            }
            Self::DivisionByZero => f.write_str("integer division by zero"),
            Self::DivisionOverflow => f.write_str("integer division overflows"),
            Self::Assertion { message } => f.write_str(message),
        }
    }
}

impl std::error::Error for FaultKind {}

/// The fault of one check, and its place in the source.
#[derive(Clone, Debug)]
pub struct FaultSite {
    /// The fault. `OutOfBounds` lacks its index, and for a view also its label and extents.
    pub kind: FaultKind,
    /// The Rust source file.
    pub file: &'static str,
    /// The line in that file.
    pub line: u32,
}
