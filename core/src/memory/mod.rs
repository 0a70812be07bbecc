//! Memory spaces, and the untyped memory that views and backends exchange.

mod event;
mod location;
mod queue;
mod threads;
mod uses;

pub use event::{Event, Progress};
pub use location::Location;
pub use queue::{DeviceBuffer, Direction, Handle, Native, Placement, Queue, Recording, Region, Tally};
pub use threads::{Threads, offer_threads, share_blocks};
pub use uses::Uses;

/// The most axes that a view can have.
pub const MAX_VIEW_RANK: usize = 8;

/// Where a view's elements live. Each execution space names the one that its kernels can reach, so a
/// view from elsewhere is a type error.
pub trait MemorySpace: SealedMemory + Copy + Send + Sync + std::fmt::Debug + 'static {}

/// Keeps [`MemorySpace`] to einkorn's own types.
///
/// # Safety
/// A view tagged [`HostMemory`] must be in host memory.
pub unsafe trait SealedMemory {}

/// Declares a memory space.
#[doc(hidden)]
#[macro_export]
macro_rules! memory_space {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {}

        // SAFETY: views take their tag from the space that allocated them.
        unsafe impl $crate::internal::SealedMemory for $name {}
        impl $crate::MemorySpace for $name {}
    };
}

memory_space! {
    /// The host's memory, which `Serial` and `Rayon` share and plain Rust can index.
    HostMemory
}

memory_space! {
    /// The memory of an `AnySpace`: known only at run time, and checked at each launch.
    AnyMemory
}

memory_space! {
    /// Host memory that one device copies to and from while the host goes on. No kernel runs on it.
    PinnedMemory
}
