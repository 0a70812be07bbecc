//! The spaces whose backend is part of their type.

use einkorn_core::{HostMemory, Result};
use einkorn_host::Host;

use crate::AnySpace;

/// Makes a space of a type whose engine, a host or a device, the macro `$with` reaches.
macro_rules! execution_space {
    ($name:ident, $memory:ty, $with:ident) => {
        const _: () = {
            use einkorn_core::internal::{Backend, Body, Launch, Location, ScanBody};
            use einkorn_core::{DeviceInfo, ExecutionSpace, Reducer, Result};

            use crate::tools::{self, Engine as _};

            impl ExecutionSpace for $name {
                type Memory = $memory;

                #[inline]
                fn info(&self) -> &DeviceInfo {
                    $with!(self, |engine| engine.info())
                }

                fn fence(&self) -> Result<()> {
                    tools::fence(self.info(), || $with!(self, |engine| engine.fence()))
                }

                fn new_queue(&self) -> Result<Self> {
                    $with!(self, |engine| engine.new_queue().map(|engine| Self(engine.into())))
                }
            }

            // SAFETY: each method is the engine's, with the same contract.
            unsafe impl Backend for $name {
                fn location(&self) -> Location {
                    $with!(self, |engine| engine.location())
                }

                #[inline]
                unsafe fn run_for<B: Body<Output = ()>>(&self, launch: &Launch<'_>, body: &B) -> Result<()> {
                    // SAFETY: the contract is the same.
                    $with!(self, |engine| tools::launch(engine, launch, || unsafe {
                        engine.run_for(launch, body)
                    }))
                }

                #[inline]
                unsafe fn run_reduce<B: Body, R: Reducer<B::Output>>(
                    &self,
                    launch: &Launch<'_>,
                    body: &B,
                    reducer: &R,
                ) -> Result<R::Output> {
                    // SAFETY: the contract is the same.
                    $with!(self, |engine| tools::launch(engine, launch, || unsafe {
                        engine.run_reduce(launch, body, reducer)
                    }))
                }

                #[inline]
                unsafe fn run_scan<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
                    &self,
                    launch: &Launch<'_>,
                    body: &B,
                    reducer: &R,
                ) -> Result<B::Output> {
                    // SAFETY: the contract is the same.
                    $with!(self, |engine| tools::launch(engine, launch, || unsafe {
                        engine.run_scan(launch, body, reducer)
                    }))
                }

                #[inline]
                unsafe fn run_reduce_into<B: Body, R: Reducer<B::Output>>(
                    &self,
                    launch: &Launch<'_>,
                    body: &B,
                    reducer: &R,
                    total: *mut R::Output,
                ) -> Result<()> {
                    // SAFETY: the contract is the same.
                    $with!(self, |engine| tools::launch(engine, launch, || unsafe {
                        engine.run_reduce_into(launch, body, reducer, total)
                    }))
                }

                #[inline]
                unsafe fn run_scan_into<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
                    &self,
                    launch: &Launch<'_>,
                    body: &B,
                    reducer: &R,
                    total: *mut B::Output,
                ) -> Result<()> {
                    // SAFETY: the contract is the same.
                    $with!(self, |engine| tools::launch(engine, launch, || unsafe {
                        engine.run_scan_into(launch, body, reducer, total)
                    }))
                }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    write!(f, "{}({self})", stringify!($name))
                }
            }

            /// The backend and its device, such as `cuda:0 (NVIDIA H200)`.
            impl std::fmt::Display for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    write!(f, "{} ({})", self.info().backend, self.info().name)
                }
            }
        };
    };
}
pub(crate) use execution_space;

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
