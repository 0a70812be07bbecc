//! What a driver adds so that a sequence of launches costs one call.

use std::mem::MaybeUninit;

use einkorn_core::Result;

use crate::{Dimensions, Handle};

/// The arguments of one [`Driver::launch`](crate::Driver::launch).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// What runs.
    pub kernel: Handle,
    /// How large the launch is.
    pub dimensions: Dimensions,
    /// The kernel's pointers.
    pub buffers: &'a [Handle],
    /// The struct that follows them.
    pub parameters: &'a [MaybeUninit<u8>],
}

/// An optional part of a [`Driver`](crate::Driver), on the same queue.
///
/// # Safety
/// A replay has the effect of the launches, in their order.
pub unsafe trait Graphs {
    /// Prepares a sequence, and runs nothing.
    ///
    /// # Safety
    /// The driver could launch each step. The result is dropped before the driver.
    unsafe fn instantiate(&self, steps: &[Step<'_>]) -> Result<Box<dyn Replay>>;
}

/// A sequence that is ready. It may be dropped at any time, even while it is queued.
pub trait Replay: Send + Sync {
    /// Queues the sequence.
    ///
    /// # Safety
    /// The driver could launch each step now. A buffer may have been freed, and its handle given out again.
    unsafe fn launch(&self) -> Result<()>;
}
