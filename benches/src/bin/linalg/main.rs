//! Times `einkorn::linalg` in turn with faer on a processor, or with cuBLAS and cuSOLVER on CUDA.

mod peers;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use einkorn::prelude::*;
use einkorn::{AnyMemory, DeviceKind, linalg};
use einkorn_bench::median;

use crate::peers::Peer;

/// Times dense linear algebra in f64 beside a peer, and checks that the two agree.
#[derive(Parser)]
struct Options {
    /// serial, rayon, cuda[:N], hip[:N] or opencl[:N] [default: einkorn's own choice]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
    /// The side of the matrices [default: 16384 on a GPU, else 2048]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=65536))]
    side: Option<u32>,
    /// The runs of each routine, in turn with the peer
    #[arg(long, value_name = "N", default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// Measure only these
    #[arg(long, value_name = "ROUTINE", value_delimiter = ',')]
    only: Vec<Routine>,
    /// Leave out the peer
    #[arg(long)]
    alone: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Routine {
    Gemm,
    Cholesky,
    Inverse,
}

impl Routine {
    fn name(self) -> &'static str {
        ["gemm", "cholesky", "inverse"][self as usize]
    }

    fn operations(self, side: usize) -> f64 {
        [2.0, 1.0 / 3.0, 2.0 / 3.0][self as usize] * (side as f64).powi(3)
    }
}

/// One run: its time, and the sum of its result's lower triangle.
struct Run {
    seconds: f64,
    sum: f64,
}

/// A positive definite matrix, which `peers/linalg_cuda.cu` makes too.
#[device]
fn element(i: usize, j: usize) -> f64 {
    1.0 / (1 + i.abs_diff(j)) as f64 + f64::from(i == j)
}

type Matrix = View<f64, 2, AnyMemory>;

fn run(space: &AnySpace, routine: Routine, a: &Matrix, c: &mut Matrix) -> Result<Run> {
    c.copy_from(a)?;
    if routine == Routine::Inverse {
        linalg::cholesky(space, c.view_mut())?;
    }
    space.fence()?;
    let start = Instant::now();
    match routine {
        Routine::Gemm => linalg::gemm(space, 1.0, a, a, 0.0, c.view_mut())?,
        Routine::Cholesky => linalg::cholesky(space, c.view_mut())?,
        Routine::Inverse => linalg::cholesky_inverse(space, c.view_mut())?,
    }
    space.fence()?;
    let seconds = start.elapsed().as_secs_f64();
    let side = a.extent(0);
    let lower = kernel!(|[i, j]| if j <= i { c[[i, j]] } else { 0.0 });
    Ok(Run { seconds, sum: space.parallel_reduce("sum", [0..side, 0..side], Sum, lower)? })
}

fn main() -> Result<()> {
    let options = Options::parse();
    let space = options.backend.as_deref().map_or_else(einkorn::auto, einkorn::open)?;
    let info = space.info();
    let side = options.side.unwrap_or(if info.kind == DeviceKind::Gpu { 16384 } else { 2048 }) as usize;
    let peer = (!options.alone).then(|| Peer::new(info, side)).transpose()?;
    println!("{} ({}), f64, {side} by {side}, in GFLOP/s\n", info.backend, info.name);
    println!("routine   layout   einkorn {:>9}   speed", peer.as_ref().map_or("", Peer::name));

    for &routine in if options.only.is_empty() { Routine::value_variants() } else { &options.only } {
        for (layout, shape) in [("right", Shape::right([side; 2])), ("left", Shape::left([side; 2]))] {
            let (mut a, mut c) = (Matrix::zeros(&space, "a", shape)?, Matrix::zeros(&space, "c", shape)?);
            space.parallel_for("fill", [0..side, 0..side], kernel!(|[i, j]| a[[i, j]] = element(i, j)))?;
            let mut own = Vec::new();
            let mut theirs = Vec::new();
            let mut ratios = Vec::new();
            // The first run compiles the kernels and touches the pages.
            run(&space, routine, &a, &mut c)?;
            for _ in 0..options.rounds {
                let ours = run(&space, routine, &a, &mut c)?;
                own.push(ours.seconds);
                let Some(peer) = &peer else { continue };
                let other = peer.run(routine)?;
                let agree = (ours.sum - other.sum).abs() <= 1e-9 * other.sum.abs();
                ensure!(agree, "{} sums to {}, but the peer's to {}", routine.name(), ours.sum, other.sum);
                theirs.push(other.seconds);
                ratios.push(other.seconds / ours.seconds);
            }
            let rate = |seconds| routine.operations(side) / median(seconds) / 1e9;
            let beside = peer.as_ref().map(|_| format!(" {:9.1} {:7.2}", rate(theirs), median(ratios)));
            println!("{:9} {layout:6} {:9.1}{}", routine.name(), rate(own), beside.unwrap_or_default());
        }
    }
    Ok(())
}
