//! Other libraries' memory as views.

use std::fmt;

use einkorn_core::internal::Handle;
use einkorn_core::{Element, ExecutionSpace, Result};
use einkorn_views::{Shape, View};

use super::arena::Arena;

/// What a driver's own allocations are aligned to.
const ALIGNMENT: usize = 16;

/// A view of memory that CUDA or HIP gave to other code. The shape is row-major unless it says otherwise.
///
/// Dropping the view waits for the work on it, and frees nothing.
///
/// # Safety
/// The space is CUDA's or HIP's, and the pointer is to memory of its context that covers the shape and holds valid
/// elements. Until the view is dropped the memory stays allocated, and other code uses it only through
/// [`external`](super::external). Earlier work on it has ended, or is on the space's own stream.
///
/// # Errors
/// If the pointer is misaligned, the strides overlap, or the space is the host.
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

/// Lets `work` use cudarc's slices or opencl3's buffers as views. It then waits for the space, and reports its fault.
pub fn scope<'v, E: ExecutionSpace, T>(
    space: &'v E,
    work: impl FnOnce(&Scope<'v, E>) -> Result<T>,
) -> Result<T> {
    let value = work(&Scope { space, views: Arena::default() })?;
    space.fence().map(|()| value)
}

/// What the closure of [`scope`](fn@scope) is given. The memory stays borrowed until all work on it has ended.
///
/// Each method takes a label and a shape, as [`ViewRef::new`](crate::ViewRef::new) does for a slice, and refuses memory
/// of another context than the space's.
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
