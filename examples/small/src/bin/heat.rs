//! Heat flow in a square plate: a stencil on two views, replayed as a graph on one rank, and with halos on several.

#![forbid(unsafe_code)]

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use einkorn::distributed::{Blocks, Communicator, Halo};
use einkorn::prelude::*;
use einkorn::{AnyMemory, Graph, npy};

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

type Plate = View<f32, 2, AnyMemory>;

fn diffuse(space: &AnySpace, cells: [Range<usize>; 2], u: &Plate, next: &mut Plate) -> einkorn::Result<()> {
    let step = kernel!(|[i, j]| {
        let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
        next[[i, j]] = u[[i, j]] + RATE * (around - 4.0 * u[[i, j]]);
    });
    space.parallel_for("diffuse", cells, step)
}

/// The cells within the edges after all the steps, on the first rank.
fn simulate(
    world: &Communicator,
    space: &AnySpace,
    n: usize,
    steps: usize,
) -> einkorn::Result<Option<Plate>> {
    // The ghosts that no neighbour fills are the cold edges.
    let halo = Halo::faces(world, Blocks::new([n - 2; 2], world.size()), [1; 2])?;
    let mut u = View::zeros(space, "u", halo.extents())?;
    let mut next = View::zeros(space, "next", halo.extents())?;
    let [top, left] = halo.block().map(|range| range.start);
    let boundary = halo.rim();
    let heat_up =
        kernel!(|[i, j]| u[[i, j]] = initial((left + j) as f32 / n as f32, (top + i) as f32 / n as f32));
    space.parallel_for("heat up", halo.owned(), heat_up)?;

    let mut graph = Graph::new();
    for done in (0..steps).step_by(BATCH) {
        let mut batch = || {
            for _ in 0..BATCH.min(steps - done) {
                halo.exchange_during(u.view_mut(), |u| diffuse(space, halo.interior(), u, &mut next))?;
                boundary.iter().try_for_each(|cells| diffuse(space, cells.clone(), &u, &mut next))?;
                std::mem::swap(&mut u, &mut next);
            }
            Ok(())
        };
        // A graph would hold the interior's kernel back until the messages had come.
        if world.size() == 1 { graph.run(space, batch) } else { batch() }?;
    }
    halo.gather(space, &u, 0)
}

fn run(options: Options, world: &Communicator, out: &mut dyn Write) -> Result<()> {
    let picture = einkorn_cli::files::resolve(&options.picture)?;
    let space = options.backend.open_on(world)?;
    let n = options.side as usize;
    let Some(inside) = simulate(world, &space, n, options.steps)? else { return Ok(()) };
    let mut u = View::zeros(&space, "u", [n, n])?;
    u.subview_mut([1..n - 1, 1..n - 1])?.copy_from(&inside)?;

    let hottest = space.parallel_reduce("hottest", [0..n, 0..n], Max, kernel!(|[i, j]| u[[i, j]]))?;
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
    einkorn_cli::run_on_ranks(0, run)
}
