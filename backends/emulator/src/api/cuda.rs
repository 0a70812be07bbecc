//! The devices and contexts of libcuda.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;

use super::shared;
use crate::Vendor::Cuda;
use crate::settings::{MAX_THREADS, MULTIPROCESSORS, SETTINGS};
use crate::status::{self, Status};
use crate::stream::STREAMS;

/// A device's handle is not its ordinal, nor is its context's.
const FIRST_DEVICE: c_int = 40;
const FIRST_CONTEXT: usize = 0xc000;

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: c_uint) -> u32 {
    Cuda.start()
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: u32, name: &mut *const c_char) -> u32 {
    *name = status::name(status).map_or(ptr::null(), CStr::as_ptr);
    if name.is_null() { Status::InvalidValue as u32 } else { 0 }
}

/// The real NVRTC 13 calls this, unchecked, in whichever libcuda it finds.
#[unsafe(no_mangle)]
extern "C" fn cuGetExportTable(_table: usize, _id: usize) -> u32 {
    Status::NotFound as u32
}

export! {
    fn cuDriverGetVersion(version: &mut c_int) {
        *version = 1000 * SETTINGS.version;
        Ok(())
    }

    fn cuDeviceGetCount(count: &mut c_int) {
        Cuda.started().map(|()| *count = SETTINGS.devices as c_int)
    }

    fn cuDeviceGet(device: &mut c_int, ordinal: c_int) {
        Cuda.device(ordinal).map(|_| *device = FIRST_DEVICE + ordinal)
    }

    fn cuDeviceGetName(name: *mut c_char, room: c_int, device: c_int) {
        const NAME: &CStr = c"einkorn emulator";
        Cuda.device(device - FIRST_DEVICE)?;
        Status::InvalidValue.unless(room > NAME.count_bytes() as c_int, "no room for the name")?;
        // SAFETY: there is room.
        unsafe { name.copy_from(NAME.as_ptr(), NAME.count_bytes() + 1) };
        Ok(())
    }

    fn cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int) {
        Cuda.device(device - FIRST_DEVICE).map(|_| *bytes = SETTINGS.memory)
    }

    fn cuDeviceGetAttribute(value: &mut c_int, attribute: c_uint, device: c_int) {
        Cuda.device(device - FIRST_DEVICE)?;
        let capability: c_int = SETTINGS.architecture(Cuda).trim_start_matches("sm_").parse().unwrap_or(0);
        *value = match attribute {
            1 => MAX_THREADS as c_int,
            8 => shared::USUAL as c_int,
            10 => SETTINGS.wave(Cuda) as c_int,
            16 => MULTIPROCESSORS as c_int,
            75 => capability / 10,
            76 => capability % 10,
            89 => 1, // the host may use managed memory while kernels run
            97 => shared::MOST as c_int,
            115 => 0, // no memory pools
            _ => return Err(Status::InvalidValue.because(format!("the emulator has no attribute {attribute}"))),
        };
        Ok(())
    }

    fn cuDevicePrimaryCtxRetain(context: &mut usize, device: c_int) {
        Cuda.device(device - FIRST_DEVICE).map(|device| *context = FIRST_CONTEXT + device)
    }

    fn cuDevicePrimaryCtxRelease_v2(device: c_int) {
        Cuda.device(device - FIRST_DEVICE).map(drop)
    }

    fn cuCtxSynchronize() {
        STREAMS.all(Cuda.context()?).iter().try_for_each(|stream| stream.synchronize())
    }

    fn cuCtxGetCurrent(context: &mut usize) {
        Cuda.started().map(|()| *context = Cuda.current().map_or(0, |device| FIRST_CONTEXT + device))
    }

    fn cuCtxSetCurrent(context: usize) {
        let device = context.checked_sub(FIRST_CONTEXT).filter(|&device| device < SETTINGS.devices);
        Status::InvalidContext.unless(context == 0 || device.is_some(), "that is not a context")?;
        Cuda.select(device);
        Ok(())
    }
}
