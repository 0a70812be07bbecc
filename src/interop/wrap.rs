//! Other libraries' memory as views.

use std::fmt;

use einkorn_core::internal::Handle;
use einkorn_core::{Element, ExecutionSpace, Result};
use einkorn_views::{Shape, View};

use super::arena::Arena;

/// What a driver's own allocations are aligned to.
const ALIGNMENT: usize = 16;

/// Wraps a CUDA or HIP device pointer as a view, without a copy and without taking ownership.
///
/// The shape is row-major unless it says otherwise. Dropping the view waits for the work on it, and frees nothing.
///
/// # Errors
/// Returns an error if the pointer is misaligned, the strides overlap, or the space is the host.
///
/// # Safety
/// The space is CUDA's or HIP's, and the pointer is to memory of its context that covers the shape and holds valid
/// elements. Until the view is dropped the memory stays allocated, and other code uses it only through
/// [`external`](super::external). Earlier work on it has ended, or is on the space's own stream.
///
/// # Examples
/// ```no_run
/// # use einkorn::prelude::*;
/// # fn allocate_with_hip_malloc(_: usize) -> *mut f32 { std::ptr::null_mut() }
/// let space = Hip::new(0)?;
/// let pointer = allocate_with_hip_malloc(6);
/// // SAFETY: the pointer is to six floats on device 0, which nothing else uses meanwhile.
/// let mut a = unsafe { einkorn::interop::wrap(&space, "a", [2, 3], pointer)? };
/// a.fill(1.0)?;
/// assert_eq!(a.to_vec()?, [1.0; 6]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub unsafe fn wrap<T: Element, const R: usize, E: ExecutionSpace>(
    space: &E,
    label: &str,
    shape: impl Into<Shape<R>>,
    pointer: *mut T,
) -> Result<View<T, R, E::Memory>> {
    // SAFETY: the caller's promises.
    unsafe { View::__foreign(space, label, shape.into(), place(pointer.expose_provenance() as u64), None) }
}

/// An address as a buffer and an offset, since einkorn's copies choose their word by the offset.
pub(super) fn place(address: u64) -> (Handle, usize) {
    let offset = address % ALIGNMENT as u64;
    (Handle(address - offset), offset as usize)
}

/// Lets `work` use cudarc's slices or opencl3's buffers as views, without a copy and without `unsafe`.
///
/// When the closure has returned, this waits for the space, and reports any fault of its kernels.
///
/// # Examples
/// ```no_run
/// # use einkorn::prelude::*;
/// # #[cfg(feature = "cuda")] {
/// use einkorn::interop::cudarc::driver::CudaContext;
///
/// let stream = CudaContext::new(0)?.new_stream()?;
/// let mut slice = stream.alloc_zeros::<i32>(3)?;
/// let space = Cuda::adopt(stream.clone())?;
/// einkorn::interop::scope(&space, |scope| scope.cuda_view_mut("x", [3], slice.as_view_mut())?.fill(7))?;
/// assert_eq!(stream.clone_dtoh(&slice)?, [7, 7, 7]);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn scope<'v, E: ExecutionSpace, T>(
    space: &'v E,
    work: impl FnOnce(&Scope<'v, E>) -> Result<T>,
) -> Result<T> {
    let value = work(&Scope { space, views: Arena::default() })?;
    space.fence().map(|()| value)
}

/// Turns another library's memory into views, within the closure of [`scope`](fn@scope).
///
/// The memory stays borrowed until all work on it has ended. Each method takes a label and a shape, as
/// [`ViewRef::new`](crate::ViewRef::new) does for a slice. It refuses memory from another context than the space's.
#[cfg_attr(not(any(feature = "cuda", feature = "opencl")), expect(dead_code))]
pub struct Scope<'v, E: ExecutionSpace> {
    pub(super) space: &'v E,
    pub(super) views: Arena<'v>,
}

impl<E: ExecutionSpace> fmt::Debug for Scope<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(self.space).finish()
    }
}
