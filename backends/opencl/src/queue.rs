//! One in-order command queue.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use einkorn_core::{DeviceInfo, Result};
use einkorn_device::{Dialect, Dimensions, Driver, Handle, Placement, Source};
use opencl3::command_queue::{self as cl, CL_BLOCKING};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_KERNEL_NAME, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
    CL_OUT_OF_RESOURCES,
};
use opencl3::event::release_event;
use opencl3::types::cl_event;
use opencl3::{kernel, memory};

use crate::api::{Owned, failed, handle, object};
use crate::compiler::Compiler;
use crate::device::Device;

pub struct Queue {
    device: &'static Device,
    context: &'static Owned,
    compiler: Compiler,
    /// Loaded kernels, each before its program. The lock also guards the kernels' arguments.
    loaded: Mutex<Vec<Owned>>,
    queue: Owned,
}

impl Queue {
    pub fn new(device: &'static Device) -> Result<Self> {
        let context = device.context()?;
        // SAFETY: the device is the context's.
        let queue = unsafe { cl::create_command_queue(context.get(), device.id.id(), 0) }
            .map_err(failed(&device.info, "clCreateCommandQueue"))?;
        // SAFETY: the queue is new.
        let queue = unsafe { Owned::new(queue, cl::release_command_queue) };
        Ok(Self {
            device,
            context,
            compiler: Compiler::new(device, context),
            loaded: Mutex::default(),
            queue,
        })
    }

    fn loaded(&self) -> MutexGuard<'_, Vec<Owned>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a command that was just queued. A driver may hold it back until a flush.
    fn submit(&self, queued: Result<cl_event, i32>) -> Result<(), i32> {
        // SAFETY: the event is new, and the queue keeps its own reference.
        unsafe { release_event(queued?) }?;
        cl::flush(self.queue.get())
    }

    /// # Safety
    /// As for [`Driver::zero`].
    unsafe fn fill(&self, to: Handle, offset: usize, bytes: usize) -> Result<(), i32> {
        // Some drivers store one pattern at a time, so take the widest that fits.
        const ZEROS: &[u128; 1] = &[0];
        let width = 1 << (offset | bytes | size_of_val(ZEROS)).trailing_zeros();
        let (queue, pattern) = (self.queue.get(), ZEROS.as_ptr().cast());
        // SAFETY: the range is in the buffer, and both its ends are multiples of the width.
        self.submit(unsafe {
            cl::enqueue_fill_buffer(queue, object(to), pattern, width, offset, bytes, 0, ptr::null())
        })
    }

    /// Drivers back a buffer at its first use, so this uses it at once.
    fn backed_buffer(&self, bytes: usize) -> Result<Handle, i32> {
        let (context, flags) = (self.context.get(), memory::CL_MEM_READ_WRITE);
        // SAFETY: no host memory is given.
        let buffer = unsafe { memory::create_buffer(context, flags, bytes, ptr::null_mut()) }?;
        // SAFETY: the buffer is new, and OpenCL refuses an empty one.
        unsafe { self.fill(handle(buffer), 0, bytes.min(16)) }.inspect_err(|_| {
            // SAFETY: nothing else names the buffer.
            let _ = unsafe { memory::release_mem_object(buffer) };
        })?;
        Ok(handle(buffer))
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
        let program = unsafe { self.compiler.load(image) }?;
        let create = |name: &&str| {
            let name = CString::new(*name).map_err(|_| CL_INVALID_KERNEL_NAME)?;
            let kernel = kernel::create_kernel(program.get(), &name)?;
            // SAFETY: the kernel is new.
            Ok(unsafe { Owned::new(kernel, kernel::release_kernel) })
        };
        let kernels: Result<Vec<Owned>, i32> = kernels.iter().map(create).collect();
        let kernels = kernels.map_err(failed(self.info(), "clCreateKernel"))?;
        let handles = kernels.iter().map(|kernel| handle(kernel.get())).collect();
        self.loaded().extend(kernels.into_iter().chain([program]));
        Ok(handles)
    }

    unsafe fn max_block(&self, kernel: Handle) -> Result<usize> {
        let query = kernel::CL_KERNEL_WORK_GROUP_SIZE;
        let size = kernel::get_kernel_work_group_info(object(kernel), self.device.id.id(), query)
            .map_err(failed(self.info(), "clGetKernelWorkGroupInfo"))?;
        Ok(usize::from(size).min(self.info().max_team_size))
    }

    fn allocate(&self, bytes: usize, _: Placement) -> Result<Option<Handle>> {
        // A CPU driver hands out more than the machine has, and the process is killed on using it.
        let (allocated, capacity) = (&self.device.allocated, self.info().memory.unwrap_or(u64::MAX));
        let bytes = bytes.max(1);
        let reserve = |held: u64| held.checked_add(bytes as u64).filter(|&total| total <= capacity);
        if allocated.fetch_update(Relaxed, Relaxed, reserve).is_err() {
            return Ok(None);
        }
        self.backed_buffer(bytes).map(Some).or_else(|status| {
            allocated.fetch_sub(bytes as u64, Relaxed);
            match status {
                CL_INVALID_BUFFER_SIZE
                | CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_OUT_OF_HOST_MEMORY
                | CL_OUT_OF_RESOURCES => Ok(None),
                _ => Err(failed(self.info(), "clCreateBuffer")(status)),
            }
        })
    }

    unsafe fn free(&self, buffer: Handle) {
        if let Ok(bytes) = memory::get_mem_object_info(object(buffer), memory::CL_MEM_SIZE) {
            self.device.allocated.fetch_sub(usize::from(bytes) as u64, Relaxed);
        }
        // SAFETY: the caller gives the buffer up, and OpenCL keeps it until its commands have ended.
        let _ = unsafe { memory::release_mem_object(object(buffer)) };
    }

    unsafe fn write(&self, to: Handle, offset: usize, from: &[MaybeUninit<u8>]) -> Result<()> {
        let (queue, bytes, from) = (self.queue.get(), from.len(), from.as_ptr().cast());
        // SAFETY: the range is in the buffer, and a blocking write is done with the source on return.
        let queued = unsafe {
            cl::enqueue_write_buffer(queue, object(to), CL_BLOCKING, offset, bytes, from, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueWriteBuffer"))
    }

    unsafe fn read(&self, to: &mut [MaybeUninit<u8>], from: Handle, offset: usize) -> Result<()> {
        let (queue, bytes, to) = (self.queue.get(), to.len(), to.as_mut_ptr().cast());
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
        let (queue, kernel) = (self.queue.get(), object(kernel));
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
}
