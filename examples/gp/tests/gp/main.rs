//! The tests of einkorn-gp. Its reference cases are in the conformance suite.

mod command;
mod fits;
mod gradients;
#[cfg(feature = "mpi")]
mod ranks;
mod samples;
mod tables;
