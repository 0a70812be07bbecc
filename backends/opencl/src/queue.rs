//! One in-order command queue.

use std::collections::HashMap;
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use einkorn_core::observe::internal::wants_device_times;
use einkorn_core::{DeviceInfo, Result};
use einkorn_device::{Concurrency, Dialect, Dimensions, Driver, Handle, Placement, Source};
use opencl3::command_queue::{self as cl, CL_BLOCKING};
use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use opencl3::event::release_event;
use opencl3::kernel;
use opencl3::types::cl_event;

use crate::api::{Owned, failed, handle, object};
use crate::compiler::Compiler;
use crate::device::Device;

pub struct Queue {
    pub device: &'static Device,
    pub context: Arc<Owned>,
    compiler: Compiler,
    /// Loaded kernels, each before its program. The lock also guards the kernels' arguments.
    loaded: Mutex<Vec<Arc<Owned>>>,
    /// What each pinned or unified buffer is, and the host's address of it.
    pub hosted: Mutex<HashMap<Handle, (Placement, Handle)>>,
    pub queue: Owned,
}

impl Queue {
    pub fn new(device: &'static Device, context: Arc<Owned>) -> Result<Self> {
        let properties = if wants_device_times() { cl::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is the context's.
        let queue = unsafe { cl::create_command_queue(context.get(), device.id.id(), properties) }
            .map_err(failed(&device.info, "clCreateCommandQueue"))?;
        // SAFETY: the queue is new.
        Ok(Self::on(device, context, unsafe { Owned::new(queue, cl::release_command_queue) }))
    }

    /// The queue is in order, on that device and in that context.
    pub fn on(device: &'static Device, context: Arc<Owned>, queue: Owned) -> Self {
        let compiler = Compiler::new(device, Arc::clone(&context));
        Self { device, context, compiler, loaded: Mutex::default(), hosted: Mutex::default(), queue }
    }

    fn loaded(&self) -> MutexGuard<'_, Vec<Arc<Owned>>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a command that was just queued. A driver may hold it back until a flush.
    pub fn submit(&self, queued: Result<cl_event, i32>) -> Result<(), i32> {
        // SAFETY: the event is new, and the queue keeps its own reference.
        unsafe { release_event(queued?) }?;
        cl::flush(self.queue.get())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Work left running could outlive the driver's own libraries when the process exits.
        let _ = cl::finish(self.queue.get());
    }
}

// SAFETY: each method is the OpenCL call of that meaning, on one in-order queue.
unsafe impl Driver for Queue {
    fn info(&self) -> &DeviceInfo {
        &self.device.info
    }

    fn dialect(&self) -> Dialect {
        Dialect::OpenCl
    }

    fn context(&self) -> usize {
        self.context.get().addr()
    }

    fn compiler(&self) -> &str {
        &self.compiler.identity
    }

    fn compile(&self, source: &Source<'_>) -> Result<Vec<u8>> {
        self.compiler.compile(source)
    }

    unsafe fn load(&self, image: &[u8], kernels: &[&str]) -> Result<Vec<Handle>> {
        // SAFETY: the caller vouches for the image.
        let program = self.device.program(&self.context, image, || unsafe { self.compiler.load(image) })?;
        let create = |name: &&str| {
            let name = CString::new(*name).map_err(|_| CL_INVALID_KERNEL_NAME)?;
            let kernel = kernel::create_kernel(program.get(), &name)?;
            // SAFETY: the kernel is new.
            Ok(unsafe { Owned::new(kernel, kernel::release_kernel) })
        };
        let kernels: Result<Vec<Owned>, i32> = kernels.iter().map(create).collect();
        let kernels = kernels.map_err(failed(self.info(), "clCreateKernel"))?;
        let handles = kernels.iter().map(|kernel| handle(kernel.get())).collect();
        self.loaded().extend(kernels.into_iter().map(Arc::new).chain([program]));
        Ok(handles)
    }

    unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
        let query = kernel::CL_KERNEL_WORK_GROUP_SIZE;
        let size = kernel::get_kernel_work_group_info(object(kernel), self.device.id.id(), query)
            .map_err(failed(self.info(), "clGetKernelWorkGroupInfo"))?;
        Ok(usize::from(size).min(self.info().max_team_size))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        self.new_buffer(bytes.max(1), placement)
    }

    unsafe fn free(&self, buffer: Handle) {
        // SAFETY: the contract is the same.
        unsafe { self.release(buffer) }
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        let queue = self.queue.get();
        let bytes = from.len();
        let from = from.as_ptr().cast();
        // SAFETY: the range is in the buffer, and a blocking write is done with the source on return.
        let queued = unsafe {
            cl::enqueue_write_buffer(queue, object(to), CL_BLOCKING, offset, bytes, from, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueWriteBuffer"))
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        let queue = self.queue.get();
        let bytes = to.len();
        let to = to.as_mut_ptr().cast();
        // SAFETY: the range is in the buffer, and a blocking read has ended on return.
        let queued = unsafe {
            cl::enqueue_read_buffer(queue, object(from), CL_BLOCKING, offset, bytes, to, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueReadBuffer"))
    }

    unsafe fn copy(&self, to: (Handle, usize), from: (Handle, usize), bytes: usize) -> Result<()> {
        let queue = self.queue.get();
        // SAFETY: the ranges are in their buffers, and apart.
        let queued = unsafe {
            cl::enqueue_copy_buffer(queue, object(from.0), object(to.0), from.1, to.1, bytes, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueCopyBuffer"))
    }

    unsafe fn zero(&self, to: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.fill(to, offset, bytes) }.map_err(failed(self.info(), "clEnqueueFillBuffer"))
    }

    unsafe fn launch(
        &self,
        kernel: Handle,
        Dimensions { blocks, threads, shared_bytes, .. }: Dimensions,
        buffers: &[Handle],
        parameters: &[MaybeUninit<u8>],
    ) -> Result<()> {
        let queue = self.queue.get();
        let kernel = object(kernel);
        let _arguments = self.loaded();
        let values = buffers.iter().map(|buffer| (size_of_val(&buffer.0), ptr::from_ref(&buffer.0).cast()));
        let shared = (shared_bytes > 0).then_some((shared_bytes as usize, ptr::null()));
        let values = values.chain([(parameters.len(), parameters.as_ptr().cast())]).chain(shared);
        for (index, (size, value)) in (0..).zip(values) {
            // SAFETY: the caller matches the arguments to the kernel, and a handle is a `cl_mem`.
            unsafe { kernel::set_kernel_arg(kernel, index, size, value) }
                .map_err(failed(self.info(), "clSetKernelArg"))?;
        }
        let local = threads as usize;
        let global = blocks as usize * local;
        // SAFETY: every argument is set, and both sizes have one axis.
        let queued = unsafe {
            cl::enqueue_nd_range_kernel(queue, kernel, 1, ptr::null(), &global, &local, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueNDRangeKernel"))
    }

    fn fence(&self) -> Result<()> {
        cl::finish(self.queue.get()).map_err(failed(self.info(), "clFinish"))
    }

    fn concurrency(&self) -> Option<&dyn Concurrency> {
        Some(self)
    }

    fn native(&self) -> Result<Option<Handle>> {
        Ok(Some(handle(self.queue.get())))
    }
}
