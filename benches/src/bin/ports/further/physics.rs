//! Fluids, nerves, orbits, magnets and neutrons.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{noise, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

const EAST: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const NORTH: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const WEIGHT: [f32; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

/// D2Q9: each cell pulls its populations from its neighbours, and relaxes them.
pub fn lattice_boltzmann(space: &AnySpace, n: usize) -> Result<Run> {
    let old = random::<f32, 3>(space, [9, n, n], 1, 0.05, 0.15)?;
    let mut new = zeros::<f32, 3>(space, [9, n, n])?;
    let omega = black_box(1.2_f32);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "lattice_boltzmann",
            [1..n - 1, 1..n - 1],
            kernel!(|[j, i]| {
                let mut f = [0.0; 9];
                let (mut density, mut u, mut v) = (0.0, 0.0, 0.0);
                for q in 0..9 {
                    f[q] = old[[q, (j as i32 - NORTH[q]) as usize, (i as i32 - EAST[q]) as usize]];
                    density += f[q];
                    u += f[q] * EAST[q] as f32;
                    v += f[q] * NORTH[q] as f32;
                }
                let (u, v) = (u / density, v / density);
                for q in 0..9 {
                    let along = 3.0 * (EAST[q] as f32 * u + NORTH[q] as f32 * v);
                    let equilibrium =
                        WEIGHT[q] * density * (1.0 + along + 0.5 * along * along - 1.5 * (u * u + v * v));
                    new[[q, j, i]] = f[q] + omega * (equilibrium - f[q]);
                }
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&new)?, seconds })
}

/// A step of Rush and Larsen.
#[device]
fn gate(open: f64, alpha: f64, beta: f64, dt: f64) -> f64 {
    let steady = alpha / (alpha + beta);
    steady + (open - steady) * (-dt * (alpha + beta)).exp()
}

/// The potential of each patch of a squid's axon after one step.
pub fn hodgkin_huxley(space: &AnySpace, n: usize) -> Result<Run> {
    let potential = random::<f64, 1>(space, [n], 1, -39.0, 30.0)?;
    let gates = random::<f64, 2>(space, [n, 3], 2, 0.05, 0.95)?;
    let mut next = zeros::<f64, 1>(space, [n])?;
    let dt = black_box(0.01_f64);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "hodgkin_huxley",
            0..n,
            kernel!(|i| {
                let v = potential[i];
                let m = gate(
                    gates[[i, 0]],
                    0.1 * (v + 40.0) / (1.0 - (-0.1 * (v + 40.0)).exp()),
                    4.0 * (-(v + 65.0) / 18.0).exp(),
                    dt,
                );
                let h = gate(
                    gates[[i, 1]],
                    0.07 * (-0.05 * (v + 65.0)).exp(),
                    1.0 / (1.0 + (-0.1 * (v + 35.0)).exp()),
                    dt,
                );
                let k = gate(
                    gates[[i, 2]],
                    0.01 * (v + 55.0) / (1.0 - (-0.1 * (v + 55.0)).exp()),
                    0.125 * (-(v + 65.0) / 80.0).exp(),
                    dt,
                );
                next[i] = v - dt
                    * (120.0 * m * m * m * h * (v - 50.0)
                        + 36.0 * k * k * k * k * (v + 77.0)
                        + 0.3 * (v + 54.4));
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&next)?, seconds })
}

/// Each orbit's eccentric anomaly, by Newton's method.
pub fn kepler(space: &AnySpace, n: usize) -> Result<Run> {
    let mean = random::<f64, 1>(space, [n], 1, 0.1, 6.0)?;
    let eccentricity = random::<f64, 1>(space, [n], 2, 0.0, 0.7)?;
    let mut anomaly = zeros::<f64, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "kepler",
            0..n,
            kernel!(|i| {
                let (e, mut angle) = (eccentricity[i], mean[i]);
                for _ in 0..100 {
                    let step = (angle - e * angle.sin() - mean[i]) / (1.0 - e * angle.cos());
                    angle -= step;
                    if step.abs() < 1e-10 {
                        break;
                    }
                }
                anomaly[i] = angle;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&anomaly)?, seconds })
}

/// The energy of spins on a periodic lattice.
pub fn ising_energy(space: &AnySpace, n: usize) -> Result<Run> {
    let spin = table(space, [n, n], |i| if noise(1, i, 0.0, 1.0) < 0.7 { 1_i32 } else { -1 })?;
    let mut energy = 0;
    let seconds = best_seconds(space, || {
        energy = space.parallel_reduce(
            "ising_energy",
            [0..n, 0..n],
            Sum,
            kernel!(|[j, i]| { -spin[[j, i]] * (spin[[(j + 1) % n, i]] + spin[[j, (i + 1) % n]]) }),
        )?;
        Ok(())
    })?;
    Ok(Run { checksum: energy.into(), seconds })
}

/// A binary search in an uneven grid of energies, and an interpolation there.
pub fn cross_sections(space: &AnySpace, n: usize) -> Result<Run> {
    let points = black_box(3_000);
    let grid = table(space, [points], |k| k as f64 + noise(1, k, 0.0, 0.9))?;
    let section = random::<f64, 1>(space, [points], 2, 1.0, 9.0)?;
    let energy = random::<f64, 1>(space, [n], 3, 1.0, (points - 1) as f64)?;
    let mut total = zeros::<f64, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "cross_sections",
            0..n,
            kernel!(|i| {
                let (mut low, mut high) = (0, points - 1);
                while high - low > 1 {
                    let middle = (low + high) / 2;
                    if grid[middle] > energy[i] {
                        high = middle;
                    } else {
                        low = middle;
                    }
                }
                let share = (energy[i] - grid[low]) / (grid[high] - grid[low]);
                total[i] = section[low] + share * (section[high] - section[low]);
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&total)?, seconds })
}
