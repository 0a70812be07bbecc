//! The one implementation of `ExecutionSpace`, which passes each call through the tools to the host or a device.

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
