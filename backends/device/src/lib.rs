//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod driver;

pub use driver::{Dialect, Driver, MAX_BUFFERS, Placement, Source};
pub use einkorn_core::internal::Handle;
