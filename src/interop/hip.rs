//! HIP's streams.

use std::ffi::c_void;

use einkorn_core::Result;

use crate::Hip;
use crate::device::Device;

impl Hip {
    /// Makes an execution space that puts its work on your `hipStream_t`, in order with your own work there.
    ///
    /// A null stream is the default stream.
    ///
    /// # Safety
    /// The stream is on the device with this number, and outlives the space and all that is made from it. It is not
    /// captured while the space uses it.
    ///
    /// # Examples
    /// ```no_run
    /// # use einkorn::prelude::*;
    /// // SAFETY: the default stream lives as long as the process, and is not being captured.
    /// let space = unsafe { Hip::from_raw(0, std::ptr::null_mut())? };
    /// assert_eq!(space.info().backend, "hip:0");
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub unsafe fn from_raw(device: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the contract is the same.
        Device::new(unsafe { einkorn_hip::adopt(device, stream) }?, Default::default()).map(Self)
    }
}
