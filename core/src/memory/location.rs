//! Where a space allocates.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Placement, Queue};
use crate::Layout;

/// The host's heap, or one memory of a device.
#[derive(Clone)]
pub enum Location {
    /// The host's heap.
    Host,
    /// One of a device's memories, through the queue that orders work on the allocation unless another is named.
    Device(Arc<dyn Queue>, Placement),
}

impl Location {
    /// The queue, on a device.
    pub fn queue(&self) -> Option<&Arc<dyn Queue>> {
        match self {
            Self::Host => None,
            Self::Device(queue, _) => Some(queue),
        }
    }

    /// Another memory of the same device. The host has only one.
    #[must_use]
    pub fn placed(self, placement: Placement) -> Self {
        match self {
            Self::Host => Self::Host,
            Self::Device(queue, _) => Self::Device(queue, placement),
        }
    }

    /// The name that errors use.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Host => "host".into(),
            Self::Device(queue, placement) => placement.name(queue.info()),
        }
    }

    /// The layout that suits a parallel first subscript.
    pub fn default_layout(&self) -> Layout {
        self.queue().map_or(Layout::Right, |queue| queue.info().default_layout)
    }
}
