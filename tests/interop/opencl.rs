//! opencl3.

use std::ptr;

use einkorn::Error;
use einkorn::interop::opencl3::command_queue::{
    CL_BLOCKING, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue,
};
use einkorn::interop::opencl3::context::Context;
use einkorn::interop::opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use einkorn::interop::opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use einkorn::interop::{external, scope};
use einkorn::prelude::*;

use crate::{Outcome, assert_refused};

fn context() -> Result<Context, Box<dyn std::error::Error>> {
    // PoCL's first query is not thread-safe, and einkorn makes its own only once.
    OpenCl::new(0)?;
    Ok(Context::from_device(&Device::new(get_all_devices(CL_DEVICE_TYPE_ALL)?[0]))?)
}

fn buffer(
    context: &Context,
    queue: &CommandQueue,
    flags: u64,
    data: &[i32],
) -> Result<Buffer<i32>, Box<dyn std::error::Error>> {
    // SAFETY: no host memory is given, and the write fills the buffer before it returns.
    unsafe {
        let mut buffer = Buffer::create(context, flags, data.len(), ptr::null_mut())?;
        queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, data, &[])?;
        Ok(buffer)
    }
}

#[test]
fn buffers_are_views_and_views_are_buffers() -> Outcome {
    let context = context()?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let space = OpenCl::adopt(&queue)?;
    let x = buffer(&context, &queue, CL_MEM_READ_ONLY, &[1, 2, 3, 4, 5, 6])?;
    let mut y = buffer(&context, &queue, CL_MEM_READ_WRITE, &[0; 6])?;
    scope(&space, |scope| {
        let (x, mut y) = (scope.opencl_view("x", [2, 3], &x)?, scope.opencl_view_mut("y", [3, 2], &mut y)?);
        space.parallel_for("turn", [0..3, 0..2], kernel!(|[i, j]| y[[i, j]] = 10 * x[[j, i]]))
    })?;

    // The view is another queue's, so only the library orders the copy against its fill and its read.
    let other = space.new_queue()?;
    let mut z = View::from_elem(&other, "z", [1 << 20], -1)?;
    let middle = z.subview_mut(1..7)?;
    external(&space, "copy", |call| {
        assert_eq!(call.queue(), queue.get());
        // SAFETY: both ranges are in their buffers, and the second is the subview's.
        unsafe {
            let (mut target, offset) = call.opencl_buffer_mut(middle)?;
            queue.enqueue_copy_buffer(&y, &mut target, 0, offset, 24, &[]).map_err(Error::foreign)
        }
    })?;
    // An event of another context may be in no wait list.
    space.wait_for(&OpenCl::new(0)?.record()?)?;
    drop((queue, context));
    assert_eq!(z.subview(..8)?.to_vec()?, [-1, 10, 40, 20, 50, 30, 60, -1]);
    Ok(())
}

#[test]
fn what_does_not_suit_is_refused() -> Outcome {
    let context = context()?;
    let unordered = CommandQueue::create_default(&context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    assert_refused(OpenCl::adopt(&unordered), "out of order");
    let queue = CommandQueue::create_default(&context, 0)?;
    let space = OpenCl::adopt(&queue)?;
    let stranger = OpenCl::new(0)?;
    let host = Serial::new();
    let mut x = buffer(&context, &queue, CL_MEM_READ_ONLY, &[1, 2, 3])?;
    assert_refused(scope(&space, |scope| scope.opencl_view_mut("x", [3], &mut x).map(drop)), "flags forbid");
    assert_refused(scope(&space, |scope| scope.opencl_view("x", [4], &x).map(drop)), "view `x`");
    assert_refused(
        scope(&space, |scope| scope.opencl_view("x", Shape::strided([2], [3]), &x).map(drop)),
        "span 4",
    );
    assert_refused(scope(&stranger, |scope| scope.opencl_view("x", [3], &x).map(drop)), "different contexts");
    assert_refused(scope(&host, |scope| scope.opencl_view("x", [3], &x).map(drop)), "different contexts");
    let past = scope(&space, |scope| {
        let x = scope.opencl_view("x", [3], &x)?;
        space.parallel_for("check", 0..4, kernel!(|i| assert!(x[i] > 0)))
    });
    assert_refused(past, "index [3] is out of bounds for `x`");

    let far = View::<u8, 1, _>::zeros(&stranger, "far", [1])?;
    let near = View::<u8, 1, _>::zeros(&host, "near", [1])?;
    assert_refused(external(&space, "read", |call| call.read(&far)), "cannot reach");
    // SAFETY: no buffer is used.
    let lent = external(&host, "read", |call| unsafe { call.opencl_buffer(&near) });
    assert_refused(lent, "serial cannot lend an OpenCL buffer");
    assert_refused(external(&space, "own", |_| Err::<(), _>(Error::foreign("status 7"))), "status 7");
    Ok(())
}
