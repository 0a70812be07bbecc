//! BabelStream's five kernels: how fast a space moves memory.

#![forbid(unsafe_code)]

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use einkorn::prelude::*;

/// Measures copy, mul, add, triad and dot on vectors of f64, and checks the results.
#[derive(Parser)]
struct Options {
    /// The elements in each of three vectors
    #[arg(long, value_name = "N", default_value_t = 1 << 25)]
    size: usize,
    /// The runs of each kernel, of which the best counts
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=5000))]
    times: u32,
    #[command(flatten)]
    backend: einkorn_cli::Backend,
}

const SCALAR: f64 = 0.4;
/// Each kernel, and the vectors that it moves.
const KERNELS: [(&str, usize); 5] = [("copy", 2), ("mul", 2), ("add", 3), ("triad", 3), ("dot", 2)];

fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let space = options.backend.open()?;
    let n = options.size;
    let mut expected = [0.1, 0.2, 0.0];
    let mut a = View::from_elem(&space, "a", [n], expected[0])?;
    let mut b = View::from_elem(&space, "b", [n], expected[1])?;
    let mut c = View::from_elem(&space, "c", [n], expected[2])?;

    let mut best = [f64::INFINITY; 5];
    let mut dot = 0.0;
    for _ in 0..options.times {
        for (best, (name, _)) in best.iter_mut().zip(KERNELS) {
            let start = Instant::now();
            match name {
                "copy" => space.parallel_for(name, 0..n, kernel!(|i| c[i] = a[i]))?,
                "mul" => space.parallel_for(name, 0..n, kernel!(|i| b[i] = SCALAR * c[i]))?,
                "add" => space.parallel_for(name, 0..n, kernel!(|i| c[i] = a[i] + b[i]))?,
                "triad" => space.parallel_for(name, 0..n, kernel!(|i| a[i] = b[i] + SCALAR * c[i]))?,
                _ => dot = space.parallel_reduce(name, 0..n, Sum, kernel!(|i| a[i] * b[i]))?,
            }
            // A device has only queued the kernel.
            space.fence()?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
        let b = SCALAR * expected[0];
        let c = expected[0] + b;
        expected = [b + SCALAR * c, b, c];
    }

    // Each element has the bits that plain Rust gives. Only a sum depends on its order.
    let wrong = space.parallel_reduce(
        "check",
        0..n,
        Sum,
        kernel!(|i| usize::from([a[i], b[i], c[i]] != expected)),
    )?;
    let exact = n as f64 * expected[0] * expected[1];
    ensure!(
        wrong == 0 && (dot - exact).abs() <= 1e-8 * exact,
        "{wrong} elements are wrong, and the dot is {dot} for {exact}"
    );
    writeln!(out, "{space}, {n} elements")?;
    for (seconds, (name, vectors)) in best.into_iter().zip(KERNELS) {
        writeln!(out, "{name:6}{:9.1} GB/s", (vectors * size_of::<f64>() * n) as f64 / seconds / 1e9)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    einkorn_cli::run(0, |out| run(&Options::parse(), out))
}
