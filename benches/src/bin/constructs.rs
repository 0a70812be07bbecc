//! Times ordinary constructs on one thread, each beside a plainer spelling of the same work. Run it in the dev profile too.

use std::hint::black_box;
use std::time::Instant;

use einkorn::Result;
use einkorn::prelude::*;

const SIDE: usize = 192;
const LENGTH: usize = SIDE * SIDE;

/// The best nanoseconds an element, over 300 ms.
fn best(mut step: impl FnMut() -> Result<()>) -> Result<f64> {
    let begun = Instant::now();
    let mut best = f64::INFINITY;
    while begun.elapsed().as_millis() < 300 {
        let start = Instant::now();
        step()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e9 / LENGTH as f64)
}

fn row(name: &str, own: f64, beside: &str, other: f64) {
    println!("{name:32}{own:8.2}  {beside:24}{other:8.2}{:8.2}", own / other);
}

fn values() -> Vec<f32> {
    (0..LENGTH).map(|k| (k as f32 * 0.618).fract()).collect()
}

fn stencils(space: &Serial) -> Result<()> {
    let n = black_box(SIDE);
    let old = values();
    let mut new = vec![0.0; LENGTH];
    let slices = best(|| {
        for j in 1..n - 1 {
            for at in j * n + 1..j * n + n - 1 {
                new[at] = 0.25 * (old[at - n] + old[at + n] + old[at - 1] + old[at + 1]);
            }
        }
        black_box(&mut new);
        Ok(())
    })?;
    let x = View::from_slice(space, "x", [n, n], &old)?;
    let mut y = View::<f32, 2, _>::zeros(space, "y", [n, n])?;
    let unsigned = best(|| {
        let mean = kernel!(
            |[j, i]| y[[j, i]] = 0.25 * (x[[j - 1, i]] + x[[j + 1, i]] + x[[j, i - 1]] + x[[j, i + 1]])
        );
        space.parallel_for("stencil", [1..n - 1, 1..n - 1], mean)
    })?;
    assert!(y.to_vec()? == new);
    row("a stencil", unsigned, "a loop over slices", slices);
    let signed = best(|| {
        let mean = kernel!(|[j, i]| {
            let (row, column) = (j as i32, i as i32);
            let down = x[[(row - 1) as usize, i]] + x[[(row + 1) as usize, i]];
            y[[j, i]] = 0.25 * (down + x[[j, (column - 1) as usize]] + x[[j, (column + 1) as usize]]);
        });
        space.parallel_for("signed stencil", [1..n - 1, 1..n - 1], mean)
    })?;
    assert!(y.to_vec()? == new);
    row("a stencil with i32 subscripts", signed, "one with usize", unsigned);
    Ok(())
}

fn ranges(space: &Serial) -> Result<()> {
    let x = View::from_slice(space, "x", [LENGTH], &values())?;
    let mut y = View::<f32, 1, _>::zeros(space, "y", [LENGTH])?;
    let flat = best(|| space.parallel_for("flat", 0..LENGTH, kernel!(|i| y[i] += 2.0 * x[i])))?;
    for width in [3, 1] {
        let x = View::from_slice(space, "x", [LENGTH / width, width], &values())?;
        let mut y = View::<f32, 2, _>::zeros(space, "y", x.extents())?;
        let rows = best(|| {
            space.parallel_for(
                "rows",
                [0..LENGTH / width, 0..width],
                kernel!(|[i, d]| y[[i, d]] += 2.0 * x[[i, d]]),
            )
        })?;
        row(&format!("a range of [n, {width}]"), rows, "a flat one", flat);
    }
    let least = best(|| space.parallel_reduce("least", 0..LENGTH, Min, kernel!(|i| x[i])).map(drop))?;
    let place = best(|| space.parallel_reduce("place", 0..LENGTH, MinLoc, kernel!(|i| (x[i], i))).map(drop))?;
    row("MinLoc", place, "Min", least);

    let small = best(|| {
        let staged = kernel!(|team: Team| {
            let tile = team.league_rank();
            let mut own = team.scratch::<f32>([32]);
            let mut out = y.tile_mut([tile], [32]);
            team.parallel_for(0..32, |k| own[k] = x[32 * tile + k]);
            team.parallel_for(0..32, |k| out[k] += 2.0 * own[k]);
        });
        space.parallel_for("small teams", Teams::new(LENGTH / 32), staged)
    })?;
    row("teams that copy 32 to scratch", small, "a flat range", flat);
    Ok(())
}

fn main() -> Result<()> {
    println!("{:32}{:>8}  {:24}{:>8}{:>8}", "nanoseconds an element", "", "beside", "", "ratio");
    stencils(&Serial::new())?;
    ranges(&Serial::new())
}
