//! How a rank finds out that another waits for it in vain.
//!
//! A rank whose messages have stalled calls out to their peers at each pulse, with an empty message of the same tag on a
//! second communicator. A peer that hears such calls again and again while it waits for that rank in another way can never answer.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::time::{Duration, Instant};

use mpi::ffi;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, Source};

const PULSE: Duration = Duration::from_millis(500);
/// The first calls may be left over from an earlier wait.
const CALLS: u32 = 5;

/// One wait.
pub struct Vigil<'a> {
    calls: &'a SimpleCommunicator,
    start: Option<Instant>,
    pulses: u32,
    /// By rank, the pulses in which it has called.
    heard: BTreeMap<c_int, u32>,
}

impl<'a> Vigil<'a> {
    pub fn new(calls: &'a SimpleCommunicator) -> Self {
        Self { calls, start: None, pulses: 0, heard: BTreeMap::new() }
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

    pub fn call(&self, peer: c_int, tag: c_int) {
        let (nothing, calls) = (c"".as_ptr().cast(), self.calls.as_raw());
        // SAFETY: the message is empty, so nothing has to outlive the request.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::MPI_Isend(nothing, 0, ffi::RSMPI_UINT8_T, peer, tag, calls, &raw mut request);
            ffi::MPI_Request_free(&raw mut request);
        }
    }

    /// A rank that has kept calling, of those whose calls count.
    pub fn listen(&mut self, counts: impl Fn(c_int, c_int) -> bool) -> Option<usize> {
        let callers: BTreeMap<_, _> = drain(self.calls).filter(|&(peer, tag)| counts(peer, tag)).collect();
        callers.into_keys().for_each(|peer| *self.heard.entry(peer).or_default() += 1);
        self.heard.iter().find(|(_, pulses)| **pulses >= CALLS).map(|(&peer, _)| peer as usize)
    }
}

/// Takes the calls that have come, and gives the rank and the tag of each.
pub fn drain(calls: &SimpleCommunicator) -> impl Iterator<Item = (c_int, c_int)> {
    // A probe may only bring a message in, for the next to find.
    let probe = || calls.any_process().immediate_matched_probe();
    std::iter::from_fn(move || probe().or_else(probe)).map(|(message, status)| {
        message.matched_receive_into(&mut [0_u8; 0][..]);
        (status.source_rank(), status.tag())
    })
}
