//! HIP's streams.

use std::ffi::c_void;

use einkorn_core::Result;

use crate::Hip;
use crate::device::Device;

impl Hip {
    /// A space whose work goes to your `hipStream_t`, in order with your own. Null is the default stream.
    ///
    /// # Safety
    /// The stream is on the device with this number, and outlives the space and all that is made from it. It is
    /// not captured while the space uses it.
    pub unsafe fn from_raw(device: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the contract is the same.
        Device::new(unsafe { einkorn_hip::adopt(device, stream) }?, Default::default()).map(Self)
    }
}
