//! A communicator of a real MPI.
//!
//! Every call is MPI's immediate form and a loop of tests. A blocking call spins, which takes a whole time slice
//! for each message where there are more ranks than cores.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::io::Write;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::thread::{self, ThreadId};
use std::time::Duration;

use einkorn_core::Result;
use mpi::environment::is_finalized;
use mpi::ffi::{self, MPI_Comm, MPI_Request, MPI_Status};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, CommunicatorCollectives};

use super::deadlock::{CycleSearch, DeadlockDetector, HEARTBEAT, Posted, drain};
use super::{
    Bytes, COLLECTIVE_TAG, Failure, Limits, Message, POINT_TO_POINT_TAG, Topology, Transport, machine,
};
use crate::refusal;

/// MPI counts in `int`, so a longer message goes in pieces.
const PIECE: usize = 1 << 30;
/// The tests after which a wait lets other threads run.
const SPINS: u32 = 64;
/// A rank that has waited this long for the others to come sleeps between its tests.
const SLEEP_AFTER: Duration = Duration::from_millis(10);
const SLEEP: Duration = Duration::from_micros(100);
/// The launcher needs a moment to pass on what was printed before an abort.
const ABORT_DELAY: Duration = Duration::from_millis(200);

pub struct Mpi {
    communicator: ManuallyDrop<SimpleCommunicator>,
    /// For the pings of a [`DeadlockDetector`].
    control: ManuallyDrop<SimpleCommunicator>,
    /// The messages of `send` and `receive` in the running exchanges, of which one may be within another.
    posted: RefCell<Vec<Posted>>,
    owner: ThreadId,
    size: usize,
}

// SAFETY: only the owner's thread uses the handle, as `why_unusable` and `drop` see to.
unsafe impl Send for Mpi {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mpi {}

impl Mpi {
    /// Duplicates the communicator, so that no message of ours can meet one of the user's.
    pub fn new(given: &impl Communicator) -> Result<(Self, Topology)> {
        require_thread()?;
        if given.test_inter() {
            return Err(refusal("an intercommunicator has two groups of ranks: merge it first"));
        }
        let communicator = given.duplicate();
        // SAFETY: both handles are valid.
        unsafe { ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_ARE_FATAL) };
        let node = communicator.split_shared(communicator.rank());
        let binding = machine::binding();
        let mut bindings = vec![0; node.size() as usize];
        node.all_gather_into(&binding, &mut bindings[..]);
        let topology = Topology {
            rank: communicator.rank() as usize,
            size: communicator.size() as usize,
            local_rank: node.rank() as usize,
            local_size: bindings.len(),
            ranks_sharing_cores: bindings.iter().filter(|&&other| other == binding).count(),
            accepts: [None; 2],
            direct_collectives: machine::has_direct_collectives(),
        };
        let control = ManuallyDrop::new(communicator.duplicate());
        let communicator = ManuallyDrop::new(communicator);
        Ok((
            Self {
                communicator,
                control,
                posted: RefCell::default(),
                owner: thread::current().id(),
                size: topology.size,
            },
            topology,
        ))
    }

    fn raw(&self) -> MPI_Comm {
        self.communicator.as_raw()
    }

    fn end_job(&self) -> ! {
        thread::sleep(ABORT_DELAY);
        self.communicator.abort(1)
    }

    /// Pings the ranks that an exchange waits for, and ends the job if one of them waits for this one under another
    /// tag.
    fn heartbeat(&self, detector: &mut DeadlockDetector<'_>, tag: c_int, waiting: &[Posted]) {
        let rank = self.communicator.rank();
        let peers = BTreeSet::from_iter(waiting.iter().map(|posted| posted.peer));
        peers.iter().for_each(|&peer| detector.ping(peer, tag, &[]));
        // Of two that wait for each other, the lower prints the error.
        if let Some(peer) =
            detector.stalled_peer(|peer, theirs| theirs != tag && peer > rank && peers.contains(&peer))
        {
            self.abort_with(&format!("ranks {rank} and {peer} wait for each other: they use their halos, routes or sends in different orders"));
        }
    }

    fn abort_with(&self, message: &str) -> ! {
        _ = std::io::stderr().write_all(format!("error: {message}\n").as_bytes());
        self.end_job()
    }
}

fn require_thread() -> Result<()> {
    let mut is_main = 0;
    // SAFETY: any thread may ask this while MPI is initialised.
    unsafe { ffi::MPI_Is_thread_main(&raw mut is_main) };
    if is_main != 0 || mpi::environment::threading_support() == mpi::Threading::Multiple {
        return Ok(());
    }
    Err(refusal(
        "only the thread that initialised MPI may use it, unless that asked for `Threading::Multiple`",
    ))
}

impl Drop for Mpi {
    fn drop(&mut self) {
        if thread::panicking() {
            self.abort();
        }
        if self.why_unusable().is_none() {
            drain(&self.control).for_each(drop);
            // SAFETY: they are not used again.
            unsafe {
                ManuallyDrop::drop(&mut self.control);
                ManuallyDrop::drop(&mut self.communicator);
            }
        }
    }
}

/// # Safety
/// `start` fills the request.
unsafe fn request(start: impl FnOnce(*mut MPI_Request) -> c_int) -> MPI_Request {
    let mut request = MaybeUninit::uninit();
    start(request.as_mut_ptr());
    // SAFETY: the caller's promise. A call that fails does not return.
    unsafe { request.assume_init() }
}

fn wait(requests: &mut [MPI_Request], mut idle: impl FnMut()) -> Vec<MPI_Status> {
    let mut statuses = Vec::with_capacity(requests.len());
    let mut done = 0;
    let mut tests = 0;
    loop {
        // SAFETY: the requests are MPI's, and there is room for a status of each.
        unsafe {
            ffi::MPI_Testall(
                requests.len() as c_int,
                requests.as_mut_ptr(),
                &raw mut done,
                statuses.as_mut_ptr(),
            )
        };
        if done != 0 {
            return statuses;
        } else if tests < SPINS {
            tests += 1;
        } else {
            idle();
        }
    }
}

fn is_complete(request: MPI_Request) -> bool {
    let mut done = 0;
    // SAFETY: the request is MPI's, and this leaves it as it is.
    unsafe { ffi::MPI_Request_get_status(request, &raw mut done, ffi::RSMPI_STATUS_IGNORE) };
    done != 0
}

fn incomplete(posted: &[Posted]) -> Vec<Posted> {
    posted.iter().copied().filter(|posted| !is_complete(posted.request)).collect()
}

fn pieces(bytes: Bytes) -> impl Iterator<Item = (*mut std::ffi::c_void, c_int)> {
    (0..bytes.len)
        .step_by(PIECE)
        .map(move |at| (bytes.start.wrapping_add(at).cast(), PIECE.min(bytes.len - at) as c_int))
}

/// Ends the job if a panic leaves messages in flight.
struct InFlight<'a>(&'a Mpi);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.end_job()
    }
}

impl Transport for Mpi {
    fn why_unusable(&self) -> Option<&'static str> {
        if thread::current().id() != self.owner {
            Some("a communicator serves only the thread that made it")
        } else {
            is_finalized().then_some("MPI has been finalised")
        }
    }

    fn all_reduce_max(&self, words: [i64; 3], Limits { timeout, abort_message }: Limits<'_>) -> [i64; 3] {
        let mut maxima = [0; 3];
        let mut detector = DeadlockDetector::new(&self.control);
        let guard = InFlight(self);
        let (from, to) = (words.as_ptr().cast(), maxima.as_mut_ptr().cast());
        // SAFETY: both arrays outlive the wait.
        let request = unsafe {
            request(|request| {
                ffi::MPI_Iallreduce(from, to, 3, ffi::RSMPI_INT64_T, ffi::RSMPI_MAX, self.raw(), request)
            })
        };
        wait(&mut [request], || {
            let waited = detector.waited();
            let blocked = detector.is_due().then(|| detector.stalled_peer(|_, _| true)).flatten();
            if blocked.is_some() || timeout.is_some_and(|timeout| waited > timeout) {
                self.abort_with(&abort_message(blocked));
            }
            if waited > SLEEP_AFTER { thread::sleep(SLEEP) } else { thread::yield_now() }
        });
        std::mem::forget(guard);
        maxima
    }

    fn all_to_all(&self, numbers: &[usize]) -> Vec<usize> {
        assert_eq!(numbers.len(), self.size);
        let mut given = vec![0; self.size];
        let (from, to) = (numbers.as_ptr().cast(), given.as_mut_ptr().cast());
        // SAFETY: both have a number of 64 bits for each rank, and outlive the wait.
        let request = unsafe {
            request(|request| {
                ffi::MPI_Ialltoall(
                    from,
                    1,
                    ffi::RSMPI_UINT64_T,
                    to,
                    1,
                    ffi::RSMPI_UINT64_T,
                    self.raw(),
                    request,
                )
            })
        };
        wait(&mut [request], thread::yield_now);
        given
    }

    unsafe fn broadcast(&self, bytes: Bytes, root: usize) {
        for (start, len) in pieces(bytes) {
            // SAFETY: the caller's promise.
            let request = unsafe {
                request(|request| {
                    ffi::MPI_Ibcast(start, len, ffi::RSMPI_UINT8_T, root as c_int, self.raw(), request)
                })
            };
            wait(&mut [request], thread::yield_now);
        }
    }

    unsafe fn all_gather(&self, own: Bytes, all: Bytes, lens: &[usize]) {
        if all.len > PIECE {
            let sends: Vec<_> = (0..self.size).map(|peer| (peer, own)).collect();
            // SAFETY: the caller's promise, by which each message also fits.
            _ = unsafe {
                self.exchange(COLLECTIVE_TAG, &sends, &all.divide(lens.iter().copied()), &mut || ())
            };
            return;
        }
        let counts: Vec<_> = lens.iter().map(|&len| len as c_int).collect();
        let starts: Vec<_> =
            counts.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
        // MPICH takes equal addresses for an overlap, also where there is nothing to send.
        let from = if own.len == 0 { counts.as_ptr().cast() } else { own.start.cast_const().cast() };
        let len = own.len as c_int;
        let to = all.start.cast();
        let counts = counts.as_ptr();
        let starts = starts.as_ptr();
        // SAFETY: the caller's promise. The lists outlive the wait.
        let request = unsafe {
            request(|request| {
                ffi::MPI_Iallgatherv(
                    from,
                    len,
                    ffi::RSMPI_UINT8_T,
                    to,
                    counts,
                    starts,
                    ffi::RSMPI_UINT8_T,
                    self.raw(),
                    request,
                )
            })
        };
        wait(&mut [request], thread::yield_now);
    }

    unsafe fn exchange(
        &self,
        tag: i32,
        sends: &[Message],
        receives: &[Message],
        meanwhile: &mut dyn FnMut(),
    ) -> Result<(), Failure> {
        let each = |messages: &[Message]| -> Vec<_> {
            messages
                .iter()
                .flat_map(|&(peer, bytes)| pieces(bytes).map(move |piece| (peer as c_int, piece)))
                .collect()
        };
        let sends = each(sends);
        let receives = each(receives);
        let raw = self.raw();
        let guard = InFlight(self);
        // SAFETY: the caller's promise holds until the wait has ended, or the job has.
        let posted = receives.iter().map(|&(peer, (start, len))| unsafe {
            request(|request| ffi::MPI_Irecv(start, len, ffi::RSMPI_UINT8_T, peer, tag, raw, request))
        });
        // SAFETY: as above.
        let sent = sends.iter().map(|&(peer, (start, len))| unsafe {
            request(|request| ffi::MPI_Isend(start, len, ffi::RSMPI_UINT8_T, peer, tag, raw, request))
        });
        let mut requests: Vec<_> = posted.chain(sent).collect();
        let each = receives.iter().chain(&sends).zip(&requests).enumerate();
        let each =
            each.map(|(k, (&(peer, _), &request))| Posted { peer, sending: k >= receives.len(), request });
        let own = Vec::from_iter(each);
        let outer = self.posted.borrow().len();
        self.posted.borrow_mut().extend(own.iter().filter(|_| tag == POINT_TO_POINT_TAG));
        meanwhile();
        let mut detector = DeadlockDetector::new(&self.control);
        let mut search = CycleSearch::new(&self.communicator);
        let mut failure = None;
        let statuses = wait(&mut requests, || {
            let is_due = detector.is_due();
            if tag == POINT_TO_POINT_TAG && failure.is_none() && detector.waited() > HEARTBEAT {
                failure =
                    search.step(&mut detector, is_due, &incomplete(&own), &incomplete(&self.posted.borrow()));
            }
            if is_due {
                self.heartbeat(&mut detector, tag, &incomplete(&own));
            }
            thread::yield_now();
        });
        self.posted.borrow_mut().truncate(outer);
        std::mem::forget(guard);
        failure.map_or(Ok(()), Err)?;
        let fit = receives.iter().enumerate().all(|(number, &(_, (_, len)))| {
            let mut count = 0;
            // SAFETY: the wait has filled a status for each request.
            unsafe { ffi::MPI_Get_count(statuses.as_ptr().add(number), ffi::RSMPI_UINT8_T, &raw mut count) };
            count == len
        });
        if fit { Ok(()) } else { Err(Failure::Short) }
    }

    fn abort(&self) {
        if self.size > 1 && self.why_unusable().is_none() {
            self.end_job()
        }
    }
}
