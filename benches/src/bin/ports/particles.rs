//! Ports over particles.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{lattice, noise, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// Softened gravity on `n` bodies, of which the first few have mass.
pub fn nbody(space: &AnySpace, n: usize) -> Result<Run> {
    let massive = black_box(150);
    let softening = black_box(0.01_f32);
    let x = random::<f32, 1>(space, [n], 1, -1.0, 1.0)?;
    let y = random::<f32, 1>(space, [n], 2, -1.0, 1.0)?;
    let z = random::<f32, 1>(space, [n], 3, -1.0, 1.0)?;
    let mass = random::<f32, 1>(space, [massive], 4, 0.5, 1.5)?;
    let mut ax = zeros::<f32, 1>(space, [n])?;
    let mut ay = zeros::<f32, 1>(space, [n])?;
    let mut az = zeros::<f32, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "nbody",
            0..n,
            kernel!(|i| {
                let (mut sx, mut sy, mut sz) = (0.0, 0.0, 0.0);
                for j in 0..massive {
                    let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
                    let r2 = dx * dx + dy * dy + dz * dz + softening;
                    let pull = mass[j] / (r2 * r2.sqrt());
                    sx += pull * dx;
                    sy += pull * dy;
                    sz += pull * dz;
                }
                ax[i] = sx;
                ay[i] = sy;
                az[i] = sz;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&ax)? + checksum(&ay)? + checksum(&az)?, seconds })
}

/// Forces over a full neighbour list, which has a skin beyond the cutoff.
pub fn lennard_jones(space: &AnySpace, side: usize) -> Result<Run> {
    let n = black_box(side * side * side);
    let width = black_box(96);
    let cutoff2 = black_box(6.25_f64);
    let points: Vec<f64> = (0..3 * n).map(|i| lattice(side, 1.1, i)).collect();
    let mut counts = vec![0_u32; n];
    let mut lists = vec![0_u32; n * width];
    let near = |at: usize| at.saturating_sub(2)..side.min(at + 3);
    for i in 0..n {
        for c in near(i / side / side) {
            for b in near(i / side % side) {
                for j in near(i % side).map(|a| (c * side + b) * side + a) {
                    let r2: f64 = (0..3).map(|d| (points[3 * i + d] - points[3 * j + d]).powi(2)).sum();
                    if j != i && r2 < 7.84 {
                        lists[i * width + counts[i] as usize] = j as u32;
                        counts[i] += 1;
                    }
                }
            }
        }
    }
    let x = table(space, [n, 3], |i| points[i])?;
    let count = table(space, [n], |i| counts[i])?;
    let neighbour = table(space, [n, width], |i| lists[i])?;
    let mut force = zeros::<f64, 2>(space, [n, 3])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "lennard_jones",
            0..n,
            kernel!(|i| {
                let (xi, yi, zi) = (x[[i, 0]], x[[i, 1]], x[[i, 2]]);
                let (mut fx, mut fy, mut fz) = (0.0, 0.0, 0.0);
                for k in 0..count[i] as usize {
                    let j = neighbour[[i, k]] as usize;
                    let (dx, dy, dz) = (xi - x[[j, 0]], yi - x[[j, 1]], zi - x[[j, 2]]);
                    let r2 = dx * dx + dy * dy + dz * dz;
                    if r2 < cutoff2 {
                        let inverse2 = 1.0 / r2;
                        let inverse6 = inverse2 * inverse2 * inverse2;
                        let push = 48.0 * inverse6 * (inverse6 - 0.5) * inverse2;
                        fx += push * dx;
                        fy += push * dy;
                        fz += push * dz;
                    }
                }
                force[[i, 0]] = fx;
                force[[i, 1]] = fy;
                force[[i, 2]] = fz;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&force)?, seconds })
}

/// Cloud-in-cell charge on a square grid, from four particles a cell that are roughly in order of rows.
pub fn deposit_atomic(space: &AnySpace, side: usize) -> Result<Run> {
    let n = 4 * side * side;
    let x = random::<f64, 1>(space, [n], 1, 0.0, (side - 1) as f64)?;
    let y = table(space, [n], |p| (p * (side - 3) / n) as f64 + noise(2, p, 0.0, 3.0))?;
    let charge = random::<f64, 1>(space, [n], 3, 0.5, 1.5)?;
    let mut density = zeros::<f64, 2>(space, [side, side])?;
    let seconds = best_seconds(space, || {
        density.fill(0.0)?;
        let grid = density.atomic();
        space.parallel_for(
            "deposit_atomic",
            0..n,
            kernel!(|p| {
                let (i, j) = (x[p] as usize, y[p] as usize);
                let (u, v, q) = (x[p] - i as f64, y[p] - j as f64, charge[p]);
                grid.fetch_add([j, i], q * (1.0 - v) * (1.0 - u));
                grid.fetch_add([j, i + 1], q * (1.0 - v) * u);
                grid.fetch_add([j + 1, i], q * v * (1.0 - u));
                grid.fetch_add([j + 1, i + 1], q * v * u);
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&density)?, seconds })
}
