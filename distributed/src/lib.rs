//! The views of einkorn over MPI. Programs use them through the `einkorn` crate.

mod agreement;
mod blocks;
mod collective;
mod communicator;
mod compress;
mod halo;
mod identify;
mod launch;
mod message;
mod point_to_point;
mod reduce;
mod routes;
mod staging;
mod transport;

pub use blocks::Blocks;
pub use collective::Gathered;
pub use communicator::Communicator;
pub use compress::{Compressor, DeepCompression, GradientExchange, Scheme, Sent, Sparse, Threshold};
pub use halo::Halo;
pub use launch::run;
#[cfg(feature = "mpi")]
pub use mpi;
pub use routes::Routes;

use einkorn_core::Error;

fn refusal(reason: impl Into<String>) -> Error {
    Error::Communication { reason: reason.into() }
}

/// One of `parts` runs that cover `0..len` and differ in length by at most 1.
fn share(len: usize, parts: usize, part: usize) -> std::ops::Range<usize> {
    let start = |part: usize| len / parts * part + part.min(len % parts);
    start(part)..start(part + 1)
}
