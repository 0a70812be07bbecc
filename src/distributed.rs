//! Distributed-memory parallelism over MPI: messages, reductions across ranks, halo exchange and compressed sums.
//!
//! A rank is one of the processes that `mpiexec` starts. Running on more than one takes the feature `mpi`. Without that
//! feature everything here works on a single rank, so a program needs no second version.
//!
//! | To | Use |
//! |---|---|
//! | start and end a job | [`run`] |
//! | give each rank its GPU or its cores | [`auto`], [`open`] |
//! | send, broadcast, gather and reduce views | [`Communicator`] |
//! | decompose a grid and exchange ghost cells | [`Blocks`], [`Halo`] |
//! | repeat an irregular exchange | [`Routes`] |
//! | sum vectors or gradients with less traffic | [`Compressor`], [`GradientExchange`] |
//!
//! The manual's page `einkorn::guide::distributed` explains them together.
//!
//! # Examples
//! ```
//! # use einkorn::prelude::*;
//! einkorn::distributed::run(|world| {
//!     let lengths = world.all_gather_slices(&[world.share(10).len()])?;
//!     assert_eq!(lengths.concat().iter().sum::<usize>(), 10);
//!     einkorn::Result::Ok(())
//! })?;
//! # einkorn::Result::<()>::Ok(())
//! ```

#[cfg(feature = "mpi")]
#[doc(no_inline)]
pub use einkorn_distributed::mpi;
pub use einkorn_distributed::*;

use crate::backend::{choose, count_devices, may_have_gpu, named_by_environment};
use crate::{AnySpace, Rayon, Result};

/// Chooses an execution space for this rank, as [`einkorn::auto`](crate::auto) does for a whole machine.
///
/// The ranks of a node take its GPUs in turn. If it has none, they share out its cores.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let world = &einkorn::distributed::Communicator::solo();
/// let space = einkorn::distributed::auto(world)?;
/// assert_eq!(space.parallel_reduce("sum", 0..5, Sum, kernel!(|i| i))?, 10);
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn auto(world: &Communicator) -> Result<AnySpace> {
    if let Some(name) = named_by_environment() {
        return open(world, &name);
    }
    choose(may_have_gpu(), world.local_rank()).0.map_or_else(|| cores(world), Ok)
}

/// Opens the named execution space for this rank, as [`einkorn::open`](crate::open) does for a whole machine.
///
/// If the name has no device number, the ranks of a node take that backend's devices in turn.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let world = &einkorn::distributed::Communicator::solo();
/// let space = einkorn::distributed::open(world, "rayon")?;
/// assert!(space.info().is_host());
/// # einkorn::Result::<()>::Ok(())
/// ```
pub fn open(world: &Communicator, name: &str) -> Result<AnySpace> {
    let spelled = name.trim().to_ascii_lowercase();
    match count_devices(&spelled) {
        Some(count) => crate::open(&format!("{spelled}:{}", world.local_rank() % count?.max(1))),
        None if spelled == "rayon" => cores(world),
        None => crate::open(name),
    }
}

fn cores(world: &Communicator) -> Result<AnySpace> {
    let is_chosen = std::env::var_os("RAYON_NUM_THREADS").is_some();
    Ok(if is_chosen || world.local_size() == 1 { Rayon::new() } else { Rayon::with_threads(world.cores())? }
        .into())
}
