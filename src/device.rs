//! The patterns on any device: each hands its launch to the queue.

use std::mem::MaybeUninit;
use std::sync::Arc;

use einkorn_core::internal::{Backend, Body, Launch, Location, Placement, Queue, ScanBody};
use einkorn_core::{DeviceInfo, Reducer, Result};
use einkorn_device::{Dialect, Driver, Tuning};

use crate::tools::Engine;

/// One queue on one device.
#[derive(Clone)]
pub struct Device {
    queue: Arc<dyn Queue>,
    dialect: Dialect,
}

impl Engine for Device {
    fn describe(&self) -> (&DeviceInfo, Option<Dialect>) {
        (self.info(), Some(self.dialect))
    }

    fn new_queue(&self) -> Result<Self> {
        Ok(Self { queue: self.queue.sibling()?.unwrap_or_else(|| Arc::clone(&self.queue)), ..*self })
    }
}

impl Device {
    pub fn new(driver: Box<dyn Driver>, tuning: Tuning) -> Result<Self> {
        Ok(Self { dialect: driver.dialect(), queue: einkorn_device::queue(driver, tuning)? })
    }

    pub fn info(&self) -> &DeviceInfo {
        self.queue.info()
    }

    pub fn fence(&self) -> Result<()> {
        self.queue.fence()
    }

    /// # Safety
    /// `T` is the type of the launch's reducer, or `()` without one or with a destination.
    #[inline]
    unsafe fn launch<T>(&self, launch: &Launch<'_>) -> Result<T> {
        let mut result = MaybeUninit::<T>::uninit();
        // SAFETY: the space's front door made the launch, and the queue fills in its result.
        unsafe { self.queue.launch(launch, result.as_mut_ptr().cast()).map(|()| result.assume_init()) }
    }
}

// SAFETY: the queue refuses views that it cannot reach, and copies what it needs of host memory.
unsafe impl Backend for Device {
    fn location(&self) -> Location {
        Location::Device(Arc::clone(&self.queue), Placement::Device)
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

    #[inline]
    unsafe fn run_reduce_into<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        _: &B,
        _: &R,
        _: *mut R::Output,
    ) -> Result<()> {
        // SAFETY: the launch has a destination.
        unsafe { self.launch(launch) }
    }

    #[inline]
    unsafe fn run_scan_into<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        _: &B,
        _: &R,
        _: *mut B::Output,
    ) -> Result<()> {
        // SAFETY: the launch has a destination.
        unsafe { self.launch(launch) }
    }
}
