//! The functions of AMD's runtime, which is loaded at its first use, so that a program starts without ROCm.

use std::ffi::{c_char, c_int, c_uint};
use std::path::PathBuf;

use einkorn_runtime::{Api, Failure, Function, Library, Search, function};

use crate::compiler::{HIPRTC, INSTALL};
use crate::sys::{self, hipDeviceProp_t};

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
        macro_rules! get {
            ($name:ident) => {{
                #[cfg(feature = "hip")]
                #[expect(unused_imports, reason = "checks the name")]
                use hip_sys::hiprt::$name;
                // SAFETY: each field has the parameters that hip_runtime_api.h declares for its function.
                unsafe { library.function(stringify!($name)) }?
            }};
        }
        Ok(Self {
            path: library.path().to_owned(),
            shared: Api {
                create_stream: get!(hipStreamCreateWithFlags),
                synchronize_stream: get!(hipStreamSynchronize),
                destroy_stream: get!(hipStreamDestroy),
                create_event: get!(hipEventCreateWithFlags),
                record_event: get!(hipEventRecord),
                query_event: get!(hipEventQuery),
                synchronize_event: get!(hipEventSynchronize),
                elapsed_time: get!(hipEventElapsedTime),
                destroy_event: get!(hipEventDestroy),
                wait_for_event: get!(hipStreamWaitEvent),
                allocate_managed: get!(hipMallocManaged),
                allocate: get!(hipMalloc),
                free: get!(hipFree),
                allocate_host: get!(hipHostMalloc),
                map_host: get!(hipHostGetDevicePointer),
                free_host: get!(hipHostFree),
                upload: get!(hipMemcpyHtoDAsync),
                download: get!(hipMemcpyDtoHAsync),
                copy: get!(hipMemcpyDtoDAsync),
                fill: get!(hipMemsetD8Async),
                load_module: get!(hipModuleLoadData),
                unload_module: get!(hipModuleUnload),
                find_kernel: get!(hipModuleGetFunction),
                kernel_attribute: get!(hipFuncGetAttribute),
                launch: get!(hipModuleLaunchKernel),
                begin_capture: get!(hipStreamBeginCapture),
                end_capture: get!(hipStreamEndCapture),
                destroy_graph: get!(hipGraphDestroy),
                instantiate: get!(hipGraphInstantiateWithFlags),
                launch_instance: get!(hipGraphLaunch),
                destroy_instance: get!(hipGraphExecDestroy),
                thread_local: sys::hipStreamCaptureModeThreadLocal,
                non_blocking: sys::hipStreamNonBlocking,
                mapped: sys::hipHostMallocMapped | sys::hipHostMallocCoherent,
                max_threads: sys::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                out_of_memory: sys::hipErrorOutOfMemory,
                untimed: sys::hipEventDisableTiming,
                not_ready: sys::hipErrorNotReady,
                attach_global: sys::hipMemAttachGlobal,
            },
            initialize: get!(hipInit),
            device_count: get!(hipGetDeviceCount),
            device_properties: get!(hipGetDeviceProperties),
            get_device: get!(hipGetDevice),
            set_device: get!(hipSetDevice),
            advise: get!(hipMemAdvise),
            status_name: get!(hipGetErrorName),
        })
    }

    pub fn describe(&self, failure: Failure) -> String {
        // SAFETY: the function takes any status, and returns a static string.
        unsafe { failure.describe((self.status_name.pointer)(failure.status)) }
    }
}
