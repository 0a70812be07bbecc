//! Views over MPI: messages, reductions across ranks, halos, and compressed sums.
//!
//! It takes the feature `mpi` to have more than one rank. Without it all of this works on one, so a program needs no
//! second version. The `einkorn::guide::distributed` page has examples.

#[cfg(feature = "mpi")]
#[doc(no_inline)]
pub use einkorn_distributed::mpi;
pub use einkorn_distributed::*;

use crate::backend::{choose, count_devices, may_have_gpu, named_by_environment};
use crate::{AnySpace, Rayon, Result};

/// [`einkorn::auto`](crate::auto) for one rank. The ranks of a node take its GPUs in turn, or else share out its cores.
pub fn auto(world: &Communicator) -> Result<AnySpace> {
    if let Some(name) = named_by_environment() {
        return open(world, &name);
    }
    choose(may_have_gpu(), world.local_rank()).0.map_or_else(|| cores(world), Ok)
}

/// [`einkorn::open`](crate::open) for one rank. Where the name has no number, the ranks of a node take that backend's devices in turn.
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
