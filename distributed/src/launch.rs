//! The start and the end of a job.

use std::fmt::Display;
use std::sync::{Mutex, TryLockError};

use einkorn_core::{Error, Result};

use crate::{Communicator, refusal};

/// Runs `work` on every rank that `mpiexec` started, or on one. It initialises MPI and finalises it, unless you have.
///
/// MPI starts only once in a process, and so does this. Give tests a [`Communicator::solo`].
///
/// An error or a panic on one rank ends them all: see [`Communicator::finish`]. Without the feature `mpi` there is one
/// rank, and a start as one of several is an error.
///
/// ```
/// use einkorn::distributed;
/// use einkorn::prelude::*;
///
/// fn main() -> einkorn::Result<()> {
///     distributed::run(|world| {
///         let (space, own) = (distributed::auto(world)?, world.share(1000));
///         let sum = world.parallel_reduce(&space, "sum", own, Sum, kernel!(|i| i))?;
///         assert_eq!(sum, 499_500);
///         Ok(())
///     })
/// }
/// ```
pub fn run<T, E: From<Error> + Display>(work: impl FnOnce(&Communicator) -> Result<T, E>) -> Result<T, E> {
    static RUNNING: Mutex<()> = Mutex::new(());
    let turn = RUNNING.try_lock();
    if cfg!(feature = "mpi") && matches!(turn, Err(TryLockError::WouldBlock)) {
        return Err(refusal("`distributed::run` is running already, and a process is only one rank").into());
    }
    let (_library, world) = start()?;
    let world = Watched(world?);
    world.0.finish(work(&world.0))
}

/// A panic would otherwise wait for the other ranks in `MPI_Finalize`, while they wait for this one.
struct Watched(Communicator);

impl Drop for Watched {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.abort();
        }
    }
}

#[cfg(feature = "mpi")]
fn start() -> Result<(Option<mpi::environment::Universe>, Result<Communicator>)> {
    if mpi::environment::is_finalized() {
        return Err(refusal("MPI has been finalised, and a process can start it only once"));
    }
    let library = mpi::initialize_with_threading(mpi::Threading::Funneled).map(|(library, _)| library);
    let world = Communicator::new(&mpi::topology::SimpleCommunicator::world()).and_then(|world| match launched() {
        Some(ranks) if world.size() == 1 => Err(refusal(format!(
            "this is one of {ranks} ranks, but its MPI sees no other: start it with the `mpiexec` of the MPI that it was built with"
        ))),
        _ => Ok(world),
    });
    Ok((library, world))
}

#[cfg(not(feature = "mpi"))]
fn start() -> Result<((), Result<Communicator>)> {
    match launched() {
        Some(ranks) => Err(refusal(format!(
            "this is one of {ranks} ranks, but the program was built without MPI: build it with `--features mpi`"
        ))),
        None => Ok(((), Ok(Communicator::solo()))),
    }
}

/// The size of the job, if a launcher says that there is more than this process.
fn launched() -> Option<usize> {
    let size = |name| std::env::var(name).ok()?.parse().ok();
    ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE"].into_iter().filter_map(size).find(|&ranks| ranks > 1)
}
