//! The HIP backend of einkorn. Programs use it through the `einkorn` crate.

mod api;
mod compiler;
mod device;
mod sys;

use einkorn_core::{DeviceInfo, Error, Result};
use einkorn_device::{Driver, Source};
use einkorn_runtime::{Object, Resources, Stream};

use crate::device::Device;

/// The number of devices, which is never 0.
pub fn count() -> Result<usize> {
    Ok(device::MACHINE.get("hip")?.ordinals.len())
}

/// Describes a device without looking for hipRTC.
pub fn info(index: usize) -> Result<DeviceInfo> {
    Device::new(index)?.info()
}

/// Opens a new stream on the device. Each call to the driver leaves that device current in the
/// calling thread.
pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let device = Device::new(index)?;
    let info = device.info()?;
    let compiler = device.compiler(&info)?;
    // SAFETY: all three come from one device.
    unsafe { Stream::open(device, info, compiler) }
}

/// Works on another library's stream.
///
/// # Safety
/// The stream is on the device with this number, and outlives the driver.
pub unsafe fn adopt(index: usize, stream: Object) -> Result<Box<dyn Driver>> {
    let device = Device::new(index)?;
    let info = device.info()?;
    let compiler = device.compiler(&info)?;
    // SAFETY: the caller vouches for the stream.
    unsafe { Stream::adopt(device, info, compiler, stream) }
}

/// Compiles as a driver would for an architecture such as `gfx90a`, with no need of a GPU.
#[doc(hidden)]
pub fn compile(source: &Source<'_>, architecture: &str) -> Result<Vec<u8>> {
    compiler::find("hip", compiler::Target::new(architecture), None)?.compile("hip", source)
}

/// What the source needs of such an architecture.
#[doc(hidden)]
pub fn resources(source: &Source<'_>, architecture: &str) -> Result<Resources> {
    Resources::from_code_object(&compile(source, architecture)?).ok_or_else(|| Error::Unavailable {
        backend: "hip".to_owned(),
        reason: format!("this hipRTC reports no figures for {architecture}"),
    })
}
