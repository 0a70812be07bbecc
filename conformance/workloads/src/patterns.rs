//! One case for each pattern. The data make every answer exact, whatever the order of the work.

use anyhow::{Result, ensure};
use einkorn::prelude::*;

use crate::Inputs;
use crate::Speed;
use crate::check::{noise, require, require_each, timed};

/// Whole numbers below 16, whose sums and products in `f32` do not round.
fn small_floats(len: usize, seed: usize) -> Vec<f32> {
    (seed..seed + len).map(|i| (noise(i) % 16) as f32).collect()
}

fn words(len: usize) -> Vec<u32> {
    (0..len).map(|i| noise(i) as u32).collect()
}

pub(super) fn triad<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let n = inputs.len;
    let (host_b, host_c) = (small_floats(n, 0), small_floats(n, n));
    let b = View::from_slice(space, "b", [n], &host_b)?;
    let c = View::from_slice(space, "c", [n], &host_c)?;
    let mut a = View::from_elem(space, "a", [n], -1.0_f32)?;
    let scale = 0.5_f32;
    let ((), speed) = timed(space, 12 * n, "GB/s", || {
        Ok(space.parallel_for("triad", 3..n - 2, kernel!(|i| a[i] = b[i] + scale * c[i]))?)
    })?;
    let expected = |i| if (3..n - 2).contains(&i) { host_b[i] + scale * host_c[i] } else { -1.0 };
    require_each("a", a.to_vec()?, (0..n).map(expected))?;
    Ok(speed)
}

pub(super) fn stencil<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    // Unequal sides and weights, so that no two axes can be confused.
    let side = (inputs.len as f64).cbrt() as usize;
    let l = side - 1;
    let m = side;
    let n = side + 3;
    let host = small_floats(l * m * n, 0);
    let p = View::from_slice(space, "p", [l, m, n], &host)?;
    let mut q = View::<f32, 3, _>::zeros(space, "q", [l, m, n])?;
    let ((), speed) = timed(space, 8 * host.len(), "GB/s", || {
        let differences = kernel!(|[i, j, k]| {
            let along_i = p[[i + 1, j, k]] - p[[i - 1, j, k]];
            let along_j = p[[i, j + 1, k]] - p[[i, j - 1, k]];
            let along_k = p[[i, j, k + 1]] - p[[i, j, k - 1]];
            q[[i, j, k]] = along_i + 32.0 * along_j + 1024.0 * along_k + 0.5;
        });
        Ok(space.parallel_for("stencil", [1..l - 1, 1..m - 1, 1..n - 1], differences)?)
    })?;
    let expected = |x: usize| {
        let interior =
            [(x / (m * n), l), (x / n % m, m), (x % n, n)].iter().all(|&(i, end)| (1..end - 1).contains(&i));
        let along = |step: usize| host[x + step] - host[x - step];
        if interior { along(m * n) + 32.0 * along(n) + 1024.0 * along(1) + 0.5 } else { 0.0 }
    };
    require_each("q", q.to_vec()?, (0..host.len()).map(expected))?;
    Ok(speed)
}

pub(super) fn reduce<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let n = inputs.len;
    let host = words(n);
    let x = View::from_slice(space, "x", [n], &host)?;
    let (sum, speed) = timed(space, 4 * n, "GB/s", || {
        Ok(space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| x[i] as u64))?)
    })?;
    require("the sum", sum, host.iter().map(|&word| u64::from(word)).sum())?;

    let (low, high) = space.parallel_reduce("range", 0..n, (Min, Max), kernel!(|i| (x[i], x[i])))?;
    require("the range", (Some(&low), Some(&high)), (host.iter().min(), host.iter().max()))?;

    // This sum does round. Its grouping is the backend's own, but must be the same on every run.
    let (rounded, _) = timed(space, 4 * n, "GB/s", || {
        Ok(space.parallel_reduce("float sum", 0..n, Sum, kernel!(|i| x[i] as f32))?)
    })?;
    ensure!(
        (f64::from(rounded) / sum as f64 - 1.0).abs() < 1e-4,
        "the sum in f32 is {rounded}, far from {sum}"
    );
    Ok(speed)
}

pub(super) fn location<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    // Both extremes recur through the later blocks, and the lowest index must win.
    let n = inputs.len;
    let mut host = small_floats(n, 0);
    (n / 3..n).step_by(14).for_each(|i| host[i] = -1.0);
    (n / 3 + 7..n).step_by(14).for_each(|i| host[i] = 16.0);
    let x = View::from_slice(space, "x", [n], &host)?;
    let (lowest, speed) = timed(space, 4 * n, "GB/s", || {
        Ok(space.parallel_reduce("lowest", 0..n, MinLoc, kernel!(|i| (x[i], i)))?)
    })?;
    require("the lowest element", lowest, (-1.0, n / 3))?;
    let highest = space.parallel_reduce("highest", 0..n, MaxLoc, kernel!(|i| (x[i], i)))?;
    require("the highest element", highest, (16.0, n / 3 + 7))?;
    Ok(speed)
}

pub(super) fn scan<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let n = inputs.len;
    let mut sums = words(n);
    let mut x = View::from_slice(space, "x", [n], &sums)?;
    (1..n).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));

    let mut y = View::<u32, 1, _>::zeros(space, "y", [n])?;
    let (total, speed) = timed(space, 8 * n, "GB/s", || {
        Ok(space.parallel_scan("inclusive", 0..n, Sum, kernel!(|i| x[i], |i, _, through| y[i] = through))?)
    })?;
    require("the total", total, sums[n - 1])?;
    require_each("the inclusive scan", y.to_vec()?, sums.iter().copied())?;

    space.parallel_scan("in place", 0..n, Sum, kernel!(|i| x[i], |i, before| x[i] = before))?;
    require_each("the exclusive scan", x.to_vec()?, [0].into_iter().chain(sums).take(n))?;
    Ok(speed)
}

pub(super) fn histogram<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    const BINS: usize = 251;
    let n = inputs.len;
    let host = words(n);
    let x = View::from_slice(space, "x", [n], &host)?;
    let mut bins = View::<u32, 1, _>::zeros(space, "bins", [BINS])?;
    let (counts, speed) = timed(space, n, "G updates/s", || {
        bins.fill(0)?;
        let shared = bins.atomic();
        let count = kernel!(|i| {
            shared.fetch_add(x[i] as usize % BINS, 1);
        });
        space.parallel_for("histogram", 0..n, count)?;
        Ok(bins.to_vec()?)
    })?;
    let mut expected = [0; BINS];
    host.iter().for_each(|&word| expected[word as usize % BINS] += 1);
    require_each("the histogram", counts, expected)?;
    Ok(speed)
}

pub(super) fn gemv<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let (rows, columns) = (inputs.len.isqrt() - 1, inputs.len.isqrt() + 3);
    let host_w = small_floats(rows * columns, 0);
    let host_x = small_floats(columns, inputs.len);
    let w = View::from_slice(space, "w", Shape::right([rows, columns]), &host_w)?;
    let x = View::from_slice(space, "x", [columns], &host_x)?;
    let mut y = View::<f32, 1, _>::zeros(space, "y", [rows])?;
    let ((), speed) = timed(space, 4 * host_w.len(), "GB/s", || {
        let product = kernel!(|team: Team| {
            let row = team.league_rank();
            let sum = team.parallel_reduce(0..columns, Sum, |column| w[[row, column]] * x[column]);
            team.single(|| y[row] = sum);
        });
        Ok(space.parallel_for("gemv", Teams::new(rows), product)?)
    })?;
    let dot = |row: &[f32]| row.iter().zip(&host_x).map(|(w, x)| w * x).sum();
    require_each("y", y.to_vec()?, host_w.chunks(columns).map(dot))?;
    Ok(speed)
}
