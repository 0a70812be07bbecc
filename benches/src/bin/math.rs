//! Times each math function over an array that stays in the cache, on one thread, in turn with NumPy.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use einkorn::prelude::*;
use einkorn_bench::median;
use einkorn_bench::program::{output, parse};

const LENGTH: usize = 4096;

/// Times the math functions beside NumPy's.
#[derive(Parser)]
struct Options {
    /// A Python that has NumPy [default: leave out the peer]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// The runs of each function, in turn with the peer
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
}

/// Gives the nanoseconds an element, for arguments in a range.
type Timer = fn([f64; 2]) -> Result<f64>;

struct Function {
    name: &'static str,
    /// Empty where NumPy has none.
    numpy: &'static str,
    /// The least and the greatest argument.
    range: [f64; 2],
    /// Each has its type's name in NumPy.
    timers: [(&'static str, Timer); 2],
}

/// Spread over the range in no order, as `peers/math_numpy.py` has them.
fn arguments<T: Real>([low, high]: [f64; 2], step: f64) -> Result<View<T, 1, einkorn::HostMemory>> {
    let values: Vec<_> =
        (1..=LENGTH).map(|k| T::from_f64(low + (high - low) * (k as f64 * step).fract())).collect();
    Ok(View::from_slice(&Serial::new(), "arguments", [LENGTH], &values)?)
}

/// The best of batches of 20 launches, over 30 ms.
fn nanoseconds(mut launch: impl FnMut() -> einkorn::Result<()>) -> Result<f64> {
    let begun = Instant::now();
    let mut best = f64::INFINITY;
    while begun.elapsed().as_millis() < 30 {
        let start = Instant::now();
        (0..20).try_for_each(|_| launch())?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e9 / (20 * LENGTH) as f64)
}

macro_rules! functions {
    ($($name:ident($($second:ident)?) $numpy:literal $range:expr;)*) => {[$(Function {
        name: stringify!($name),
        numpy: $numpy,
        range: $range,
        timers: [("float32", functions!(@time f32 $name $($second)?)), ("float64", functions!(@time f64 $name $($second)?))],
    }),*]};
    (@time $t:ident $name:ident $($second:ident)?) => {
        |range| {
            let space = Serial::new();
            let x = arguments::<$t>(range, 0.618_033_988_749_895)?;
            $(let $second = arguments::<$t>(range, 0.754_877_666_246_693)?;)?
            let mut results = View::<$t, 1, _>::zeros(&space, "results", [LENGTH])?;
            nanoseconds(|| space.parallel_for(stringify!($name), 0..LENGTH, kernel!(|i| results[i] = x[i].$name($($second[i])?))))
        }
    };
}

static FUNCTIONS: [Function; 27] = functions! {
    exp() "exp" [-20.0, 20.0];
    exp2() "exp2" [-20.0, 20.0];
    exp_m1() "expm1" [-5.0, 5.0];
    ln() "log" [0.01, 100.0];
    log2() "log2" [0.01, 100.0];
    log10() "log10" [0.01, 100.0];
    ln_1p() "log1p" [-0.9, 10.0];
    powf(y) "power" [0.1, 10.0];
    cbrt() "cbrt" [-100.0, 100.0];
    hypot(y) "hypot" [-100.0, 100.0];
    sin() "sin" [-20.0, 20.0];
    cos() "cos" [-20.0, 20.0];
    tan() "tan" [-20.0, 20.0];
    asin() "arcsin" [-1.0, 1.0];
    acos() "arccos" [-1.0, 1.0];
    atan() "arctan" [-10.0, 10.0];
    atan2(y) "arctan2" [-10.0, 10.0];
    sinh() "sinh" [-10.0, 10.0];
    cosh() "cosh" [-10.0, 10.0];
    tanh() "tanh" [-5.0, 5.0];
    asinh() "arcsinh" [-100.0, 100.0];
    acosh() "arccosh" [1.0, 100.0];
    atanh() "arctanh" [-0.99, 0.99];
    erf() "" [-4.0, 4.0];
    erfc() "" [-4.0, 8.0];
    gamma() "" [0.1, 20.0];
    ln_gamma() "" [0.1, 100.0];
};

fn main() -> Result<()> {
    let options = Options::parse();
    let mut runs = vec![[const { (Vec::new(), Vec::new()) }; 2]; FUNCTIONS.len()];
    for _ in 0..options.rounds {
        for (function, runs) in FUNCTIONS.iter().zip(&mut runs) {
            for ((_, timer), (own, _)) in function.timers.iter().zip(&mut *runs) {
                own.push(timer(function.range)?);
            }
            let Some(python) = options.python.as_ref().filter(|_| !function.numpy.is_empty()) else {
                continue;
            };
            let mut peer = Command::new(python);
            peer.args(["-c", include_str!("../../peers/math_numpy.py"), function.numpy]);
            let figures = parse(&output(peer.args(function.range.map(|end| end.to_string())))?);
            for ((ty, _), (_, peer)) in function.timers.iter().zip(runs) {
                peer.push(*figures.get(&format!("numpy {ty}")).context("the peer gave no time")?);
            }
        }
    }
    println!(
        "nanoseconds an element\n\n{:9}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}",
        "", "f32", "NumPy", "speed", "f64", "NumPy", "speed"
    );
    for (function, runs) in FUNCTIONS.iter().zip(runs) {
        let cells = runs.map(|(own, peer)| match (median(own), peer) {
            (own, peer) if peer.is_empty() => format!("{own:9.2}{:18}", ""),
            (own, peer) => format!("{own:9.2}{:9.2}{:9.2}", median(peer.clone()), median(peer) / own),
        });
        println!("{:9}{}", function.name, cells.concat().trim_end());
    }
    Ok(())
}
