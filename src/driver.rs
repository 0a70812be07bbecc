//! The interface for adding a backend.
//!
//! A [`Driver`] allocates memory, copies it, compiles and launches kernels, and waits for them. einkorn prints each
//! kernel in the driver's [`Dialect`] of C and does everything else. [`space`] turns a driver into an execution space.

use einkorn_core::Result;
use einkorn_device::Tuning;
pub use einkorn_device::{
    Concurrency, Dialect, Dimensions, Driver, Graphs, Handle, MAX_BUFFERS, Marker, Placement, Replay, Source,
    Step,
};

use crate::AnySpace;
use crate::device::Device;

/// Makes an execution space whose work goes to this driver.
///
/// # Examples
/// ```
/// # use einkorn::{ExecutionSpace, driver};
/// # #[cfg(feature = "opencl")]
/// if let Ok(opencl) = driver::open("opencl") {
///     let space = driver::space(opencl)?;
///     assert_eq!(space.info().backend, "opencl:0");
/// }
/// # Ok::<(), einkorn::Error>(())
/// ```
pub fn space(driver: Box<dyn Driver>) -> Result<AnySpace> {
    Ok(AnySpace(Device::new(driver, Tuning::default())?.into()))
}

/// Opens one of einkorn's own drivers, so that your driver can wrap it. The name is like `cuda` or `opencl:1`.
///
/// A wrapper that changes what is compiled must also change [`Driver::compiler`]. [`space`] has an example.
pub fn open(name: &str) -> Result<Box<dyn Driver>> {
    crate::backend::open_driver(name)
}
