//! Heat flow in a square plate: a stencil on two views, replayed as a graph.

#![forbid(unsafe_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use einkorn::prelude::*;
use einkorn::{Graph, npy};

/// Lets a hot ring and a hot bar cool in a plate whose edges stay cold, and draws the result.
#[derive(Parser)]
struct Options {
    /// The cells along each side
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = clap::value_parser!(u32).range(3..=16384))]
    side: u32,
    /// The time steps
    #[arg(long, value_name = "N", default_value_t = 1000)]
    steps: usize,
    /// Where the picture goes
    #[arg(long, value_name = "FILE.png", default_value = "heat.png")]
    picture: PathBuf,
    /// Also save the temperatures, for NumPy
    #[arg(long, value_name = "FILE.npy")]
    field: Option<PathBuf>,
    #[command(flatten)]
    backend: einkorn_cli::Backend,
}

/// The diffusivity times the time step, over the square of a cell's side. Above 1/4 the scheme is unstable.
const RATE: f32 = 0.2;
/// The steps in one run of the graph. An even number brings the two views back to their places.
const BATCH: usize = 20;

#[device]
fn initial(x: f32, y: f32) -> f32 {
    let radius = ((x - 0.4) * (x - 0.4) + (y - 0.4) * (y - 0.4)).sqrt();
    f32::from((radius - 0.22).abs() < 0.04 || ((x - 0.8).abs() < 0.05 && (y - 0.6).abs() < 0.3))
}

/// From black through red and yellow to white.
#[device]
fn colour(heat: f32) -> [u8; 3] {
    [(765.0 * heat) as u8, (765.0 * heat - 255.0) as u8, (765.0 * heat - 510.0) as u8]
}

fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let picture = einkorn_cli::files::resolve(&options.picture)?;
    let (space, n) = (options.backend.open()?, options.side as usize);
    let mut u = View::<f32, 2, _>::zeros(&space, "u", [n, n])?;
    let mut next = View::<f32, 2, _>::zeros(&space, "next", [n, n])?;
    let inside = || [1..n - 1, 1..n - 1];
    space.parallel_for(
        "heat up",
        inside(),
        kernel!(|[i, j]| u[[i, j]] = initial(j as f32 / n as f32, i as f32 / n as f32)),
    )?;

    let mut graph = Graph::new();
    for done in (0..options.steps).step_by(BATCH) {
        graph.run(&space, || {
            for _ in 0..BATCH.min(options.steps - done) {
                let step = kernel!(|[i, j]| {
                    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
                    next[[i, j]] = u[[i, j]] + RATE * (around - 4.0 * u[[i, j]]);
                });
                space.parallel_for("diffuse", inside(), step)?;
                std::mem::swap(&mut u, &mut next);
            }
            Ok(())
        })?;
    }

    let hottest = space.parallel_reduce("hottest", inside(), Max, kernel!(|[i, j]| u[[i, j]]))?;
    let mut pixels = View::zeros(&space, "pixels", [n, n])?;
    space.parallel_for(
        "paint",
        [0..n, 0..n],
        kernel!(|[i, j]| pixels[[i, j]] = colour(u[[i, j]] / hottest)),
    )?;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, options.side, options.side);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.to_vec()?.as_flattened())?;
    einkorn_cli::files::replace(&picture, &bytes)?;
    if let Some(path) = &options.field {
        npy::save(&u, path)?;
    }
    Ok(writeln!(
        out,
        "after {} steps the hottest cell is at {hottest}; see {}",
        options.steps,
        options.picture.display()
    )?)
}

fn main() -> ExitCode {
    einkorn_cli::run(0, |out| run(&Options::parse(), out))
}
