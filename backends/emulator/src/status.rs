//! The statuses that CUDA and HIP share, each with a reason that the real libraries would not give.

use std::cell::Cell;
use std::ffi::{CStr, CString};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    InvalidDevice = 101,
    InvalidImage = 200,
    InvalidContext = 201,
    NoBinaryForGpu = 209,
    InvalidHandle = 400,
    NotFound = 500,
    NotReady = 600,
    IllegalAddress = 700,
    LaunchTimeout = 702,
    LaunchFailed = 719,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: Status,
    pub reason: String,
}

pub type Result<T = ()> = std::result::Result<T, Refusal>;

impl Status {
    pub fn because(self, reason: impl Into<String>) -> Refusal {
        Refusal { status: self, reason: reason.into() }
    }

    pub fn unless(self, fine: bool, reason: &str) -> Result {
        if fine { Ok(()) } else { Err(self.because(reason)) }
    }
}

thread_local! {
    static LAST: Cell<(u32, &'static CStr)> = const { Cell::new((0, c"Success")) };
}

/// Gives a call's status. A refusal is also printed, since a caller may have no way to pass it on.
pub fn report(call: &str, body: impl FnOnce() -> Result) -> u32 {
    let Err(Refusal { status, reason }) = body() else { return 0 };
    if status == Status::NotReady {
        return status as u32;
    }
    if status != Status::OutOfMemory {
        eprintln!("einkorn-emulator: {call}: {reason}");
    }
    let name = CString::new(format!("{status:?}: {reason}")).unwrap_or_default();
    LAST.set((status as u32, Box::leak(name.into_boxed_c_str())));
    status as u32
}

/// The name of this thread's latest status, with its reason.
pub fn name(status: u32) -> Option<&'static CStr> {
    let (last, name) = LAST.get();
    (last == status).then_some(name)
}
