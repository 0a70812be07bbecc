//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod batch;
mod cache;
mod captures;
mod driver;
mod entries;
mod fork;
mod grid;
mod header;
mod plan;
mod print;
mod queue;
mod record;
mod storage;
mod target;
mod tiling;
mod timed;
mod tuning;
mod variant;

#[doc(hidden)]
pub use cache::fingerprint;
pub use driver::{
    Concurrency, Dialect, Dimensions, Driver, Graphs, MAX_BUFFERS, Marker, Replay, Source, Step,
};
pub use einkorn_core::internal::{Handle, Placement};
pub use fork::enter_driver;
#[doc(hidden)]
pub use queue::queue;
#[doc(hidden)]
pub use record::Specialisation;
#[doc(hidden)]
pub use tuning::Tuning;
