//! The queue that views and spaces talk to: one lock around one driver.

mod device;
mod fault;
mod launch;
mod memory;
mod strides;
mod transfer;

use std::slice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use device::Device;
use einkorn_core::internal::{DeviceBuffer, Launch, MAX_VIEWS, Queue, Region};
use einkorn_core::{DeviceInfo, Error, Result};

use crate::{Driver, Handle, Placement, Tuning};

/// Builds the queue that runs kernels through a driver.
pub fn queue(driver: Box<dyn Driver>, tuning: Tuning) -> Result<Arc<dyn Queue>> {
    let context = driver.context();
    let device = Device::new(driver, tuning)?;
    Ok(Arc::new(DeviceQueue { info: device.info.clone(), context, device: Mutex::new(device) }))
}

struct DeviceQueue {
    info: DeviceInfo,
    context: usize,
    device: Mutex<Device>,
}

impl DeviceQueue {
    fn lock(&self) -> MutexGuard<'_, Device> {
        // No user code runs under the lock, and buffers must still be freed while a panic unwinds.
        self.device.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues work on buffers that may belong to other queues. It waits for those first, while holding
    /// no lock, and then for the work, so that none is left pending on their buffers.
    fn submit<'a>(
        &self,
        buffers: impl Iterator<Item = &'a DeviceBuffer>,
        work: impl FnOnce(&mut Device) -> Result<()>,
    ) -> Result<()> {
        let mut borrowed = false;
        for owner in buffers.map(DeviceBuffer::queue) {
            if !std::ptr::addr_eq(Arc::as_ptr(owner), self) {
                owner.fence()?;
                borrowed = true;
            }
        }
        let mut device = self.lock();
        match work(&mut device) {
            Ok(()) if borrowed => device.wait(),
            Err(error) if borrowed => device.driver.fence().and(Err(error)),
            outcome => outcome,
        }
    }
}

// SAFETY: every method goes to the driver under the one lock, and the driver keeps their order.
unsafe impl Queue for DeviceQueue {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn context(&self) -> usize {
        self.context
    }

    fn allocate(&self, label: &str, bytes: usize) -> Result<Handle> {
        memory::allocate(&*self.lock().driver, label, bytes, Placement::Device)
    }

    unsafe fn free(&self, buffer: Handle) {
        // SAFETY: the caller's promise is the driver's. If it waits, a fault stays in the mailbox.
        unsafe { self.lock().driver.free(buffer) }
    }

    unsafe fn upload(&self, to: &DeviceBuffer, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are in bounds and not empty.
        unsafe { self.lock().driver.write(to.handle(), offset, slice::from_raw_parts(from.cast(), bytes)) }
    }

    unsafe fn download(&self, to: *mut u8, from: &DeviceBuffer, offset: usize, bytes: usize) -> Result<()> {
        let mut device = self.lock();
        device.wait()?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are in bounds and not empty.
        unsafe { device.driver.read(slice::from_raw_parts_mut(to.cast(), bytes), from.handle(), offset) }
    }

    unsafe fn copy(&self, to: Region<'_>, from: Region<'_>, extents: &[usize], size: usize) -> Result<()> {
        if size == 0 || extents.contains(&0) {
            return Ok(());
        }
        // SAFETY: the caller's promises hold, and there is something to copy.
        self.submit([from.buffer].into_iter(), |device| unsafe { device.copy(to, from, extents, size) })
    }

    unsafe fn fill(&self, to: Region<'_>, extents: &[usize], value: *const u8, size: usize) -> Result<()> {
        if size == 0 || extents.contains(&0) {
            return Ok(());
        }
        // SAFETY: a value that is not null has `size` bytes.
        let value = (!value.is_null()).then(|| unsafe { slice::from_raw_parts(value.cast(), size) });
        // SAFETY: the caller's promises hold, and there is something to fill.
        unsafe { self.lock().fill(to, extents, value, size) }
    }

    unsafe fn launch(&self, launch: &Launch<'_>, result: *mut u8) -> Result<()> {
        for (earlier, (_, view)) in launch.views().enumerate() {
            if !view.buffer.is_some_and(|buffer| self.reaches(buffer)) {
                return Err(view.unreachable(&self.info.backend));
            }
            if earlier == MAX_VIEWS {
                let reason =
                    format!("it captures more than {MAX_VIEWS} views; split it, or merge some views");
                return Err(Error::Launch { kernel: launch.label.to_owned(), reason });
            }
        }
        let buffers = launch.views().filter_map(|(_, view)| view.buffer);
        // SAFETY: the caller's promises hold, and the views were checked above.
        self.submit(buffers, |device| unsafe { device.launch(launch, result) })
    }

    fn fence(&self) -> Result<()> {
        self.lock().wait()
    }
}
