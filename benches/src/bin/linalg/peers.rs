//! The peers, each on its own layout, which is column-major.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use einkorn::{DeviceInfo, DeviceKind};
use einkorn_bench::program::{cuda_device, nvcc, output, parse};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::{Accum, Mat, Par};
use tempfile::TempDir;

use crate::{Routine, Run, element};

pub enum Peer {
    Faer { a: Mat<f64>, threads: Par },
    Cuda { folder: TempDir, device: usize, side: usize },
}

impl Peer {
    pub fn new(info: &DeviceInfo, side: usize) -> Result<Self> {
        let Some(device) = cuda_device(info) else {
            if info.kind != DeviceKind::Cpu {
                bail!("there are peers for CPUs and CUDA, but none for {}: give --alone", info.backend);
            }
            let threads = if info.compute_units > 1 { Par::rayon(info.compute_units) } else { Par::Seq };
            return Ok(Self::Faer { a: Mat::from_fn(side, side, element), threads });
        };
        let folder = nvcc(include_str!("../../../peers/linalg_cuda.cu"), &["-lcublas", "-lcusolver"])?;
        Ok(Self::Cuda { folder, device, side })
    }

    pub fn name(&self) -> &'static str {
        if matches!(self, Self::Faer { .. }) { "faer" } else { "NVIDIA" }
    }

    pub fn run(&self, routine: Routine) -> Result<Run> {
        match self {
            Self::Faer { a, threads } => faer(routine, a, *threads),
            Self::Cuda { folder, device, side } => {
                let arguments = [side.to_string(), device.to_string(), routine.name().to_owned()];
                let figures = parse(&output(Command::new(folder.path().join("peer")).args(arguments))?);
                let figure =
                    |name| figures.get(name).copied().with_context(|| format!("the peer gave no `{name}`"));
                Ok(Run { seconds: figure("nvidia time")?, sum: figure("nvidia sum")? })
            }
        }
    }
}

fn faer(routine: Routine, a: &Mat<f64>, threads: Par) -> Result<Run> {
    let (side, mut c, mut l) = (a.nrows(), a.clone(), a.clone());
    let mut memory = MemBuffer::new(inverse::inverse_scratch::<f64>(side, threads));
    let stack = MemStack::new(&mut memory);
    let cholesky = |matrix: &mut Mat<f64>, stack: &mut MemStack| {
        factor::cholesky_in_place(matrix.as_mut(), Default::default(), threads, stack, Default::default())
    };
    if routine == Routine::Inverse {
        cholesky(&mut l, stack)?;
    }
    let start = Instant::now();
    match routine {
        Routine::Gemm => faer::linalg::matmul::matmul(&mut c, Accum::Replace, a, a, 1.0, threads),
        Routine::Cholesky => drop(cholesky(&mut c, stack)?),
        Routine::Inverse => inverse::inverse(c.as_mut(), l.as_ref(), threads, stack),
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok(Run { seconds, sum: (0..side).map(|j| c.col_as_slice(j)[j..].iter().sum::<f64>()).sum() })
}
