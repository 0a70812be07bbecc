//! The OpenCL backend of einkorn. Programs use it through the `einkorn` crate.

mod adopt;
mod api;
mod compiler;
mod device;
mod event;
mod memory;
mod queue;

pub use adopt::adopt;
use einkorn_core::{DeviceInfo, Result};
use einkorn_device::Driver;

/// The number of devices on all platforms, which is never 0. GPUs have the lowest indices.
pub fn count() -> Result<usize> {
    Ok(device::all("opencl")?.len())
}

/// Describes a device without creating a context.
pub fn info(index: usize) -> Result<DeviceInfo> {
    Ok(device::get(index)?.info.clone())
}

/// Opens a new in-order queue. All queues of one device share a context.
pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let device = device::get(index)?;
    Ok(Box::new(queue::Queue::new(device, device.context()?)?))
}
