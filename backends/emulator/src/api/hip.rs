//! The devices of libamdhip64.

use std::ffi::{c_char, c_int, c_uint};

use super::shared;
use crate::Vendor::Hip;
use crate::settings::{MAX_THREADS, MULTIPROCESSORS, SETTINGS};
use crate::status::Status;
use crate::{memory, status};

const SET_COARSE_GRAIN: c_uint = 100;

#[unsafe(no_mangle)]
extern "C" fn hipInit(_flags: c_uint) -> u32 {
    Hip.start()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: u32) -> *const c_char {
    status::name(status).unwrap_or(c"hipErrorUnknown").as_ptr()
}

export! {
    fn hipGetDeviceCount(count: &mut c_int) {
        Hip.started().map(|()| *count = SETTINGS.devices as c_int)
    }

    fn hipGetDevice(device: &mut c_int) {
        Hip.context().map(|context| *device = context.device as c_int)
    }

    fn hipSetDevice(device: c_int) {
        Hip.device(device).map(|device| Hip.select(Some(device)))
    }

    fn hipMemAdvise(address: u64, bytes: usize, advice: c_uint, device: c_int) {
        Hip.device(device)?;
        Status::InvalidValue.unless(advice == SET_COARSE_GRAIN, "the emulator knows no such advice")?;
        memory::coarsen(Hip.context()?, address, bytes)
    }

    // The offsets are those of `hipDeviceProp_t` in the headers of HIP 5.
    fn hipGetDeviceProperties(properties: &mut [u8; 792], device: c_int) {
        Hip.device(device)?;
        properties.fill(0);
        let mut set = |offset: usize, bytes: &[u8]| properties[offset..][..bytes.len()].copy_from_slice(bytes);
        set(0, b"einkorn emulator");
        set(256, &SETTINGS.memory.to_ne_bytes());
        set(264, &(shared::MOST as usize).to_ne_bytes());
        set(276, &SETTINGS.wave(Hip).to_ne_bytes());
        set(280, &MAX_THREADS.to_ne_bytes());
        set(336, &(MULTIPROCESSORS as u32).to_ne_bytes());
        set(396, format!("{}:sramecc+:xnack-", SETTINGS.architecture(Hip)).as_bytes());
        set(772, &1_u32.to_ne_bytes()); // managed memory
        set(780, &1_u32.to_ne_bytes()); // which the host may use while kernels run
        Ok(())
    }
}
