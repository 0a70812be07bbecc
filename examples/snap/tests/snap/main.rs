//! What LAMMPS' reference cases, which are in the conformance suite, do not show.

mod command;
mod dynamics;
mod peers;
mod physics;
mod potentials;
#[cfg(feature = "mpi")]
mod ranks;
mod samples;
mod structures;
