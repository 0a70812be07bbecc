//! The queue on a mock driver. What kernels compute is tested through the `einkorn` crate.

mod cache;
mod faults;
mod graphs;
mod limits;
mod mock;
mod teams;

use std::sync::Arc;

use einkorn_core::Result;
use einkorn_core::internal::{DeviceBuffer, Launcher};
use einkorn_ir::{Program, Scalar};
use mock::Mock;
use tempfile::TempDir;

/// A queue with an empty cache, and something to launch on it.
struct Fixture {
    mock: Mock,
    queue: Arc<dyn Launcher>,
    buffer: DeviceBuffer,
    program: &'static Program,
    _cache: TempDir,
}

impl Fixture {
    fn new(mock: Mock) -> Self {
        let cache = tempfile::tempdir().unwrap();
        let queue = mock.queue(cache.path());
        let buffer = DeviceBuffer::new(&(queue.clone() as _), "x", 64).unwrap();
        Self { mock, queue, buffer, program: mock::program(Scalar::U32, false), _cache: cache }
    }

    fn launch(&self, label: &str) -> Result<()> {
        mock::launch(&*self.queue, label, self.program, mock::view(&self.buffer))
    }
}
