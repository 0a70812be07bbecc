//! Traits, policies, reducers and the kernel IR of einkorn. Programs use them through the `einkorn` crate.

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("einkorn needs a 64-bit little-endian host, whose data has the same layout as a device's");

mod error;
mod info;
#[doc(hidden)]
pub mod ir;
#[allow(dead_code)]
mod launch;
mod memory;
mod space;
#[allow(unused)]
mod value;

pub use error::{Error, Fault, FaultKind, Result};
pub use info::{DeviceInfo, DeviceKind};
pub use memory::{AnyMemory, HostMemory, Layout, MemorySpace};
pub use space::ExecutionSpace;
pub use value::Element;

/// What einkorn's own crates share. None of it is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::launch::{Argument, Arguments, Domain, Launch, MAX_RANGE_RANK, ViewArgument};
    pub use crate::memory::{
        DeviceBuffer, Handle, Location, MAX_VIEW_RANK, Queue, RawView, Region, SealedMemory,
    };
    pub use crate::space::Backend;
}
