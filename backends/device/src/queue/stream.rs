//! All that a queue's lock guards: one device, and the parts that put work on it in order.

use einkorn_core::Result;
use einkorn_core::internal::Launch;

use super::builtins::{Builtin, Builtins};
use super::device::Device;
use super::faults::Faults;
use super::launch::KernelRunner;
use super::log::INHERITED;
use super::transfer::Transfers;
use crate::driver::as_uninit;
use crate::{Dimensions, Driver, Handle};

pub(super) struct Stream {
    pub(super) device: Device,
    pub(super) faults: Faults,
    builtins: Builtins,
    runner: KernelRunner,
}

impl Stream {
    pub(super) fn new(device: Device) -> Result<Self> {
        let faults = Faults::new(&device)?;
        let mut stream =
            Self { device, faults, builtins: Builtins::default(), runner: KernelRunner::default() };
        stream.faults.reset(&stream.device)?;
        Ok(stream)
    }

    /// # Safety
    /// As for [`Launcher::launch`].
    #[inline]
    pub(super) unsafe fn launch(&mut self, launch: &Launch<'_>, result: *mut u8) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.runner.launch(&self.device, &mut self.faults, &mut self.builtins, launch, result) }
    }

    pub(super) fn transfers(&mut self) -> Transfers<'_> {
        Transfers { device: &self.device, builtins: &mut self.builtins }
    }

    /// Waits for all queued work, and keeps a fault for a later call.
    pub(super) fn drain(&mut self) -> Result<()> {
        self.faults.drain(&self.device)
    }

    /// Waits for all queued work, and returns its first fault.
    pub(super) fn wait(&mut self) -> Result<()> {
        self.drain()?;
        self.faults.take(&self.device)
    }

    /// Keeps a launch from running if the queue that has this state faults, or has cleared more faults than these.
    ///
    /// # Safety
    /// The state is in this context, and outlives the work that is queued here.
    pub(super) unsafe fn inherit(
        &mut self,
        launch: &Launch<'_>,
        upstream: Handle,
        cleared: u32,
    ) -> Result<()> {
        let Self { device, faults, builtins, .. } = self;
        let (kernel, _) = builtins.get(device, Builtin::INHERIT)?;
        let parameters = [cleared, INHERITED, faults.register(device, launch)?, 0];
        let parameters = as_uninit(bytemuck::bytes_of(&parameters));
        let buffers = [faults.state(device)?, faults.mailbox, upstream];
        // SAFETY: these are the buffers and the parameters of `ek_main_inherit`.
        unsafe { device.driver.launch(kernel, Dimensions::new(1, 1), &buffers, parameters) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A driver that fails here has nobody left to tell.
        let _ = self.drain();
        self.runner.release(&self.device);
        // SAFETY: this is the last use.
        unsafe { self.faults.close(&self.device) };
    }
}
