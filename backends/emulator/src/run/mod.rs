//! Runs a grid: a few blocks at a time, which overtake each other at random.

mod block;
mod fiber;
mod sanitized;
mod shared;
mod thread;
mod wave;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use fastrand::Rng;

use self::block::Block;
use self::shared::SharedMemory;
use crate::lane::{Coroutine, Job};
use crate::module::{Kernel, Module};
use crate::settings::{Lanes, MULTIPROCESSORS, SETTINGS};
use crate::status::{Result, Status};

const BLOCKS_IN_FLIGHT: u32 = 2 * MULTIPROCESSORS as u32;

/// A copy of an argument, aligned for any type.
pub type Argument = Vec<MaybeUninit<u128>>;

#[derive(Clone)]
pub struct Launch {
    pub kernel: Arc<Kernel>,
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    pub wave: u32,
    pub arguments: Vec<Argument>,
}

impl Launch {
    pub fn run(&self) -> Result {
        static STACKS: Mutex<Vec<Vec<fiber::Stack>>> = Mutex::new(Vec::new());
        static WORKERS: Mutex<Vec<Vec<thread::Worker>>> = Mutex::new(Vec::new());

        let module = self.kernel.module.upgrade();
        let module =
            module.ok_or_else(|| Status::InvalidHandle.because("the kernel's module was unloaded"))?;
        match SETTINGS.lanes {
            Lanes::Threads => self.pooled::<thread::Thread>(&module, &WORKERS),
            Lanes::Fibers => self.pooled::<fiber::Fiber>(&module, &STACKS),
            Lanes::Sanitized => {
                let _turn = sanitized::TURN.lock().unwrap();
                self.schedule::<sanitized::Sanitized>(&module, &mut Vec::new())
            }
        }
    }

    fn pooled<S: Coroutine>(&self, module: &Module, pools: &Mutex<Vec<Vec<S::Spare>>>) -> Result {
        let mut pool = pools.lock().unwrap().pop().unwrap_or_default();
        let result = self.schedule::<S>(module, &mut pool);
        pools.lock().unwrap().push(pool);
        result
    }

    /// Blocks start in order, as on a GPU, but advance in bursts of very uneven length.
    fn schedule<S: Coroutine>(&self, module: &Module, pool: &mut Vec<S::Spare>) -> Result {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let mut random = Rng::with_seed(SETTINGS.seed << 32 ^ LAUNCHES.fetch_add(1, Ordering::Relaxed));
        let deadline = Instant::now() + SETTINGS.timeout;

        let arguments: Vec<*const c_void> = self.arguments.iter().map(|copy| copy.as_ptr().cast()).collect();
        let mut unstarted = 0..self.blocks;
        let mut resident = Vec::new();
        for block in unstarted.by_ref().take(BLOCKS_IN_FLIGHT as usize) {
            let instance = module.instance(&self.kernel.name)?;
            let job = Job::new(instance.entry, arguments.as_ptr(), block, self.blocks, self.threads);
            let shared = SharedMemory::new(self.shared_bytes as usize)
                .map_err(|reason| Status::OutOfMemory.because(reason))?;
            resident.push(Block::<S>::new(instance, job, self.wave, shared));
        }

        while !resident.is_empty() {
            let slot = random.usize(..resident.len());
            let block = &mut resident[slot];
            let burst = 1 << random.u32(..8);
            let ended = block.advance(burst, &mut random, pool).map_err(|reason| {
                Status::LaunchFailed.because(format!(
                    "{}, block {}: {reason}",
                    self.kernel.name,
                    block.index()
                ))
            })?;
            match ended.then(|| unstarted.next()) {
                Some(Some(next)) => block.restart(next),
                Some(None) => drop(resident.swap_remove(slot)),
                None => Status::LaunchTimeout
                    .unless(Instant::now() < deadline, "the kernel ran past EINKORN_SHIM_TIMEOUT")?,
            }
        }
        Ok(())
    }
}
