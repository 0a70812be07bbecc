//! The command `einkorn-gp`.

#![forbid(unsafe_code)]

mod choice;
mod columns;
mod composite;
mod dialect;
mod eval;
mod fit;
mod forecast;
mod formula;
mod json;
mod model;
mod notation;
mod parameters;
mod plot;
mod predict;
mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Gaussian-process regression on a CSV file, for one task or several, on any backend.
///
/// Under mpiexec, `fit` deals its restarts out among the ranks.
#[derive(Parser)]
#[command(name = "einkorn-gp", version)]
struct Options {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find the parameters that explain a table best
    Fit(fit::Options),
    /// Give a fitted model's mean and standard deviation at each row of a table
    Predict(predict::Options),
    /// Give the likelihood, its gradient and predictions for parameters of your own
    Eval(eval::Options),
}

fn main() -> ExitCode {
    einkorn_cli::run_on_ranks(0, |options: Options, world, mut out| match options.command {
        Command::Fit(options) => fit::run(&options, world, &mut out),
        // Each of these is one factorisation.
        _ if !world.is_root() => Ok(()),
        Command::Predict(options) => predict::run(&options, &mut out),
        Command::Eval(options) => eval::run(&options, &mut out),
    })
}
