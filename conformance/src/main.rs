//! Runs the conformance cases on the machine's backends, and prints a table.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use einkorn::{AnySpace, Error, ExecutionSpace};
use einkorn_conformance::{Inputs, Proteins, Verdict, cases};

/// Runs the same kernels on every backend of this machine, and checks the answers.
///
/// The exit status is 1 if a case fails, or if the backend that was asked for is absent.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Run only this one: serial, rayon, cuda[:N], hip[:N] or opencl[:N]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,

    /// The patterns run on about 2^N indices, from 8 to 28
    #[arg(long, value_name = "N", default_value_t = 22)]
    log2n: u32,

    /// Align other proteins (BLOSUM62, gaps of 11 + k): a folder with queries.fasta, db.fasta and expected.tsv
    #[arg(long, value_name = "FOLDER")]
    proteins: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let proteins = options.proteins.as_deref().map_or_else(Proteins::built_in, Proteins::read)?;
    let inputs = Inputs::new(options.log2n, proteins)?;
    let backends = match options.backend {
        Some(name) => vec![Ok(einkorn::open(&name)?)],
        None => einkorn::devices().into_iter().map(|device| einkorn::open(&device?.backend)).collect(),
    };
    let passed = conform(&mut io::stdout(), &backends, &inputs)?;
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints each row as soon as it is known, and returns whether nothing failed.
fn conform(
    out: &mut impl Write,
    backends: &[einkorn::Result<AnySpace>],
    inputs: &Inputs,
) -> io::Result<bool> {
    let (mut passed, mut failed) = (0, 0);
    for backend in backends {
        match backend.as_ref().map(AnySpace::info) {
            Ok(info) => writeln!(out, "{} is {} ({})", info.backend, info.name, info.architecture)?,
            Err(absent @ Error::Unavailable { .. }) => writeln!(out, "{absent}")?,
            Err(broken) => {
                failed += 1;
                writeln!(out, "FAIL: {broken}")?;
            }
        }
    }

    writeln!(out, "\n{:<10} {:<18} {:<11} {:>8}", "backend", "case", "verdict", "speed")?;
    for space in backends.iter().flatten() {
        for case in cases() {
            let (verdict, detail) = match case.run(space, inputs) {
                Verdict::Pass(speed) => {
                    passed += 1;
                    ("pass", speed.map_or_else(|| format!("{:>8}", "-"), |speed| speed.to_string()))
                }
                Verdict::Fail(reason) => {
                    failed += 1;
                    ("FAIL", reason)
                }
                Verdict::Unsupported(capability) => {
                    ("unsupported", format!("the device has no {capability}"))
                }
            };
            writeln!(out, "{:<10} {:<18} {verdict:<11} {detail}", space.info().backend, case.name())?;
        }
    }
    writeln!(out, "\n{passed} passed, {failed} failed")?;
    Ok(failed == 0)
}
