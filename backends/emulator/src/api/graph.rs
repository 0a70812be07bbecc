//! Graphs: chains of kernels, captured from a stream.

use std::ffi::c_uint;

use super::common::submit;
use crate::context::Handles;
use crate::run::Launch;
use crate::status::Status;
use crate::stream::STREAMS;

const THREAD_LOCAL: c_uint = 1;

static GRAPHS: Handles<Vec<Launch>> = Handles::new("graph");
static INSTANCES: Handles<Vec<Launch>> = Handles::new("executable graph");

export_both! {
    fn cuStreamBeginCapture_v2 | hipStreamBeginCapture(context, stream: u64, mode: c_uint) {
        Status::InvalidValue.unless(mode == THREAD_LOCAL, "a capture in another mode would upset other threads")?;
        let earlier = STREAMS.get(context, stream)?.capture(Some(Vec::new()));
        Status::InvalidValue.unless(earlier.is_none(), "the stream is capturing already")
    }

    fn cuStreamEndCapture | hipStreamEndCapture(context, stream: u64, graph: &mut u64) {
        let launches = STREAMS.get(context, stream)?.capture(None);
        *graph = GRAPHS.insert(context, launches.ok_or_else(|| Status::InvalidValue.because("no capture has begun"))?);
        Ok(())
    }

    fn cuGraphDestroy | hipGraphDestroy(context, graph: u64) {
        GRAPHS.remove(context, graph).map(drop)
    }

    fn cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags(context, instance: &mut u64, graph: u64, flags: u64) {
        Status::InvalidValue.unless(flags == 0, "the flags must be 0")?;
        *instance = INSTANCES.insert(context, GRAPHS.get(context, graph)?.to_vec());
        Ok(())
    }

    fn cuGraphLaunch | hipGraphLaunch(context, instance: u64, stream: u64) {
        // SAFETY: the caller vouches for each kernel, as at its capture.
        INSTANCES.get(context, instance)?.iter().try_for_each(|launch| unsafe { submit(context, stream, launch.clone()) })
    }

    fn cuGraphExecDestroy | hipGraphExecDestroy(context, instance: u64) {
        INSTANCES.remove(context, instance).map(drop)
    }
}
