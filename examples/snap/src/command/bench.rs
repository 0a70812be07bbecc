//! `einkorn-snap bench`: the workload of `data/bench.in`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use einkorn::{AnySpace, ExecutionSpace};
use einkorn_cli::{Backend, Progress, describe, print_json};
use einkorn_snap::{Dynamics, Model, Potential, Structure};
use serde::Serialize;

use crate::shares::Shares;

const POTENTIAL: &str = "W_2940_2017_2";
const SPACING: f64 = 3.1803;
const TEMPERATURE: f64 = 300.0;
const SEED: u64 = 4_928_459;
const DT: f64 = 0.0005;
/// The most steps of the second run, which times each kernel.
const PROFILED_STEPS: u64 = 10;

#[derive(Args)]
pub struct Options {
    /// The cubic cells along each axis, which make 2 N³ atoms
    #[arg(long, value_name = "N", default_value_t = 10)]
    cells: usize,
    /// The steps to time
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u64).range(1..))]
    steps: u64,
    #[command(flatten)]
    backend: Backend,
    /// Also time LAMMPS on one core, with this program [default: lmp]
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, default_missing_value = "lmp")]
    peer: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    backend: String,
    atoms: usize,
    steps: u64,
    seconds: f64,
    atom_steps_per_second: f64,
    /// Of the whole energy, in eV an atom. It shows that the timed run was a right one.
    energy_drift: f64,
    rebuilds: u64,
    /// Each kernel's fraction of the time of all.
    kernels: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lammps_atom_steps_per_second: Option<f64>,
}

/// A run whose first forces are known and whose kernels are compiled, as LAMMPS' are before its loop.
fn set_up(space: &AnySpace, model: &Model, crystal: &Structure) -> Result<Dynamics> {
    if !space.info().is_host() {
        Dynamics::new(space, model, crystal, DT)?.run(1)?;
    }
    let mut dynamics = Dynamics::new(space, model, crystal, DT)?;
    dynamics.thermo()?;
    Ok(dynamics)
}

/// An observer slows short kernels, so they are timed in a run of their own.
fn profile(options: &Options, model: &Model, crystal: &Structure) -> Result<BTreeMap<String, f64>> {
    let shares = Arc::new(Shares::default());
    let _subscription = einkorn::observe::subscribe(shares.clone());
    let space = options.backend.open()?;
    let mut dynamics = set_up(&space, model, crystal)?;
    space.fence()?;
    shares.take();
    dynamics.run(options.steps.min(PROFILED_STEPS))?;
    space.fence()?;
    Ok(shares.take())
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let stem = std::path::absolute(Potential::locate(POTENTIAL)?)?;
    let steps = options.steps;
    let model = Model::new(Potential::find(&stem)?);
    let space = options.backend.open()?;
    let mut crystal = Structure::bcc("W", SPACING, options.cells).context("--cells")?;
    crystal.draw_velocities(TEMPERATURE, SEED)?;
    let atoms = crystal.atoms.len();
    let rate = |seconds: f64| atoms as f64 * steps as f64 / seconds;
    let folder = stem.parent().unwrap_or(Path::new("."));
    let peer = options
        .peer
        .as_ref()
        .map(|program| crate::peer::seconds(program, folder, options.cells, steps))
        .transpose()?;

    let mut dynamics = set_up(&space, &model, &crystal)?;
    let progress = Progress::new(format!("{steps} steps"), steps);
    let first = dynamics.thermo()?;
    let start = Instant::now();
    for _ in 1..steps {
        dynamics.advance()?;
        progress.advance(1);
    }
    dynamics.run(1)?;
    let last = dynamics.thermo()?;
    let seconds = start.elapsed().as_secs_f64();
    let rebuilds = dynamics.rebuilds();
    drop((dynamics, progress));

    let report = Report {
        backend: space.info().backend.clone(),
        atoms,
        steps,
        seconds,
        atom_steps_per_second: rate(seconds),
        energy_drift: (last.total_energy() - first.total_energy()) / atoms as f64,
        rebuilds,
        kernels: profile(options, &model, &crystal)?,
        lammps_atom_steps_per_second: peer.map(rate),
    };
    if options.json {
        return print_json(out, &report);
    }
    writeln!(out, "{atoms} atoms, {steps} steps in {seconds:.3} s on {}", describe(&space))?;
    writeln!(
        out,
        "{rebuilds} new neighbour lists; the energy moved by {:.1e} eV an atom",
        report.energy_drift
    )?;
    writeln!(out, "atom_steps_per_second {:.0}", report.atom_steps_per_second)?;
    if let Some(lammps) = report.lammps_atom_steps_per_second {
        writeln!(
            out,
            "lammps_atom_steps_per_second {lammps:.0}; this is {:.2} times as fast",
            rate(seconds) / lammps
        )?;
    }
    let mut kernels: Vec<_> = report.kernels.into_iter().collect();
    kernels.sort_by(|a, b| b.1.total_cmp(&a.1));
    writeln!(out, "\nkernel          share")?;
    Ok(kernels.iter().try_for_each(|(label, share)| writeln!(out, "{label:14} {:5.1}%", 100.0 * share))?)
}
