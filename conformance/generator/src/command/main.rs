//! Runs any number of generated programs.

mod runner;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use einkorn_generator::Program;

use crate::runner::{Report, Runner};

/// Compiles generated kernels with the real macro, and compares plain Rust, the host and each device.
#[derive(Parser)]
struct Options {
    /// The first program's seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of programs.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The backends to compare with the host.
    #[arg(long, value_delimiter = ',', default_value = "opencl")]
    backends: Vec<String>,
    /// The programs in one build.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..=2000))]
    batch: u64,
    /// A folder for each batch's report. A batch that has passed there is not run again.
    #[arg(long, value_name = "FOLDER")]
    log: Option<PathBuf>,
    /// Let rustc optimise the host's kernels, which takes several times as long.
    #[arg(long)]
    release: bool,
    /// Print the programs, and run nothing.
    #[arg(long)]
    show: bool,
}

fn save(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

/// Returns whether every program passed.
fn run(options: &Options) -> Result<bool> {
    let end = options.seed.checked_add(options.count).context("--seed plus --count must be below 2^64")?;
    let mut out = std::io::stdout();
    if options.show {
        for seed in options.seed..end {
            writeln!(out, "// Seed {seed}\n{}", Program::new(seed).source)?;
        }
        return Ok(true);
    }

    let runner = Runner::new(&options.backends, options.release);
    let (mut failed, mut skipped) = (0, 0);
    for first in (options.seed..end).step_by(options.batch as usize) {
        let seeds = first..end.min(first.saturating_add(options.batch));
        let profile = if options.release { "release" } else { "debug" };
        let name =
            format!("seeds {} to {} on {} in {profile}", first, seeds.end - 1, options.backends.join(", "));
        let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let record = |verdict| options.log.as_ref().map(|log| log.join(format!("{stem}.{verdict}")));
        if record("passed").is_some_and(|path| path.exists()) {
            skipped += seeds.end - first;
            continue;
        }
        let Report { passed, text } = runner.run(seeds.collect())?;
        let verdict = if passed { "passed" } else { "failed" };
        failed += u64::from(!passed);
        writeln!(out, "{text}{name}: {verdict}")?;
        if let Some(path) = record(verdict) {
            save(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    writeln!(
        out,
        "{} programs, of which {skipped} had passed before; {failed} batches failed",
        options.count
    )?;
    Ok(failed == 0)
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
