//! A kernel that is already written in CUDA C runs on views, so that a program can move one kernel at a time.

use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use einkorn::interop::external;
use einkorn::prelude::*;

const SOURCE: &str = r#"
extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"#;

fn main() -> Result<()> {
    // cudarc panics where a library is missing.
    Cuda::new(0)?;
    // SAFETY: NVIDIA's library is trusted to start up soundly.
    let found = unsafe { cudarc::nvrtc::sys::is_culib_present() };
    ensure!(found, "NVRTC is not on the library path, where cudarc looks");

    let context = CudaContext::new(0)?;
    let saxpy = context.load_module(cudarc::nvrtc::compile_ptx(SOURCE)?)?.load_function("saxpy")?;
    let stream = context.new_stream()?;
    let space = Cuda::adopt(stream.clone())?;

    let n = 1000;
    let mut x = View::<f32, 1, _>::zeros(&space, "x", [n])?;
    let mut y = View::from_elem(&space, "y", [n], 1.0_f32)?;
    space.parallel_for("ramp", 0..n, kernel!(|i| x[i] = i as f32))?;

    let target = y.view_mut();
    external(&space, "saxpy", |call| {
        let (x, mut y) = (call.cuda_slice(&stream, &x)?, call.cuda_slice_mut(&stream, target)?);
        let count = n as i32;
        let a = 2.0_f32;
        let mut launch = stream.launch_builder(&saxpy);
        launch.arg(&count).arg(&a).arg(&x).arg(&mut y);
        // SAFETY: the arguments are the kernel's, and both slices have `n` elements.
        unsafe { launch.launch(LaunchConfig::for_num_elems(n as u32)) }.map_err(einkorn::Error::foreign)
    })?;

    let sum = space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| y[i]))?;
    ensure!(sum == (n * n) as f32, "the first {n} odd numbers sum to {sum}");
    println!("saxpy ran between two of einkorn's kernels on {space}");
    Ok(())
}
