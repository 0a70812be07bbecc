//! Lanes: several values that one instruction works on.

#[doc(hidden)]
pub mod __private {}
