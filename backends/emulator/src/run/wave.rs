//! One wave: its lanes, and their exchanges.

use std::{iter, mem};

use crate::lane::{Coroutine, Job, Operation, Request};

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
    coroutine: S,
    request: Option<Request>,
    answer: u64,
}

pub struct Wave<S> {
    lanes: Vec<Lane<S>>,
    /// The first lane's thread.
    first: u32,
    live: Mask,
    ready: Mask,
    /// Lanes that wait for others of the wave. The other live lanes that are not ready are at a barrier.
    exchanging: Mask,
    /// Whether lanes have passed a barrier of either kind in this block.
    pub has_met: bool,
}

impl<S: Coroutine> Wave<S> {
    pub fn new(first: u32, lanes: u32) -> Self {
        Self {
            lanes: (0..lanes).map(|_| Lane::default()).collect(),
            first,
            live: 0,
            ready: 0,
            exchanging: 0,
            has_met: false,
        }
    }

    pub fn restart(&mut self) {
        self.live = Mask::MAX >> (Mask::BITS as usize - self.lanes.len());
        (self.ready, self.has_met) = (self.live, false);
    }

    pub fn coroutines(&self) -> impl Iterator<Item = &S> {
        self.lanes.iter().map(|lane| &lane.coroutine)
    }

    pub fn can_move(&self) -> bool {
        self.ready != 0
    }

    pub fn has_ended(&self) -> bool {
        self.live == 0
    }

    /// Where each lane has stopped, or `None` if it has ended.
    pub fn stops(&self) -> impl Iterator<Item = Option<Request>> {
        self.lanes.iter().map(|lane| lane.request)
    }

    pub fn pass_barrier(&mut self, votes: u64) {
        (self.ready, self.has_met) = (self.live, true);
        self.lanes.iter_mut().for_each(|lane| lane.answer = votes);
    }

    /// With no lane able to move, none may be waiting for another.
    pub fn check_exchanges(&self) -> Result<(), String> {
        let Some((lane, request)) = self.requests(self.exchanging).next() else { return Ok(()) };
        let absent = self.requests(request.mask & self.live).find(|(_, other)| !request.meets(other));
        let (other, elsewhere) = absent.expect("an exchange that has all its lanes completes");
        let [thread, other] = [lane, other].map(|lane| self.first as usize + lane);
        Err(format!("divergence: thread {thread} is at {request}, but thread {other} is at {elsewhere}"))
    }

    /// Runs each ready lane to its next stop.
    pub fn step(&mut self, job: Job, backwards: bool, pool: &mut Vec<S::Spare>) -> Result<(), String> {
        let running = mem::take(&mut self.ready);
        for lane in members(if backwards { running.reverse_bits() } else { running }) {
            let index = if backwards { Mask::BITS as usize - 1 - lane } else { lane };
            let lane = &mut self.lanes[index];
            lane.coroutine.release(job.of_thread(self.first + index as u32), lane.answer, pool);
        }

        let mut failure = None;
        for index in members(running) {
            let lane = &mut self.lanes[index];
            let bit = 1 << index;
            let thread = self.first as usize + index;
            lane.request = lane.coroutine.wait(pool);
            let Some(request) = &lane.request else {
                self.live &= !bit;
                continue;
            };
            match request.operation {
                Operation::Pause => self.ready |= bit,
                Operation::Barrier => {}
                Operation::Fail => failure = Some(format!("thread {thread} met {}", request.failure())),
                _ => self.exchanging |= bit,
            }
        }
        failure.map_or_else(|| self.exchange(), Err)
    }

    /// Completes each exchange that all its lanes have reached.
    fn exchange(&mut self) -> Result<(), String> {
        let mut unseen = self.exchanging;
        // Lanes that took a branch must catch up first, and their line is most likely the lowest.
        while let Some(leader) =
            self.requests(unseen).map(|(_, request)| request).min_by_key(|request| request.line)
        {
            let group: Mask = self
                .requests(unseen)
                .filter(|(_, other)| leader.meets(other))
                .map(|(lane, _)| 1 << lane)
                .sum();
            unseen &= !group;
            // Without a mask, the group is whoever is there once the whole wave has stopped.
            let complete = if leader.mask == 0 { self.ready == 0 } else { group == leader.mask & self.live };
            if complete {
                self.answer(group)?;
            }
        }
        Ok(())
    }

    fn answer(&mut self, group: Mask) -> Result<(), String> {
        let votes = self.requests(group).map(|(lane, request)| u64::from(request.value != 0) << lane).sum();
        for lane in members(group) {
            self.lanes[lane].answer = match self.lanes[lane].request {
                Some(request @ Request { operation: Operation::Shuffle, source, .. }) => {
                    let stray = || {
                        let thread = self.first as usize + lane;
                        format!("thread {thread} reads lane {source}, which takes no part in {request}")
                    };
                    self.requests(group & 1 << source).next().ok_or_else(stray)?.1.value
                }
                _ => votes,
            };
        }
        if self.requests(group).all(|(_, request)| request.operation == Operation::Sync) {
            S::order(members(votes).map(|lane| &self.lanes[lane].coroutine));
            self.has_met = true;
        }
        self.exchanging &= !group;
        self.ready |= group;
        Ok(())
    }

    fn requests(&self, lanes: Mask) -> impl Iterator<Item = (usize, Request)> {
        members(lanes).filter_map(|lane| Some((lane, self.lanes[lane].request?)))
    }
}
