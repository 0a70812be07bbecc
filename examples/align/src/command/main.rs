//! The command `einkorn-align`.

#![forbid(unsafe_code)]

mod bench;
mod options;
mod report;
mod search;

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

fn main() -> ExitCode {
    einkorn_cli::run(0, |out| match Options::parse().command {
        Command::Search(options) => search::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
    })
}
