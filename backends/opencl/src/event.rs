//! Events, and what else lets the work of several queues overlap.

use std::any::Any;
use std::ptr::{self, NonNull};
use std::time::Duration;

use einkorn_core::Result;
use einkorn_device::{Concurrency, Driver, Handle, Marker};
use opencl3::command_queue::{self as cl, CL_NON_BLOCKING};
use opencl3::event;

use crate::api::{Owned, failed, object};
use crate::device::Device;
use crate::queue::Queue;

struct Event {
    device: &'static Device,
    /// An event keeps its context alive, so no other has this number.
    context: usize,
    event: Owned,
}

impl Event {
    /// The device's clock in nanoseconds, if the queue keeps times.
    fn time(&self) -> Option<u64> {
        event::get_event_profiling_info(self.event.get(), event::CL_PROFILING_COMMAND_END).ok().map(u64::from)
    }
}

// SAFETY: a marker in an in-order queue completes after all earlier commands.
unsafe impl Marker for Event {
    fn is_reached(&self) -> Result<bool> {
        let status = event::get_event_info(self.event.get(), event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        match status.map(i32::from) {
            Ok(status @ 0..) => Ok(status == event::CL_COMPLETE),
            Ok(status) | Err(status) => Err(failed(&self.device.info, "clGetEventInfo")(status)),
        }
    }

    fn wait(&self) -> Result<()> {
        event::wait_for_events(&[self.event.get()]).map_err(failed(&self.device.info, "clWaitForEvents"))
    }

    fn since(&self, earlier: &dyn Marker) -> Option<Duration> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>()?;
        Some(Duration::from_nanos(self.time()?.saturating_sub(earlier.time()?)))
    }
}

// SAFETY: each method is the OpenCL call of that meaning, and each flushes the queue.
unsafe impl Concurrency for Queue {
    fn new_queue(&self) -> Result<Box<dyn Driver>> {
        Ok(Box::new(Self::new(self.device, self.context.clone())?))
    }

    fn record(&self, _: bool) -> Result<Box<dyn Marker>> {
        // SAFETY: there is no wait list.
        let event = unsafe { cl::enqueue_marker_with_wait_list(self.queue.get(), 0, ptr::null()) }
            .map_err(failed(self.info(), "clEnqueueMarkerWithWaitList"))?;
        // SAFETY: the event is new.
        let event = unsafe { Owned::new(event, event::release_event) };
        cl::flush(self.queue.get()).map_err(failed(self.info(), "clFlush"))?;
        Ok(Box::new(Event { device: self.device, context: self.context(), event }))
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        let own = (marker as &dyn Any).downcast_ref::<Event>().filter(|own| own.context == self.context());
        let Some(own) = own else { return marker.wait() };
        // SAFETY: the list is one live event of this context.
        let queued = unsafe { cl::enqueue_barrier_with_wait_list(self.queue.get(), 1, &own.event.get()) };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueBarrierWithWaitList"))
    }

    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>> {
        NonNull::new(object(self.hosted().get(&buffer)?.1).cast())
    }

    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        let queue = self.queue.get();
        let to = object(to);
        let from = from.cast();
        // SAFETY: the range is in the buffer, and the caller keeps the source.
        let queued = unsafe {
            cl::enqueue_write_buffer(queue, to, CL_NON_BLOCKING, offset, bytes, from, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueWriteBuffer"))
    }

    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()> {
        let queue = self.queue.get();
        let from = object(from);
        let to = to.cast();
        // SAFETY: the range is in the buffer, and the caller keeps the target.
        let queued = unsafe {
            cl::enqueue_read_buffer(queue, from, CL_NON_BLOCKING, offset, bytes, to, 0, ptr::null())
        };
        self.submit(queued).map_err(failed(self.info(), "clEnqueueReadBuffer"))
    }
}
