//! A stream that puts off its work until something waits for it, so that a missing wait always shows.

use std::collections::VecDeque;
use std::sync::{Mutex, Weak};

use crate::context::Handles;
use crate::memory::{Allocation, pointer};
use crate::run::Launch;
use crate::status::{Refusal, Result, Status};

/// As on a GPU, a call blocks when this much work is queued.
const DEPTH: usize = 1024;

pub static STREAMS: Handles<Stream> = Handles::new("stream");

pub enum Work {
    Copy { to: u64, from: u64, bytes: usize },
    Fill { to: u64, value: u8, bytes: usize },
    Launch(Launch),
}

#[derive(Default)]
pub struct Stream(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    pending: VecDeque<(Work, Vec<Weak<Allocation>>)>,
    /// A GPU loses its whole context. Losing one stream leaves other tests to run.
    broken: Option<Refusal>,
}

impl Stream {
    /// # Safety
    /// The work's device ranges are in `memory`, and its host ranges stay valid until the next wait.
    pub unsafe fn push(&self, work: Work, memory: Vec<Weak<Allocation>>) -> Result {
        let mut queue = self.0.lock().unwrap();
        queue.run_until(DEPTH)?;
        queue.pending.push_back((work, memory));
        Ok(())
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
    }
    Ok(())
}
