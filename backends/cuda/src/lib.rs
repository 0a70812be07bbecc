//! The CUDA backend of einkorn. Programs use it through the `einkorn` crate.

mod api;
mod compiler;
mod device;
mod signature;

use einkorn_core::{DeviceInfo, Error, Result};
use einkorn_device::{Driver, Source};
use einkorn_runtime::{Compiler, Object, Resources, Stream};

use crate::compiler::Target;
use crate::device::{Device, Owner};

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

/// Works on another library's stream, which `owner` may keep alive.
///
/// # Safety
/// The stream is the context's, and that is on the device with this number. Both outlive all that is made from the driver.
pub unsafe fn adopt(
    index: usize,
    context: Object,
    stream: Object,
    owner: Option<Owner>,
) -> Result<Box<dyn Driver>> {
    let device = Device::new(index)?;
    let compiler = compiler::find(&device.info.backend, device.target)?;
    // SAFETY: the caller vouches that all are of one device.
    unsafe { Stream::adopt(device.context(context.cast(), owner), device.info, compiler, stream) }
}

/// Compiles as a driver would for an architecture such as `sm_90`, with no need of a GPU.
#[doc(hidden)]
pub fn compile(source: &Source<'_>, architecture: &str) -> Result<Vec<u8>> {
    compiler_for(architecture)?.compile("cuda", source)
}

/// What the source needs of such an architecture.
#[doc(hidden)]
pub fn resources(source: &Source<'_>, architecture: &str) -> Result<Resources> {
    let compiler = compiler_for(architecture)?;
    // From 12.9 on, NVRTC may answer from the driver's cache, and then prints no figures.
    let figures = |options: &[&str]| {
        compiler.compile_with("cuda", source, options).map(|(_, log)| Resources::from_ptxas(&log))
    };
    let found = match figures(&["--ptxas-options=-v"])? {
        None => figures(&["--ptxas-options=-v", "--no-cache"]).ok().flatten(),
        found => found,
    };
    found.ok_or_else(|| unavailable(format!("this NVRTC reports no figures for {architecture}")))
}

fn compiler_for(architecture: &str) -> Result<Compiler> {
    let target = Target::parse(architecture);
    compiler::find(
        "cuda",
        target
            .ok_or_else(|| unavailable(format!("`{architecture}` is not an architecture such as sm_90")))?,
    )
}

fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: "cuda".to_owned(), reason }
}
