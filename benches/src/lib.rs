//! The workloads that the `einkorn-bench` command and the criterion benchmarks both measure.

#![forbid(unsafe_code)]

mod kernels;
mod workload;

pub use kernels::{Job, busy};
pub use workload::{Workload, median, median_seconds};
