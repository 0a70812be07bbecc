//! Ports over regular grids.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{noise, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// Steps to escape, at each pixel.
pub fn mandelbrot(space: &AnySpace, n: usize) -> Result<Run> {
    let mut image = zeros::<u32, 2>(space, [n, n])?;
    let limit = black_box(100_u32);
    let left = black_box(-1.99_f32);
    let bottom = black_box(-1.24_f32);
    let pixel = black_box(2.5 / n as f32);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "mandelbrot",
            [0..n, 0..n],
            kernel!(|[j, i]| {
                let (cx, cy) = (left + pixel * i as f32, bottom + pixel * j as f32);
                let (mut x, mut y, mut steps) = (0.0_f32, 0.0_f32, 0);
                while steps < limit && x * x + y * y <= 4.0 {
                    (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                    steps += 1;
                }
                image[[j, i]] = steps;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&image)?, seconds })
}

/// The mass that crosses each cell's left face: upwind, with a limited slope of third order.
pub fn advection(space: &AnySpace, n: usize) -> Result<Run> {
    let ripple = |i: usize, along: f64, across: f64| (along * (i % n) as f64 + across * (i / n) as f64).sin();
    let density = table(space, [n, n], |i| 2.0 + ripple(i, 0.21, 0.13) + noise(1, i, 0.0, 0.1))?;
    let swept = table(space, [n, n], |i| 0.4 * ripple(i, 0.11, -0.17))?;
    let volume = random::<f64, 2>(space, [n, n], 2, 0.9, 1.1)?;
    let mut flux = zeros::<f64, 2>(space, [n, n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "advection",
            [0..n, 2..n - 1],
            kernel!(|[j, i]| {
                let moved = swept[[j, i]];
                let (upwind, donor, downwind, size) = if moved > 0.0 {
                    (density[[j, i - 2]], density[[j, i - 1]], density[[j, i]], volume[[j, i - 1]])
                } else {
                    (density[[j, i + 1]], density[[j, i]], density[[j, i - 1]], volume[[j, i]])
                };
                let courant = moved.abs() / size;
                let (behind, ahead) = (donor - upwind, downwind - donor);
                let mut slope = 0.0;
                if behind * ahead > 0.0 {
                    let smooth =
                        ((2.0 - courant) * ahead.abs() + (1.0 + courant) * behind.abs()) * (1.0 / 6.0);
                    slope = smooth.min(behind.abs()).min(ahead.abs()).copysign(ahead);
                }
                flux[[j, i]] = moved * (donor + (1.0 - courant) * slope);
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&flux)?, seconds })
}

const HALO: i64 = 2;

/// A step of the wave equation, of fourth order. Cells count from 0, so those of the halo are negative.
pub fn wave_signed(space: &AnySpace, side: usize) -> Result<Run> {
    let extents = [side + 4, side + 4, 2 * side + 4];
    let now = random::<f32, 3>(space, extents, 1, -1.0, 1.0)?;
    let before = random::<f32, 3>(space, extents, 2, -1.0, 1.0)?;
    let mut next = zeros::<f32, 3>(space, extents)?;
    let n = black_box(side as i64);
    let courant2 = black_box(0.1_f32);
    let weight = black_box([-7.5_f32, 4.0 / 3.0, -1.0 / 12.0]);
    #[device]
    fn at<M: MemorySpace>(u: &View<f32, 3, M>, k: i64, j: i64, i: i64) -> f32 {
        u[[(k + HALO) as usize, (j + HALO) as usize, (i + HALO) as usize]]
    }
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "wave_signed",
            [0..n, 0..n, 0..2 * n],
            kernel!(|[k, j, i]: [i64; 3]| {
                let mut laplacian = weight[0] * at(&now, k, j, i);
                for r in 1..=HALO {
                    laplacian += weight[r as usize]
                        * (at(&now, k, j, i - r)
                            + at(&now, k, j, i + r)
                            + at(&now, k, j - r, i)
                            + at(&now, k, j + r, i)
                            + at(&now, k - r, j, i)
                            + at(&now, k + r, j, i));
                }
                next[[(k + HALO) as usize, (j + HALO) as usize, (i + HALO) as usize]] =
                    2.0 * at(&now, k, j, i) - at(&before, k, j, i) + courant2 * laplacian;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&next)?, seconds })
}
