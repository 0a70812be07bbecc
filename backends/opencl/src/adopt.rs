//! Another library's command queue.

use std::sync::Arc;

use einkorn_core::{Error, Result};
use einkorn_device::Driver;
use opencl3::command_queue::{self as cl, CommandQueue};
use opencl3::context::context::{release_context, retain_context};

use crate::api::{Owned, describe, failed};
use crate::device;
use crate::queue::Queue;

/// Works on this queue and in its context, and keeps both alive.
pub fn adopt(queue: &CommandQueue) -> Result<Box<dyn Driver>> {
    let refuse = |reason| Error::Unsupported {
        backend: "opencl".to_owned(),
        request: "adopt that queue".to_owned(),
        reason,
    };
    let query = || Ok((queue.device()?, queue.context()?, queue.properties()?));
    let (id, context, properties) = query()
        .map_err(|status: opencl3::error_codes::ClError| refuse(describe("clGetCommandQueueInfo", status)))?;
    if properties & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        return Err(refuse(
            "it runs commands out of order; give einkorn one that keeps their order".to_owned(),
        ));
    }
    let device = device::all("opencl")?.iter().find(|device| device.id.id() == id);
    let device = device
        .ok_or_else(|| refuse("it is on a sub-device; give einkorn one on a whole device".to_owned()))?;
    device.require_usable()?;
    // SAFETY: the queue is live, and so is its context. Each reference that is taken goes to one owner.
    let (context, queue) = unsafe {
        retain_context(context).map_err(failed(&device.info, "clRetainContext"))?;
        let context = Owned::new(context, release_context);
        cl::retain_command_queue(queue.get()).map_err(failed(&device.info, "clRetainCommandQueue"))?;
        (context, Owned::new(queue.get(), cl::release_command_queue))
    };
    Ok(Box::new(Queue::on(device, Arc::new(context), queue)))
}
