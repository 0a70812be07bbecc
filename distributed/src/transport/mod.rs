//! The few calls on bytes that everything else is made of.

#[cfg(feature = "mpi")]
mod deadlock;
#[cfg(feature = "mpi")]
pub mod machine;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod solo;

use std::time::Duration;

/// Memory that MPI can use: the host's, or a device's if it accepts that.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub start: *mut u8,
    pub len: usize,
}

impl Bytes {
    /// Only for reading.
    pub fn of<T>(items: &[T]) -> Self {
        Self { start: items.as_ptr().cast_mut().cast(), len: size_of_val(items) }
    }

    pub fn of_mut<T>(items: &mut [T]) -> Self {
        Self { len: size_of_val(items), start: items.as_mut_ptr().cast() }
    }

    /// Consecutive parts of these lengths, each with its rank. Empty ones are left out.
    pub fn divide(self, lens: impl IntoIterator<Item = usize>) -> Vec<Message> {
        let mut start = self.start;
        let part = |(peer, len)| {
            let bytes = Self { start, len };
            start = start.wrapping_add(len);
            (peer, bytes)
        };
        lens.into_iter().enumerate().filter(|&(_, len)| len > 0).map(part).collect()
    }
}

/// The other rank, and the bytes.
pub type Message = (usize, Bytes);

/// The tag of messages that all ranks have agreed on, and that nothing can come between.
pub const COLLECTIVE_TAG: i32 = 0;
/// The tag of messages that carry their own description. Halos and routes have those above it.
pub const POINT_TO_POINT_TAG: i32 = 1;

/// Why an exchange has failed.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "one rank never waits"))]
pub enum Failure {
    /// A message was shorter than its receive buffer.
    Short,
    /// The wait for this rank was part of a cycle of waits.
    Deadlock { peer: usize, sending: bool },
}

/// When a wait for the other ranks ends the job: after its timeout, or if one of them waits for a message of this
/// rank's.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "one rank never waits"))]
pub struct Limits<'a> {
    pub timeout: Option<Duration>,
    /// What is printed then, given any rank that waits.
    pub abort_message: &'a dyn Fn(Option<usize>) -> String,
}

/// A process's place in the job and on its node.
#[derive(Clone, Copy, Debug)]
pub struct Topology {
    pub rank: usize,
    pub size: usize,
    pub local_rank: usize,
    pub local_size: usize,
    /// The ranks that run on the same processors, this one included.
    pub ranks_sharing_cores: usize,
    /// The backends whose device memory may be given to the transport.
    pub accepts: [Option<&'static str>; 2],
    /// Whether its collectives take that memory too.
    pub direct_collectives: bool,
}

/// A failure within MPI ends the whole job, so nothing here returns with a message in flight.
pub trait Transport: Send + Sync {
    /// Why the calling thread cannot use it now.
    fn why_unusable(&self) -> Option<&'static str>;

    /// The highest of each word over all ranks.
    fn all_reduce_max(&self, words: [i64; 3], limits: Limits<'_>) -> [i64; 3];

    /// Gives each rank its number, and returns those that they gave this one.
    fn all_to_all(&self, numbers: &[usize]) -> Vec<usize>;

    /// # Safety
    /// The bytes can be read on `root` and written elsewhere, and have one length on all ranks.
    unsafe fn broadcast(&self, bytes: Bytes, root: usize);

    /// # Safety
    /// `lens` is the same on all ranks. `own` has this rank's length, and `all` their sum. The two do not overlap.
    unsafe fn all_gather(&self, own: Bytes, all: Bytes, lens: &[usize]);

    /// Posts every message, calls `meanwhile`, and waits. Messages between two ranks keep their order.
    ///
    /// # Safety
    /// Until it returns, nothing writes the bytes that are sent, or uses those that are received.
    unsafe fn exchange(
        &self,
        tag: i32,
        sends: &[Message],
        receives: &[Message],
        meanwhile: &mut dyn FnMut(),
    ) -> Result<(), Failure>;

    /// Ends every rank, if there are others.
    fn abort(&self);
}
