//! Finds and breaks a cycle of ranks that each wait in `send` or `receive` for the next.
//!
//! This is edge chasing, with Chang and Roberts' election. A rank that has stalled sends a probe to the one that it
//! waits for, which passes it on if it has stalled too. The cycle's highest rank gets its own back, and sends an order
//! around. MPI cannot take a send back, so each rank then receives what the one before it is sending.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use mpi::ffi::{self, MPI_Request};
use mpi::point_to_point::MatchedReceiveVec;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Source};

use super::{DeadlockDetector, HEARTBEAT};
use crate::transport::{Failure, POINT_TO_POINT_TAG};

/// The heartbeats in which a rank must get its probe back. One may tell of a wait that has just ended.
const RETURNS: u32 = 3;

// A word is its origin's rank times `KINDS`, plus these bits.
const SENDING: i32 = 1;
const ORDER: i32 = 2;
const KINDS: i32 = 4;

/// A message that is under way.
#[derive(Clone, Copy)]
pub struct Posted {
    pub peer: c_int,
    pub sending: bool,
    pub request: MPI_Request,
}

/// A word at an address that outlives any request.
fn static_word(word: i32) -> &'static [i32] {
    static WORDS: Mutex<&[i32]> = Mutex::new(&[]);
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    if words.len() <= word as usize {
        *words = Vec::from_iter(0..2 * (word + KINDS)).leak();
    }
    &words[word as usize..][..1]
}

/// The state of the search during one wait.
pub struct CycleSearch<'a> {
    messages: &'a SimpleCommunicator,
    /// The origins of the probes that have come in this heartbeat.
    seen: BTreeSet<i32>,
    returns: u32,
}

impl<'a> CycleSearch<'a> {
    pub fn new(messages: &'a SimpleCommunicator) -> Self {
        Self { messages, seen: BTreeSet::new(), returns: 0 }
    }

    /// Takes a step. The wait is for `own`, which all have one peer and one direction, and the rank has `posted` in
    /// all. After a failure, the requests end.
    pub fn step(
        &mut self,
        detector: &mut DeadlockDetector<'_>,
        is_due: bool,
        own: &[Posted],
        posted: &[Posted],
    ) -> Option<Failure> {
        let &Posted { peer, sending, .. } = own.first()?;
        let rank = self.messages.rank();
        let pass = |detector: &DeadlockDetector<'_>, word: i32| {
            detector.ping(peer, POINT_TO_POINT_TAG, static_word(word | i32::from(sending)))
        };
        if is_due {
            self.seen.clear();
            pass(detector, rank * KINDS);
        }
        // The first words are left over from other waits.
        let is_fresh = detector.waited() > 2 * HEARTBEAT;
        for (sender, word) in detector.receive() {
            let origin = word / KINDS;
            let is_sent = word & SENDING != 0;
            let is_answered = posted.iter().any(|posted| posted.peer == sender && posted.sending != is_sent);
            let is_probe = word & ORDER == 0;
            if is_probe && (!is_fresh || is_answered || origin < rank || !self.seen.insert(origin)) {
                continue;
            } else if is_probe && origin > rank {
                pass(detector, origin * KINDS);
                continue;
            }
            self.returns += 1;
            if is_probe && self.returns < RETURNS {
                continue;
            }
            for mut posted in own.iter().copied().filter(|_| !sending) {
                // SAFETY: the request is MPI's, and the wait completes it.
                unsafe { ffi::MPI_Cancel(&raw mut posted.request) };
            }
            pass(detector, origin * KINDS + ORDER);
            // The rank before this one must know before its send ends.
            while is_probe && !detector.receive().iter().any(|&(_, word)| word & ORDER != 0) {
                std::thread::yield_now();
            }
            if is_sent {
                self.discard(sender);
            }
            return Some(Failure::Deadlock { peer: peer as usize, sending });
        }
        None
    }

    /// All are matched before any is taken, since the sender may then go on to send more.
    fn discard(&self, sender: c_int) {
        let probe =
            || self.messages.process_at_rank(sender).immediate_matched_probe_with_tag(POINT_TO_POINT_TAG);
        let messages: Vec<_> = std::iter::from_fn(|| probe().or_else(probe)).collect();
        messages.into_iter().for_each(|message| drop(message.matched_receive_vec::<u8>()));
    }
}
