//! Numbers from other crates, and the methods of `Option`.

mod halves;
mod rounding;

/// What einkorn publishes.
pub mod exports {
    pub use half::{self, bf16, f16};
}

/// The traits whose methods every kernel can call.
pub mod extensions {}
