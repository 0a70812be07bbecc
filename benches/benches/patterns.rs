//! The workloads of `einkorn-bench` under criterion, on the backend that `EINKORN_BACKEND` names.

use std::time::Instant;

use criterion::{Criterion, Throughput};
use einkorn::ExecutionSpace;
use einkorn_bench::Workload;

fn main() -> anyhow::Result<()> {
    // `cargo test --benches` runs each once in a debug build, only to see that it works.
    let log2n = if cfg!(debug_assertions) { 15 } else { 24 };
    let space = einkorn::auto()?;
    let mut criterion = Criterion::default().sample_size(15).configure_from_args();
    for workload in Workload::all() {
        let mut job = workload.prepare(&space, log2n)?;
        job.run(1)?;
        job.verify()?;
        let mut group = criterion.benchmark_group(&space.info().backend);
        if let Some(bytes) = workload.bytes(log2n) {
            group.throughput(Throughput::BytesDecimal(bytes as u64));
        }
        group.bench_function(workload.name(), |bencher| {
            bencher.iter_custom(|times| {
                let start = Instant::now();
                job.run(times.try_into().expect("a sample has under 2^32 runs")).expect("it ran before");
                start.elapsed()
            });
        });
    }
    criterion.final_summary();
    Ok(())
}
