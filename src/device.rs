//! The patterns on any device: each hands its launch to the queue.

use std::mem::MaybeUninit;
use std::sync::Arc;

use einkorn_core::internal::{
    Arguments, Backend, Body, Data, Index, Launch, Launcher, Location, Placement, ScanBody,
};
use einkorn_core::observe::internal::is_checking;
use einkorn_core::{DeviceInfo, Reducer, Result};
use einkorn_device::{Dialect, Driver, Tuning};
use einkorn_host::Host;
use einkorn_ir::{Constant, Reduction};

use crate::tools::{Engine, check};

/// One queue on one device.
#[derive(Clone)]
pub struct Device {
    queue: Arc<dyn Launcher>,
    dialect: Dialect,
    checked: bool,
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
        Ok(Self {
            dialect: driver.dialect(),
            checked: is_checking(),
            queue: einkorn_device::queue(driver, tuning)?,
        })
    }

    pub fn info(&self) -> &DeviceInfo {
        self.queue.info()
    }

    pub fn fence(&self) -> Result<()> {
        self.queue.fence()
    }

    /// Runs a launch, and under `EINKORN_CHECK` compares it with the host's run of the same body.
    ///
    /// # Safety
    /// The launch is that body's. `T` is the type of its reducer, or `()` without one or with a destination.
    #[inline]
    unsafe fn run<B: Body, T: Data, U: Data>(
        &self,
        launch: &Launch<'_>,
        on_host: impl Fn(&Host, &Launch<'_>) -> Result<U>,
    ) -> Result<T> {
        if !self.checked {
            // SAFETY: the contract is the same.
            return unsafe { self.launch(launch) };
        }
        let mut total = None;
        // SAFETY: the contract is the same.
        let mut on_device =
            || unsafe { self.launch::<T>(launch) }.map(|value| total.insert(value).to_constant());
        let on_host = |arguments: &dyn Arguments| {
            on_host(&Host::serial(), &launch.on_host(B::Index::FORM, arguments))
                .map(|value| value.to_constant())
        };
        // SAFETY: `ExecutionSpace` made the launch.
        unsafe { check::launch(&(self.queue.clone() as _), launch, &mut on_device, &on_host) }?;
        Ok(total.expect("a check passes only after the device's run"))
    }

    /// # Safety
    /// As for `run`.
    #[inline]
    unsafe fn launch<T: Data>(&self, launch: &Launch<'_>) -> Result<T> {
        if let Some(Reduction { ty, .. }) = launch.program.reduction.as_ref().filter(|_| !T::MIRRORED) {
            let mut bytes = vec![0; ty.size()];
            // SAFETY: the queue fills in a value of the type, as a device lays it out.
            return unsafe {
                self.queue
                    .launch(launch, bytes.as_mut_ptr())
                    .map(|()| T::from_constant(&Constant::read(ty, bytes.as_ptr())))
            };
        }
        let mut result = MaybeUninit::<T>::uninit();
        // SAFETY: `ExecutionSpace` made the launch, and the queue fills in its result.
        unsafe { self.queue.launch(launch, result.as_mut_ptr().cast()).map(|()| result.assume_init()) }
    }
}

// SAFETY: the queue refuses views that it cannot reach, and copies what it needs of host memory. In a
// check, the host runs the body after the device has, on views that lead to their buffers' shadows.
unsafe impl Backend for Device {
    fn location(&self) -> Location {
        Location::Device(self.queue.clone(), Placement::Device)
    }

    #[inline]
    unsafe fn run_for<B: Body<Output = ()>>(&self, launch: &Launch<'_>, body: &B) -> Result<()> {
        // SAFETY: there is no reducer.
        unsafe { self.run::<B, _, _>(launch, |host, launch| host.run_for(launch, body)) }
    }

    #[inline]
    unsafe fn run_reduce<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<R::Output> {
        // SAFETY: the launch was made with this reducer.
        unsafe { self.run::<B, _, _>(launch, |host, launch| host.run_reduce(launch, body, reducer)) }
    }

    #[inline]
    unsafe fn run_scan<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
    ) -> Result<B::Output> {
        // SAFETY: the launch was made with this reducer.
        unsafe { self.run::<B, _, _>(launch, |host, launch| host.run_scan(launch, body, reducer)) }
    }

    #[inline]
    unsafe fn run_reduce_into<B: Body, R: Reducer<B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
        _: *mut R::Output,
    ) -> Result<()> {
        // SAFETY: the launch has a destination.
        unsafe { self.run::<B, _, _>(launch, |host, launch| host.run_reduce(launch, body, reducer)) }
    }

    #[inline]
    unsafe fn run_scan_into<B: ScanBody, R: Reducer<B::Output, Output = B::Output>>(
        &self,
        launch: &Launch<'_>,
        body: &B,
        reducer: &R,
        _: *mut B::Output,
    ) -> Result<()> {
        // SAFETY: the launch has a destination.
        unsafe { self.run::<B, _, _>(launch, |host, launch| host.run_scan(launch, body, reducer)) }
    }
}
