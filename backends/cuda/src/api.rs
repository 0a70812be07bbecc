//! The functions of NVIDIA's driver, in the library that cudarc loads.

use std::ffi::{c_char, c_int, c_uint};
use std::ptr;

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUdevice_attribute, CUresult};
use einkorn_runtime::{Api, Failure, Library, Object, call, function};

pub struct Cuda {
    pub shared: Api,
    pub initialize: function!(c_uint),
    pub version: function!(*mut c_int),
    pub device_count: function!(*mut c_int),
    pub device: function!(*mut CUdevice, c_int),
    pub device_name: function!(*mut c_char, c_int, CUdevice),
    pub device_memory: function!(*mut usize, CUdevice),
    pub device_attribute: function!(*mut c_int, CUdevice_attribute, CUdevice),
    pub retain_context: function!(*mut CUcontext, CUdevice),
    pub get_context: function!(*mut CUcontext),
    pub set_context: function!(CUcontext),
    pub set_kernel_attribute: function!(Object, c_uint, c_int),
    status_name: function!(u32, *mut *const c_char),
}

impl Cuda {
    /// Every function here is in CUDA 11.4, so cudarc's version pin has no bearing on them.
    pub fn load() -> Result<Self, String> {
        // SAFETY: NVIDIA's library is trusted to start up soundly. `culib` panics without this test.
        let library = unsafe { sys::is_culib_present().then(|| sys::culib()) };
        let library = library.ok_or("libcuda was not found; install NVIDIA's driver")?;
        Library::adopt(library, "libcuda", "cuInit")
            .and_then(|library| Self::bind(&library))
            .map_err(|reason| format!("{reason}; update NVIDIA's driver"))
    }

    fn bind(library: &Library) -> Result<Self, String> {
        macro_rules! get {
            ($name:ident) => {{
                #[expect(unused_imports, reason = "checks the name")]
                use sys::$name;
                // SAFETY: each field has the parameters that cudarc declares for its function.
                unsafe { library.function(stringify!($name)) }?
            }};
        }
        Ok(Self {
            shared: Api {
                create_stream: get!(cuStreamCreate),
                synchronize_stream: get!(cuStreamSynchronize),
                destroy_stream: get!(cuStreamDestroy_v2),
                create_event: get!(cuEventCreate),
                record_event: get!(cuEventRecord),
                query_event: get!(cuEventQuery),
                synchronize_event: get!(cuEventSynchronize),
                // SAFETY: it has the parameters of `cuEventElapsedTime_v2`, which older drivers lack.
                elapsed_time: unsafe { library.function("cuEventElapsedTime") }?,
                destroy_event: get!(cuEventDestroy_v2),
                wait_for_event: get!(cuStreamWaitEvent),
                allocate_managed: get!(cuMemAllocManaged),
                allocate: get!(cuMemAlloc_v2),
                free: get!(cuMemFree_v2),
                allocate_host: get!(cuMemHostAlloc),
                map_host: get!(cuMemHostGetDevicePointer_v2),
                free_host: get!(cuMemFreeHost),
                upload: get!(cuMemcpyHtoDAsync_v2),
                download: get!(cuMemcpyDtoHAsync_v2),
                copy: get!(cuMemcpyDtoDAsync_v2),
                fill: get!(cuMemsetD8Async),
                load_module: get!(cuModuleLoadData),
                unload_module: get!(cuModuleUnload),
                find_kernel: get!(cuModuleGetFunction),
                kernel_attribute: get!(cuFuncGetAttribute),
                launch: get!(cuLaunchKernel),
                begin_capture: get!(cuStreamBeginCapture_v2),
                end_capture: get!(cuStreamEndCapture),
                destroy_graph: get!(cuGraphDestroy),
                instantiate: get!(cuGraphInstantiateWithFlags),
                launch_instance: get!(cuGraphLaunch),
                destroy_instance: get!(cuGraphExecDestroy),
                thread_local: sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL as c_uint,
                non_blocking: sys::CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint,
                mapped: sys::CU_MEMHOSTALLOC_DEVICEMAP,
                max_threads: sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as c_uint,
                out_of_memory: CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32,
                untimed: sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as c_uint,
                not_ready: CUresult::CUDA_ERROR_NOT_READY as u32,
                attach_global: sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as c_uint,
            },
            initialize: get!(cuInit),
            version: get!(cuDriverGetVersion),
            device_count: get!(cuDeviceGetCount),
            device: get!(cuDeviceGet),
            device_name: get!(cuDeviceGetName),
            device_memory: get!(cuDeviceTotalMem_v2),
            device_attribute: get!(cuDeviceGetAttribute),
            retain_context: get!(cuDevicePrimaryCtxRetain),
            get_context: get!(cuCtxGetCurrent),
            set_context: get!(cuCtxSetCurrent),
            set_kernel_attribute: get!(cuFuncSetAttribute),
            status_name: get!(cuGetErrorName),
        })
    }

    pub fn describe(&self, failure: Failure) -> String {
        let mut name = ptr::null();
        // SAFETY: the call takes any status, and gives a static string or leaves the name null.
        unsafe {
            let _ = call!(self.status_name, failure.status, &mut name);
            failure.describe(name)
        }
    }
}
