//! Other code's work on a space's queue.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use einkorn_core::internal::{Argument, DeviceBuffer, Native, Placement, Queue, Value};
use einkorn_core::observe::internal::watch;
use einkorn_core::observe::{Activity, Kind};
use einkorn_core::{Element, ExecutionSpace, Result};
use einkorn_views::{View, ViewMut};

use super::arena::Arena;

/// Passes views to another library or to a kernel of your own, as one step of the space's work.
///
/// In `work`, ask for each view's address, and put your calls on the stream that [`External::queue`] gives. They then
/// run after all earlier work on those views and before all later work, on any queue. The host does not wait.
///
/// On a host space the addresses are plain pointers, and the work must end within the closure. To return the other
/// code's errors, wrap them with [`Error::foreign`](crate::Error::foreign).
///
/// # Errors
/// Returns the error of `work`. It also fails if the space has a third party's driver that does not expose its queue.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Rayon::new();
/// # unsafe extern "C" fn negate(x: *mut f64, n: usize, stride: usize) {
/// #     (0..n).for_each(|i| unsafe { *x.add(i * stride) *= -1.0 });
/// # }
/// let mut a = View::from_slice(&space, "a", [2, 2], &[1.0, 2.0, 3.0, 4.0])?;
/// let column = a.subview_mut((.., 1))?;
/// let len = column.len();
/// let [stride] = column.strides();
/// einkorn::interop::external(&space, "negate", |call| {
///     let x = call.write(column)?;
///     // SAFETY: the function changes these elements, and no others.
///     Ok(unsafe { negate(x.pointer(), len, stride) })
/// })?;
/// assert_eq!(a.to_vec()?, [1.0, -2.0, 3.0, -4.0]);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn external<'v, E: ExecutionSpace, T>(
    space: &'v E,
    label: &str,
    work: impl FnOnce(&External<'v, E>) -> Result<T>,
) -> Result<T> {
    let info = space.info();
    watch(
        || Activity::new(Kind::External, label, &info.backend).moving(0, !info.is_host()),
        || {
            let device = space
                .location()
                .queue()
                .map(|queue| Ok((Arc::clone(queue), queue.open_native()?)))
                .transpose()?;
            let mut call = External { space, device, uses: RefCell::default(), lent: Arena::default() };
            let outcome = work(&call);
            let closed = call.close();
            outcome.and_then(|value| closed.map(|()| value))
        },
    )
}

/// The stream and the views' addresses, as the closure of [`external`] is given them.
///
/// The views stay borrowed until the closure has returned.
pub struct External<'v, E: ExecutionSpace> {
    pub(super) space: &'v E,
    pub(super) device: Option<(Arc<dyn Queue>, Native)>,
    /// Each buffer, and whether it is written.
    uses: RefCell<Vec<(&'v DeviceBuffer, bool)>>,
    pub(super) lent: Arena<'v>,
}

impl<'v, E: ExecutionSpace> External<'v, E> {
    /// Returns the space's `CUstream`, `hipStream_t` or `cl_command_queue`. On the host it returns null.
    ///
    /// The stream's CUDA context, or its HIP device, is current in this thread.
    pub fn queue(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(
            self.device.as_ref().map_or(0, |(_, native)| native.queue.0 as usize),
        )
    }

    /// Returns the address of a view, for work that only reads it. The work must respect the view's `strides`.
    ///
    /// # Errors
    /// Returns an error if the space's kernels could not use the view.
    pub fn read<T: Element, const R: usize>(&self, view: &'v View<T, R, E::Memory>) -> Result<Address<T>> {
        // SAFETY: the view is borrowed for `'v`.
        unsafe { self.address(view, false) }
    }

    /// Returns the address of a view, for work that writes it. It is otherwise like [`read`](Self::read).
    pub fn write<T: Element, const R: usize>(
        &self,
        view: ViewMut<'v, T, R, E::Memory>,
    ) -> Result<Address<T>> {
        // SAFETY: the view is borrowed for `'v`.
        unsafe { self.address(&view, true) }
    }

    /// # Safety
    /// The view's buffer lives for `'v`.
    unsafe fn address<T: Element, const R: usize>(
        &self,
        view: &View<T, R, E::Memory>,
        writes: bool,
    ) -> Result<Address<T>> {
        let Argument::View(argument) = view.argument() else { unreachable!("it is a view") };
        let (base, offset) = match (&self.device, argument.buffer) {
            (None, None) => (einkorn_core::internal::Strided::origin(view), 0),
            (Some((queue, _)), Some(buffer))
                if queue.reaches(buffer) && buffer.placement() != Placement::Pinned =>
            {
                queue.touch(buffer, writes)?;
                // SAFETY: the caller's promise.
                self.uses.borrow_mut().push((unsafe { &*ptr::from_ref(buffer) }, writes));
                (ptr::with_exposed_provenance_mut(buffer.handle().0 as usize), argument.offset)
            }
            _ => return Err(argument.unreachable(&self.space.info().backend)),
        };
        Ok(Address { base, offset })
    }

    /// Marks the end of the work, for other queues that use the views.
    fn close(&mut self) -> Result<()> {
        self.lent = Arena::default();
        let Some((queue, _)) = self.device.take() else { return Ok(()) };
        let noted = self
            .uses
            .take()
            .into_iter()
            .map(|(buffer, writes)| queue.touch(buffer, writes))
            .fold(Ok(()), Result::and);
        // SAFETY: `device` is set by an `open_native`, and is taken once.
        unsafe { queue.close_native() };
        noted
    }
}

impl<E: ExecutionSpace> Drop for External<'_, E> {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl<E: ExecutionSpace> fmt::Debug for External<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("External").field(self.space).finish()
    }
}

/// The address of a view's first element, which is the one at index zero.
///
/// It is valid only for work that is queued within the closure of [`external`].
#[derive(Clone, Copy, Debug)]
pub struct Address<T> {
    base: *mut T,
    offset: usize,
}

impl<T> Address<T> {
    /// Returns the pointer, on the host, in CUDA or in HIP. It has no meaning in OpenCL.
    pub fn pointer(&self) -> *mut T {
        self.base.wrapping_byte_add(self.offset)
    }

    /// Returns the OpenCL `cl_mem`, and the offset of the element in bytes.
    pub fn buffer(&self) -> (*mut c_void, usize) {
        (self.base.cast(), self.offset)
    }
}
