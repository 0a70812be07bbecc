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
    /// The execution space that runs every kernel on the calling thread, like `Kokkos::Serial`.
    ///
    /// Its results have the same bits as those of [`Rayon`], so it is a good space for debugging. Its methods are those
    /// of [`ExecutionSpace`](crate::ExecutionSpace).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let space = Serial::new();
    /// assert_eq!(space.parallel_reduce("sum", 0..5, Sum, kernel!(|i| i))?, 10);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    Serial(Host), HostMemory
}

impl Serial {
    /// Returns the serial execution space.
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
    /// The execution space that runs kernels on all the CPU's cores, as `Kokkos::OpenMP` does.
    ///
    /// The calling thread starts each launch, and the workers of a Rayon thread pool join in if there is enough to do.
    /// Its methods are those of [`ExecutionSpace`](crate::ExecutionSpace).
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let space = Rayon::new();
    /// assert_eq!(space.parallel_reduce("sum", 0..100, Sum, kernel!(|i| i))?, 4950);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    Rayon(Host), HostMemory
}

impl Rayon {
    /// Returns the space on Rayon's global thread pool, whose size `RAYON_NUM_THREADS` sets.
    ///
    /// Called inside another pool, it takes its number of threads from that pool. A launch from inside a pool finds its
    /// workers there.
    pub fn new() -> Self {
        Self(Host::rayon())
    }

    /// Makes a space with a thread pool of its own. `threads` counts the calling thread, and is from 1 to 4,096.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let space = Rayon::with_threads(2)?;
    /// assert_eq!(space.info().compute_units, 2);
    /// assert!(Rayon::with_threads(0).is_err());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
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
            #[doc = concat!("The memory space of a device under ", $title, ".")]
            $memory
        }

        #[cfg $built]
        space! {
            #[doc = concat!("The execution space that runs kernels on one device under ", $title, ".")]
            ///
            /// It is one in-order queue (or stream), so launches are asynchronous. Its methods are those of
            /// [`ExecutionSpace`](crate::ExecutionSpace). To choose the backend at run time, use [`auto`](crate::auto).
            ///
            /// # Examples
            /// ```no_run
            /// # use einkorn::prelude::*;
            #[doc = concat!("let space = ", stringify!($name), "::new(0)?;")]
            /// let x = View::from_slice(&space, "x", [3], &[1, 2, 3])?;
            /// assert_eq!(x.to_vec()?, [1, 2, 3]);
            /// # einkorn::Result::<()>::Ok(())
            /// ```
            $name(crate::device::Device), $memory
        }

        #[cfg $built]
        impl $name {
            /// Opens the device with this number, and makes a new queue on it.
            ///
            /// # Errors
            /// Returns [`Error::Unavailable`](crate::Error::Unavailable) if the driver, the device or the run-time
            /// compiler is missing.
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
