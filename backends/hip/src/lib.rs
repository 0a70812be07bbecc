//! The HIP backend of einkorn. Programs use it through the `einkorn` crate.
//!
//! Devices need the `hip` feature, because hip-sys needs ROCm's headers to build.

#[cfg(feature = "hip")]
mod api;
mod compiler;
#[cfg(feature = "hip")]
mod device;

use einkorn_core::{Error, Result};
use einkorn_device::Source;
use einkorn_runtime::Resources;
#[cfg(feature = "hip")]
use {crate::device::Device, einkorn_core::DeviceInfo, einkorn_device::Driver, einkorn_runtime::Stream};

/// The number of devices, which is never 0.
#[cfg(feature = "hip")]
pub fn count() -> Result<usize> {
    Ok(device::MACHINE.get("hip")?.ordinals.len())
}

/// Describes a device without looking for hipRTC.
#[cfg(feature = "hip")]
pub fn info(index: usize) -> Result<DeviceInfo> {
    Device::new(index)?.info()
}

/// Opens a new stream on the device. Each call to the driver leaves that device current in the
/// calling thread.
#[cfg(feature = "hip")]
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
#[cfg(feature = "hip")]
pub unsafe fn adopt(index: usize, stream: einkorn_runtime::Object) -> Result<Box<dyn Driver>> {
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
