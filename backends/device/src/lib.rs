//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod cache;
mod concurrency;
mod driver;
mod grid;
mod plan;
mod print;
mod queue;
mod record;
mod survey;
mod timed;
mod tuning;
mod variant;

#[doc(hidden)]
pub use cache::fingerprint;
pub use concurrency::{Concurrency, Marker};
pub use driver::{Dialect, Dimensions, Driver, MAX_BUFFERS, Source};
pub use einkorn_core::internal::{Handle, Placement};
#[doc(hidden)]
pub use queue::queue;
#[doc(hidden)]
pub use tuning::Tuning;
