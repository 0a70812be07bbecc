//! The ranks of a job.

use std::any::TypeId;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use einkorn_core::observe::internal::watch;
use einkorn_core::observe::{Activity, Kind};
use einkorn_core::{Error, Result};

use crate::refusal;
use crate::staging::Pool;
use crate::transport::{Bytes, Failure, Limits, Message, POINT_TO_POINT_TAG, Topology, Transport, solo};

/// The highest that every MPI has.
const LAST_TAG: usize = 32_767;
const OWN_TAGS: usize = 30_000;

/// A group of ranks that exchange views, like an `MPI_Comm`. [`run`](crate::run) gives you the one for the whole job.
///
/// Every rank must call a *collective* method, and all must call them in the same order. The ranks first compare their
/// calls. So a difference in the method, the element type, the extents or the root is an error on all of them, and not
/// a deadlock. A failure on one rank is an error on all of them too.
///
/// A clone is the same communicator. Only the thread that made it can use it.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let world = &einkorn::distributed::Communicator::solo();
/// let own = world.share(100).len();
/// assert_eq!(world.reduce(own, Sum)?, 100);
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Communicator(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    transport: Box<dyn Transport>,
    pub topology: Topology,
    pub pool: Pool,
    /// What every call returns once a rank has finished.
    pub ended: OnceLock<Error>,
    /// The element type of each tag that halos and routes have, so that no message is taken for another type's.
    planned: Mutex<Vec<TypeId>>,
    sent: AtomicU64,
}

impl Communicator {
    /// Makes a communicator of a single rank, which needs no MPI. It suits tests.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let world = einkorn::distributed::Communicator::solo();
    /// assert_eq!((world.rank(), world.size()), (0, 1));
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn solo() -> Self {
        Self::over(solo::Solo, solo::TOPOLOGY)
    }

    /// Makes a communicator with the ranks of one of your own, which stays free for your messages. It is collective.
    ///
    /// End with [`finish`](Self::finish), so that an error on one rank leaves no other waiting.
    ///
    /// # Examples
    /// ```no_run
    /// # use einkorn::prelude::*;
    /// use einkorn::distributed::{Communicator, mpi};
    ///
    /// let universe = mpi::initialize().expect("MPI starts once");
    /// let world = Communicator::new(&universe.world())?;
    /// let ranks = world.finish(world.reduce(1_usize, Sum))?;
    /// assert_eq!(ranks, world.size());
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    #[cfg(feature = "mpi")]
    pub fn new(communicator: &impl mpi::traits::Communicator) -> Result<Self> {
        use crate::transport::machine::accepted_backends;
        use crate::transport::mpi::Mpi;

        let (transport, topology) = Mpi::new(communicator)?;
        let accepts = accepted_backends();
        let world =
            Self::over(transport, Topology { accepts: accepts.clone().unwrap_or_default(), ..topology });
        world.agree(accepts).map(|_| world)
    }

    fn over(transport: impl Transport + 'static, topology: Topology) -> Self {
        Self(Arc::new(Shared {
            transport: Box::new(transport),
            topology,
            pool: Pool::default(),
            ended: OnceLock::new(),
            planned: Mutex::default(),
            sent: AtomicU64::new(0),
        }))
    }

    /// Returns this rank's number, counted from 0.
    pub fn rank(&self) -> usize {
        self.0.topology.rank
    }

    /// Returns the number of ranks.
    pub fn size(&self) -> usize {
        self.0.topology.size
    }

    /// Returns whether this is rank 0.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// Returns this rank's number among the ranks of its node.
    pub fn local_rank(&self) -> usize {
        self.0.topology.local_rank
    }

    /// Returns the number of ranks on this node.
    pub fn local_size(&self) -> usize {
        self.0.topology.local_size
    }

    /// Returns this rank's share of the processors that it may run on, which is at least 1.
    pub fn cores(&self) -> usize {
        (std::thread::available_parallelism().map_or(1, usize::from) / self.0.topology.ranks_sharing_cores)
            .max(1)
    }

    /// Returns this rank's part of `0..len`. The parts are in the order of the ranks, and differ in length by at most
    /// 1.
    pub fn share(&self, len: usize) -> std::ops::Range<usize> {
        crate::share(len, self.size(), self.rank())
    }

    /// Returns the number of bytes that this rank has sent so far, counted once for each rank that received them.
    ///
    /// The messages with which the ranks compare their calls count too.
    pub fn bytes_sent(&self) -> u64 {
        self.0.sent.load(Relaxed)
    }

    pub(crate) fn require_rank(&self, rank: usize) -> Result<()> {
        let size = self.size();
        if rank < size {
            Ok(())
        } else {
            Err(refusal(format!("there is no rank {rank}: the ranks are 0 to {}", size - 1)))
        }
    }

    /// The transport, if it can be used here and now.
    pub(crate) fn channel(&self) -> Result<Channel<'_>> {
        match (self.0.ended.get(), self.0.transport.why_unusable()) {
            (Some(error), _) => Err(error.clone()),
            (_, Some(reason)) => Err(refusal(reason)),
            (None, None) => Ok(Channel(&self.0)),
        }
    }

    pub(crate) fn abort(&self) {
        self.0.transport.abort();
    }

    /// The tag of a new halo or route, which all ranks ask for in the same order. Once tags run short, those of a type
    /// share one.
    pub(crate) fn new_tag<T>(&self) -> Result<i32> {
        let mut planned = self.0.planned.lock().unwrap_or_else(PoisonError::into_inner);
        let element = typeid::of::<T>();
        let shared = (planned.len() >= OWN_TAGS)
            .then(|| planned.iter().rposition(|&known| known == element))
            .flatten();
        let tag = POINT_TO_POINT_TAG as usize + 1 + shared.unwrap_or(planned.len());
        if tag > LAST_TAG {
            return Err(refusal("its halos and routes have more element types than MPI has tags"));
        }
        planned.extend(shared.is_none().then_some(element));
        Ok(tag as i32)
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Communicator")
            .field("rank", &self.rank())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}

/// A [`Transport`] that counts what it sends, and tells the observers.
#[derive(Clone, Copy)]
pub(crate) struct Channel<'a>(&'a Shared);

impl Channel<'_> {
    fn sending<T>(self, label: &str, bytes: usize, call: impl FnOnce(&dyn Transport) -> T) -> Result<T> {
        if self.0.topology.size == 1 {
            return Ok(call(&*self.0.transport));
        }
        self.0.sent.fetch_add(bytes as u64, Relaxed);
        watch(
            || Activity::new(Kind::External, label, "mpi").moving(bytes, false),
            || Ok(call(&*self.0.transport)),
        )
    }

    fn others(self) -> usize {
        self.0.topology.size - 1
    }

    pub fn all_reduce_max(self, words: [i64; 3], limits: Limits<'_>) -> Result<[i64; 3]> {
        self.sending("agree", size_of_val(&words) * self.others(), |transport| {
            transport.all_reduce_max(words, limits)
        })
    }

    pub fn all_to_all(self, numbers: &[usize]) -> Result<Vec<usize>> {
        self.sending("all-to-all", size_of::<usize>() * self.others(), |transport| {
            transport.all_to_all(numbers)
        })
    }

    /// # Safety
    /// As for [`Transport::broadcast`].
    pub unsafe fn broadcast(self, bytes: Bytes, root: usize) -> Result<()> {
        let sent = if root == self.0.topology.rank { bytes.len * self.others() } else { 0 };
        // SAFETY: the contract is the same.
        self.sending("broadcast", sent, |transport| unsafe { transport.broadcast(bytes, root) })
    }

    /// # Safety
    /// As for [`Transport::all_gather`].
    pub unsafe fn all_gather(self, own: Bytes, all: Bytes, lens: &[usize]) -> Result<()> {
        if all.len == 0 {
            return Ok(());
        }
        // SAFETY: the contract is the same.
        self.sending("all-gather", own.len * self.others(), |transport| unsafe {
            transport.all_gather(own, all, lens)
        })
    }

    /// Each rank's value.
    ///
    /// # Safety
    /// All ranks have the same `T`, which holds no reference.
    pub unsafe fn all_values<T: Copy>(self, own: T) -> Result<Vec<T>> {
        let size = self.0.topology.size;
        let mut all = vec![own; size];
        // SAFETY: each rank gives one `T`, and there is room for all.
        unsafe { self.all_gather(Bytes::of(&[own]), Bytes::of_mut(&mut all), &vec![size_of::<T>(); size]) }?;
        Ok(all)
    }

    /// # Safety
    /// As for [`Transport::exchange`].
    pub unsafe fn exchange(
        self,
        tag: i32,
        sends: &[Message],
        receives: &[Message],
        meanwhile: &mut dyn FnMut(),
    ) -> Result<()> {
        let sent = sends.iter().filter(|send| send.0 != self.0.topology.rank).map(|send| send.1.len).sum();
        // SAFETY: the contract is the same.
        match self.sending("exchange", sent, |transport| unsafe {
            transport.exchange(tag, sends, receives, meanwhile)
        })? {
            Ok(()) => Ok(()),
            Err(Failure::Short) => {
                Err(refusal("a message was too short: the ranks use their routes in different directions"))
            }
            Err(Failure::Deadlock { peer, sending }) => Err(refusal(format!(
                "a deadlock: rank {} waits to {} rank {peer}, which waits for it, directly or through others. Let one of them \
                 {} first, or use `send_receive`",
                self.0.topology.rank,
                if sending { "send to" } else { "receive from" },
                if sending { "receive" } else { "send" },
            ))),
        }
    }
}
