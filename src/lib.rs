#![doc = include_str!("../README.md")]

mod any;
mod backend;
mod device;
pub mod driver;
pub mod prelude;
mod spaces;
mod tools;

pub use any::AnySpace;
pub use backend::{auto, auto_explained, devices, open};
pub use einkorn_algorithms::{linalg, random, reduce_array};
#[doc(hidden)]
pub use einkorn_core::__private;
pub use einkorn_core::{All, Any, BitAnd, BitOr, BitXor, Max, Min, MinMax, Product, Reducer, Sum};
pub use einkorn_core::{AnyMemory, Event, HostMemory, Layout, MemorySpace, PinnedMemory};
pub use einkorn_core::{AtomicNum, AtomicSum, Capture, Complex, Data, Element, Int, Num, Real, bf16, f16};
pub use einkorn_core::{AtomicPart, Group, Part, Team, Window};
pub use einkorn_core::{Destination, DeviceInfo, DeviceKind, ExecutionSpace};
pub use einkorn_core::{DeviceFn, Kernel, ScanKernel, device, device_fn, kernel, reducer};
pub use einkorn_core::{Error, Fault, FaultKind, Result};
pub use einkorn_core::{Loc, MaxLoc, MinLoc, MinMaxLoc};
pub use einkorn_core::{Policy, Ranges, Teams, Unchecked};
pub use einkorn_core::{half, num_complex, observe, ops, simd, target};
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

/// The manual.
#[cfg(any(doc, doctest))]
pub mod guide {
    #[doc = include_str!("../docs/kernels.md")]
    pub mod kernels {}
    #[doc = include_str!("../docs/lanes.md")]
    pub mod lanes {}
    #[doc = include_str!("../docs/linalg.md")]
    pub mod linear_algebra {}
    #[doc = include_str!("../docs/numbers.md")]
    pub mod numbers {}
    #[doc = include_str!("../docs/partitions.md")]
    pub mod partitions {}
    #[doc = include_str!("../docs/patterns.md")]
    pub mod patterns {}
    #[doc = include_str!("../docs/queues.md")]
    pub mod queues {}
    #[doc = include_str!("../docs/teams.md")]
    pub mod teams {}
    #[doc = include_str!("../docs/tools.md")]
    pub mod tools {}
    #[doc = include_str!("../docs/types.md")]
    pub mod types {}
    #[doc = include_str!("../docs/views.md")]
    pub mod views {}
}

/// Switches with which einkorn's own tests force each path. None of it is stable.
#[doc(hidden)]
pub mod testing {
    pub use einkorn_device::Tuning as DeviceTuning;
    pub use einkorn_host::{Isa, Tuning as HostTuning};

    pub use crate::backend::{open_tuned, rayon_tuned, space_tuned};
}
