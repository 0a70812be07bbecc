//! Ports that spend their time in math functions.

#![expect(clippy::excessive_precision, reason = "the digits are those of the peers")]

use std::hint::black_box;

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{random, zeros};
use crate::measure::{Run, best_seconds, checksum};

/// The normal distribution, by the polynomial 26.2.17 of Abramowitz and Stegun.
#[device]
fn normal_cdf(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.2316419 * x.abs());
    let series = t * (0.31938153 + t * (-0.35656378 + t * (1.7814779 + t * (-1.8212559 + t * 1.3302744))));
    let tail = 0.39894228 * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}

/// European calls and puts.
pub fn black_scholes(space: &AnySpace, n: usize) -> Result<Run> {
    let spot = random::<f32, 1>(space, [n], 1, 20.0, 60.0)?;
    let strike = random::<f32, 1>(space, [n], 2, 20.0, 60.0)?;
    let years = random::<f32, 1>(space, [n], 3, 0.25, 5.0)?;
    let mut call = zeros::<f32, 1>(space, [n])?;
    let mut put = zeros::<f32, 1>(space, [n])?;
    let rate = black_box(0.03_f32);
    let volatility = black_box(0.3_f32);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "black_scholes",
            0..n,
            kernel!(|i| {
                let spread = volatility * years[i].sqrt();
                let d1 = ((spot[i] / strike[i]).ln() + rate * years[i]) / spread + 0.5 * spread;
                let discounted = strike[i] * (-rate * years[i]).exp();
                let price = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
                call[i] = price;
                put[i] = price - spot[i] + discounted;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&call)? + checksum(&put)?, seconds })
}

#[device]
fn arrhenius(law: [f64; 3], temperature: f64) -> f64 {
    law[0] * temperature.powf(law[1]) * (-law[2] / temperature).exp()
}

/// The rate of a reaction between its limits at low and at high pressure.
pub fn reaction_rate(space: &AnySpace, n: usize) -> Result<Run> {
    let temperature = random::<f64, 1>(space, [n], 1, 800.0, 2500.0)?;
    let density = random::<f64, 1>(space, [n], 2, 0.1, 10.0)?;
    let mut rate = zeros::<f64, 1>(space, [n])?;
    let low = black_box([4e6_f64, -1.3, 900.0]);
    let high = black_box([20.0_f64, 0.44, 1500.0]);
    let centre = black_box(0.6_f64);
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "reaction_rate",
            0..n,
            kernel!(|i| {
                let limit = arrhenius(high, temperature[i]);
                let reduced = arrhenius(low, temperature[i]) * density[i] / limit;
                let width = 0.43 * reduced.ln();
                rate[i] = limit * reduced / (1.0 + reduced) * centre.powf(1.0 / (1.0 + width * width));
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&rate)?, seconds })
}

/// A sum of waves at uneven times.
pub fn fourier_sum(space: &AnySpace, n: usize) -> Result<Run> {
    let modes = black_box(14);
    let time = random::<f64, 1>(space, [n], 1, 0.0, 10.0)?;
    let frequency = random::<f64, 1>(space, [modes], 2, -6.0, 6.0)?;
    let amplitude = random::<f64, 1>(space, [modes], 3, 0.1, 1.0)?;
    let mut real = zeros::<f64, 1>(space, [n])?;
    let mut imaginary = zeros::<f64, 1>(space, [n])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "fourier_sum",
            0..n,
            kernel!(|i| {
                let (mut re, mut im) = (0.0, 0.0);
                for k in 0..modes {
                    let phase = frequency[k] * time[i];
                    re += amplitude[k] * phase.cos();
                    im += amplitude[k] * phase.sin();
                }
                real[i] = re;
                imaginary[i] = im;
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&real)? + checksum(&imaginary)?, seconds })
}

/// The pressure of saturated vapour, in the form of Magnus.
#[device]
fn magnus(celsius: f32, a: f32, b: f32) -> f32 {
    611.2 * (a * celsius / (b + celsius)).exp()
}

/// Vapour that condenses over water, ice or both, and its total.
pub fn condensation(space: &AnySpace, n: usize) -> Result<Run> {
    let celsius = random::<f32, 1>(space, [n], 1, -45.0, 25.0)?;
    let pressure = random::<f32, 1>(space, [n], 2, 5e4, 1e5)?;
    let vapour = random::<f32, 1>(space, [n], 3, 0.0, 0.012)?;
    let mut rain = zeros::<f32, 1>(space, [n])?;
    let onset = black_box(0.004_f32);
    let mut total = 0.0;
    let seconds = best_seconds(space, || {
        total = space.parallel_reduce(
            "condensation",
            0..n,
            Sum,
            kernel!(|i| {
                let t = celsius[i];
                let saturated = if t > 0.0 {
                    magnus(t, 17.62, 243.12)
                } else if t < -23.0 {
                    magnus(t, 22.46, 272.62)
                } else {
                    let liquid = 0.5 + 0.5 * (0.25 * (t + 11.5)).tanh();
                    liquid * magnus(t, 17.62, 243.12) + (1.0 - liquid) * magnus(t, 22.46, 272.62)
                };
                let excess = vapour[i] - 0.622 * saturated / (pressure[i] - 0.378 * saturated);
                let fallen = if excess > 0.0 { excess * (excess / onset).tanh() } else { 0.0 };
                rain[i] = fallen;
                fallen as f64
            }),
        )?;
        Ok(())
    })?;
    Ok(Run { checksum: checksum(&rain)? + total, seconds })
}
