//! One block: its waves, its barriers and its shared memory.

use fastrand::Rng;

use super::shared::SharedMemory;
use super::wave::Wave;
use crate::lane::{Coroutine, Job, Request};
use crate::module::Instance;

pub struct Block<S> {
    waves: Vec<Wave<S>>,
    job: Job,
    instance: Instance,
    shared: Option<SharedMemory>,
}

impl<S: Coroutine> Block<S> {
    pub fn new(instance: Instance, mut job: Job, width: u32, shared: Option<SharedMemory>) -> Self {
        let wave = |first: u32| Wave::new(first, width.min(job.threads - first));
        let waves = (0..job.threads).step_by(width as usize).map(wave).collect();
        job.shared = shared.as_ref().map_or(job.shared, SharedMemory::start);
        let mut block = Self { waves, job, instance, shared };
        block.restart(job.block);
        block
    }

    pub fn index(&self) -> u32 {
        self.job.block
    }

    /// Becomes another block, once every lane has ended.
    pub fn restart(&mut self, index: u32) {
        self.job.block = index;
        // The next block takes over the shared memory. Lanes that never met have shared none, and
        // leaving them unordered lets more races between blocks show.
        if self.waves.iter().any(|wave| wave.has_met) {
            S::order(self.waves.iter().flat_map(Wave::coroutines));
        }
        // SAFETY: the instance and the memory are this block's alone, and no lane has begun.
        unsafe {
            self.instance.entry.poison_shared_memory();
            self.shared.iter().for_each(|shared| shared.poison());
        }
        self.waves.iter_mut().for_each(Wave::restart);
    }

    /// Takes some steps, each in any wave that can move. Returns whether the block has ended.
    pub fn advance(
        &mut self,
        steps: u32,
        random: &mut Rng,
        pool: &mut Vec<S::Spare>,
    ) -> Result<bool, String> {
        for _ in 0..steps {
            let (count, start) = (self.waves.len(), random.usize(..self.waves.len()));
            match (start..count).chain(0..start).find(|&wave| self.waves[wave].can_move()) {
                Some(wave) => self.waves[wave].step(self.job, random.bool(), pool)?,
                None if self.waves.iter().all(Wave::has_ended) => {
                    // SAFETY: every lane has ended.
                    self.shared.iter().try_for_each(|shared| unsafe { shared.check_margins() })?;
                    return Ok(true);
                }
                None => self.pass_barrier()?,
            }
        }
        Ok(false)
    }

    /// With no lane able to move, all must be at one barrier.
    fn pass_barrier(&mut self) -> Result<(), String> {
        self.waves.iter().try_for_each(Wave::check_exchanges)?;
        let threads = || self.waves.iter().flat_map(Wave::stops);
        let line = |stop: Option<Request>| stop.map(|request| request.line);
        let tell = |stop: Option<Request>| stop.map_or("has ended".to_owned(), |at| format!("is at {at}"));
        let first = threads().next().flatten();
        if let Some((thread, other)) = threads().enumerate().find(|&(_, other)| line(other) != line(first)) {
            return Err(format!("divergence: thread 0 {}, but thread {thread} {}", tell(first), tell(other)));
        }

        let votes = threads().flatten().map(|request| request.value).sum();
        S::order(self.waves.iter().flat_map(Wave::coroutines));
        self.waves.iter_mut().for_each(|wave| wave.pass_barrier(votes));
        Ok(())
    }
}
