//! The deadlock detector: how a rank finds out that another waits for it in vain.
//!
//! A rank whose messages have stalled pings their peers at each heartbeat, with a message of the same tag on a second
//! communicator. A peer that keeps receiving pings while it waits for that rank in another way can never answer.

mod cycle;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::time::{Duration, Instant};

use mpi::ffi;
use mpi::point_to_point::MatchedReceiveVec;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, Source};

pub use self::cycle::{CycleSearch, Posted};

pub const HEARTBEAT: Duration = Duration::from_millis(500);
/// The first pings may be left over from an earlier wait.
const PINGS: u32 = 5;

/// The pings that a rank has received during one wait.
pub struct DeadlockDetector<'a> {
    control: &'a SimpleCommunicator,
    start: Option<Instant>,
    heartbeats: u32,
    /// The rank and the tag of each ping since the last heartbeat.
    pings: BTreeSet<(c_int, c_int)>,
    words: Vec<(c_int, i32)>,
    /// By rank, the heartbeats in which it has pinged.
    beats_by_peer: BTreeMap<c_int, u32>,
}

impl<'a> DeadlockDetector<'a> {
    pub fn new(control: &'a SimpleCommunicator) -> Self {
        Self {
            control,
            start: None,
            heartbeats: 0,
            pings: BTreeSet::new(),
            words: Vec::new(),
            beats_by_peer: BTreeMap::new(),
        }
    }

    /// The time since the first call of this.
    pub fn waited(&mut self) -> Duration {
        self.start.get_or_insert_with(Instant::now).elapsed()
    }

    /// Whether it is time for a heartbeat.
    pub fn is_due(&mut self) -> bool {
        let heartbeats = self.waited().div_duration_f32(HEARTBEAT) as u32;
        std::mem::replace(&mut self.heartbeats, heartbeats) < heartbeats
    }

    pub fn ping(&self, peer: c_int, tag: c_int, words: &'static [i32]) {
        let start = words.as_ptr().cast();
        let count = words.len() as c_int;
        let control = self.control.as_raw();
        // SAFETY: the words outlive the request.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Isend(start, count, ffi::RSMPI_INT32_T, peer, tag, control, &raw mut request);
            ffi::MPI_Request_free(&raw mut request);
        }
    }

    /// A rank that has kept pinging, of those whose pings count. It follows each heartbeat.
    pub fn stalled_peer(&mut self, counts: impl Fn(c_int, c_int) -> bool) -> Option<usize> {
        self.collect();
        let pings = std::mem::take(&mut self.pings).into_iter().filter(|&(peer, tag)| counts(peer, tag));
        BTreeMap::from_iter(pings)
            .into_keys()
            .for_each(|peer| *self.beats_by_peer.entry(peer).or_default() += 1);
        self.beats_by_peer
            .iter()
            .find(|(_, heartbeats)| **heartbeats >= PINGS)
            .map(|(&peer, _)| peer as usize)
    }

    fn collect(&mut self) {
        for (peer, tag, word) in drain(self.control) {
            self.pings.insert((peer, tag));
            self.words.extend(word.map(|word| (peer, word)));
        }
    }

    /// The words that have come since the last time, each with its rank.
    pub fn receive(&mut self) -> Vec<(c_int, i32)> {
        self.collect();
        std::mem::take(&mut self.words)
    }
}

/// Takes the pings that have come, and gives the rank, the tag and any word of each.
pub fn drain(control: &SimpleCommunicator) -> impl Iterator<Item = (c_int, c_int, Option<i32>)> {
    // A probe may only bring a message in, for the next to find.
    let probe = || control.any_process().immediate_matched_probe();
    std::iter::from_fn(move || probe().or_else(probe)).map(|ping| {
        let (words, status) = ping.matched_receive_vec::<i32>();
        (status.source_rank(), status.tag(), words.first().copied())
    })
}
