//! What passes between a kernel's code and the scheduler. `include/device.h` has the same layouts.

use std::ffi::{CStr, c_char, c_void};
use std::{fmt, ptr, slice};

use crate::POISON;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "kernels make them")]
pub enum Operation {
    Pause,
    Barrier,
    Shuffle,
    Ballot,
    Sync,
    Fail,
}

/// Why a lane has stopped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Request {
    pub operation: Operation,
    pub line: u32,
    /// The lane that a shuffle reads.
    pub source: u32,
    /// The lanes that must take part, or 0 for whichever are active.
    pub mask: u64,
    /// What a lane passes or votes. At a wave barrier, whether that orders its memory.
    pub value: u64,
    file: *const c_char,
    reason: *const c_char,
}

// SAFETY: the pointers are to constants of a library that is never unloaded.
unsafe impl Send for Request {}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.operation {
            Operation::Shuffle => "shuffle",
            Operation::Ballot => "vote",
            Operation::Sync => "wave barrier",
            _ => "barrier",
        };
        write!(f, "the {name} of line {}", self.line)?;
        if self.mask == 0 { Ok(()) } else { write!(f, " with the mask {:#x}", self.mask) }
    }
}

impl Request {
    /// Whether two lanes are in one exchange. With a mask, they may come to it from different lines.
    pub fn meets(&self, other: &Self) -> bool {
        (self.operation, self.mask) == (other.operation, other.mask)
            && (self.mask != 0 || self.line == other.line)
    }

    /// Words an [`Operation::Fail`].
    pub fn failure(&self) -> String {
        // SAFETY: each is null or a constant C string.
        let text = |text: *const c_char| if text.is_null() { c"?" } else { unsafe { CStr::from_ptr(text) } };
        format!(
            "{} at {}:{}",
            text(self.reason).to_string_lossy(),
            text(self.file).to_string_lossy(),
            self.line
        )
    }
}

#[repr(C)]
struct Lane {
    thread: u32,
    block: u32,
    threads: u32,
    blocks: u32,
    shared: *mut u8,
    coroutine: *const c_void,
    suspend: unsafe extern "C" fn(*const c_void, &Request) -> u64,
}

/// A kernel in one copy of its library.
#[repr(C)]
pub struct Entry {
    run: unsafe extern "C" fn(&Lane, *const *const c_void),
    sizes: *const usize,
    parameters: usize,
    pub max_threads: usize,
    shared: *mut u8,
    shared_end: *mut u8,
}

impl Entry {
    pub fn sizes(&self) -> &'static [usize] {
        // SAFETY: the header makes one constant for each parameter.
        unsafe { slice::from_raw_parts(self.sizes, self.parameters) }
    }

    /// # Safety
    /// No lane is running in this copy of the library.
    pub unsafe fn poison_shared_memory(&self) {
        // SAFETY: the range is the library's .bss section, which holds only shared variables.
        unsafe { self.shared.write_bytes(POISON, self.shared_end.addr() - self.shared.addr()) }
    }
}

/// One thread of a kernel.
#[derive(Clone, Copy)]
pub struct Job {
    entry: &'static Entry,
    arguments: *const *const c_void,
    pub thread: u32,
    pub block: u32,
    pub threads: u32,
    blocks: u32,
    /// The block's dynamic shared memory.
    pub shared: *mut u8,
}

// SAFETY: the arguments are only read, and the launch outlives its running lanes.
unsafe impl Send for Job {}

impl Job {
    pub fn new(
        entry: &'static Entry,
        arguments: *const *const c_void,
        block: u32,
        blocks: u32,
        threads: u32,
    ) -> Self {
        Self { entry, arguments, thread: 0, block, threads, blocks, shared: ptr::null_mut() }
    }

    pub fn of_thread(self, thread: u32) -> Self {
        Self { thread, ..self }
    }

    /// Runs the kernel, which calls `suspend` whenever it must stop.
    pub fn run<F: Fn(Request) -> u64>(self, suspend: F) {
        unsafe extern "C" fn call<F: Fn(Request) -> u64>(suspend: *const c_void, request: &Request) -> u64 {
            // SAFETY: the kernel passes back the pointer below, while `run` is on the stack.
            unsafe { (*suspend.cast::<F>())(*request) }
        }
        let Self { entry, arguments, thread, block, threads, blocks, shared } = self;
        let lane = Lane {
            thread,
            block,
            threads,
            blocks,
            shared,
            coroutine: (&raw const suspend).cast(),
            suspend: call::<F>,
        };
        // SAFETY: whoever launched the kernel vouched for it and for its arguments.
        unsafe { (entry.run)(&lane, arguments) }
    }
}

/// What a lane runs on. Dropping one abandons the lane where it stands.
pub trait Coroutine: Default + 'static {
    /// What an ended lane leaves for the next.
    type Spare;

    /// Lets the lane go on with the answer to its request, or start on the job if it has not begun.
    fn release(&mut self, job: Job, answer: u64, pool: &mut Vec<Self::Spare>);

    /// Waits for the lane's next request, or for its end.
    fn wait(&mut self, pool: &mut Vec<Self::Spare>) -> Option<Request>;

    /// Notes that all that these stopped lanes have done precedes all that they will do.
    fn order<'a>(_lanes: impl Iterator<Item = &'a Self>) {}
}
