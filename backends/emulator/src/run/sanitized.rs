//! Lanes as fibers that ThreadSanitizer takes for threads.
//!
//! The scheduler moves between them without synchronising, so the sanitizer knows only the order
//! that CUDA and HIP promise: launches, barriers, and what `include/sanitizer.h` makes of fences.

use std::ffi::c_uint;
use std::mem;
use std::sync::{LazyLock, Mutex};

use super::fiber::{Fiber, Stack};
use crate::lane::{Coroutine, Job, Request};
use crate::sanitizer::{Identity, SANITIZER, Sanitizer};

const SYNCHRONISE: c_uint = 0;
const NO_SYNCHRONISE: c_uint = 1;

/// Follows every launch that has ended, and precedes the next.
static QUEUE: LazyLock<Identity> = LazyLock::new(create);

/// A stack stays with its identity, or its variables would seem to be shared.
static IDLE: Mutex<Vec<(Identity, Vec<Stack>)>> = Mutex::new(Vec::new());

/// Held during a launch. The sanitizer allows 8128 identities, and a launch takes up to 4096.
pub static TURN: Mutex<()> = Mutex::new(());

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

impl Coroutine for Sanitized {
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
