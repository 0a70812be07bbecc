//! Execution spaces.

use crate::memory::Location;
use crate::{DeviceInfo, MemorySpace, Result};

/// Where kernels run.
pub trait ExecutionSpace: Backend + Clone + Send + Sync + 'static {
    /// The memory that this space's kernels reach.
    type Memory: MemorySpace;

    /// The device and its capabilities.
    fn info(&self) -> &DeviceInfo;

    /// Waits for all work on this space.
    fn fence(&self) -> Result<()>;
}

/// What a space must do.
///
/// # Safety
/// `location` is truly the space's memory.
pub unsafe trait Backend {
    /// Where the space allocates.
    fn location(&self) -> Location;
}
