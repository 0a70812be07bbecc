//! Interoperability with other GPU libraries and with your own kernels, by sharing a stream and device memory.
//!
//! | To | Use |
//! |---|---|
//! | run an execution space on your own stream or queue | `Cuda::adopt`, `Cuda::from_raw`, `Hip::from_raw`, `OpenCl::adopt` |
//! | give views to other code, such as cuBLAS | [`external`] |
//! | use a cudarc slice or an opencl3 buffer as a view | [`scope`] |
//! | use a CUDA or HIP device pointer as a view | [`wrap`] |
//!
//! Each of the three functions has an example, and the manual's page `einkorn::guide::interop` has more.

mod arena;
#[cfg(feature = "cuda")]
mod cuda;
mod external;
mod hip;
#[cfg(feature = "opencl")]
mod opencl;
mod wrap;

#[cfg(feature = "cuda")]
#[doc(no_inline)]
pub use cudarc;
#[cfg(feature = "opencl")]
#[doc(no_inline)]
pub use opencl3;

pub use self::external::{Address, External, external};
pub use self::wrap::{Scope, scope, wrap};

/// The error for a foreign object that belongs to another context than the space.
#[cfg(any(feature = "cuda", feature = "opencl"))]
fn require_context(space: &impl crate::ExecutionSpace, label: &str, context: usize) -> crate::Result<()> {
    if space.location().queue().is_some_and(|queue| queue.context() == context) {
        return Ok(());
    }
    Err(crate::Error::Unsupported {
        backend: space.info().backend.clone(),
        request: format!("share `{label}`"),
        reason: "the two are in different contexts; make the space with `adopt`".to_owned(),
    })
}
