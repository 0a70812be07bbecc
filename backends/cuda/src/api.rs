//! The functions of NVIDIA's driver, in the library that cudarc loads.

use std::ffi::{c_char, c_int, c_uint};
use std::ptr;

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUdevice_attribute, CUresult};
use einkorn_runtime::{Api, Failure, Library, Object, bind, call, function};

use crate::signature::check;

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
        // SAFETY: each field's type is checked against cudarc's.
        unsafe {
            let shared = bind!(library, check, Api {
                create_stream: cuStreamCreate,
                synchronize_stream: cuStreamSynchronize,
                destroy_stream: cuStreamDestroy_v2,
                create_event: cuEventCreate,
                record_event: cuEventRecord,
                query_event: cuEventQuery,
                synchronize_event: cuEventSynchronize,
                destroy_event: cuEventDestroy_v2,
                wait_for_event: cuStreamWaitEvent,
                allocate_managed: cuMemAllocManaged,
                allocate: cuMemAlloc_v2,
                free: cuMemFree_v2,
                allocate_host: cuMemHostAlloc,
                map_host: cuMemHostGetDevicePointer_v2,
                free_host: cuMemFreeHost,
                upload: cuMemcpyHtoDAsync_v2,
                download: cuMemcpyDtoHAsync_v2,
                copy: cuMemcpyDtoDAsync_v2,
                fill: cuMemsetD8Async,
                load_module: cuModuleLoadData,
                unload_module: cuModuleUnload,
                find_kernel: cuModuleGetFunction,
                kernel_attribute: cuFuncGetAttribute,
                launch: cuLaunchKernel,
                begin_capture: cuStreamBeginCapture_v2,
                end_capture: cuStreamEndCapture,
                destroy_graph: cuGraphDestroy,
                instantiate: cuGraphInstantiateWithFlags,
                launch_instance: cuGraphLaunch,
                destroy_instance: cuGraphExecDestroy;
                // Older drivers lack the `_v2` of the same type, which is all that cudarc has for CUDA 13.
                elapsed_time: library.function("cuEventElapsedTime")?,
                thread_local: sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL as c_uint,
                non_blocking: sys::CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint,
                mapped: sys::CU_MEMHOSTALLOC_DEVICEMAP,
                max_threads: sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as c_uint,
                out_of_memory: CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32,
                untimed: sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as c_uint,
                not_ready: CUresult::CUDA_ERROR_NOT_READY as u32,
                attach_global: sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as c_uint,
            });
            #[cfg(feature = "cuda-13000")]
            check!(shared.elapsed_time, cuEventElapsedTime_v2);
            Ok(bind!(library, check, Self {
                initialize: cuInit,
                version: cuDriverGetVersion,
                device_count: cuDeviceGetCount,
                device: cuDeviceGet,
                device_name: cuDeviceGetName,
                device_memory: cuDeviceTotalMem_v2,
                device_attribute: cuDeviceGetAttribute,
                retain_context: cuDevicePrimaryCtxRetain,
                get_context: cuCtxGetCurrent,
                set_context: cuCtxSetCurrent,
                set_kernel_attribute: cuFuncSetAttribute,
                status_name: cuGetErrorName;
                shared,
            }))
        }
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
