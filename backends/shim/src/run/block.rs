//! One block: its waves, its barriers and its exchanges between lanes.

use std::{iter, mem};

use fastrand::Rng;

use super::lane::{Job, Operation, Request, Strand};
use crate::POISON;
use crate::module::Instance;

/// A set of a wave's lanes.
type Mask = u64;

fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Default)]
struct Lane<S> {
    strand: S,
    request: Option<Request>,
    answer: u64,
}

struct Wave<S> {
    lanes: Vec<Lane<S>>,
    live: Mask,
    ready: Mask,
    /// Lanes that wait in a shuffle or a vote. The other live lanes that are not ready are at a barrier.
    exchanging: Mask,
}

pub struct Block<S> {
    waves: Vec<Wave<S>>,
    width: u32,
    job: Job,
    instance: Instance,
}

impl<S: Strand> Block<S> {
    pub fn new(instance: Instance, job: Job, width: u32) -> Self {
        let wave = |first: u32| {
            let lanes = (first..job.threads.min(first + width)).map(|_| Lane::default()).collect();
            Wave { lanes, live: 0, ready: 0, exchanging: 0 }
        };
        let waves = (0..job.threads).step_by(width as usize).map(wave).collect();
        let mut block = Self { waves, width, job, instance };
        block.restart(job.block);
        block
    }

    pub fn index(&self) -> u32 {
        self.job.block
    }

    /// Becomes another block, once every lane has ended.
    pub fn restart(&mut self, index: u32) {
        self.job.block = index;
        // SAFETY: the instance is this block's alone, and no lane has begun.
        unsafe { self.instance.entry.poison_shared_memory() };
        for wave in &mut self.waves {
            wave.live = Mask::MAX >> (Mask::BITS as usize - wave.lanes.len());
            wave.ready = wave.live;
        }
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
            match (start..count).chain(0..start).find(|&wave| self.waves[wave].ready != 0) {
                Some(wave) => {
                    let job = self.job.of_thread(wave as u32 * self.width);
                    self.waves[wave].step(job, random.bool(), pool)?;
                }
                None if self.waves.iter().all(|wave| wave.live == 0) => return Ok(true),
                None => self.pass_barrier()?,
            }
        }
        Ok(false)
    }

    /// With no lane able to move, all must be at one barrier.
    fn pass_barrier(&mut self) -> Result<(), String> {
        let threads = || self.waves.iter().flat_map(|wave| &wave.lanes).map(|lane| lane.request);
        let place = |request: Option<Request>| request.map(|request| (request.operation, request.line));
        let tell = |request| match place(request) {
            Some((operation, line)) => format!("is at the {operation:?} of line {line}").to_lowercase(),
            None => "has ended".to_owned(),
        };
        let first = threads().next().flatten();
        if let Some((thread, other)) = threads().enumerate().find(|&(_, other)| place(other) != place(first))
        {
            return Err(format!("divergence: thread 0 {}, but thread {thread} {}", tell(first), tell(other)));
        }
        if self.waves.iter().any(|wave| wave.exchanging != 0) {
            return Err(format!("divergence: every thread {}, but their masks differ", tell(first)));
        }

        let votes = threads().flatten().map(|request| request.value).sum();
        for wave in &mut self.waves {
            wave.ready = wave.live;
            wave.lanes.iter_mut().for_each(|lane| lane.answer = votes);
        }
        Ok(())
    }
}

impl<S: Strand> Wave<S> {
    /// Runs each ready lane to its next stop. `job` is the first lane's.
    fn step(&mut self, job: Job, backwards: bool, pool: &mut Vec<S::Spare>) -> Result<(), String> {
        let running = mem::take(&mut self.ready);
        for lane in members(if backwards { running.reverse_bits() } else { running }) {
            let index = if backwards { Mask::BITS as usize - 1 - lane } else { lane };
            let lane = &mut self.lanes[index];
            lane.strand.release(job.of_thread(job.thread + index as u32), lane.answer, pool);
        }

        let mut failure = None;
        for index in members(running) {
            let (lane, bit, thread) = (&mut self.lanes[index], 1 << index, job.thread as usize + index);
            lane.request = lane.strand.wait(pool);
            let Some(request) = &lane.request else {
                self.live &= !bit;
                continue;
            };
            match request.operation {
                Operation::Pause => self.ready |= bit,
                Operation::Barrier => {}
                Operation::Fail => failure = Some(format!("thread {thread} met {}", request.failure())),
                _ if request.mask == 0 || request.mask & bit != 0 => self.exchanging |= bit,
                _ => {
                    failure = Some(format!("thread {thread} is not in its own mask at line {}", request.line))
                }
            }
        }
        failure.map_or(Ok(()), Err).map(|()| self.exchange())
    }

    /// Completes each shuffle or vote that all its lanes have reached.
    fn exchange(&mut self) {
        let mut unseen = self.exchanging;
        // Lanes that took a branch must catch up first, and their line is most likely the lowest.
        while let Some(leader) =
            self.requests(unseen).map(|(_, request)| request).min_by_key(|request| request.line)
        {
            let alike = |other: &Request| {
                (other.operation, other.mask) == (leader.operation, leader.mask)
                    && (leader.mask != 0 || other.line == leader.line)
            };
            let group: Mask =
                self.requests(unseen).filter(|(_, other)| alike(other)).map(|(lane, _)| 1 << lane).sum();
            unseen &= !group;
            // Without a mask, the group is whoever is there once the whole wave has stopped.
            let complete = if leader.mask == 0 { self.ready == 0 } else { group == leader.mask & self.live };
            if complete {
                self.answer(group);
            }
        }
    }

    fn answer(&mut self, group: Mask) {
        let votes = self.requests(group).map(|(lane, request)| u64::from(request.value != 0) << lane).sum();
        for lane in members(group) {
            self.lanes[lane].answer = match self.lanes[lane].request {
                Some(Request { operation: Operation::Shuffle, source, .. }) => {
                    let source = self.requests(group & 1 << source).next();
                    source.map_or(u64::from_ne_bytes([POISON; 8]), |(_, request)| request.value)
                }
                _ => votes,
            };
        }
        self.exchanging &= !group;
        self.ready |= group;
    }

    fn requests(&self, lanes: Mask) -> impl Iterator<Item = (usize, Request)> {
        members(lanes).filter_map(|lane| Some((lane, self.lanes[lane].request?)))
    }
}
