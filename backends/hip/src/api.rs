//! The functions of AMD's runtime, which is loaded at its first use, so that a program starts without ROCm.

use std::ffi::{c_char, c_int, c_uint};
use std::path::PathBuf;

use einkorn_runtime::{Api, Failure, Function, Library, Search, bind, function};

use crate::compiler::{HIPRTC, INSTALL};
use crate::sys::{self, check, hipDeviceProp_t};

const RUNTIME: Search<'_> = Search {
    title: "libamdhip64",
    // Not the unversioned name, which may be HIP 5: hipRTC would then be handed that one's old compiler.
    files: &["libamdhip64.so.8", "libamdhip64.so.7", "libamdhip64.so.6"],
    symbol: "hipInit",
    variable: None,
    ..HIPRTC
};

pub struct Hip {
    pub path: PathBuf,
    pub shared: Api,
    pub initialize: function!(c_uint),
    pub device_count: function!(*mut c_int),
    pub device_properties: function!(*mut hipDeviceProp_t, c_int),
    pub get_device: function!(*mut c_int),
    pub set_device: function!(c_int),
    pub advise: function!(u64, usize, c_uint, c_int),
    status_name: Function<unsafe extern "C" fn(u32) -> *const c_char>,
}

impl Hip {
    pub fn load() -> Result<Self, String> {
        RUNTIME.find(|library| Self::bind(&library)).map_err(|reason| format!("{reason}; {INSTALL}"))
    }

    fn bind(library: &Library) -> Result<Self, String> {
        // SAFETY: each field has the type that hip_runtime_api.h declares, as the feature `hip` checks.
        unsafe {
            let shared = bind!(library, check, Api {
                create_stream: hipStreamCreateWithFlags,
                synchronize_stream: hipStreamSynchronize,
                destroy_stream: hipStreamDestroy,
                create_event: hipEventCreateWithFlags,
                record_event: hipEventRecord,
                query_event: hipEventQuery,
                synchronize_event: hipEventSynchronize,
                elapsed_time: hipEventElapsedTime,
                destroy_event: hipEventDestroy,
                wait_for_event: hipStreamWaitEvent,
                allocate_managed: hipMallocManaged,
                allocate: hipMalloc,
                free: hipFree,
                allocate_host: hipHostMalloc,
                map_host: hipHostGetDevicePointer,
                free_host: hipHostFree,
                upload: hipMemcpyHtoDAsync,
                download: hipMemcpyDtoHAsync,
                copy: hipMemcpyDtoDAsync,
                fill: hipMemsetD8Async,
                load_module: hipModuleLoadData,
                unload_module: hipModuleUnload,
                find_kernel: hipModuleGetFunction,
                kernel_attribute: hipFuncGetAttribute,
                launch: hipModuleLaunchKernel,
                begin_capture: hipStreamBeginCapture,
                end_capture: hipStreamEndCapture,
                destroy_graph: hipGraphDestroy,
                instantiate: hipGraphInstantiateWithFlags,
                launch_instance: hipGraphLaunch,
                destroy_instance: hipGraphExecDestroy;
                thread_local: sys::hipStreamCaptureModeThreadLocal,
                non_blocking: sys::hipStreamNonBlocking,
                mapped: sys::hipHostMallocMapped | sys::hipHostMallocCoherent,
                max_threads: sys::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                out_of_memory: sys::hipErrorOutOfMemory,
                untimed: sys::hipEventDisableTiming,
                not_ready: sys::hipErrorNotReady,
                attach_global: sys::hipMemAttachGlobal,
            });
            Ok(bind!(library, check, Self {
                initialize: hipInit,
                device_count: hipGetDeviceCount,
                device_properties: hipGetDeviceProperties,
                get_device: hipGetDevice,
                set_device: hipSetDevice,
                advise: hipMemAdvise,
                status_name: hipGetErrorName;
                path: library.path().to_owned(),
                shared,
            }))
        }
    }

    pub fn describe(&self, failure: Failure) -> String {
        // SAFETY: the function takes any status, and returns a static string.
        unsafe { failure.describe((self.status_name.pointer)(failure.status)) }
    }
}
