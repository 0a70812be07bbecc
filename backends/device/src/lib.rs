//! What the device backends of einkorn share: the C printer, the patterns and the kernel cache.

mod driver;
mod tuning;

use std::sync::Arc;

pub use driver::{Dialect, Driver, MAX_BUFFERS, Placement, Source};
pub use einkorn_core::internal::Handle;
use einkorn_core::internal::Queue;
use einkorn_core::{Error, Result};
#[doc(hidden)]
pub use tuning::Tuning;

/// Builds the queue that runs kernels through a driver.
#[doc(hidden)]
pub fn queue(driver: Box<dyn Driver>, _tuning: Tuning) -> Result<Arc<dyn Queue>> {
    let reason = "device queues are not implemented yet".to_owned();
    Err(Error::Unavailable { backend: driver.info().backend.clone(), reason })
}
