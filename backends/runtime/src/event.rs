//! Events, and what else lets the work of several streams overlap.

use std::any::Any;
use std::ptr::{self, NonNull};
use std::time::Duration;

use einkorn_core::Result;
use einkorn_device::{Concurrency, Driver, Handle, Marker};

use crate::api::{Named, handle, object};
use crate::stream::address;
use crate::{Context, Stream, call};

struct Event<C: Context> {
    device: Named<C>,
    event: Handle,
}

impl<C: Context> Drop for Event<C> {
    fn drop(&mut self) {
        // SAFETY: the event is not used again. Both vendors keep it for the streams that still wait for it.
        let _ = self.device.bound(|api| unsafe { call!(api.destroy_event, object(self.event)) });
    }
}

// SAFETY: the event is recorded once, before it is handed out.
unsafe impl<C: Context> Marker for Event<C> {
    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is live.
        self.device.bound(|api| match unsafe { call!(api.query_event, object(self.event)) } {
            Err(failure) if failure.status == api.not_ready => Ok(false),
            reached => reached.map(|()| true),
        })
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.device.bound(|api| unsafe { call!(api.synchronize_event, object(self.event)) })
    }

    fn since(&self, earlier: &dyn Marker) -> Option<Duration> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>()?;
        let mut milliseconds = 0.0;
        let (from, to) = (object(earlier.event), object(self.event));
        // SAFETY: both events are live, and the call only writes the time.
        self.device.bound(|api| unsafe { call!(api.elapsed_time, &mut milliseconds, from, to) }).ok()?;
        Duration::try_from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3).ok()
    }
}

// SAFETY: all work goes to the one stream.
unsafe impl<C: Context> Concurrency for Stream<C> {
    fn new_queue(&self) -> Result<Box<dyn Driver>> {
        // SAFETY: all three are this stream's.
        unsafe { Self::open(self.device.context.clone(), self.info().clone(), self.compiler.clone()) }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Marker>> {
        self.bound(|api, stream| {
            let mut event = ptr::null_mut();
            // SAFETY: the call only writes `event`.
            unsafe { call!(api.create_event, &mut event, if timed { 0 } else { api.untimed }) }?;
            let marker: Box<dyn Marker> =
                Box::new(Event { device: self.device.clone(), event: handle(event) });
            // SAFETY: both are live, and of this context.
            unsafe { call!(api.record_event, event, stream) }.map(|()| marker)
        })
    }

    fn wait_for(&self, marker: &dyn Marker) -> Result<()> {
        let Some(own) = (marker as &dyn Any).downcast_ref::<Event<C>>() else { return marker.wait() };
        // SAFETY: both are live. The event may be of another device.
        self.bound(|api, stream| unsafe { call!(api.wait_for_event, stream, object(own.event), 0) })
    }

    unsafe fn host_address(&self, buffer: Handle) -> Option<NonNull<u8>> {
        // Pinned and managed memory have one address on both sides.
        NonNull::new(self.mailbox(buffer).map_or(object(buffer).cast(), <*mut _>::cast))
    }

    unsafe fn start_write(&self, to: Handle, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the range is in the buffer, and the caller keeps the source.
        self.bound(|api, stream| unsafe {
            call!(api.upload, address(to, offset), from.cast(), bytes, stream)
        })
    }

    unsafe fn start_read(&self, to: *mut u8, from: Handle, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the range is in the buffer, and the caller keeps the target.
        self.bound(|api, stream| unsafe {
            call!(api.download, to.cast(), address(from, offset), bytes, stream)
        })
    }
}
