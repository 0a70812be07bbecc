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
#[allow(unused_imports)]
pub use einkorn_algorithms::*;
pub use einkorn_core::*;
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
    #[doc = include_str!("../docs/numbers.md")]
    pub mod numbers {}
    #[doc = include_str!("../docs/partitions.md")]
    pub mod partitions {}
    #[doc = include_str!("../docs/patterns.md")]
    pub mod patterns {}
    #[doc = include_str!("../docs/queues.md")]
    pub mod queues {}
    #[doc = include_str!("../docs/tools.md")]
    pub mod tools {}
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
