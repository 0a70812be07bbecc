//! Lanes as fibers that ThreadSanitizer takes for threads.
//!
//! The scheduler moves between them without synchronising, so the sanitizer knows only the order
//! that CUDA and HIP promise: launches, barriers, and what `include/sanitizer.h` makes of fences.

use std::ffi::{CStr, c_uint};
use std::mem;
use std::sync::{LazyLock, Mutex};

use libloading::os::unix::Library;

use super::fiber::{Fiber, Stack};
use super::lane::{Job, Request, Strand};
use crate::settings::refuse;

const SYNCHRONISE: c_uint = 0;
const NO_SYNCHRONISE: c_uint = 1;

/// The address of the sanitizer's record of a thread or a fiber.
type Identity = usize;

struct Sanitizer {
    current: unsafe extern "C" fn() -> Identity,
    create: unsafe extern "C" fn(c_uint) -> Identity,
    switch: unsafe extern "C" fn(Identity, c_uint),
}

static SANITIZER: LazyLock<Sanitizer> = LazyLock::new(|| {
    fn find<T: Copy>(name: &CStr) -> T {
        // SAFETY: each name is given its type from `sanitizer/tsan_interface.h`.
        let found = unsafe { Library::this().get::<T>(name.to_bytes_with_nul()).map(|symbol| *symbol) };
        let advice = "used through `einkorn-check sanitize`, which preloads ThreadSanitizer";
        found.unwrap_or_else(|_| refuse("EINKORN_SHIM_LANES", "sanitized", advice))
    }
    Sanitizer {
        current: find(c"__tsan_get_current_fiber"),
        create: find(c"__tsan_create_fiber"),
        switch: find(c"__tsan_switch_to_fiber"),
    }
});

/// Follows every launch that has ended, and precedes the next.
static QUEUE: LazyLock<Identity> = LazyLock::new(create);

/// A stack stays with its identity, or its variables would seem to be shared.
static IDLE: Mutex<Vec<(Identity, Vec<Stack>)>> = Mutex::new(Vec::new());

/// Held during a launch. The sanitizer allows 8128 identities, and a launch takes up to 4096.
pub static TURN: Mutex<()> = Mutex::new(());

/// Ends the process if the sanitizer is missing, since no kernel could be loaded.
pub fn require() {
    LazyLock::force(&SANITIZER);
}

fn create() -> Identity {
    // SAFETY: it has no preconditions.
    unsafe { (SANITIZER.create)(0) }
}

/// Passes through the identities, so that each comes after those before it, and runs `work` as the last.
fn visit(identities: impl IntoIterator<Item = Identity>, work: impl FnOnce()) {
    let Sanitizer { current, switch, .. } = *SANITIZER;
    // SAFETY: no identity is ever destroyed, and `TURN` keeps other threads from taking these.
    unsafe {
        let scheduler = current();
        for (position, identity) in identities.into_iter().enumerate() {
            switch(identity, if position == 0 { NO_SYNCHRONISE } else { SYNCHRONISE });
        }
        work();
        switch(scheduler, NO_SYNCHRONISE);
    }
}

/// It lasts for a whole launch, so no two lanes in flight ever share an identity.
pub struct Sanitized {
    identity: Identity,
    fiber: Fiber,
    stack: Vec<Stack>,
}

impl Default for Sanitized {
    fn default() -> Self {
        let (identity, stack) = IDLE.lock().unwrap().pop().unwrap_or_else(|| (create(), Vec::new()));
        visit([*QUEUE, identity], || {});
        Self { identity, fiber: Fiber::default(), stack }
    }
}

impl Drop for Sanitized {
    fn drop(&mut self) {
        visit([self.identity, *QUEUE], || {});
        IDLE.lock().unwrap().push((self.identity, mem::take(&mut self.stack)));
    }
}

impl Strand for Sanitized {
    type Spare = ();

    fn release(&mut self, job: Job, answer: u64, _: &mut Vec<()>) {
        visit([self.identity], || self.fiber.release(job, answer, &mut self.stack));
    }

    fn wait(&mut self, _: &mut Vec<()>) -> Option<Request> {
        self.fiber.wait(&mut self.stack)
    }

    fn order<'a>(lanes: impl Iterator<Item = &'a Self>) {
        let there: Vec<_> = lanes.map(|lane| lane.identity).collect();
        let back = there.iter().rev().skip(1);
        visit(there.iter().chain(back).copied(), || {});
    }
}
