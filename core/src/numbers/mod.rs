//! Numbers from other crates, and the methods of `Option`.

/// What einkorn publishes.
pub mod exports {}

/// The traits whose methods every kernel can call.
pub mod extensions {}
