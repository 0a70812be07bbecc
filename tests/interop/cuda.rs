//! cudarc. The emulator does a stream's work only when something waits for it, so a missing wait shows there.

use einkorn::Error;
use einkorn::interop::cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use einkorn::interop::cudarc::nvrtc::compile_ptx;
use einkorn::interop::{external, scope};
use einkorn::prelude::*;

use crate::{Outcome, assert_refused};

#[test]
#[ignore = "needs CUDA"]
fn slices_are_views_and_views_are_slices() -> Outcome {
    let own = Cuda::new(0)?;
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    for space in [Cuda::adopt(stream.clone())?, own] {
        let x = stream.clone_htod(&[0, 1, 2, 3, 4, 5, 6])?;
        let mut y = stream.alloc_zeros::<i32>(7)?;
        scope(&space, |scope| {
            // Neither slice begins where its allocation does.
            let x = scope.cuda_view("x", [2, 3], x.slice(1..))?;
            let mut y = scope.cuda_view_mut("y", [3, 2], y.slice_mut(1..))?;
            y.fill(10)?;
            space.parallel_for("turn", [0..3, 0..2], kernel!(|[i, j]| y[[i, j]] *= x[[j, i]]))
        })?;

        let mut z = View::from_elem(&space, "z", [9], -1)?;
        let middle = z.subview_mut(1..8)?;
        external(&space, "copy in", |call| {
            stream.memcpy_dtod(&y, &mut call.cuda_slice_mut(&stream, middle)?).map_err(Error::foreign)
        })?;
        assert_eq!(z.to_vec()?, [-1, 0, 10, 40, 20, 50, 30, 60, -1]);

        z.fill(5)?;
        let third = context.new_stream()?;
        let copy = external(&space, "copy out", |call| {
            third.clone_dtod(&call.cuda_slice(&stream, &z)?).map_err(Error::foreign)
        })?;
        z.fill(6)?;
        space.fence()?;
        let back = third.clone_dtoh(&copy)?;
        third.synchronize()?;
        assert_eq!(back, [5; 9]);

        let (evens, _) = z.interleave_mut(0)?;
        assert_refused(
            external(&space, "gaps", |call| call.cuda_slice_mut(&stream, evens).map(drop)),
            "it has gaps",
        );
    }
    assert_refused(Cuda::adopt(context.per_thread_stream()), "per-thread stream");
    Ok(())
}

#[test]
#[ignore = "needs CUDA"]
fn the_manuals_cuda_kernel_gives_what_its_port_does() -> Outcome {
    let page = include_str!("../../docs/guide/from-cuda.md");
    let source =
        page.split("```").find_map(|block| block.strip_prefix("cuda\n")).ok_or("no CUDA in the page")?;
    let context = CudaContext::new(0)?;
    let smooth = context.load_module(compile_ptx(source)?)?.load_function("smooth")?;
    let stream = context.new_stream()?;
    let ramp: Vec<_> = (0..1000_u16).map(f32::from).collect();
    let (x, mut y) = (stream.clone_htod(&ramp)?, stream.alloc_zeros::<f32>(1000)?);
    let size = LaunchConfig { grid_dim: (4, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the arguments are the kernel's, and both slices have 1000 elements.
    unsafe { stream.launch_builder(&smooth).arg(&1000_i32).arg(&x).arg(&mut y).launch(size) }?;
    let y = stream.clone_dtoh(&y)?;
    stream.synchronize()?;
    assert_eq!((y[256], y[999]), (256.0, 570.0));
    Ok(())
}
