//! The network, its tables, its files and its command. `peers.py` compares it with PyTorch.

mod command;
mod compounds;
mod domain;
mod files;
mod improve;
mod matching;
mod network;
#[cfg(feature = "mpi")]
mod ranks;
mod samples;
mod spreadsheets;
mod tables;
