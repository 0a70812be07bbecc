//! cudarc's streams and slices.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, DriverError,
};
use einkorn_core::{Element, Error, ExecutionSpace, Result};
use einkorn_views::{Shape, View, ViewMut, ViewRef};

use super::wrap::place;
use super::{Address, External, Scope, require_context};
use crate::Cuda;
use crate::device::Device;

impl Cuda {
    /// Makes an execution space that puts its work on a cudarc stream, in order with your own work there.
    ///
    /// The space uses the stream's context, and keeps both alive. Do not capture the stream while the space uses it. To
    /// replay the space's launches, use a [`Graph`](crate::Graph).
    ///
    /// # Errors
    /// Fails as [`new`](Self::new) does, and also for the per-thread stream.
    ///
    /// # Examples
    /// ```no_run
    /// # use einkorn::prelude::*;
    /// use einkorn::interop::cudarc::driver::CudaContext;
    ///
    /// let stream = CudaContext::new(0)?.new_stream()?;
    /// let space = Cuda::adopt(stream)?;
    /// assert_eq!(space.info().backend, "cuda:0");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn adopt(stream: Arc<CudaStream>) -> Result<Self> {
        let device = stream.context().ordinal();
        let context = stream.context().cu_ctx();
        let raw = stream.cu_stream();
        // SAFETY: cudarc's stream is its context's, and the driver holds it.
        Device::new(
            unsafe { einkorn_cuda::adopt(device, context.cast(), raw.cast(), Some(stream)) }?,
            Default::default(),
        )
        .map(Self)
    }

    /// Does the same as [`adopt`](Self::adopt) for a raw `CUcontext` and a `CUstream` or `cudaStream_t`. A null stream
    /// is the default stream.
    ///
    /// # Safety
    /// The stream is the context's, and that is on the device with this number. Both outlive the space and all that is
    /// made from it. The stream is not captured while the space uses it.
    pub unsafe fn from_raw(device: usize, context: *mut c_void, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the contract is the same.
        Device::new(unsafe { einkorn_cuda::adopt(device, context, stream, None) }?, Default::default())
            .map(Self)
    }
}

fn failed(space: &impl ExecutionSpace, error: DriverError) -> Error {
    Error::Driver {
        backend: space.info().backend.clone(),
        message: format!("cudarc failed with {:?}", error.0),
    }
}

impl<'v, E: ExecutionSpace> Scope<'v, E> {
    /// Borrows a cudarc slice as a view to read. Pass what the slice's `as_view` or `slice` returns.
    pub fn cuda_view<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: impl Into<Shape<R>>,
        slice: CudaView<'v, T>,
    ) -> Result<ViewRef<'_, T, R, E::Memory>> {
        let address = slice.device_ptr(slice.stream()).0;
        // SAFETY: the slice is borrowed for `'v`, and the view is only read.
        unsafe { self.over_slice(label, shape.into(), &slice, address) }.map(|view| (*view).view())
    }

    /// Borrows a cudarc slice as a view to write. Pass what the slice's `as_view_mut` or `slice_mut` returns.
    pub fn cuda_view_mut<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: impl Into<Shape<R>>,
        mut slice: CudaViewMut<'v, T>,
    ) -> Result<ViewMut<'_, T, R, E::Memory>> {
        let stream = Arc::clone(slice.stream());
        let address = slice.device_ptr_mut(&stream).0;
        // SAFETY: the slice is borrowed exclusively for `'v`.
        unsafe { self.over_slice(label, shape.into(), &slice, address) }.map(View::view_mut)
    }

    /// # Safety
    /// The address is the slice's, whose stream has been put after its other uses, and which is borrowed for `'v`.
    #[expect(clippy::mut_from_ref, reason = "each call gives a new view")]
    unsafe fn over_slice<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: Shape<R>,
        slice: &impl DeviceSlice<T>,
        address: u64,
    ) -> Result<&mut View<T, R, E::Memory>> {
        let stream = slice.stream();
        require_context(self.space, label, stream.context().cu_ctx().addr())?;
        stream.synchronize().map_err(|error| failed(self.space, error))?;
        // SAFETY: the memory is idle and in the space's context, and the scope drops the view.
        let view = unsafe { View::__foreign(self.space, label, shape, place(address), Some(slice.len())) }?;
        Ok(self.views.keep(view))
    }
}

/// A slice that owns nothing.
struct Lent<T> {
    slice: Option<CudaSlice<T>>,
    /// Whether its stream is not the space's.
    apart: bool,
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        let Some(slice) = self.slice.take() else { return };
        let stream = Arc::clone(slice.stream());
        // This also puts the stream after the slice's uses on any other.
        slice.leak();
        if self.apart {
            stream.context().record_err(stream.synchronize());
        }
    }
}

impl<'v, E: ExecutionSpace> External<'v, E> {
    /// Borrows a contiguous view as a cudarc slice to read. The elements are in the order that they have in memory.
    ///
    /// If the space has adopted `stream`, the host does not wait. With another stream of the same context, it waits
    /// here and again at the end of the closure.
    pub fn cuda_slice<T: Element + Pod, const R: usize>(
        &self,
        stream: &Arc<CudaStream>,
        view: &'v View<T, R, E::Memory>,
    ) -> Result<CudaView<'_, T>> {
        let len = self.require_slice(stream, view)?;
        // SAFETY: the elements are the view's, and are only read.
        unsafe { self.lend(stream, self.read(view)?, len) }.map(|slice| (*slice).as_view())
    }

    /// Borrows a contiguous view as a cudarc slice to write. It is otherwise like [`cuda_slice`](Self::cuda_slice).
    pub fn cuda_slice_mut<T: Element + Pod, const R: usize>(
        &self,
        stream: &Arc<CudaStream>,
        view: ViewMut<'v, T, R, E::Memory>,
    ) -> Result<CudaViewMut<'_, T>> {
        let len = self.require_slice(stream, &view)?;
        // SAFETY: the elements are the view's, which is borrowed exclusively.
        unsafe { self.lend(stream, self.write(view)?, len) }.map(CudaSlice::as_view_mut)
    }

    fn require_slice<T: Element, const R: usize>(
        &self,
        stream: &CudaStream,
        view: &View<T, R, E::Memory>,
    ) -> Result<usize> {
        require_context(self.space, "the stream", stream.context().cu_ctx().addr())?;
        if view.is_contiguous() {
            return Ok(view.len());
        }
        let reason = "it has gaps, so it is no slice; ask for its address, and pass its strides".to_owned();
        Err(Error::Shape { label: view.label().to_owned(), reason })
    }

    /// # Safety
    /// This call has been given `len` elements at the address.
    #[expect(clippy::mut_from_ref, reason = "each call gives a new slice")]
    unsafe fn lend<T: 'v>(
        &self,
        stream: &Arc<CudaStream>,
        address: Address<T>,
        len: usize,
    ) -> Result<&mut CudaSlice<T>> {
        let apart = stream.cu_stream() != self.queue().cast();
        if let Some((queue, _)) = self.device.as_ref().filter(|_| apart) {
            queue.drain()?;
        }
        let lent = self.lent.keep(Lent { slice: None, apart });
        // SAFETY: the memory is live, and `Lent` never frees it.
        let slice =
            lent.slice.insert(unsafe { stream.upgrade_device_ptr(address.pointer().addr() as u64, len) });
        // cudarc then takes the work so far for a write, which its other streams wait for.
        drop(slice.device_ptr_mut(stream));
        Ok(slice)
    }
}
