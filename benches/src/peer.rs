//! Builds and runs the hand-written programs in `peers/`. They are embedded, so the command needs no checkout.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use einkorn::{DeviceInfo, DeviceKind};
use einkorn_bench::Workload;
use einkorn_bench::program::{Figures, cuda_device, output, parse};
use tempfile::TempDir;

/// A file's name and text.
macro_rules! source {
    ($file:literal) => {
        ($file, include_str!(concat!("../peers/", $file)))
    };
}

pub struct Peer {
    kind: Kind,
    log2n: u32,
    folder: TempDir,
    has_patterns: bool,
    team_workloads: Vec<String>,
}

enum Kind {
    OpenMp { threads: usize },
    Cuda { device: usize },
}

impl Peer {
    pub fn build(info: &DeviceInfo, log2n: u32, workloads: &[Workload]) -> Result<Self> {
        let kind = match cuda_device(info) {
            Some(device) => Kind::Cuda { device },
            None if info.kind == DeviceKind::Cpu => Kind::OpenMp { threads: info.compute_units },
            None => {
                bail!("there are peers for CPUs and CUDA, but none for {}: leave out --peer", info.backend)
            }
        };
        let (compiler, flags, [patterns, teams]): (_, &[_], _) = match kind {
            Kind::OpenMp { .. } => (
                "gcc",
                &["-march=native", "-fopenmp"],
                [source!("patterns_openmp.c"), source!("teams_openmp.c")],
            ),
            Kind::Cuda { .. } => {
                ("nvcc", &["-arch=native"], [source!("patterns_cub.cu"), source!("teams_cuda.cu")])
            }
        };
        let folder = tempfile::tempdir().context("cannot make a folder to build the peer in")?;
        for (file, text) in [patterns, teams, source!("teams.h")] {
            std::fs::write(folder.path().join(file), text)?;
        }
        let build = |file: &str, program: &str, library: Option<&str>| {
            let mut command = Command::new(compiler);
            output(command.current_dir(&folder).args(["-O3", file, "-o", program]).args(flags).args(library))
                .with_context(|| format!("--peer needs a working `{compiler}` on PATH"))
        };
        let names =
            workloads.iter().filter(|workload| workload.is_team_workload()).map(|workload| workload.name());
        let team_workloads: Vec<_> = names.collect();
        let has_patterns = team_workloads.len() < workloads.len();
        if has_patterns {
            build(patterns.0, "patterns", None)?;
        }
        if !team_workloads.is_empty() {
            build(teams.0, "teams", matches!(kind, Kind::Cuda { .. }).then_some("-lcusparse"))?;
        }
        Ok(Self { kind, log2n, folder, has_patterns, team_workloads })
    }

    /// The name of the figure that a workload is held against.
    pub fn counterpart(&self, workload: Workload) -> Option<String> {
        let name = match (&self.kind, workload) {
            (Kind::OpenMp { .. }, _) => return Some(format!("openmp {}", workload.name())),
            (_, Workload::Triad | Workload::CopyF32 | Workload::Dot) => "cuda memcpy",
            (_, Workload::ScanU32) => "cub scan-u32",
            (_, Workload::Transpose) => "cuda memcpy-f32",
            (_, Workload::Histogram) => "cub histogram",
            (_, Workload::Spmv) => "cusparse spmv",
            (_, Workload::For1k) => "cudarc launch",
            (_, Workload::Reduce1k) => "cudarc launch-and-wait",
            _ => return None,
        };
        Some(name.to_owned())
    }

    pub fn run(&self) -> Result<Figures> {
        let mut figures = Figures::new();
        if !self.team_workloads.is_empty() {
            figures.extend(self.run_program("teams", &self.team_workloads)?);
        }
        if self.has_patterns {
            figures.extend(self.run_program("patterns", &[])?);
            #[cfg(feature = "cuda")]
            if let Kind::Cuda { device } = self.kind {
                figures.extend(crate::cuda::bare_launches(device)?);
            }
        }
        Ok(figures)
    }

    fn run_program(&self, program: &str, workloads: &[String]) -> Result<Figures> {
        let mut command = Command::new(self.folder.path().join(program));
        command.arg(self.log2n.to_string());
        match self.kind {
            Kind::OpenMp { threads } => {
                Ok(parse(&output(command.args(workloads).env("OMP_NUM_THREADS", threads.to_string()))?))
            }
            Kind::Cuda { device } => {
                let text = output(command.arg(device.to_string()).args(workloads))?;
                ensure!(text.contains("status: no error"), "the CUDA peer failed:\n{text}");
                Ok(parse(&text))
            }
        }
    }
}
