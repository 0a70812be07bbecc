//! The CUDA backend of einkorn. Programs use it through the `einkorn` crate.

mod api;
mod compiler;
mod device;

use einkorn_core::{DeviceInfo, Error, Result};
use einkorn_device::{Driver, Source};
use einkorn_runtime::Stream;

use crate::compiler::Target;
use crate::device::Device;

/// The number of devices, which is never 0.
pub fn count() -> Result<usize> {
    Ok(device::MACHINE.get("cuda")?.count)
}

/// Describes a device without creating a context or looking for NVRTC.
pub fn info(index: usize) -> Result<DeviceInfo> {
    Ok(Device::new(index)?.info)
}

/// Opens a new stream in the device's primary context. Each call to the driver leaves that context
/// current in the calling thread.
pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let device = Device::new(index)?;
    let compiler = compiler::find(&device.info.backend, device.target)?;
    // SAFETY: all three come from one device.
    unsafe { Stream::open(device.primary_context()?, device.info, compiler) }
}

/// Compiles as a driver would for an architecture such as `sm_90`, with no need of a GPU.
#[doc(hidden)]
pub fn compile(source: &Source<'_>, architecture: &str) -> Result<Vec<u8>> {
    let target = Target::parse(architecture).ok_or_else(|| Error::Unavailable {
        backend: "cuda".to_owned(),
        reason: format!("`{architecture}` is not an architecture such as sm_90"),
    })?;
    compiler::find("cuda", target)?.compile("cuda", source)
}
