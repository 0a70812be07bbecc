//! Buffers of each placement.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{MutexGuard, PoisonError};

use einkorn_core::Result;
use einkorn_device::{Handle, Placement};
use opencl3::command_queue::{self as cl, CL_BLOCKING};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use opencl3::memory::{self, CL_MEM_READ_WRITE};

use crate::api::{failed, handle, object};
use crate::queue::Queue;

impl Queue {
    pub fn hosted(&self) -> MutexGuard<'_, HashMap<Handle, (Placement, Handle)>> {
        self.hosted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// As for [`Driver::zero`](einkorn_device::Driver::zero).
    pub unsafe fn fill(&self, to: Handle, offset: usize, bytes: usize) -> Result<(), i32> {
        // Some drivers store one pattern at a time, so take the widest that fits.
        const ZEROS: &[u128; 1] = &[0];
        let width = 1 << (offset | bytes | size_of_val(ZEROS)).trailing_zeros();
        let queue = self.queue.get();
        let pattern = ZEROS.as_ptr().cast();
        // SAFETY: the range is in the buffer, and both its ends are multiples of the width.
        self.submit(unsafe {
            cl::enqueue_fill_buffer(queue, object(to), pattern, width, offset, bytes, 0, ptr::null())
        })
    }

    pub fn new_buffer(&self, bytes: usize, placement: Placement) -> Result<Option<Handle>> {
        // A CPU driver hands out more than the machine has, and the process is killed on using it.
        let (allocated, info) = (&self.device.allocated, &self.device.info);
        let reserve = |held: u64| {
            held.checked_add(bytes as u64).filter(|&total| total <= info.memory.unwrap_or(u64::MAX))
        };
        if allocated.fetch_update(Relaxed, Relaxed, reserve).is_err() {
            return Ok(None);
        }
        let buffer = match placement {
            Placement::Pinned => self.pinned(bytes),
            Placement::Unified => self.unified(bytes),
            // Drivers back a buffer at its first use, so this uses it at once.
            // SAFETY: no host memory is given, and the range is in the new buffer.
            _ => unsafe {
                self.create(0, bytes, ptr::null_mut(), |buffer| self.fill(buffer, 0, bytes.min(16)))
            },
        };
        buffer.map(Some).or_else(|status| {
            allocated.fetch_sub(bytes as u64, Relaxed);
            match status {
                CL_INVALID_BUFFER_SIZE
                | CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_OUT_OF_HOST_MEMORY
                | CL_OUT_OF_RESOURCES => Ok(None),
                _ => Err(failed(info, "clCreateBuffer")(status)),
            }
        })
    }

    /// # Safety
    /// `host` suits the flags.
    unsafe fn create(
        &self,
        flags: u64,
        bytes: usize,
        host: *mut c_void,
        set_up: impl FnOnce(Handle) -> Result<(), i32>,
    ) -> Result<Handle, i32> {
        // SAFETY: the caller vouches for the host memory.
        let buffer =
            unsafe { memory::create_buffer(self.context.get(), CL_MEM_READ_WRITE | flags, bytes, host) }?;
        set_up(handle(buffer)).map(|()| handle(buffer)).inspect_err(|_| {
            // SAFETY: nothing else names the buffer.
            let _ = unsafe { memory::release_mem_object(buffer) };
        })
    }

    /// A buffer in host memory that stays mapped. No command names it: copies are given its address.
    fn pinned(&self, bytes: usize) -> Result<Handle, i32> {
        let map = |buffer| {
            let queue = self.queue.get();
            let mut host = ptr::null_mut();
            let access = memory::CL_MAP_READ | memory::CL_MAP_WRITE;
            // SAFETY: the range is the whole of the new buffer.
            self.submit(unsafe {
                cl::enqueue_map_buffer(
                    queue,
                    object(buffer),
                    CL_BLOCKING,
                    access,
                    0,
                    bytes,
                    &mut host,
                    0,
                    ptr::null(),
                )
            })?;
            self.hosted().insert(buffer, (Placement::Pinned, handle(host)));
            Ok(())
        };
        // SAFETY: no host memory is given.
        unsafe { self.create(memory::CL_MEM_ALLOC_HOST_PTR, bytes, ptr::null_mut(), map) }
    }

    /// A buffer over fine-grained shared virtual memory, whose storage it then shares.
    fn unified(&self, bytes: usize) -> Result<Handle, i32> {
        let context = self.context.get();
        let flags = CL_MEM_READ_WRITE | memory::CL_MEM_SVM_FINE_GRAIN_BUFFER | memory::CL_MEM_SVM_ATOMICS;
        // SAFETY: the device has such memory. The call gives no reason for a failure.
        let host = unsafe { memory::svm_alloc(context, flags, bytes, 0) }.map_err(|_| CL_OUT_OF_RESOURCES)?;
        // SAFETY: the memory has this size, and is freed only after the buffer.
        let buffer = unsafe { self.create(memory::CL_MEM_USE_HOST_PTR, bytes, host, |_| Ok(())) }
            .inspect_err(|_| {
                // SAFETY: nothing else names the memory.
                let _ = unsafe { memory::svm_free(context, host) };
            })?;
        self.hosted().insert(buffer, (Placement::Unified, handle(host)));
        Ok(buffer)
    }

    /// # Safety
    /// As for [`Driver::free`](einkorn_device::Driver::free).
    pub unsafe fn release(&self, buffer: Handle) {
        let queue = self.queue.get();
        let hosted = self.hosted().remove(&buffer);
        let buffer = object(buffer);
        if let Ok(bytes) = memory::get_mem_object_info(buffer, memory::CL_MEM_SIZE) {
            self.device.allocated.fetch_sub(usize::from(bytes) as u64, Relaxed);
        }
        if let Some((Placement::Pinned, host)) = hosted {
            // SAFETY: this is the buffer's mapping, and the queue's copies of it come first.
            let _ = self
                .submit(unsafe { cl::enqueue_unmap_mem_object(queue, buffer, object(host), 0, ptr::null()) });
        }
        // OpenCL keeps a buffer until its commands have ended, but not shared virtual memory.
        let unified =
            hosted.filter(|&(placement, _)| placement == Placement::Unified && cl::finish(queue).is_ok());
        // SAFETY: the caller gives the buffer up.
        let _ = unsafe { memory::release_mem_object(buffer) };
        if let Some((_, host)) = unified {
            // SAFETY: its work has ended, and its buffer has gone.
            let _ = unsafe { memory::svm_free(self.context.get(), object(host)) };
        }
    }
}
