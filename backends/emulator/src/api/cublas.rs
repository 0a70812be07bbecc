//! One product of cuBLAS, which has its place in a stream as the real one does.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use super::common::queue;
use crate::Vendor::Cuda;
use crate::memory::pointer;
use crate::status::Status;
use crate::stream::Work;

export! {
    // A handle holds only its stream.
    fn cublasCreate_v2(handle: &mut MaybeUninit<Box<u64>>) {
        handle.write(Box::new(0));
        Ok(())
    }

    fn cublasSetStream_v2(handle: &mut u64, stream: u64) {
        *handle = stream;
        Ok(())
    }

    fn cublasDestroy_v2(_handle: Box<u64>) {
        Ok(())
    }

    fn cublasDgemm_v2(
        handle: &u64, turn_a: c_int, turn_b: c_int, m: c_int, n: c_int, k: c_int, alpha: &f64, a: u64, lda: c_int,
        b: u64, ldb: c_int, beta: &f64, c: u64, ldc: c_int,
    ) {
        let plain = (turn_a, turn_b, *beta) == (0, 0, 0.0) && lda >= m && ldb >= k && ldc >= m;
        Status::InvalidValue.unless(plain, "the emulator only sets C to alpha A B, in columns that do not overlap")?;
        let at = |matrix, lead: c_int, i: c_int, j: c_int| pointer(matrix + 8 * (i + j * lead) as u64).cast::<f64>();
        let alpha = *alpha;
        let multiply = move || {
            for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
                // SAFETY: the caller vouches for the extents, and the stream holds the memory.
                unsafe { *at(c, ldc, i, j) = alpha * (0..k).map(|l| *at(a, lda, i, l) * *at(b, ldb, l, j)).sum::<f64>() };
            }
        };
        // SAFETY: there is no range on the host.
        unsafe { queue(Cuda.context()?, *handle, Work::Call(Box::new(multiply)), &[a, b, c], 0) }
    }
}
