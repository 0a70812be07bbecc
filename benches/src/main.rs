//! Prints the speed of einkorn's patterns on one backend, alone or beside hand-written code.

#[cfg(feature = "cuda")]
mod cuda;
mod memory;
mod peer;
mod report;

use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use einkorn::{AnySpace, DeviceKind, ExecutionSpace, Serial};
use einkorn_bench::{Job, Workload, busy, median_seconds};

use crate::peer::Peer;
use crate::report::{Report, Row, Unit};

/// Measures einkorn's patterns with safe kernels, and checks every result. Each figure is a median of 15.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// serial, rayon, cuda[:N], hip[:N] or opencl[:N] [default: einkorn's own choice]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,

    /// The large workloads have 2^N elements [default: 28 on a GPU, else 26]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(15..=28))]
    log2n: Option<u32>,

    /// Also build and run hand-written code: OpenMP with gcc for a CPU, CUB and cuSPARSE with nvcc for CUDA
    #[arg(long)]
    peer: bool,

    /// Measure everything this many times, in turn with the peer, and print the medians [default: 5 with --peer, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: Option<u32>,

    /// Measure only these workloads, without the rows for threads and memory
    #[arg(long, value_name = "WORKLOAD", value_delimiter = ',')]
    only: Vec<Workload>,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let space = options.backend.as_deref().map_or_else(einkorn::auto, einkorn::open)?;
    let info = space.info();
    let log2n = options.log2n.unwrap_or(if info.kind == DeviceKind::Gpu { 28 } else { 26 });
    let rounds = options.rounds.unwrap_or(if options.peer { 5 } else { 1 });
    let everything = options.only.is_empty();
    let workloads = if everything { Workload::all() } else { &options.only };
    let peer = options.peer.then(|| Peer::build(info, log2n, workloads)).transpose()?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its figures mean little: use `cargo run --release`");
    }

    // Memory comes first, before any launch has left work space behind.
    let memory = if everything { memory::rows(info, log2n)? } else { Vec::new() };
    let mut rows = measure(&space, workloads, log2n, rounds, peer.as_ref())?;
    if everything && info.backend == "rayon" {
        rows.push(speedup(&space, rounds)?);
    }
    rows.extend(memory);

    let report = Report {
        backend: &info.backend,
        device: &info.name,
        architecture: &info.architecture,
        log2n,
        rounds,
        rows,
    };
    let text = if options.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// Takes turns with the peer, so that a machine whose speed drifts slows both alike.
fn measure(
    space: &AnySpace,
    workloads: &[Workload],
    log2n: u32,
    rounds: u32,
    peer: Option<&Peer>,
) -> Result<Vec<Row>> {
    let mut ours = vec![Vec::new(); workloads.len()];
    let mut theirs = Vec::new();
    let mut checksums = Vec::new();
    for round in 0..rounds {
        for (workload, figures) in workloads.iter().zip(&mut ours) {
            let mut job = workload.prepare(space, log2n).with_context(|| workload.name())?;
            let seconds = median_seconds(workload.batch(), |times| job.run(times))?;
            if round == 0 {
                let checksum =
                    job.verify().with_context(|| format!("{} gave a wrong answer", workload.name()))?;
                checksums.extend(checksum.map(|checksum| (workload.name(), checksum as f64)));
            }
            figures.push(workload.bytes(log2n).map_or(seconds * 1e6, |bytes| bytes as f64 / seconds / 1e9));
        }
        if let Some(figures) = peer.map(Peer::run).transpose()? {
            for (name, ours) in &checksums {
                let same = figures.get(&format!("checksum {name}")) == Some(ours);
                ensure!(same, "einkorn and the peer gave different results for {name}");
            }
            theirs.push(figures);
        }
    }
    let row = |(&workload, ours): (&Workload, Vec<f64>)| {
        let unit = if workload.bytes(log2n).is_some() { Unit::Bandwidth } else { Unit::Microseconds };
        let Some(name) = peer.and_then(|peer| peer.counterpart(workload)) else {
            return Ok(Row::alone(workload.name(), unit, ours));
        };
        let theirs = theirs.iter().map(|figures| figures.get(&name).copied()).collect::<Option<_>>();
        let theirs = theirs.with_context(|| format!("the peer printed no figure for `{name}`"))?;
        Ok(Row::beside(workload.name(), unit, ours, name, theirs))
    };
    workloads.iter().zip(ours).map(row).collect()
}

/// A few slow indices, which a scheduler that judges by their number would leave to one thread.
fn speedup(space: &AnySpace, rounds: u32) -> Result<Row> {
    const INDICES: usize = 64;
    const TRIAL_STEPS: usize = 10_000;
    let seconds = |job: &mut dyn Job| median_seconds(1, |times| job.run(times));
    let trial = seconds(&mut *busy(&Serial::new(), INDICES, TRIAL_STEPS)?)?;
    let steps = ((INDICES * TRIAL_STEPS) as f64 * 1e-3 / trial) as usize;

    let mut parallel = busy(space, INDICES, steps)?;
    let mut serial = busy(&Serial::new(), INDICES, steps)?;
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..rounds {
        ours.push(seconds(&mut *parallel)? * 1e3);
        theirs.push(seconds(&mut *serial)? * 1e3);
    }
    parallel.verify()?;
    Ok(Row::beside("64-of-1ms".to_owned(), Unit::Milliseconds, ours, "serial".to_owned(), theirs))
}
