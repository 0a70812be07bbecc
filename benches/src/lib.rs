//! The workloads that the `einkorn-bench` command and the criterion benchmarks both measure.

#![forbid(unsafe_code)]

mod job;
mod kernels;
pub mod program;
mod teams;
mod workload;

pub use job::Job;
pub use kernels::busy;
pub use workload::{Workload, median, median_seconds};
