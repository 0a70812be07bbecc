//! How much shared memory a launch may ask for.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;

use crate::Vendor;
use crate::module::KERNELS;
use crate::status::{Result, Status};

/// What a CUDA block may have unasked.
pub const USUAL: u32 = 48 << 10;
/// What a block may have at most.
pub const MOST: u32 = 64 << 10;
/// What every kernel claims to declare itself. A driver that forgets it asks for too much.
pub const OWN: u32 = 16;

/// The dynamic bytes that each CUDA kernel has opted in to.
static ALLOWED: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());

export! {
    fn cuFuncSetAttribute(kernel: u64, attribute: c_uint, bytes: c_int) {
        KERNELS.get(Vendor::Cuda.context()?, kernel)?;
        Status::InvalidValue.unless(attribute == 8, "the emulator sets only the most dynamic shared memory")?;
        Status::InvalidValue.unless(bytes as u32 <= MOST - OWN, "the device has less shared memory")?;
        ALLOWED.lock().unwrap().insert(kernel, bytes as u32);
        Ok(())
    }
}

pub fn check(vendor: Vendor, kernel: u64, bytes: u32) -> Result {
    let allowed = match vendor {
        Vendor::Cuda => ALLOWED.lock().unwrap().get(&kernel).copied().unwrap_or(USUAL - OWN),
        Vendor::Hip => MOST - OWN,
    };
    Status::InvalidValue.unless(bytes <= allowed, "the launch asks for more shared memory than it may have")
}
