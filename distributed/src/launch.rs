//! The start and the end of a job.

use std::fmt::Display;
use std::sync::{Mutex, TryLockError};

use einkorn_core::{Error, Result};

use crate::{Communicator, refusal};

/// Runs `work` on every rank that `mpiexec` started, or on a single rank without it. An MPI program begins here.
///
/// It initialises MPI and finalises it, unless you have initialised it yourself. MPI can start only once in a process,
/// so call this only once, and give tests a [`Communicator::solo`].
///
/// An error or a panic on one rank ends all the ranks, as [`Communicator::finish`] describes. Without the feature `mpi`
/// there is one rank, and being started as one of several is an error.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// einkorn::distributed::run(|world| {
///     let own = world.share(1000);
///     let sum = world.parallel_reduce(&space, "sum", own, Sum, kernel!(|i| i))?;
///     assert_eq!(sum, 499_500);
///     einkorn::Result::Ok(())
/// })?;
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn run<T, E: From<Error> + Display>(work: impl FnOnce(&Communicator) -> Result<T, E>) -> Result<T, E> {
    static RUNNING: Mutex<()> = Mutex::new(());
    let guard = RUNNING.try_lock();
    if cfg!(feature = "mpi") && matches!(guard, Err(TryLockError::WouldBlock)) {
        return Err(refusal("`distributed::run` is running already, and a process is only one rank").into());
    }
    let (_library, world) = start()?;
    let world = AbortOnPanic(world?);
    world.0.finish(work(&world.0))
}

/// A panic would otherwise wait for the other ranks in `MPI_Finalize`, while they wait for this one.
struct AbortOnPanic(Communicator);

impl Drop for AbortOnPanic {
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
    let world = Communicator::new(&mpi::topology::SimpleCommunicator::world()).and_then(|world| match launched(|name| std::env::var(name).ok()) {
        Some(setting) if world.size() == 1 => Err(refusal(format!(
            "this is one of several ranks ({setting}), but its MPI sees no other: start it with the `mpiexec` of the MPI that it was built with"
        ))),
        _ => Ok(world),
    });
    Ok((library, world))
}

#[cfg(not(feature = "mpi"))]
fn start() -> Result<((), Result<Communicator>)> {
    match launched(|name| std::env::var(name).ok()) {
        Some(setting) => Err(refusal(format!(
            "this is one of several ranks ({setting}), but the program was built without MPI: build it with `--features mpi`"
        ))),
        None => Ok(((), Ok(Communicator::solo()))),
    }
}

/// The variables of PMI, Open MPI, PALS, Slurm and PMIx, each with its least value in a job of several ranks. A
/// launcher that runs within another comes before it.
const LAUNCHERS: [&[(&str, usize)]; 5] = [
    &[("PMI_SIZE", 2)],
    &[("OMPI_COMM_WORLD_SIZE", 2)],
    &[("PALS_LOCAL_SIZE", 2), ("PALS_RANKID", 1)],
    &[("SLURM_STEP_NUM_TASKS", 2)],
    &[("PMIX_RANK", 1)],
];

/// The setting by which a launcher says that there is more than this process.
fn launched(variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let value = |name| variable(name)?.parse::<usize>().ok();
    let nearest = LAUNCHERS.into_iter().find(|names| names.iter().any(|&(name, _)| value(name).is_some()))?;
    nearest.iter().find_map(|&(name, least)| {
        value(name).filter(|&value| value >= least).map(|value| format!("{name}={value}"))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_nearest_launcher_says_whether_there_are_other_ranks() {
        for (environment, expected) in [
            ("", None),
            ("SLURM_NTASKS=4", None),
            ("SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0", Some("SLURM_STEP_NUM_TASKS=4")),
            ("SLURM_STEP_NUM_TASKS=4 PMI_SIZE=1", None),
            ("OMPI_COMM_WORLD_SIZE=2 SLURM_STEP_NUM_TASKS=1", Some("OMPI_COMM_WORLD_SIZE=2")),
            ("PALS_LOCAL_SIZE=1 PALS_RANKID=3", Some("PALS_RANKID=3")),
            ("PALS_LOCAL_SIZE=8 PALS_RANKID=0", Some("PALS_LOCAL_SIZE=8")),
            ("PMIX_RANK=1", Some("PMIX_RANK=1")),
            ("PMIX_RANK=0", None),
        ] {
            let variable = |name: &str| {
                environment
                    .split(' ')
                    .find_map(|setting| Some(setting.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            assert_eq!(super::launched(variable).as_deref(), expected, "in {environment}");
        }
    }
}
