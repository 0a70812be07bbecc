//! The vendors' graphs, made by capturing launches.

use std::ptr;

use einkorn_core::Result;
use einkorn_device::{Graphs, Handle, Replay, Step};

use crate::api::{Named, handle, object};
use crate::stream::launch;
use crate::{Api, Context, Failure, Object, Stream, call};

struct Instance<C: Context> {
    device: Named<C>,
    stream: Handle,
    instance: Handle,
}

// SAFETY: a graph that is captured from one stream is a chain of its launches.
unsafe impl<C: Context> Graphs for Stream<C> {
    unsafe fn instantiate(&self, steps: &[Step<'_>]) -> Result<Box<dyn Replay>> {
        let instance = self.device.bound(|api| {
            // An adopted stream may be in use elsewhere, or be the default one, which cannot capture.
            let mut spare = ptr::null_mut();
            let mut instance = ptr::null_mut();
            // SAFETY: the stream and the graph are new, and each is destroyed after its last use.
            unsafe {
                call!(api.create_stream, &mut spare, api.non_blocking)?;
                let graph = capture(api, spare, steps);
                let _ = call!(api.destroy_stream, spare);
                let made = call!(api.instantiate, &mut instance, graph?, 0);
                let _ = call!(api.destroy_graph, graph?);
                made.map(|()| handle(instance))
            }
        })?;
        Ok(Box::new(Instance { device: self.device.clone(), stream: self.stream, instance }))
    }
}

/// # Safety
/// The stream is idle, its context is bound, and each step could be launched there.
unsafe fn capture(api: &Api, stream: Object, steps: &[Step<'_>]) -> Result<Object, Failure> {
    let mut graph = ptr::null_mut();
    // SAFETY: the caller's promises. A capture that has begun is ended, also after a failure.
    unsafe {
        call!(api.begin_capture, stream, api.thread_local)?;
        let each = |step: &Step<'_>| {
            launch(api, stream, step.kernel, step.dimensions, step.buffers, step.parameters)
        };
        let launched = steps.iter().try_for_each(each);
        let ended = call!(api.end_capture, stream, &mut graph);
        if launched.is_err() && ended.is_ok() {
            let _ = call!(api.destroy_graph, graph);
        }
        launched.and(ended).map(|()| graph)
    }
}

impl<C: Context> Replay for Instance<C> {
    unsafe fn launch(&self) -> Result<()> {
        // SAFETY: both are live, and a kernel's node holds only the values of its arguments.
        self.device
            .bound(|api| unsafe { call!(api.launch_instance, object(self.instance), object(self.stream)) })
    }
}

impl<C: Context> Drop for Instance<C> {
    fn drop(&mut self) {
        // SAFETY: the stream outlives the instance. Only CUDA promises to keep one that is queued.
        let _ = self.device.bound(|api| unsafe {
            call!(api.synchronize_stream, object(self.stream))?;
            call!(api.destroy_instance, object(self.instance))
        });
    }
}
