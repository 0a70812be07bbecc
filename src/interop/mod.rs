//! Sharing a device's queue and memory with other libraries and with your own kernels.
//!
//! | To | Use |
//! |---|---|
//! | run a space on your stream or queue | `Cuda::adopt`, `Cuda::from_raw`, `Hip::from_raw`, `OpenCl::adopt` |
//! | give views to other code | [`external`] |
//! | see a cudarc slice or an opencl3 buffer as a view | [`scope`] |
//! | see a CUDA or HIP pointer as a view | [`wrap`] |
//!
//! The `einkorn::guide::interop` page has examples.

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
