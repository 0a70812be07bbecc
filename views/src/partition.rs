//! Disjoint writes that are not at a bare parallel index.

mod append;
mod disjoint;
mod interleave;
mod segments;

pub use append::{Appender, Tail};
pub use disjoint::Disjoint;
pub use segments::Segments;
