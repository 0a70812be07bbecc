//! The interface that a new backend implements.
//!
//! A [`Driver`] allocates, copies, compiles, launches and waits. einkorn prints each kernel in the
//! driver's [`Dialect`] and does the rest. [`space`] makes a space of it.

use einkorn_core::Result;
use einkorn_device::Tuning;
pub use einkorn_device::{
    Concurrency, Dialect, Dimensions, Driver, Graphs, Handle, MAX_BUFFERS, Marker, Placement, Replay, Source,
    Step,
};

use crate::AnySpace;
use crate::device::Device;

/// The space whose work goes to this driver.
///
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

/// One of einkorn's own drivers, by a name such as `cuda` or `opencl:1`, for another driver to wrap.
///
/// A wrapper that changes what is compiled must also change [`Driver::compiler`].
pub fn open(name: &str) -> Result<Box<dyn Driver>> {
    crate::backend::open_driver(name)
}
