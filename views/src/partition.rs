//! Disjoint writes that are not at a bare parallel index.

mod append;
mod disjoint;
mod interleave;

pub use append::{Appender, Tail};
pub use disjoint::Disjoint;
