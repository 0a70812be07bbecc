//! The command `einkorn-align`.

#![forbid(unsafe_code)]

mod bench;
mod options;
mod report;
mod search;

use std::io::{BufWriter, ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Exact Smith-Waterman search of protein and DNA databases, on any backend.
#[derive(Parser)]
#[command(name = "einkorn-align", version)]
struct Options {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find each query's best targets in a database
    Search(search::Options),
    /// Time random proteins that are on the device already
    Bench(bench::Options),
}

/// A line for the user, whose loss is no reason to stop.
fn tell(line: impl std::fmt::Display) {
    _ = writeln!(stderr(), "{line}");
}

fn main() -> ExitCode {
    let out = &mut BufWriter::with_capacity(1 << 16, stdout().lock());
    let outcome = match Options::parse().command {
        Command::Search(options) => search::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
    };
    match outcome.map_err(anyhow::Error::downcast::<std::io::Error>) {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(Ok(error)) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Ok(error)) => tell(format_args!("error: cannot write the output: {error}")),
        Err(Err(error)) => tell(format_args!("error: {error:#}")),
    }
    ExitCode::FAILURE
}
