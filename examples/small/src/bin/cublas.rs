//! cuBLAS multiplies views, between einkorn's kernels and with no wait.

use anyhow::{Result, ensure};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use einkorn::interop::external;
use einkorn::prelude::*;

fn main() -> Result<()> {
    // cudarc panics where a library is missing.
    Cuda::new(0)?;
    // SAFETY: NVIDIA's library is trusted to start up soundly.
    ensure!(unsafe { cudarc::cublas::sys::is_culib_present() }, "cuBLAS is not on the library path");

    let stream = CudaContext::new(0)?.new_stream()?;
    let blas = CudaBlas::new(stream.clone())?;
    let space = Cuda::adopt(stream.clone())?;

    // cuBLAS takes columns, which is the left layout.
    let (m, n, k) = (96, 64, 80);
    let matrix = |label, extents| View::<f64, 2, _>::zeros(&space, label, Shape::left(extents));
    let (mut a, mut b, mut c) = (matrix("a", [m, k])?, matrix("b", [k, n])?, matrix("c", [m, n])?);
    space.parallel_for("fill a", [0..m, 0..k], kernel!(|[i, l]| a[[i, l]] = (i + l) as f64))?;
    space.parallel_for("fill b", [0..k, 0..n], kernel!(|[l, j]| b[[l, j]] = f64::from(l <= j)))?;

    let [rows, columns, depth] = [m, n, k].map(|extent| extent as i32);
    let transa = CUBLAS_OP_N;
    let transb = CUBLAS_OP_N;
    let config = GemmConfig {
        transa,
        transb,
        m: rows,
        n: columns,
        k: depth,
        alpha: 1.0,
        lda: rows,
        ldb: depth,
        beta: 0.0,
        ldc: rows,
    };
    let product = c.view_mut();
    external(&space, "cublasDgemm", |call| {
        let (a, b) = (call.cuda_slice(&stream, &a)?, call.cuda_slice(&stream, &b)?);
        let mut c = call.cuda_slice_mut(&stream, product)?;
        // SAFETY: the extents and the leading dimensions are the views'.
        unsafe { blas.gemm(config, &a, &b, &mut c) }.map_err(einkorn::Error::foreign)
    })?;

    let error = kernel!(|[i, j]| (c[[i, j]] - ((j + 1) * i + j * (j + 1) / 2) as f64).abs());
    let error = space.parallel_reduce("check", [0..m, 0..n], Sum, error)?;
    ensure!(error == 0.0, "the product is off by {error}");
    println!("cuBLAS multiplied {m} by {k} and {k} by {n} on {space}");
    Ok(())
}
