//! Conjugate gradients on a sparse matrix, with each iteration's scalars left on the device.

#![forbid(unsafe_code)]

mod market;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use einkorn::linalg::{Csr, axpy, norm_l2, norm_max, spmv};
use einkorn::prelude::*;
use einkorn::{Graph, npy};

/// Solves A x = b for a symmetric positive definite matrix, where b is all ones.
#[derive(Parser)]
struct Options {
    /// A Matrix Market file in the coordinate format
    #[arg(value_name = "MATRIX.mtx")]
    matrix: PathBuf,
    /// Stop when the residual's length is this share of b's
    #[arg(long, value_name = "SHARE", default_value_t = 1e-10)]
    tolerance: f64,
    /// Give up after about this many iterations
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    iterations: usize,
    /// Save x, for NumPy
    #[arg(long, value_name = "FILE.npy")]
    solution: Option<PathBuf>,
    #[command(flatten)]
    backend: einkorn_cli::Backend,
}

/// The iterations between two looks at the residual, each of which is a wait.
const BATCH: usize = 10;

/// 0 once the residual is exactly 0, which may come within a batch.
#[device]
fn ratio(a: f64, b: f64) -> f64 {
    if b == 0.0 { 0.0 } else { a / b }
}

fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(options.tolerance > 0.0 && options.tolerance < 1.0, "--tolerance must be between 0 and 1");
    let solution = options
        .solution
        .as_ref()
        .map(|path| einkorn_cli::files::output(path, &[&options.matrix]))
        .transpose()?;
    let space = options.backend.open()?;
    let (n, entries) = market::read(&options.matrix).with_context(|| options.matrix.display().to_string())?;
    let a: Csr<f64, _> = Csr::from_triplets(&space, "a", [n, n], entries)?;

    let vector = |label, value| View::from_elem(&space, label, [n], value);
    let mut x = vector("x", 0.0)?;
    let mut r = vector("r", 1.0)?;
    let mut p = vector("p", 1.0)?;
    let mut ap = vector("ap", 0.0)?;
    let scalar = |label| View::from_scalar(&space, label, n as f64);
    let mut rr = scalar("r.r")?;
    let mut old_rr = scalar("old r.r")?;
    let mut pap = scalar("p.Ap")?;

    let mut graph = Graph::new();
    let mut done = 0;
    loop {
        let residual = (rr.to_scalar()? / n as f64).sqrt();
        if residual <= options.tolerance {
            break;
        }
        ensure!(residual.is_finite(), "the iteration overflows");
        ensure!(done < options.iterations, "the residual is still {residual:.1e} after {done} iterations");
        graph.run(&space, || {
            for _ in 0..BATCH {
                spmv(&space, 1.0, &a, &p, 0.0, ap.view_mut())?;
                space.parallel_reduce_into("p.Ap", 0..n, Sum, &mut pap, kernel!(|i| p[i] * ap[i]))?;
                std::mem::swap(&mut rr, &mut old_rr);
                let step = kernel!(|i| {
                    assert!(pap[[]] >= 0.0, "the matrix is not positive definite, or its numbers overflow");
                    let alpha = ratio(old_rr[[]], pap[[]]);
                    x[i] += alpha * p[i];
                    r[i] -= alpha * ap[i];
                    r[i] * r[i]
                });
                space.parallel_reduce_into("step", 0..n, Sum, &mut rr, step)?;
                space.parallel_for(
                    "turn",
                    0..n,
                    kernel!(|i| p[i] = r[i] + ratio(rr[[]], old_rr[[]]) * p[i]),
                )?;
            }
            Ok(())
        })?;
        done += BATCH;
    }

    // The residual that is carried along drifts from the true one.
    r.fill(1.0)?;
    spmv(&space, 1.0, &a, &x, 0.0, ap.view_mut())?;
    axpy(&space, -1.0, &ap, r.view_mut())?;
    let residual = norm_l2(&space, &r)? / (n as f64).sqrt();
    solution.map(|path| npy::save(&x, path)).transpose()?;
    writeln!(out, "rows {n}\nentries {}\niterations {done}", a.values().len())?;
    Ok(writeln!(out, "residual {residual:.1e}\nlargest element {:.8}", norm_max(&space, &x)?)?)
}

fn main() -> ExitCode {
    einkorn_cli::run(0, |out| run(&Options::parse(), out))
}
