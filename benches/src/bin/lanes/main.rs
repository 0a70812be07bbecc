//! Prints the speed of kernels written with lanes, on one thread, beside the same loops in AVX2 intrinsics.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod kernels;
mod problems;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use einkorn::{AnySpace, ExecutionSpace, Int};

use crate::problems::{Coupling, Panels, Search};

/// Measures the inner loops of Smith-Waterman, SNAP and a matrix product, and checks every result.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// serial, rayon, cuda[:N], hip[:N] or opencl[:N]. The problems are sized for one core
    #[arg(long, value_name = "NAME", default_value = "serial")]
    backend: String,

    /// Each figure is the best of this many runs, taken in turn with the peer's
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

/// A run of the hand-written loop, where this processor has AVX2.
macro_rules! peer {
    ($function:ident($problem:expr)) => {{
        #[cfg(target_arch = "x86_64")]
        let run = (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"))
            // SAFETY: the processor has both.
            .then(|| unsafe { avx2::$function($problem) });
        #[cfg(not(target_arch = "x86_64"))]
        let run = None::<fn() -> Vec<_>>;
        run
    }};
}

struct Bench {
    space: AnySpace,
    runs: u32,
}

impl Bench {
    /// Prints billions of units of work in a second. Each run gives its results.
    fn row<T: PartialEq>(
        &self,
        name: &str,
        (work, expected): (usize, &[T]),
        mut ours: impl FnMut() -> einkorn::Result<Vec<T>>,
        mut peer: Option<impl FnMut() -> Vec<T>>,
    ) -> Result<()> {
        let mut best = [0.0_f64; 2];
        for _ in 0..self.runs {
            let start = Instant::now();
            let results = ours()?;
            best[0] = best[0].max(work as f64 / start.elapsed().as_secs_f64() / 1e9);
            ensure!(results == expected, "{name}: the kernel's results are wrong");
            if let Some(peer) = &mut peer {
                let start = Instant::now();
                let results = peer();
                best[1] = best[1].max(work as f64 / start.elapsed().as_secs_f64() / 1e9);
                ensure!(results == expected, "{name}: the peer's results are wrong");
            }
        }
        let [ours, theirs] = best;
        let beside = peer.map(|_| format!("{theirs:10.1}{:8.2}", ours / theirs));
        println!("{name:44}{ours:8.1}{}", beside.unwrap_or_default());
        Ok(())
    }

    fn search<T: Int>(
        &self,
        name: &str,
        search: &Search,
        peer: Option<impl FnMut() -> Vec<i32>>,
    ) -> Result<()> {
        self.row(name, (search.cells(), &search.scores()), kernels::search::<T>(&self.space, search)?, peer)
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let bench = Bench { space: einkorn::open(&options.backend)?, runs: options.runs };
    let space = &bench.space;
    let info = bench.space.info();
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its figures mean little: use `cargo run --release`");
    }
    println!("{:44} einkorn      AVX2   ratio", format!("{} ({})", info.backend, info.architecture));

    let search = Search::new();
    bench.search::<i8>("Smith-Waterman, 8 bits (GCUPS)", &search, peer!(search_bytes(&search)))?;
    bench.search::<i16>("Smith-Waterman, 16 bits (GCUPS)", &search, peer!(search_halves(&search)))?;

    let coupling = Coupling::new();
    let expected = (coupling.operations(), &coupling.adjoint()[..]);
    bench.row(
        "SNAP's Y, U in a view (GFLOP/s)",
        expected,
        kernels::adjoint::<false>(space, &coupling)?,
        peer!(adjoint(&coupling)),
    )?;
    bench.row(
        "SNAP's Y, U in a local array (GFLOP/s)",
        expected,
        kernels::adjoint::<true>(space, &coupling)?,
        peer!(adjoint(&coupling)),
    )?;

    let product = Panels::new();
    let expected = (product.operations(), &product.tiles()[..]);
    bench.row(
        "GEMM's 6 x 8 tile (GFLOP/s)",
        expected,
        kernels::tiles(space, &product)?,
        peer!(tiles(&product)),
    )
}
