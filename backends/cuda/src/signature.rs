//! How our function types correspond to cudarc's.

use cudarc::driver::sys::*;
use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use einkorn_runtime::{Object, stands_for};

pub struct Nvidia;

stands_for! {
    Nvidia;
    u32 => CUresult, CUfunction_attribute, CUstreamCaptureMode, nvrtcResult;
    Object => CUevent, CUfunction, CUgraph, CUgraphExec, CUmodule, CUstream, nvrtcProgram;
    CUcontext => CUcontext;
    CUdevice_attribute => CUdevice_attribute;
}

/// Checks a function against its namesake in the caller's `sys`. The closure is never called, so it costs no code.
macro_rules! check {
    ($function:expr, $name:ident) => {
        let _ = || $function.check_wrapper($crate::signature::Nvidia, sys::$name);
    };
}
pub(crate) use check;
