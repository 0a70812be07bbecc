//! Builds and runs the hand-written programs in `peers/`. They are embedded, so the command needs no checkout.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use einkorn::{DeviceInfo, DeviceKind};
use einkorn_bench::Workload;
use tempfile::TempDir;

/// One run's figures, in GB/s or microseconds, by names such as `openmp triad`.
pub type Figures = HashMap<String, f64>;

pub struct Peer {
    kind: Kind,
    log2n: u32,
    folder: TempDir,
}

enum Kind {
    OpenMp { threads: usize },
    Cuda { device: usize },
}

/// The number of a CUDA device, or `None` for any other backend.
pub fn cuda_device(info: &DeviceInfo) -> Option<usize> {
    info.backend.strip_prefix("cuda:")?.parse().ok()
}

impl Peer {
    pub fn build(info: &DeviceInfo, log2n: u32) -> Result<Self> {
        let kind = match cuda_device(info) {
            Some(device) => Kind::Cuda { device },
            None if info.kind == DeviceKind::Cpu => Kind::OpenMp { threads: info.compute_units },
            None => {
                bail!("there are peers for CPUs and CUDA, but none for {}: leave out --peer", info.backend)
            }
        };
        let (file, source, compiler, flags): (_, _, _, &[_]) = match kind {
            Kind::OpenMp { .. } => {
                ("peer.c", include_str!("../peers/patterns_openmp.c"), "gcc", &["-march=native", "-fopenmp"])
            }
            Kind::Cuda { .. } => {
                ("peer.cu", include_str!("../peers/patterns_cub.cu"), "nvcc", &["-arch=native"])
            }
        };
        let folder = tempfile::tempdir().context("cannot make a folder to build the peer in")?;
        std::fs::write(folder.path().join(file), source)?;
        output(Command::new(compiler).current_dir(&folder).args(["-O3", file, "-o", "peer"]).args(flags))
            .with_context(|| format!("--peer needs a working `{compiler}` on PATH"))?;
        Ok(Self { kind, log2n, folder })
    }

    /// The name of the figure that a workload is held against.
    pub fn counterpart(&self, workload: Workload) -> Option<String> {
        let name = match (&self.kind, workload) {
            (Kind::OpenMp { .. }, _) => return Some(format!("openmp {}", workload.name())),
            (_, Workload::Triad | Workload::CopyF32 | Workload::Dot) => "cuda memcpy",
            (_, Workload::ScanU32) => "cub scan-u32",
            (_, Workload::For1k) => "cudarc launch",
            (_, Workload::Reduce1k) => "cudarc launch-and-wait",
            _ => return None,
        };
        Some(name.to_owned())
    }

    pub fn run(&self) -> Result<Figures> {
        let mut command = Command::new(self.folder.path().join("peer"));
        command.arg(self.log2n.to_string());
        match self.kind {
            Kind::OpenMp { threads } => {
                Ok(parse(&output(command.env("OMP_NUM_THREADS", threads.to_string()))?))
            }
            Kind::Cuda { device } => {
                let text = output(command.arg(device.to_string()))?;
                ensure!(text.contains("status: no error"), "the CUB peer failed:\n{text}");
                let figures = parse(&text).into_iter();
                #[cfg(feature = "cuda")]
                let figures = figures.chain(crate::cuda::bare_launches(device)?);
                Ok(figures.collect())
            }
        }
    }
}

fn output(command: &mut Command) -> Result<String> {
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

/// Takes the lines of the form `library workload figure unit`.
fn parse(text: &str) -> Figures {
    let figure = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [library, workload, figure, _] => Some((format!("{library} {workload}"), figure.parse().ok()?)),
        _ => None,
    };
    text.lines().filter_map(figure).collect()
}
