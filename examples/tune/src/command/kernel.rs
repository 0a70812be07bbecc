//! `einkorn-tune kernel`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use einkorn::linalg::{self, Scalar};
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn::tuning::{self, Lookup};
use einkorn_align::{Database, Matrix, Scoring, Sequence};
use einkorn_cli::files::Overwrite;
use einkorn_cli::{Backend, Progress, print_json};
use einkorn_snap::{Dynamics, Model, Potential, Structure};
use einkorn_tune::{Error, History, KernelTuner, Settings, Tuned, Values, time};
use serde_json::json;

type Workload<'a> = Box<dyn FnMut() -> einkorn_tune::Result<Duration> + 'a>;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kernel {
    /// The product of square f64 matrices, which the solves and Cholesky use too. The size is their side [default: 1024]
    Gemm,
    /// The same in f32
    GemmF32,
    /// The forces of tungsten's SNAP potential. The size is about the number of atoms [default: 2000]
    Snap,
    /// A search of proteins. The size is the length of the longest target [default: 512]
    Align,
}

#[derive(clap::Args)]
pub struct Options {
    /// The kernel
    kernel: Kernel,
    /// The sizes to tune for, in turn. Each learns from those before
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    size: Vec<u32>,
    #[command(flatten)]
    backend: Backend,
    /// The evaluations for each size, with those already in the history
    #[arg(long, value_name = "N", default_value_t = 30)]
    budget: usize,
    /// The seed
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The file that keeps the timings. Those of other sizes and devices there guide the search [default: none are kept]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// Count the history's timings though they are of another size near this one
    #[arg(long, requires = "history")]
    reuse: bool,
    #[command(flatten)]
    overwrite: Overwrite,
    /// Only print what is found
    #[arg(long)]
    dry_run: bool,
    /// Print a list in JSON
    #[arg(long)]
    json: bool,
}

fn gemm<T: Scalar>(space: &AnySpace, side: usize) -> Result<Workload<'_>> {
    let matrix = |label| View::from_fn(space, label, [side, side], |[i, j]| ((i + 3 * j) % 7).cast::<T>());
    let (a, b, mut c) = (matrix("a")?, matrix("b")?, matrix("c")?);
    Ok(Box::new(move || time(space, || linalg::gemm(space, T::ONE, &a, &b, T::ZERO, c.view_mut()))))
}

fn snap(space: &AnySpace, atoms: usize) -> Result<Workload<'_>> {
    let model = Model::new(Potential::find(&Potential::locate("W_2940_2017_2")?)?);
    let crystal = Structure::bcc("W", 3.1803, ((atoms as f64 / 2.0).cbrt().round() as usize).max(1))?;
    Ok(Box::new(move || {
        // The values are looked up when the first forces are computed.
        let begun =
            Dynamics::new(space, &model, &crystal, 0.0005).and_then(|mut own| own.thermo().map(|_| own));
        let mut dynamics = begun.map_err(|error| Error::Objective(error.into()))?;
        time(space, || dynamics.run(1))
    }))
}

fn align(space: &AnySpace, length: usize) -> Result<Workload<'_>> {
    let protein = |number: usize, length| {
        let mut random = Philox::new(0, number as u64);
        let acids = b"ACDEFGHIKLMNPQRSTVWY";
        Sequence::new("", (0..length).map(|_| acids[random.below(20_u32) as usize]).collect::<Vec<_>>())
    };
    let count = ((1 << 20) / length).max(128) * space.info().compute_units;
    let targets: Vec<_> = (0..count).map(|number| protein(number, length)).collect();
    let database = Database::new(space, &Scoring::new(Matrix::named("BLOSUM62")?), &targets)?;
    let queries = [300, 1000].map(|length| protein(count + length, length));
    Ok(Box::new(move || time(space, || database.scores(&queries).map(drop))))
}

/// Refuses to replace stored values, unless this run goes on with the history that they came from.
fn require_unclaimed(lookup: &Lookup, history: &History) -> Result<()> {
    let Some(file) = tuning::file() else { return Ok(()) };
    // The lookup has shown that the file is sound, or is not there.
    let text = std::fs::read(&file).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let key = format!("{}\t{}\t{}\t", lookup.kernel(), lookup.device(), lookup.size());
    let Some(stored) = text.lines().rev().find_map(|line| line.trim_end().strip_prefix(&key)) else {
        return Ok(());
    };
    let stored: Values = stored.split('\t').filter_map(|pair| pair.rsplit_once('=')).collect();
    let task = Values::new().with("size", lookup.size() as i64);
    let mut own =
        history.records().iter().filter(|record| record.task == task && record.is_from(lookup.device()));
    ensure!(
        own.any(|record| stored == record.parameters || stored == named(lookup, lookup.usual())),
        "{} has {stored} already for {} near size {} on this device: give --overwrite to replace them, or --dry-run",
        file.display(),
        lookup.kernel(),
        lookup.size()
    );
    Ok(())
}

fn named(lookup: &Lookup, values: &[usize]) -> Values {
    lookup.choices().iter().map(|own| own.0).zip(values.iter().copied()).collect()
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    type Prepare = fn(&AnySpace, usize) -> Result<Workload<'_>>;
    let (name, usual, most, prepare): (_, _, _, Prepare) = match options.kernel {
        Kernel::Gemm => ("einkorn/gemm-f64", 1024, 1 << 14, gemm::<f64>),
        Kernel::GemmF32 => ("einkorn/gemm-f32", 1024, 1 << 14, gemm::<f32>),
        Kernel::Snap => ("einkorn/snap", 2000, 1 << 21, snap),
        Kernel::Align => ("einkorn/align", 512, 4096, align),
    };
    let sizes = if options.size.is_empty() { &[usual][..] } else { &options.size };
    ensure!(sizes.iter().all(|&size| size <= most), "the most that --size can be for this kernel is {most}");
    let space = options.backend.open()?;
    let tuner = |size: u32| anyhow::Ok(KernelTuner::new(name, prepare(&space, size as usize)?)?);
    let mut history = options.history.as_ref().map_or_else(|| Ok(History::new()), History::open)?;
    if !options.dry_run && !options.overwrite.overwrite {
        sizes.iter().try_for_each(|&size| require_unclaimed(tuner(size)?.lookup(), &history))?;
    }
    let mut results = Vec::new();
    for &size in sizes {
        let tuner = tuner(size)?;
        // Sizes that share a class are one task, but take different times.
        let setup = Values::new().with(format!("size near {}", tuner.lookup().size()), size);
        let settings = Settings::new(options.budget).seed(options.seed).setup(setup).reuse(options.reuse);
        let progress = Progress::new(format!("tuning {name} at size {size}"), 1000);
        let tuned = tuner
            .run_with_progress(history, settings, |done, total| progress.reach((1000 * done / total) as u64))
            .map_err(|error| match error {
                Error::Changed(_) => anyhow!("{error}. Keep to one --size near each power of two, name another history, or give --reuse"),
                other => other.into(),
            })?;
        drop(progress);
        let Tuned { lookup, seconds, usual_seconds, .. } = &tuned;
        let values = named(lookup, &tuned.values);
        let usual = named(lookup, lookup.usual());
        let size = lookup.size();
        let device = lookup.device();
        if !options.dry_run {
            tuned.store().map_err(|error| {
                anyhow!("{values} is the best near size {size}, but is not stored: {error}")
            })?;
        }
        if !options.json {
            writeln!(
                out,
                "{name} near size {size} on {device}:\n  {values} takes {seconds:.3e} s, and the usual {usual} {usual_seconds:.3e} s"
            )?;
            out.flush()?;
        }
        results.push(json!({
            "kernel": name, "size": size, "device": device, "parameters": values, "seconds": seconds, "usual_seconds": usual_seconds,
        }));
        history = tuned.history;
    }
    match tuning::file() {
        _ if options.json => print_json(out, &results),
        Some(file) if !options.dry_run => Ok(writeln!(out, "stored in {}", file.display())?),
        _ => Ok(writeln!(out, "nothing was stored")?),
    }
}
