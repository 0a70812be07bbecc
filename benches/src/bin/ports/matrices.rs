//! Ports that multiply by a matrix, dense or sparse.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{noise, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// The product of square matrices, as its definition has it.
pub fn matrix_product(space: &AnySpace, n: usize) -> Result<Run> {
    let a = random::<f64, 2>(space, [n, n], 1, -1.0, 1.0)?;
    let b = random::<f64, 2>(space, [n, n], 2, -1.0, 1.0)?;
    let mut c = zeros::<f64, 2>(space, [n, n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "matrix_product",
            [0..n, 0..n],
            kernel!(|[i, j]| {
                let mut sum = 0.0;
                for k in 0..n {
                    sum += a[[i, k]] * b[[k, j]];
                }
                c[[i, j]] = sum;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&c)?, seconds })
}

/// Two launches: a CSR product gives a speed at each node of a surface, and a range of `[n, 3]` moves the nodes.
pub fn csr_and_move(space: &AnySpace, n: usize) -> Result<Run> {
    let mut offsets = vec![0_u32];
    let mut columns = Vec::new();
    for i in 0..n {
        for k in 0..noise(1, i / 16, 5.0, 9.0) as usize {
            columns.push(((i + 40 * k + noise(2, columns.len(), 0.0, 40.0) as usize) % n) as u32);
        }
        offsets.push(columns.len() as u32);
    }
    let start = table(space, [n + 1], |i| offsets[i])?;
    let column = table(space, [columns.len()], |k| columns[k])?;
    let value = random::<f64, 1>(space, [columns.len()], 3, -1.0, 1.0)?;
    let curvature = random::<f64, 1>(space, [n], 4, -1.0, 1.0)?;
    let x = random::<f64, 2>(space, [n, 3], 5, -1.0, 1.0)?;
    let normal = random::<f64, 2>(space, [n, 3], 6, -1.0, 1.0)?;
    let mut speed = zeros::<f64, 1>(space, [n])?;
    let mut moved = zeros::<f64, 2>(space, [n, 3])?;
    let dt = black_box(0.5_f64);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "csr",
            0..n,
            kernel!(|i| {
                let mut sum = 0.0;
                for k in start[i]..start[i + 1] {
                    sum += value[k] * curvature[column[k]];
                }
                speed[i] = sum;
            }),
        )?;
        space.parallel_for(
            "move",
            [0..n, 0..3],
            kernel!(|[i, d]| {
                moved[[i, d]] = x[[i, d]] + dt * speed[i] * normal[[i, d]];
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&moved)?, seconds })
}
