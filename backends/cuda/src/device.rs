//! The machine's CUDA devices and their primary contexts.

use std::ffi::{CStr, c_int};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::{CUcontext, CUdevice, CUresult};
use einkorn_core::{DeviceInfo, DeviceKind, Error, Result};
use einkorn_device::Dialect;
use einkorn_runtime::{Api, Context, Failure, Object, Startup, call};

use crate::api::Cuda;
use crate::compiler::Target;

/// The initialised driver.
pub struct Machine {
    cuda: Cuda,
    /// The major version of the newest CUDA that the driver runs.
    version: c_int,
    pub count: usize,
}

pub static MACHINE: Startup<Machine> = Startup::new(start);

fn start() -> Result<Machine, String> {
    const NO_DEVICE: u32 = CUresult::CUDA_ERROR_NO_DEVICE as u32;
    const STUB: u32 = CUresult::CUDA_ERROR_STUB_LIBRARY as u32;

    let cuda = Cuda::load()?;
    let mut version = 0;
    let mut count = 0;
    // SAFETY: the calls only write the two numbers.
    let started = unsafe {
        call!(cuda.initialize, 0)
            .and_then(|()| call!(cuda.version, &mut version))
            .and_then(|()| call!(cuda.device_count, &mut count))
    };
    match started {
        Ok(()) if count > 0 => Ok(Machine { cuda, version: version / 1000, count: count as usize }),
        Ok(()) | Err(Failure { status: NO_DEVICE, .. }) => {
            Err("NVIDIA's driver sees no device; check nvidia-smi and CUDA_VISIBLE_DEVICES".to_owned())
        }
        Err(Failure { status: STUB, .. }) => Err("the libcuda that was found is the toolkit's stub; \
             install NVIDIA's driver, and take the `stubs` folder off the library path"
            .to_owned()),
        Err(failure) => Err(format!("{}; check that nvidia-smi works", cuda.describe(failure))),
    }
}

pub struct Device {
    cuda: &'static Cuda,
    id: CUdevice,
    pub info: DeviceInfo,
    pub target: Target,
}

impl Device {
    pub fn new(index: usize) -> Result<Self> {
        let backend = format!("cuda:{index}");
        let machine = MACHINE.get(&backend)?;
        let device = if index < machine.count {
            Self::query(machine, index, &backend).map_err(|failure| machine.cuda.describe(failure))
        } else {
            Err(format!("the last device is cuda:{}", machine.count - 1))
        };
        device.map_err(|reason| Error::Unavailable { backend, reason })
    }

    fn query(machine: &'static Machine, index: usize, backend: &str) -> Result<Self, Failure> {
        let cuda = &machine.cuda;
        let mut id = 0;
        let mut name = [0_u8; 256];
        let mut memory = 0;
        // SAFETY: the calls only write these three, and the name within the length given.
        unsafe {
            call!(cuda.device, &mut id, index as c_int)?;
            call!(cuda.device_name, name.as_mut_ptr().cast(), name.len() as c_int - 1, id)?;
            call!(cuda.device_memory, &mut memory, id)?;
        }
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the call only writes `value`.
            unsafe { call!(cuda.device_attribute, &mut value, attribute, id) }.map(|()| value.max(0))
        };
        let capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let wave_width = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)? as usize;

        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let mut info = DeviceInfo::new(backend, name, DeviceKind::Gpu);
        info.architecture = format!("sm_{capability}");
        info.compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
        info.wave_width = Some(wave_width);
        info.max_team_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize;
        info.team_memory = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?
            .max(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?)
            as usize;
        info.concurrent_queues = true;
        // Without this, the host may touch no managed memory while any kernel runs.
        info.unified_memory = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
        info.memory = Some(memory as u64);
        info.max_allocation = info.memory;
        Ok(Self { cuda, id, info, target: Target { capability, wave_width, driver: Some(machine.version) } })
    }

    /// The context that the CUDA runtime and cudarc use too. As with the runtime, it lasts as long
    /// as the process: making it again would take a quarter of a second.
    pub fn primary_context(&self) -> Result<CudaContext> {
        let cuda = self.cuda;
        let mut context = ptr::null_mut();
        // SAFETY: the call only writes `context`.
        unsafe { call!(cuda.retain_context, &mut context, self.id) }.map_err(|failure| {
            Error::Unavailable {
                backend: self.info.backend.clone(),
                reason: format!(
                    "{}; check in nvidia-smi that the device is free for use",
                    cuda.describe(failure)
                ),
            }
        })?;
        Ok(self.context(context, None))
    }

    pub fn context(&self, context: CUcontext, owner: Option<Owner>) -> CudaContext {
        CudaContext { cuda: self.cuda, context, _owner: owner }
    }
}

/// What keeps another library's context and stream alive.
pub type Owner = Arc<dyn Send + Sync>;

#[derive(Clone)]
pub struct CudaContext {
    cuda: &'static Cuda,
    context: CUcontext,
    _owner: Option<Owner>,
}

// SAFETY: a CUDA context may be current in any number of threads.
unsafe impl Send for CudaContext {}
// SAFETY: as for `Send`.
unsafe impl Sync for CudaContext {}

// SAFETY: the functions are the driver's, and act on the current context.
unsafe impl Context for CudaContext {
    const DIALECT: Dialect = Dialect::Cuda;

    fn api(&self) -> &Api {
        &self.cuda.shared
    }

    #[inline]
    fn bind(&self) -> Result<(), Failure> {
        let mut current = ptr::null_mut();
        // SAFETY: the call only writes `current`.
        unsafe { call!(self.cuda.get_context, &mut current) }?;
        // SAFETY: the context is retained for good, or by its owner.
        if current == self.context { Ok(()) } else { unsafe { call!(self.cuda.set_context, self.context) } }
    }

    unsafe fn allow_shared(&self, kernel: Object, limit: usize) -> Result<(), Failure> {
        /// What every kernel may have unasked.
        const USUAL: usize = 48 << 10;
        const OWN: u32 = CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as u32;
        const DYNAMIC: u32 = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as u32;
        if limit <= USUAL {
            return Ok(());
        }
        let mut own = 0;
        // SAFETY: the kernel is loaded, and the first call only writes `own`.
        unsafe {
            call!(self.cuda.shared.kernel_attribute, &mut own, OWN, kernel)?;
            call!(self.cuda.set_kernel_attribute, kernel, DYNAMIC, limit as c_int - own)
        }
    }

    fn id(&self) -> usize {
        self.context.addr()
    }

    fn describe(&self, failure: Failure) -> String {
        self.cuda.describe(failure)
    }
}
