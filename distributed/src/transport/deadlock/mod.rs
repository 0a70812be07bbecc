//! How a rank finds out that another waits for it in vain.
//!
//! A rank whose messages have stalled calls out to their peers at each pulse, with a message of the same tag on a
//! second communicator. A peer that hears such calls again and again while it waits for that rank in another way can never answer.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::time::{Duration, Instant};

use mpi::ffi;
use mpi::point_to_point::MatchedReceiveVec;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, Source};

pub const PULSE: Duration = Duration::from_millis(500);
/// The first calls may be left over from an earlier wait.
const CALLS: u32 = 5;

/// One wait.
pub struct Vigil<'a> {
    calls: &'a SimpleCommunicator,
    start: Option<Instant>,
    pulses: u32,
    /// The rank and the tag of each call since the last pulse.
    callers: BTreeSet<(c_int, c_int)>,
    words: Vec<(c_int, i32)>,
    /// By rank, the pulses in which it has called.
    heard: BTreeMap<c_int, u32>,
}

impl<'a> Vigil<'a> {
    pub fn new(calls: &'a SimpleCommunicator) -> Self {
        Self {
            calls,
            start: None,
            pulses: 0,
            callers: BTreeSet::new(),
            words: Vec::new(),
            heard: BTreeMap::new(),
        }
    }

    /// The time since the first call of this.
    pub fn waited(&mut self) -> Duration {
        self.start.get_or_insert_with(Instant::now).elapsed()
    }

    /// Whether it is time for a pulse.
    pub fn is_due(&mut self) -> bool {
        let pulses = self.waited().div_duration_f32(PULSE) as u32;
        std::mem::replace(&mut self.pulses, pulses) < pulses
    }

    pub fn call(&self, peer: c_int, tag: c_int, words: &'static [i32]) {
        let (start, count, calls) = (words.as_ptr().cast(), words.len() as c_int, self.calls.as_raw());
        // SAFETY: the words outlive the request.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Isend(start, count, ffi::RSMPI_INT32_T, peer, tag, calls, &raw mut request);
            ffi::MPI_Request_free(&raw mut request);
        }
    }

    /// A rank that has kept calling, of those whose calls count. It follows each pulse.
    pub fn listen(&mut self, counts: impl Fn(c_int, c_int) -> bool) -> Option<usize> {
        self.collect();
        let callers = std::mem::take(&mut self.callers).into_iter().filter(|&(peer, tag)| counts(peer, tag));
        BTreeMap::from_iter(callers).into_keys().for_each(|peer| *self.heard.entry(peer).or_default() += 1);
        self.heard.iter().find(|(_, pulses)| **pulses >= CALLS).map(|(&peer, _)| peer as usize)
    }

    fn collect(&mut self) {
        for (peer, tag, word) in drain(self.calls) {
            self.callers.insert((peer, tag));
            self.words.extend(word.map(|word| (peer, word)));
        }
    }

    /// The words that have come since the last time, each with its rank.
    pub fn receive(&mut self) -> Vec<(c_int, i32)> {
        self.collect();
        std::mem::take(&mut self.words)
    }
}

/// Takes the calls that have come, and gives the rank, the tag and any word of each.
pub fn drain(calls: &SimpleCommunicator) -> impl Iterator<Item = (c_int, c_int, Option<i32>)> {
    // A probe may only bring a message in, for the next to find.
    let probe = || calls.any_process().immediate_matched_probe();
    std::iter::from_fn(move || probe().or_else(probe)).map(|call| {
        let (words, status) = call.matched_receive_vec::<i32>();
        (status.source_rank(), status.tag(), words.first().copied())
    })
}
