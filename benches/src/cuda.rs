//! Measurements that go to CUDA through cudarc alone.
//!
//! cudarc panics without a driver. These run only once einkorn has opened the same device.

use anyhow::{Result, ensure};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg, result};
use cudarc::nvrtc::Ptx;
use einkorn_bench::{Workload, median_seconds};

use einkorn_bench::program::Figures;

/// Microseconds to launch a triad of 1,024 elements, without and with a wait after each launch.
pub fn bare_launches(device: usize) -> Result<Figures> {
    const GRID: LaunchConfig =
        LaunchConfig { grid_dim: (4, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    let context = CudaContext::new(device)?;
    // SAFETY: all work is on one stream, which is idle before the buffers are dropped.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let triad =
        context.load_module(Ptx::from_src(include_str!("../peers/triad.ptx")))?.load_function("triad")?;
    let mut a = stream.alloc_zeros::<f64>(1024)?;
    let (b, c) = (stream.clone_htod(&[1.0_f64; 1024])?, stream.clone_htod(&[5.0_f64; 1024])?);

    let mut figures = Figures::new();
    for (name, wait) in [("cudarc launch", false), ("cudarc launch-and-wait", true)] {
        let seconds = median_seconds(Workload::For1k.batch(), |times| {
            for _ in 0..times {
                // SAFETY: the kernel takes three buffers, and each thread touches its own element of each.
                unsafe { stream.launch_builder(&triad).arg(&mut a).arg(&b).arg(&c).launch(GRID)? };
                if wait {
                    stream.synchronize()?;
                }
            }
            Ok(stream.synchronize()?)
        })?;
        figures.insert(name.to_owned(), seconds * 1e6);
    }
    let result = stream.clone_dtoh(&a)?;
    stream.synchronize()?;
    ensure!(result == [3.0; 1024], "the bare launch gave a wrong answer");
    Ok(figures)
}

/// The bytes of device memory that `work` takes and keeps, to the driver's granularity.
pub fn memory_kept(device: usize, work: impl FnOnce() -> Result<()>) -> Result<usize> {
    let context = CudaContext::new(device)?;
    let free = || context.bind_to_thread().and_then(|()| result::mem_get_info()).map(|(free, _)| free);
    let before = free()?;
    work()?;
    Ok(before.saturating_sub(free()?))
}
