//! A driver behind a few safe-looking calls, for kernels that are written by hand.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use bytemuck::Pod;
use einkorn_core::{DeviceInfo, Result};
use einkorn_device::{Dialect, Driver, Handle, Placement, Source};

use crate::harness::Case;

#[derive(Clone, Copy)]
pub struct Backend {
    pub name: &'static str,
    pub count: fn() -> Result<usize>,
    pub info: fn(usize) -> Result<DeviceInfo>,
    pub open: fn(usize) -> Result<Box<dyn Driver>>,
}

macro_rules! backend {
    ($name:literal, $library:ident) => {
        Backend { name: $name, count: $library::count, info: $library::info, open: $library::open }
    };
}

pub const OPENCL: Backend = backend!("opencl", einkorn_opencl);
pub const CUDA: Backend = backend!("cuda", einkorn_cuda);
pub const HIP: Backend = backend!("hip", einkorn_hip);

/// The backends that the emulator imitates.
pub const IMITATED: &[Backend] = &[CUDA, HIP];

/// One case for each driver and wave width that the emulator has.
pub fn on_each_emulator(
    group: &str,
    (name, body): (&str, impl Fn(Backend) + Copy + Send + 'static),
) -> Vec<Case> {
    let machines = [(CUDA, "32"), (HIP, "32"), (HIP, "64")];
    let case = |(backend, wave): (Backend, &str)| {
        Case::new(format!("{group}::{}{wave}::{name}", backend.name), move || body(backend))
            .on_emulator()
            .env("EINKORN_SHIM_WAVE", wave)
    };
    machines.map(case).into()
}

const OPENCL_PRELUDE: &str = "
#define KERNEL __kernel void
#define GLOBAL __global
#define INDEX get_global_id(0)
typedef ulong u64;
";

const CUDA_PRELUDE: &str = r#"
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
typedef unsigned long long u64;
"#;

/// The text of a kernel with the buffers `x` and `y` of one type, and the number `p.n`.
pub fn kernel_text(dialect: Dialect, element: &str, body: &str) -> String {
    let prelude = if dialect == Dialect::OpenCl { OPENCL_PRELUDE } else { CUDA_PRELUDE };
    let waves = match dialect {
        Dialect::Cuda => "#define WAVE(name, ...) name##_sync(~0u, __VA_ARGS__)",
        _ => "#define WAVE(name, ...) name(__VA_ARGS__)",
    };
    format!(
        "{prelude}{waves}\ntypedef struct {{ u64 n; }} P;\n\
         KERNEL ek_main(GLOBAL {element}* x, GLOBAL {element}* y, P p) {{\n{body}\n}}\n"
    )
}

pub fn bytes_of<T: Pod>(values: &[T]) -> &[MaybeUninit<u8>] {
    // SAFETY: any bytes may be read as possibly uninitialised ones.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Each test keeps its ranges in bounds and matches its arguments to its kernels, except where it
/// means to show that the emulator catches a fault.
pub struct Fixture(pub Box<dyn Driver>);

impl Fixture {
    pub fn new(backend: Backend) -> Self {
        Self((backend.open)(0).unwrap())
    }

    pub fn wave(&self) -> usize {
        self.0.info().wave_width.unwrap()
    }

    pub fn load(&self, source: &Source<'_>) -> Handle {
        let image = self.0.compile(source).unwrap();
        // SAFETY: the image is this driver's.
        unsafe { self.0.load(&image, &["ek_main"]) }.unwrap()[0]
    }

    pub fn kernel(&self, element: &str, body: &str) -> Handle {
        self.load(&Source::new("test", &kernel_text(self.0.dialect(), element, body)))
    }

    pub fn allocate(&self, bytes: usize) -> Handle {
        self.0.allocate(bytes, Placement::Device).unwrap().unwrap()
    }

    pub fn free(&self, buffer: Handle) {
        // SAFETY: see the type.
        unsafe { self.0.free(buffer) }
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Handle {
        let buffer = self.allocate(size_of_val(values));
        self.write(buffer, 0, values).unwrap();
        buffer
    }

    pub fn write<T: Pod>(&self, to: Handle, offset: usize, values: &[T]) -> Result<()> {
        // SAFETY: see the type.
        unsafe { self.0.write(to, offset, bytes_of(values)) }
    }

    pub fn read<T: Pod>(&self, from: Handle, offset: usize, length: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); length];
        let bytes = ptr::slice_from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(&values[..]));
        // SAFETY: see the type. Any bytes make a `T`.
        unsafe { self.0.read(&mut *bytes, from, offset) }.map(|()| values)
    }

    pub fn launch(
        &self,
        kernel: Handle,
        [blocks, threads]: [u32; 2],
        buffers: [Handle; 2],
        n: u64,
    ) -> Result<()> {
        // SAFETY: see the type.
        unsafe {
            self.0.launch(kernel, einkorn_device::Dimensions::new(blocks, threads), &buffers, bytes_of(&[n]))
        }
    }

    /// Runs a kernel on zeroed buffers of a word for each thread, and returns `y`.
    pub fn run(&self, grid: [u32; 2], body: &str) -> Result<Vec<u64>> {
        self.run_with_shared(grid, 0, body)
    }

    /// Likewise, with this many bytes of dynamic shared memory. It does not suit OpenCL.
    pub fn run_with_shared(&self, grid: [u32; 2], bytes: u32, body: &str) -> Result<Vec<u64>> {
        let zeros = vec![0_u64; (grid[0] * grid[1]) as usize];
        let [x, y] = [(); 2].map(|()| self.upload(&zeros));
        let mut dimensions = einkorn_device::Dimensions::new(grid[0], grid[1]);
        dimensions.shared_bytes = bytes;
        // SAFETY: see the type.
        unsafe { self.0.launch(self.kernel("u64", body), dimensions, &[x, y], bytes_of(&[0_u64])) }?;
        self.read(y, 0, zeros.len())
    }
}
