//! The patterns on any device: each hands its launch to the queue.

use std::mem::MaybeUninit;
use std::sync::Arc;

use einkorn_core::internal::{Backend, Body, Launch, Location, Queue, ScanBody};
use einkorn_core::{DeviceInfo, Reducer, Result};

/// One queue on one device.
#[derive(Clone)]
pub struct Device(pub Arc<dyn Queue>);

impl Device {
    pub fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    pub fn fence(&self) -> Result<()> {
        self.0.fence()
    }

    /// # Safety
    /// `T` is the type of the launch's reducer, or `()` without one.
    #[inline]
    unsafe fn launch<T>(&self, launch: &Launch<'_>) -> Result<T> {
        let mut result = MaybeUninit::<T>::uninit();
        // SAFETY: the space's front door made the launch, and the queue fills in its result.
        unsafe { self.0.launch(launch, result.as_mut_ptr().cast()).map(|()| result.assume_init()) }
    }
}

// SAFETY: the queue refuses views that it cannot reach, and copies what it needs of host memory.
unsafe impl Backend for Device {
    fn location(&self) -> Location {
        Location::Device(Arc::clone(&self.0))
    }

    #[inline]
    unsafe fn run_for<B: Body<Output = ()>>(&self, launch: &Launch<'_>, _: &B) -> Result<()> {
        // SAFETY: there is no reducer.
        unsafe { self.launch(launch) }
    }

    #[inline]
    unsafe fn run_reduce<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        _: &B,
        _: &R,
    ) -> Result<R::Output> {
        // SAFETY: the launch was made with this reducer.
        unsafe { self.launch(launch) }
    }

    #[inline]
    unsafe fn run_scan<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        _: &B,
        _: &R,
    ) -> Result<B::Output> {
        // SAFETY: the launch was made with this reducer.
        unsafe { self.launch(launch) }
    }
}
