//! The benchmark in LAMMPS.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

const SCRIPT: &str = include_str!("../../data/bench.in");

/// The seconds of LAMMPS' loop, on one core. `folder` has the potential.
pub fn seconds(program: &Path, folder: &Path, cells: usize, steps: u64) -> Result<f64> {
    let mut command = Command::new(program);
    command.args([
        "-log",
        "none",
        "-nocite",
        "-var",
        "cells",
        &cells.to_string(),
        "-var",
        "steps",
        &steps.to_string(),
    ]);
    command
        .env("LAMMPS_POTENTIALS", folder)
        .env("OMP_NUM_THREADS", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut run = || {
        let mut child = command.spawn()?;
        // If it has ended already, its output says why.
        _ = child.stdin.take().map(|mut input| input.write_all(SCRIPT.as_bytes()));
        child.wait_with_output()
    };
    let output = run().with_context(|| {
        format!("cannot run {}; `pip install lammps[mpi]` gives `lmp`", program.display())
    })?;
    let text = String::from_utf8_lossy(&output.stdout);
    let time =
        text.lines().find_map(|line| line.strip_prefix("Loop time of ")?.split(' ').next()?.parse().ok());
    time.with_context(|| {
        format!("{} gave no loop time, and ended with {}:\n{text}", program.display(), output.status)
    })
}
