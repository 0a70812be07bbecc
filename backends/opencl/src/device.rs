//! The machine's OpenCL devices, and what the queues of each one share.

use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

use einkorn_core::internal::MAX_TEAM_SIZE;
use einkorn_core::{DeviceInfo, DeviceKind, Error, Result};
use once_cell::sync::{Lazy, OnceCell};
use opencl3::context::context::{create_context, release_context};
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};

use crate::api::{Owned, describe, failed};

const INSTALL: &str = "install your GPU maker's OpenCL driver, or PoCL for the CPU \
                       (`apt install pocl-opencl-icd`)";

pub struct Device {
    pub id: cl::Device,
    pub info: DeviceInfo,
    /// The versions of the platform, the device and its driver.
    pub versions: String,
    pub rounds_f32_division: bool,
    /// Bytes in the live buffers of all queues.
    pub allocated: AtomicU64,
    /// Why the device cannot run einkorn's kernels.
    obstacle: Option<String>,
    context: OnceCell<Arc<Owned>>,
    recent: Mutex<VecDeque<(Vec<u8>, Arc<Owned>)>>,
}

/// Made once, also because PoCL's first platform query is not thread-safe.
static DEVICES: Lazy<Result<Vec<Device>, String>> = Lazy::new(discover);

pub fn all(backend: &str) -> Result<&'static [Device]> {
    let devices = DEVICES
        .as_deref()
        .map_err(|reason| Error::Unavailable { backend: backend.to_owned(), reason: reason.clone() })?;
    einkorn_device::enter_driver(backend).map(|()| devices)
}

pub fn get(index: usize) -> Result<&'static Device> {
    let backend = format!("opencl:{index}");
    let devices = all(&backend)?;
    devices.get(index).ok_or_else(|| Error::Unavailable {
        backend,
        reason: format!("the last device is opencl:{}", devices.len() - 1),
    })
}

fn discover() -> Result<Vec<Device>, String> {
    let platforms = match get_platforms() {
        Ok(platforms) => platforms,
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(format!("the OpenCL library was not found; {INSTALL}"));
        }
        Err(status) => return Err(format!("{}; {INSTALL}", describe("clGetPlatformIDs", status))),
    };

    // One broken platform must not hide the devices of the others.
    let mut devices = Vec::new();
    let mut problem = "no OpenCL platform has a device".to_owned();
    for platform in platforms {
        let found = platform
            .get_devices(CL_DEVICE_TYPE_ALL)
            .and_then(|ids| ids.into_iter().map(|id| Device::query(platform, cl::Device::new(id))).collect());
        match found {
            Ok::<Vec<_>, _>(found) => devices.extend(found),
            Err(status) => problem = describe("a query of a platform's devices", status),
        }
    }
    if devices.is_empty() {
        return Err(format!("{problem}; {INSTALL}"));
    }

    devices.sort_by_key(|device| device.info.kind != DeviceKind::Gpu);
    for (index, device) in devices.iter_mut().enumerate() {
        device.info.backend = format!("opencl:{index}");
    }
    Ok(devices)
}

impl Device {
    /// The program of an image. Queues in the device's own context share the latest ones, since to load one takes
    /// milliseconds, and PoCL never frees all that it allocates for that.
    pub fn program(
        &self,
        context: &Arc<Owned>,
        image: &[u8],
        load: impl FnOnce() -> Result<Owned>,
    ) -> Result<Arc<Owned>> {
        const KEPT: usize = 64;
        if self.context.get().is_none_or(|own| !Arc::ptr_eq(own, context)) {
            return load().map(Arc::new);
        }
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, program)) = recent().iter().find(|(known, _)| known == image) {
            return Ok(Arc::clone(program));
        }
        let program = Arc::new(load()?);
        let mut recent = recent();
        recent.truncate(KEPT - 1);
        recent.push_front((image.to_owned(), Arc::clone(&program)));
        Ok(program)
    }

    fn query(platform: Platform, id: cl::Device) -> opencl3::Result<Self> {
        // Oclgrind claims every type at once.
        let kind = match id.dev_type()? & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) {
            CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
            CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
            _ => DeviceKind::Other,
        };
        let extensions = id.extensions()?;
        let has = |name: &str| extensions.split_whitespace().any(|extension| extension == name);
        let f32_config = id.single_fp_config()?;
        let rounds_f32_division = f32_config & cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let first_axis = id.max_work_item_sizes()?.first().copied().unwrap_or(1);
        let language = id.opencl_c_version()?;

        let mut info = DeviceInfo::new("opencl", id.name()?.trim(), kind);
        info.architecture = language.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
        info.compute_units = id.max_compute_units()?.max(1) as usize;
        info.max_team_size = id.max_work_group_size()?.min(first_axis).clamp(1, MAX_TEAM_SIZE);
        info.team_memory = id.local_mem_size()? as usize;
        info.memory = Some(id.global_mem_size()?);
        info.max_allocation = Some(id.max_mem_alloc_size()?);
        info.concurrent_queues = true;
        // Coarse-grained memory would have to be mapped and unmapped around each use by the host.
        // Any view may be used atomically.
        let shared = cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER | cl::CL_DEVICE_SVM_ATOMICS;
        info.unified_memory = id.svm_mem_capability() & shared == shared;
        info.f64 = has("cl_khr_fp64");
        info.atomics_64 = has("cl_khr_int64_base_atomics");
        info.exact_f32 = rounds_f32_division && f32_config & cl::CL_FP_DENORM != 0;

        let obstacle = if !id.available()? {
            Some("is busy or switched off".to_owned())
        } else if !id.compiler_available()? {
            Some("has no OpenCL C compiler".to_owned())
        } else if matches!(info.architecture.as_str(), "OpenCL C 1.0" | "OpenCL C 1.1") {
            Some(format!("has {}, and einkorn needs 1.2", info.architecture))
        } else if !id.endian_little()? {
            Some("is big-endian, and the host is not".to_owned())
        } else if id.profile()? != "FULL_PROFILE" && !has("cles_khr_int64") {
            Some("has no 64-bit integers".to_owned())
        } else {
            None
        };

        Ok(Self {
            versions: format!("{}; {}; {}", platform.version()?, id.version()?, id.driver_version()?),
            id,
            info,
            rounds_f32_division,
            allocated: AtomicU64::new(0),
            obstacle,
            context: OnceCell::new(),
            recent: Mutex::default(),
        })
    }

    /// Refuses a device that cannot run einkorn's kernels.
    pub fn require_usable(&self) -> Result<()> {
        self.obstacle.as_ref().map_or(Ok(()), |obstacle| {
            Err(Error::Unavailable {
                backend: self.info.backend.clone(),
                reason: format!("{} {obstacle}; choose another device", self.info.name),
            })
        })
    }

    /// The context that all of einkorn's own queues share. It lasts as long as the process.
    pub fn context(&self) -> Result<Arc<Owned>> {
        self.require_usable()?;
        let create = || {
            let context = create_context(&[self.id.id()], ptr::null(), None, ptr::null_mut())
                .map_err(failed(&self.info, "clCreateContext"))?;
            // SAFETY: the context is new.
            Ok(Arc::new(unsafe { Owned::new(context, release_context) }))
        };
        self.context.get_or_try_init(create).cloned()
    }
}
