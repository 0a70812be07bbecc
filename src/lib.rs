#![doc = include_str!("../README.md")]

mod any;
mod backend;
mod device;
mod spaces;

pub use any::AnySpace;
pub use backend::{auto, auto_explained, devices, open};
#[doc(hidden)]
pub use einkorn_core::__private;
pub use einkorn_core::{All, Any, BitAnd, BitOr, BitXor, Max, Min, MinMax, Product, Reducer, Sum};
pub use einkorn_core::{AnyMemory, DeviceInfo, DeviceKind, ExecutionSpace, HostMemory, Layout, MemorySpace};
pub use einkorn_core::{AtomicNum, Element, Int, Num, Real};
pub use einkorn_core::{Error, Fault, FaultKind, Result};
pub use einkorn_core::{Kernel, Policy, ScanKernel, Team, Teams, device, kernel, reducer};
pub use einkorn_core::{Loc, MaxLoc, MinLoc, MinMaxLoc};
pub use einkorn_views::*;
#[cfg(feature = "cuda")]
pub use spaces::{Cuda, CudaMemory};
#[cfg(feature = "hip")]
pub use spaces::{Hip, HipMemory};
#[cfg(feature = "opencl")]
pub use spaces::{OpenCl, OpenClMemory};
pub use spaces::{Rayon, Serial};

// Their traits stand in public bounds.
pub use {bytemuck, num_traits};

/// What most programs name.
///
/// It leaves out names that would hide std's, such as [`Result`], [`Any`] and [`BitAnd`].
pub mod prelude {
    #[cfg(feature = "cuda")]
    pub use crate::Cuda;
    #[cfg(feature = "hip")]
    pub use crate::Hip;
    #[cfg(feature = "opencl")]
    pub use crate::OpenCl;
    pub use crate::{AnySpace, ExecutionSpace, HostMemory, MemorySpace, Rayon, Serial};
    pub use crate::{Atomic, Layout, Shape, View, ViewMut, ViewRef};
    pub use crate::{AtomicNum, Element, Int, Num, Real};
    pub use crate::{Max, MaxLoc, Min, MinLoc, MinMax, MinMaxLoc, Product, Sum};
    pub use crate::{Team, Teams, device, kernel, reducer};
}

/// The manual.
#[cfg(any(doc, doctest))]
pub mod guide {
    #[doc = include_str!("../docs/kernels.md")]
    pub mod kernels {}
    #[doc = include_str!("../docs/patterns.md")]
    pub mod patterns {}
    #[doc = include_str!("../docs/views.md")]
    pub mod views {}
}

/// Switches with which einkorn's own tests force each path. None of it is stable.
#[doc(hidden)]
pub mod testing {
    pub use einkorn_device::Tuning as DeviceTuning;
    pub use einkorn_host::{Isa, Tuning as HostTuning};

    pub use crate::backend::{open_tuned, rayon_tuned};
}
