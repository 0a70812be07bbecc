//! Lennard-Jones forces from a cell list: a sort by key, a binary search, and a sum over neighbours.

#![forbid(unsafe_code)]

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use einkorn::algorithms::{lower_bound, sort_by_key};
use einkorn::prelude::*;

/// Finds the energy and the forces of a periodic fcc crystal, in reduced units, with a cutoff of 2.5.
#[derive(Parser)]
struct Options {
    /// The unit cells along each side, of four atoms each
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(5..=500))]
    cells: u32,
    /// How far each atom is pushed off its site, at most, along each axis
    #[arg(long, value_name = "DISTANCE", default_value_t = 0.05)]
    jitter: f64,
    #[command(flatten)]
    backend: einkorn_cli::Backend,
}

const DENSITY: f64 = 0.8442;
const CUTOFF: f64 = 2.5;

/// A periodic cube, cut into bins that are at least as wide as the cutoff.
#[derive(Clone, Copy, Element)]
struct Cube {
    side: f64,
    bins: u32,
}

#[device]
impl Cube {
    /// The bin that is some steps from the point's own, along each axis.
    fn bin(self, point: [f64; 3], steps: [i32; 3]) -> u32 {
        let mut bin = 0;
        for axis in 0..3 {
            let own = (point[axis] / self.side * self.bins as f64).floor() as i32;
            bin = bin * self.bins + (own + steps[axis]).rem_euclid(self.bins as i32) as u32;
        }
        bin
    }

    /// From the nearest image of `b` to `a`.
    fn between(self, a: f64, b: f64) -> f64 {
        a - b - self.side * ((a - b) / self.side).round()
    }
}

fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!(
        (0.0..=0.3).contains(&options.jitter),
        "--jitter must be from 0 to 0.3, so that no two atoms meet"
    );
    let space = options.backend.open()?;
    let cells = options.cells as usize;
    let jitter = options.jitter;
    let n = 4 * cells.pow(3);
    let spacing = (4.0 / DENSITY).cbrt();
    let side = cells as f64 * spacing;
    let cube = Cube { side, bins: (side / CUTOFF) as u32 };

    let mut x = View::from_fn(&space, "x", [n], |[atom]| {
        let cell = [atom / 4 / cells / cells, atom / 4 / cells % cells, atom / 4 % cells];
        let site = atom % 4;
        [0, 1, 2].map(|axis| {
            let half = if site == 3 || site == axis { 0.0 } else { 0.5 };
            (cell[axis] as f64 + half) * spacing + jitter * ((3 * atom + axis).pow(2) as f64).sin()
        })
    })?;

    // After the sort, each bin's atoms are a run, and neighbours are close in memory.
    let mut bins = View::zeros(&space, "bins", [n])?;
    space.parallel_for("bin", 0..n, kernel!(|i| bins[i] = cube.bin(x[i], [0; 3])))?;
    sort_by_key(&space, bins.view_mut(), x.view_mut())?;
    let mut starts = View::zeros(&space, "starts", [cube.bins.pow(3) as usize + 1])?;
    space.parallel_for(
        "find runs",
        0..starts.len(),
        kernel!(|bin| starts[bin] = lower_bound(&bins.window(0, n), bin as u32)),
    )?;

    // Each atom sums its own force, so no two write one element. Each pair is met twice.
    let mut forces = View::<[f64; 3], 1, _>::zeros(&space, "forces", [n])?;
    let interact = kernel!(|i| {
        let own = x[i];
        let mut force = [0.0; 3];
        let mut energy = 0.0;
        for near in 0..27 {
            let bin = cube.bin(own, [near / 9 - 1, near / 3 % 3 - 1, near % 3 - 1]);
            for j in starts[bin]..starts[bin + 1] {
                let other = x[j];
                let d = [
                    cube.between(own[0], other[0]),
                    cube.between(own[1], other[1]),
                    cube.between(own[2], other[2]),
                ];
                let square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
                if j != i && square < CUTOFF * CUTOFF {
                    let sixth = 1.0 / (square * square * square);
                    energy += 2.0 * sixth * (sixth - 1.0);
                    for axis in 0..3 {
                        force[axis] += 48.0 * sixth * (sixth - 0.5) / square * d[axis];
                    }
                }
            }
        }
        forces[i] = force;
        energy
    });
    let energy = space.parallel_reduce("forces", 0..n, Sum, interact)?;
    let largest =
        space.parallel_reduce("largest", [0..n, 0..3], Max, kernel!(|[i, axis]| forces[i][axis].abs()))?;
    Ok(writeln!(
        out,
        "atoms {n}\nenergy per atom {:.10}\nlargest force component {largest:.10}",
        energy / n as f64
    )?)
}

fn main() -> ExitCode {
    einkorn_cli::run(0, |out| run(&Options::parse(), out))
}
