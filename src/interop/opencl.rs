//! opencl3's queues and buffers.

use bytemuck::Pod;
use einkorn_core::internal::Handle;
use einkorn_core::{Element, Error, ExecutionSpace, Result};
use einkorn_views::{Shape, View, ViewMut, ViewRef};
use opencl3::command_queue::CommandQueue;
use opencl3::error_codes::ClError;
use opencl3::memory::{self, Buffer, ClMem};

use super::{Address, External, Scope, require_context};
use crate::OpenCl;
use crate::device::Device;

impl OpenCl {
    /// Makes an execution space that puts its work on your command queue, in order with your own work there.
    ///
    /// The space uses the queue's context, and keeps both alive.
    ///
    /// # Errors
    /// Returns an error if the queue runs commands out of order, or is on a sub-device.
    ///
    /// # Examples
    /// ```no_run
    /// # use einkorn::prelude::*;
    /// use einkorn::interop::opencl3::command_queue::CommandQueue;
    /// use einkorn::interop::opencl3::context::Context;
    /// use einkorn::interop::opencl3::device::{CL_DEVICE_TYPE_GPU, Device, get_all_devices};
    ///
    /// let device = Device::new(get_all_devices(CL_DEVICE_TYPE_GPU)?[0]);
    /// let context = Context::from_device(&device)?;
    /// let space = OpenCl::adopt(&CommandQueue::create_default(&context, 0)?)?;
    /// assert!(!space.info().is_host());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn adopt(queue: &CommandQueue) -> Result<Self> {
        Device::new(einkorn_opencl::adopt(queue)?, Default::default()).map(Self)
    }
}

fn failed(space: &impl ExecutionSpace, error: ClError) -> Error {
    Error::Driver { backend: space.info().backend.clone(), message: format!("opencl3 failed with {error}") }
}

impl<'v, E: ExecutionSpace> Scope<'v, E> {
    /// Borrows an opencl3 buffer as a view to read.
    ///
    /// Your own work on the buffer must have ended, or be on the queue that the space adopted.
    pub fn opencl_view<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: impl Into<Shape<R>>,
        buffer: &'v Buffer<T>,
    ) -> Result<ViewRef<'_, T, R, E::Memory>> {
        // SAFETY: the view is only read.
        unsafe { self.over_buffer(label, shape.into(), buffer, 0) }.map(|view| (*view).view())
    }

    /// Borrows an opencl3 buffer as a view to write. It is otherwise like [`opencl_view`](Self::opencl_view).
    pub fn opencl_view_mut<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: impl Into<Shape<R>>,
        buffer: &'v mut Buffer<T>,
    ) -> Result<ViewMut<'_, T, R, E::Memory>> {
        // SAFETY: the buffer is borrowed exclusively.
        unsafe { self.over_buffer(label, shape.into(), buffer, memory::CL_MEM_READ_ONLY) }.map(View::view_mut)
    }

    /// # Safety
    /// The view is written only if the buffer is borrowed exclusively for `'v`.
    #[expect(clippy::mut_from_ref, reason = "each call gives a new view")]
    unsafe fn over_buffer<T: Element + Pod, const R: usize>(
        &self,
        label: &str,
        shape: Shape<R>,
        buffer: &'v Buffer<T>,
        refused: u64,
    ) -> Result<&mut View<T, R, E::Memory>> {
        let query = || Ok((buffer.context()?, buffer.size()?, buffer.flags()?, buffer.host_ptr()?));
        let (context, bytes, flags, host) = query().map_err(|error| failed(self.space, error))?;
        require_context(self.space, label, context.addr())?;
        let problem = if flags & (refused | memory::CL_MEM_WRITE_ONLY) != 0 {
            "its buffer's flags forbid that use"
        } else if host % 16 != 0 {
            "its buffer is in host memory that is not aligned to 16 bytes"
        } else {
            let handle = Handle(buffer.get().expose_provenance() as u64);
            let len = bytes / size_of::<T>();
            // SAFETY: the buffer is in the space's context, and the scope drops the view within its borrow.
            return Ok(self
                .views
                .keep(unsafe { View::__foreign(self.space, label, shape, (handle, 0), Some(len)) }?));
        };
        Err(Error::Shape { label: label.to_owned(), reason: problem.to_owned() })
    }
}

impl<'v, E: ExecutionSpace> External<'v, E> {
    /// Returns the buffer that holds a view, for work that only reads it, and the offset in bytes of its first element.
    ///
    /// # Safety
    /// The result is a handle to the whole allocation. Use it only for the view's elements, and only in work that this
    /// call puts on [`queue`](Self::queue).
    pub unsafe fn opencl_buffer<T: Element + Pod, const R: usize>(
        &self,
        view: &'v View<T, R, E::Memory>,
    ) -> Result<(Buffer<T>, usize)> {
        self.retained(self.read(view)?)
    }

    /// Does the same as [`opencl_buffer`](Self::opencl_buffer), for work that writes the view.
    ///
    /// # Safety
    /// The conditions are those of [`opencl_buffer`](Self::opencl_buffer).
    pub unsafe fn opencl_buffer_mut<T: Element + Pod, const R: usize>(
        &self,
        view: ViewMut<'v, T, R, E::Memory>,
    ) -> Result<(Buffer<T>, usize)> {
        self.retained(self.write(view)?)
    }

    fn retained<T>(&self, address: Address<T>) -> Result<(Buffer<T>, usize)> {
        if self.device.as_ref().is_none_or(|(_, native)| native.addresses) {
            return Err(Error::Unsupported {
                backend: self.space.info().backend.clone(),
                request: "lend an OpenCL buffer".to_owned(),
                reason: "its views are not in any".to_owned(),
            });
        }
        let (buffer, offset) = address.buffer();
        // SAFETY: it is a live `cl_mem`, and opencl3 releases the new reference.
        unsafe { memory::retain_mem_object(buffer) }.map_err(|status| failed(self.space, status.into()))?;
        Ok((Buffer::new(buffer), offset))
    }
}
