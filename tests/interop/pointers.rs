//! Raw pointers and streams, in CUDA and in HIP.

use std::ffi::c_void;

use einkorn::Graph;
use einkorn::interop::{external, wrap};
use einkorn::prelude::*;

use crate::{Outcome, assert_refused};

/// One space plays the other library, and `adopt` makes a second on its stream.
fn share<E: ExecutionSpace>(owner: &E, adopt: impl Fn(*mut c_void) -> einkorn::Result<E>) -> Outcome {
    let mut memory = View::<u16, 1, _>::zeros(owner, "memory", [8])?;
    let mut graph = Graph::new();
    graph.run(owner, || {
        memory.fill(3)?;
        let middle = memory.subview_mut(1..7)?;
        external(owner, "share", |call| {
            let space = adopt(call.queue())?;
            let pointer = call.write(middle)?.pointer();
            // SAFETY: the pointer is to six elements, and earlier work on them is on the space's stream.
            let mut x = unsafe { wrap(&space, "x", Shape::left([2, 3]), pointer) }?;
            space.parallel_for("add", [0..2, 0..3], kernel!(|[i, j]| x[[i, j]] += (10 * i + j) as u16))?;
            // SAFETY: it is refused before any use.
            assert_refused(unsafe { wrap(&space, "odd", [1], pointer.cast::<u32>()) }, "not a multiple of 4");
            Ok(())
        })?;
        memory.subview_mut(..2)?.fill(9)
    })?;
    assert_eq!(memory.to_vec()?, [9, 9, 13, 4, 14, 5, 15, 3]);
    Ok(())
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs CUDA"]
fn cuda() -> Outcome {
    let owner = Cuda::new(0)?;
    let context = einkorn::interop::cudarc::driver::CudaContext::new(0)?;
    // SAFETY: the owner's stream is in the primary context, and outlives the closure that is given it.
    share(&owner, |stream| unsafe { Cuda::from_raw(0, context.cu_ctx().cast(), stream) })
}

#[test]
#[ignore = "needs HIP"]
fn hip() -> Outcome {
    // SAFETY: the owner's stream outlives the closure that is given it.
    share(&Hip::new(0)?, |stream| unsafe { Hip::from_raw(0, stream) })
}
