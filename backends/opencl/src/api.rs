//! Handles and statuses of the OpenCL library.

use std::ffi::c_void;

use einkorn_core::{DeviceInfo, Error};
use einkorn_device::Handle;
use opencl3::error_codes::{ClError, error_text};

/// An OpenCL object that is released on drop. opencl3's own wrappers panic when a release fails,
/// as it may once a device is lost.
pub struct Owned {
    object: *mut c_void,
    release: unsafe fn(*mut c_void) -> Result<(), i32>,
}

// SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, which is only made under a lock.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// The caller gives up one reference to the object, which `release` suits.
    pub unsafe fn new(object: *mut c_void, release: unsafe fn(*mut c_void) -> Result<(), i32>) -> Self {
        Self { object, release }
    }

    pub fn get(&self) -> *mut c_void {
        self.object
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `new` was given this reference and its release function.
        let _ = unsafe { (self.release)(self.object) };
    }
}

pub fn handle(object: *mut c_void) -> Handle {
    Handle(object.expose_provenance() as u64)
}

pub fn object(handle: Handle) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(handle.0 as usize)
}

pub fn describe(call: &str, status: impl Into<ClError>) -> String {
    let ClError(status) = status.into();
    format!("{call} failed with {} ({status})", error_text(status))
}

/// Turns the status of a failed call into an error.
pub fn failed<'a>(device: &'a DeviceInfo, call: &'static str) -> impl FnOnce(i32) -> Error + 'a {
    move |status| Error::Driver { backend: device.backend.clone(), message: describe(call, status) }
}
