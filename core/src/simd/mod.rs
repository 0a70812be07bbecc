//! Lanes: several values that one instruction works on.

#[allow(dead_code)]
mod host;
mod vector;
mod width;

pub use vector::Simd;
pub use width::{Fixed, Native, Width};
pub(crate) use width::{Lane, kind};

#[doc(hidden)]
pub mod __private {}
