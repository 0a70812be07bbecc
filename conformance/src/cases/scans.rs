//! Scans: every prefix and the total, over one block and many.

use einkorn::prelude::*;
use einkorn::{Reducer, Result};

use crate::support::{fractions, noise, vector};

/// Scans made-up values, and compares each exclusive and inclusive prefix with a plain loop's.
fn check<T: Element + PartialEq + std::fmt::Debug, E: ExecutionSpace>(
    space: &E,
    reducer: impl Reducer<T, Output = T>,
    (identity, join): (T, impl Fn(T, T) -> T),
    value: impl Fn(u64) -> T,
) -> Result<()> {
    for length in [0, 1, 2, 33, 1003, 4096, 40_001, 0] {
        let data: Vec<T> = noise(length).into_iter().map(&value).collect();
        let (x, mut y) = (vector(space, "x", &data)?, View::zeros(space, "y", [length])?);
        let total = space.parallel_scan(
            "scan",
            0..length,
            reducer,
            kernel!(|i| x[i], |i, before, through| y[i] = (before, through)),
        )?;
        let mut running = identity;
        for (i, (value, got)) in data.into_iter().zip(y.to_vec()?).enumerate() {
            assert_eq!(got, (running, join(running, value)), "at {i} of {length}");
            running = got.1;
        }
        assert_eq!(total, running);
    }
    Ok(())
}

fn sums_of_each_word_size<E: ExecutionSpace>(space: &E) -> Result<()> {
    check(space, Sum, (0, u8::wrapping_add), |bits| bits as u8)?;
    check(space, Sum, (0, i16::wrapping_add), |bits| bits as i16)?;
    check(space, Sum, (0, u32::wrapping_add), |bits| bits as u32)?;
    check(space, Sum, (0, u64::wrapping_add), |bits| bits)
}

fn values_of_3_and_12_bytes<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mix = reducer!([0_u8; 3], |a, b| [a[0] + b[0], a[1] ^ b[1], a[2].max(b[2])]);
    let plain = |a: [u8; 3], b: [u8; 3]| [a[0].wrapping_add(b[0]), a[1] ^ b[1], a[2].max(b[2])];
    check(space, mix, ([0; 3], plain), |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8])?;
    let plain = |a: (u32, i32, f32), b: (u32, i32, f32)| (a.0 + b.0, a.1.min(b.1), a.2.max(b.2));
    let value = |bits| (bits as u32 % 100, bits as i32, (bits >> 40) as f32);
    check(space, (Sum, Min, Max), ((0, i32::MAX, f32::NEG_INFINITY), plain), value)
}

fn operands_keep_their_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Maps x -> a x + b, applied from left to right.
    let compose = reducer!((1_u32, 0_u32), |f, g| (f.0 * g.0, f.1 * g.0 + g.1));
    let plain =
        |f: (u32, u32), g: (u32, u32)| (f.0.wrapping_mul(g.0), f.1.wrapping_mul(g.0).wrapping_add(g.1));
    check(space, compose, ((1, 0), plain), |bits| (bits as u32 | 1, (bits >> 32) as u32))?;
    // A float type takes the path with a fixed order.
    let last = |a: f32, b: f32| if b == 0.0 { a } else { b };
    check(space, reducer!(0.0, |a, b| if b == 0.0 { a } else { b }), (0.0, last), |bits| {
        if bits % 500 == 0 { bits as f32 } else { 0.0 }
    })
}

fn a_scan_works_in_place_from_any_start<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = 30_000;
    let initial = 1000;
    let mut y = vector(space, "y", &vec![2_u32; n])?;
    assert_eq!(
        space.parallel_scan("offsets", 5..n, Sum, kernel!(|i| y[i], |i, before| y[i] = initial + before))?,
        2 * (n as u32 - 5)
    );
    assert_eq!(
        y.to_vec()?,
        (0..n as u32).map(|i| if i < 5 { 2 } else { initial + 2 * (i - 5) }).collect::<Vec<_>>()
    );
    Ok(())
}

fn float_prefixes_are_accurate_and_repeat<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn prefixes<E: ExecutionSpace>(space: &E, data: &[f64]) -> Result<Vec<f64>> {
        let mut y = vector(space, "y", data)?;
        space.parallel_scan(
            "prefixes",
            0..data.len(),
            Sum,
            kernel!(|i| y[i], |i, _, through| y[i] = through),
        )?;
        y.to_vec()
    }
    let data = fractions(50_001);
    let got = prefixes(space, &data)?;
    let mut plain = 0.0;
    for (value, got) in data.iter().zip(&got) {
        plain += value;
        assert!((got - plain).abs() <= 1e-13 * plain, "{got} against {plain}");
    }
    assert!(got == prefixes(space, &data)?);
    assert!(
        !space.info().is_host() || got == prefixes(&Serial::new(), &data)?,
        "every host space groups alike"
    );
    Ok(())
}

crate::cases![
    sums_of_each_word_size,
    values_of_3_and_12_bytes,
    operands_keep_their_order,
    a_scan_works_in_place_from_any_start,
    float_prefixes_are_accurate_and_repeat[F64]
];
