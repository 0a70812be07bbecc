//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod cache;
mod driver;
mod grid;
mod plan;
mod print;
mod queue;
mod record;
mod survey;
mod tuning;
mod variant;

#[doc(hidden)]
pub use cache::fingerprint;
pub use driver::{Dialect, Dimensions, Driver, MAX_BUFFERS, Placement, Source};
pub use einkorn_core::internal::Handle;
#[doc(hidden)]
pub use queue::queue;
#[doc(hidden)]
pub use tuning::Tuning;
