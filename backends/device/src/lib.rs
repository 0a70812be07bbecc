//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod batch;
mod cache;
mod captures;
mod concurrency;
mod driver;
mod entries;
mod fork;
mod graphs;
mod grid;
mod plan;
mod print;
mod queue;
mod record;
mod storage;
mod tiling;
mod timed;
mod tuning;
mod variant;

#[doc(hidden)]
pub use cache::{fingerprint, write_whole};
pub use concurrency::{Concurrency, Marker};
pub use driver::{Dialect, Dimensions, Driver, MAX_BUFFERS, Source};
pub use einkorn_core::internal::{Handle, Placement};
pub use fork::enter_driver;
pub use graphs::{Graphs, Replay, Step};
#[doc(hidden)]
pub use queue::queue;
#[doc(hidden)]
pub use record::Edition;
#[doc(hidden)]
pub use tuning::Tuning;
