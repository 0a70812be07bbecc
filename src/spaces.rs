//! The spaces whose backend is part of their type.

use einkorn_core::{HostMemory, Result};
use einkorn_host::Host;

use crate::AnySpace;
use crate::dispatch::execution_space;

macro_rules! only {
    ($space:expr, |$engine:ident| $call:expr) => {{
        let $engine = &$space.0;
        $call
    }};
}

macro_rules! space {
    ($(#[$doc:meta])* $name:ident($engine:ty), $memory:ty) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name(pub(crate) $engine);

        execution_space!($name, $memory, only);

        impl From<$name> for AnySpace {
            fn from(space: $name) -> Self {
                Self(space.0.into())
            }
        }
    };
}

space! {
    /// The calling thread alone. It gives the same bits as [`Rayon`].
    Serial(Host), HostMemory
}

impl Serial {
    /// The space.
    pub fn new() -> Self {
        Self(Host::serial())
    }
}

impl Default for Serial {
    fn default() -> Self {
        Self::new()
    }
}

space! {
    /// The host's cores. The calling thread starts each launch, and a Rayon pool helps if there is enough to do.
    Rayon(Host), HostMemory
}

impl Rayon {
    /// The space on Rayon's global pool, which `RAYON_NUM_THREADS` sizes. Inside another pool, it takes
    /// its number of threads from that one, and a launch from inside a pool finds its helpers there.
    pub fn new() -> Self {
        Self(Host::rayon())
    }

    /// The space on a pool of its own. With the calling thread it has this many, from 1 to 4,096.
    pub fn with_threads(threads: usize) -> Result<Self> {
        Host::with_threads(threads).map(Self)
    }
}

impl Default for Rayon {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! device_spaces {
    ($($title:literal: $name:ident, $memory:ident, $driver:ident cfg $built:tt;)*) => {$(
        #[cfg $built]
        einkorn_core::memory_space! {
            #[doc = concat!("The memory of a device under ", $title, ".")]
            $memory
        }

        #[cfg $built]
        space! {
            #[doc = concat!("One ordered queue on a device under ", $title, ". Launches are asynchronous.")]
            $name(crate::device::Device), $memory
        }

        #[cfg $built]
        impl $name {
            /// A new queue on the device with this number. A missing driver, device or compiler is an
            /// [`Error::Unavailable`](crate::Error::Unavailable).
            pub fn new(device: usize) -> Result<Self> {
                crate::device::Device::new($driver::open(device)?, Default::default()).map(Self)
            }
        }
    )*};
}

device_spaces! {
    "CUDA": Cuda, CudaMemory, einkorn_cuda cfg(feature = "cuda");
    "HIP": Hip, HipMemory, einkorn_hip cfg(true);
    "OpenCL": OpenCl, OpenClMemory, einkorn_opencl cfg(feature = "opencl");
}
