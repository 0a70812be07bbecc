//! Graphics, imaging and signals.

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{noise, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// The distance to the nearest sphere along each pixel's ray.
pub fn ray_spheres(space: &AnySpace, n: usize) -> Result<Run> {
    let (count, pixel) = black_box((24, 1.0 / n as f32));
    let centre = random::<f32, 2>(space, [count, 3], 1, -2.0, 2.0)?;
    let radius = random::<f32, 1>(space, [count], 2, 0.2, 0.7)?;
    let mut depth = zeros::<f32, 2>(space, [n, n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "ray_spheres",
            [0..n, 0..n],
            kernel!(|[j, i]| {
                let (x, y) = (pixel * i as f32 - 0.5, pixel * j as f32 - 0.5);
                let scale = 1.0 / (x * x + y * y + 1.0).sqrt();
                let mut nearest = 20.0;
                for s in 0..count {
                    let (cx, cy, cz) = (centre[[s, 0]], centre[[s, 1]], centre[[s, 2]] + 6.0);
                    let along = (cx * x + cy * y + cz) * scale;
                    let gap = along * along - (cx * cx + cy * cy + cz * cz) + radius[s] * radius[s];
                    if gap < 0.0 {
                        continue;
                    }
                    let hit = along - gap.sqrt();
                    if hit > 0.0 && hit < nearest {
                        nearest = hit;
                    }
                }
                depth[[j, i]] = nearest;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&depth)?, seconds })
}

/// The strength of the edges in an image of bytes.
pub fn sobel(space: &AnySpace, n: usize) -> Result<Run> {
    let image = table(space, [n, n], |i| noise(1, i, 0.0, 120.0) as u8)?;
    let mut edges = zeros::<u8, 2>(space, [n, n])?;
    #[device]
    fn smooth(a: u8, b: u8, c: u8) -> i32 {
        a as i32 + 2 * b as i32 + c as i32
    }
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "sobel",
            [1..n - 1, 1..n - 1],
            kernel!(|[j, i]| {
                let across = smooth(image[[j - 1, i + 1]], image[[j, i + 1]], image[[j + 1, i + 1]])
                    - smooth(image[[j - 1, i - 1]], image[[j, i - 1]], image[[j + 1, i - 1]]);
                let down = smooth(image[[j + 1, i - 1]], image[[j + 1, i]], image[[j + 1, i + 1]])
                    - smooth(image[[j - 1, i - 1]], image[[j - 1, i]], image[[j - 1, i + 1]]);
                edges[[j, i]] = ((across * across + down * down) as f32).sqrt() as u8;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&edges)?, seconds })
}

/// Tomography with parallel beams: each pixel sums what the detector saw of it from each angle.
pub fn backprojection(space: &AnySpace, n: usize) -> Result<Run> {
    let (angles, middle) = black_box((40, 0.5 * n as f32));
    let sinogram = random::<f32, 2>(space, [angles, 2 * n], 1, 0.0, 1.0)?;
    let cosine = table(space, [angles], |a| (0.078 * a as f64).cos() as f32)?;
    let sine = table(space, [angles], |a| (0.078 * a as f64).sin() as f32)?;
    let mut slice = zeros::<f32, 2>(space, [n, n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "backprojection",
            [0..n, 0..n],
            kernel!(|[j, i]| {
                let mut sum = 0.0;
                for a in 0..angles {
                    let place =
                        (i as f32 - middle) * cosine[a] + (j as f32 - middle) * sine[a] + 2.0 * middle;
                    let cell = place as usize;
                    let share = place - cell as f32;
                    sum += (1.0 - share) * sinogram[[a, cell]] + share * sinogram[[a, cell + 1]];
                }
                slice[[j, i]] = sum;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&slice)?, seconds })
}

/// A convolution with a short response.
pub fn fir_filter(space: &AnySpace, n: usize) -> Result<Run> {
    let taps = black_box(31);
    let signal = random::<f32, 1>(space, [n + taps], 1, -1.0, 1.0)?;
    let response = random::<f32, 1>(space, [taps], 2, -0.2, 0.2)?;
    let mut filtered = zeros::<f32, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "fir_filter",
            0..n,
            kernel!(|i| {
                let mut sum = 0.0;
                for k in 0..taps {
                    sum += response[k] * signal[i + taps - k];
                }
                filtered[i] = sum;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&filtered)?, seconds })
}
