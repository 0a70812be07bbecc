//! A stream that puts off its work until something waits for it, so that a missing wait always shows.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Instant;

use crate::context::Handles;
use crate::memory::{Allocation, pointer};
use crate::run::Launch;
use crate::status::{Refusal, Result, Status};

/// As on a GPU, a call blocks when this much work is queued.
const DEPTH: usize = 1024;

pub static STREAMS: Handles<Stream> = Handles::new("stream");

pub enum Work {
    Copy {
        to: u64,
        from: u64,
        bytes: usize,
    },
    Fill {
        to: u64,
        value: u8,
        bytes: usize,
    },
    Launch(Launch),
    /// A library's own kernel.
    Call(Box<dyn FnOnce() + Send>),
    Reach(Arc<Point>),
    Await(Arc<Point>),
}

/// One recording of an event.
pub struct Point {
    pub stream: Weak<Stream>,
    pub reached: OnceLock<Instant>,
}

impl Point {
    /// Runs one piece of the work before the point, unless another thread is running its stream.
    pub fn approach(&self) -> Result {
        let stream = self.stream.upgrade();
        let Some(mut queue) = stream.as_ref().and_then(|stream| stream.0.try_lock().ok()) else {
            std::thread::yield_now();
            let lost = stream.is_none() && self.reached.get().is_none();
            return Status::LaunchFailed.unless(!lost, "the event's stream failed before it");
        };
        let left = queue.pending.len().saturating_sub(1);
        if self.reached.get().is_some() { Ok(()) } else { queue.run_until(left) }
    }

    /// Runs the work before the point and no more. It never blocks on a lock, since two streams may wait for each other.
    pub fn reach(&self) -> Result {
        while self.reached.get().is_none() {
            self.approach()?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Stream(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    pending: VecDeque<(Work, Vec<Weak<Allocation>>)>,
    /// A GPU loses its whole context. Losing one stream leaves other tests to run.
    broken: Option<Refusal>,
    /// The launches of a capture that has begun.
    captured: Option<Vec<Launch>>,
}

impl Stream {
    /// # Safety
    /// The work's device ranges are in `memory`, and its host ranges stay valid until the next wait.
    pub unsafe fn push(&self, work: Work, memory: Vec<Weak<Allocation>>) -> Result {
        let mut queue = self.0.lock().unwrap();
        if let Some(captured) = &mut queue.captured {
            let Work::Launch(launch) = work else {
                return Err(Status::InvalidValue.because("the emulator captures only kernels"));
            };
            captured.push(launch);
            return Ok(());
        }
        queue.run_until(DEPTH)?;
        queue.pending.push_back((work, memory));
        Ok(())
    }

    /// Begins a capture, or with `None` ends one, and returns the one that was under way.
    pub fn capture(&self, next: Option<Vec<Launch>>) -> Option<Vec<Launch>> {
        std::mem::replace(&mut self.0.lock().unwrap().captured, next)
    }

    pub fn synchronize(&self) -> Result {
        self.0.lock().unwrap().run_until(0)
    }
}

impl Queue {
    fn run_until(&mut self, left: usize) -> Result {
        while self.broken.is_none() && self.pending.len() > left {
            self.broken = self.pending.pop_front().and_then(|(work, memory)| run(work, &memory).err());
        }
        self.broken.clone().map_or(Ok(()), Err)
    }
}

fn run(work: Work, memory: &[Weak<Allocation>]) -> Result {
    let held: Option<Vec<_>> = memory.iter().map(Weak::upgrade).collect();
    let _held =
        held.ok_or_else(|| Status::IllegalAddress.because("memory was freed with work queued on it"))?;
    match work {
        // SAFETY: the ranges are valid, as `push` was promised, and the device's are held.
        Work::Copy { to, from, bytes } => unsafe { pointer(to).copy_from(pointer(from), bytes) },
        // SAFETY: likewise.
        Work::Fill { to, value, bytes } => unsafe { pointer(to).write_bytes(value, bytes) },
        Work::Launch(launch) => launch.run()?,
        Work::Call(call) => call(),
        Work::Reach(point) => drop(point.reached.set(Instant::now())),
        Work::Await(point) => point.reach()?,
    }
    Ok(())
}
