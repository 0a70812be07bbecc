//! Running a peer that is a program of its own.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use einkorn::DeviceInfo;
use tempfile::TempDir;

/// One run's figures, by names such as `openmp triad`; and its checksums,
/// by names such as `checksum spmv`.
pub type Figures = HashMap<String, f64>;

/// The number of a CUDA device, or `None` for any other backend.
pub fn cuda_device(info: &DeviceInfo) -> Option<usize> {
    info.backend.strip_prefix("cuda:")?.parse().ok()
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    ensure!(
        output.status.success(),
        "{program} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Builds CUDA source as the program `peer`, in a new folder.
pub fn nvcc(source: &str, libraries: &[&str]) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("cannot make a folder to build the peer in")?;
    std::fs::write(folder.path().join("peer.cu"), source)?;
    let arguments = ["-O3", "-arch=native", "peer.cu", "-o", "peer"];
    output(Command::new("nvcc").current_dir(&folder).args(arguments).args(libraries))
        .context("the peer needs `nvcc` and the toolkit's libraries: install them, or give --alone")?;
    Ok(folder)
}

/// Takes the lines of the form `library workload figure unit`.
pub fn parse(text: &str) -> Figures {
    let figure = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [library, workload, figure, _] => Some((format!("{library} {workload}"), figure.parse().ok()?)),
        _ => None,
    };
    text.lines().filter_map(figure).collect()
}
