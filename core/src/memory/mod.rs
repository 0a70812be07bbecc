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

/// A memory space, which is where a view's elements live.
///
/// Each execution space names the one that its kernels can reach, so a view from elsewhere is a type error. Use this
/// bound for code that takes a view from any memory space.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// fn bytes<M: MemorySpace>(x: &View<f32, 1, M>) -> usize {
///     x.len() * size_of::<f32>()
/// }
///
/// let x: View<f32, 1, HostMemory> = View::zeros(&space, "x", [3])?;
/// assert_eq!(bytes(&x), 12);
/// # einkorn::Result::<()>::Ok(())
/// ```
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
    /// The host's memory, which `Serial` and `Rayon` share and plain Rust can index. [`MemorySpace`] has an example.
    #[doc(alias = "HostSpace")]
    HostMemory
}

memory_space! {
    /// The memory of an `AnySpace`. It is known only at run time, so each launch checks it.
    AnyMemory
}

memory_space! {
    /// Page-locked host memory, which one device copies to and from while the host goes on. No kernel runs on it.
    #[doc(alias("SharedHostPinnedSpace", "CudaHostPinnedSpace"))]
    PinnedMemory
}
