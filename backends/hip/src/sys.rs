//! What einkorn needs of `hip_runtime_api.h`, so that a program builds without ROCm.
//!
//! The feature `hip` checks all of it against hip-sys at compile time.
#![expect(non_upper_case_globals, non_snake_case, reason = "the names are HIP's")]

use std::ffi::{c_char, c_int};

macro_rules! constants {
    ($($($enum:ident)? :: $name:ident = $value:literal;)*) => {$(
        pub const $name: u32 = $value;
        #[cfg(feature = "hip")]
        const _: () = assert!($name == hip_sys::hiprt$(::$enum)?::$name as u32);
    )*};
}

constants! {
    ::hipEventDisableTiming = 2;
    ::hipHostMallocCoherent = 0x4000_0000;
    ::hipHostMallocMapped = 2;
    ::hipMemAttachGlobal = 1;
    ::hipStreamNonBlocking = 1;
    hipError_t::hipErrorOutOfMemory = 2;
    hipError_t::hipErrorNoDevice = 100;
    hipError_t::hipErrorInvalidDevice = 101;
    hipError_t::hipErrorNotReady = 600;
    hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
    hipMemoryAdvise::hipMemAdviseSetCoarseGrain = 100;
    hipStreamCaptureMode::hipStreamCaptureModeThreadLocal = 1;
}

/// Checks a function against hip-sys' namesake. The closure is never called, so the symbol is not linked.
macro_rules! check {
    ($function:expr, $name:ident) => {
        #[cfg(feature = "hip")]
        let _ = || $function.check_foreign($crate::sys::Amd, hip_sys::hiprt::$name);
    };
}
pub(crate) use check;

#[cfg(feature = "hip")]
pub struct Amd;

#[cfg(feature = "hip")]
const _: () = {
    use std::ffi::c_void;

    use einkorn_runtime::{Object, stands_for};
    use hip_sys::hiprt::*;

    stands_for! {
        Amd;
        u32 => hipError_t, hipFunction_attribute, hipMemoryAdvise, hipStreamCaptureMode;
        Object => hipEvent_t, hipFunction_t, hipGraph_t, hipGraphExec_t, hipModule_t, hipStream_t;
        // A device address.
        u64 => *mut c_void, *const c_void;
        // The source of an upload, which HIP only reads.
        *const c_void => *mut c_void;
        self::hipDeviceProp_t => hipDeviceProp_t;
    }
};

/// The layout of HIP 5, which the symbol `hipGetDeviceProperties` keeps. Fields that einkorn does not read are gaps.
#[repr(C)]
pub struct hipDeviceProp_t {
    pub name: [c_char; 256],
    pub totalGlobalMem: usize,
    pub sharedMemPerBlock: usize,
    _registers: c_int,
    pub warpSize: c_int,
    pub maxThreadsPerBlock: c_int,
    _extents_and_clocks: [c_int; 13],
    pub multiProcessorCount: c_int,
    _caches_and_bus: [c_int; 14],
    pub gcnArchName: [c_char; 256],
    _textures_and_launches: [c_int; 30],
    pub managedMemory: c_int,
    _direct_access: c_int,
    pub concurrentManagedAccess: c_int,
    _pageable_access: [c_int; 2],
}

#[cfg(feature = "hip")]
const _: () = {
    use std::mem::offset_of;

    use hip_sys::hiprt::hipDeviceProp_t as Theirs;

    macro_rules! same {
        ($($field:ident),*) => {$(
            assert!(offset_of!(hipDeviceProp_t, $field) == offset_of!(Theirs, $field));
            let _same_type = |ours: &mut hipDeviceProp_t, theirs: &Theirs| ours.$field = theirs.$field;
        )*};
    }
    assert!(align_of::<hipDeviceProp_t>() == align_of::<Theirs>());
    same!(name, totalGlobalMem, sharedMemPerBlock, warpSize, maxThreadsPerBlock, multiProcessorCount);
    same!(gcnArchName, managedMemory, concurrentManagedAccess);
};
