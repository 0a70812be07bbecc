//! One rank, which needs no MPI.

use super::{Bytes, Failure, Limits, Message, Topology, Transport};

pub struct Solo;

pub const TOPOLOGY: Topology = Topology {
    rank: 0,
    size: 1,
    local_rank: 0,
    local_size: 1,
    ranks_sharing_cores: 1,
    accepts: [None; 2],
    direct_collectives: false,
};

impl Transport for Solo {
    fn why_unusable(&self) -> Option<&'static str> {
        None
    }

    fn all_reduce_max(&self, words: [i64; 3], _: Limits<'_>) -> [i64; 3] {
        words
    }

    fn all_to_all(&self, numbers: &[usize]) -> Vec<usize> {
        numbers.to_vec()
    }

    unsafe fn broadcast(&self, _: Bytes, _: usize) {}

    unsafe fn all_gather(&self, own: Bytes, all: Bytes, _: &[usize]) {
        // SAFETY: they have one length and do not overlap. No device's memory is accepted.
        unsafe { all.start.copy_from_nonoverlapping(own.start, own.len) }
    }

    unsafe fn exchange(
        &self,
        _: i32,
        sends: &[Message],
        receives: &[Message],
        meanwhile: &mut dyn FnMut(),
    ) -> Result<(), Failure> {
        let fit = sends.iter().map(|send| send.1.len).eq(receives.iter().map(|receive| receive.1.len));
        for ((_, from), (_, to)) in sends.iter().zip(receives).filter(|_| fit) {
            // SAFETY: they have one length, and nothing else uses the target.
            unsafe { to.start.copy_from_nonoverlapping(from.start, from.len) }
        }
        meanwhile();
        if fit { Ok(()) } else { Err(Failure::Short) }
    }

    fn abort(&self) {}
}
