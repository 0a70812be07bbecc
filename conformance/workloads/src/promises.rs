//! The promises that hold on every backend: a fault is an error, and arithmetic is Rust's to the bit.

use anyhow::{Result, bail};
use einkorn::prelude::*;
use einkorn::{Error, FaultKind};

use crate::Inputs;
use crate::Speed;
use crate::check::{noise, require, require_each, timed};

pub(super) fn fault<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let n = inputs.len;
    let x = View::from_fn(space, "x", [n], |[i]| i as u32)?;
    let mut y = View::<u32, 1, _>::zeros(space, "y", [n])?;
    let mut shift =
        |end| space.parallel_for("shift", 0..end, kernel!(|i| y[i] = x[i + 1])).and_then(|()| space.fence());

    let fault = match shift(n) {
        Err(Error::Fault(fault)) => fault,
        Err(other) => return Err(other.into()),
        Ok(()) => bail!("a read past the end of a view was not reported"),
    };
    require("the kernel at fault", fault.kernel.as_str(), "shift")?;
    require(
        "the fault",
        fault.kind,
        FaultKind::OutOfBounds { view: "x".to_owned(), index: vec![n], extents: vec![n] },
    )?;

    shift(n - 1)?;
    require_each("y, after the fault,", y.subview(..n - 1)?.to_vec()?, 1..n as u32)?;
    Ok(None)
}

/// Each term is one that C would promote, leave undefined or round another way.
pub(super) fn integer_bits<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
    let n = inputs.len;
    let operands = |i| (noise(2 * i) as i32, noise(2 * i + 1) as i32);
    let x = View::from_fn(space, "x", [n], |[i]| operands(i))?;
    let mut y = View::<[i32; 4], 1, _>::zeros(space, "y", [n])?;
    let ((), speed) = timed(space, 24 * n, "GB/s", || {
        let mix = kernel!(|i| {
            let (a, b) = x[i];
            let mean = (a as u8 + b as u8) / 2;
            y[i] =
                [(a * b + a) / 2, a >> b, mean as i32, a % (b as i16 as i32 | 2) + (a as f32 * 2.0) as i32];
        });
        Ok(space.parallel_for("integers", 0..n, mix)?)
    })?;
    let expected = |(a, b): (i32, i32)| {
        [
            a.wrapping_mul(b).wrapping_add(a) / 2,
            a.wrapping_shr(b as u32),
            i32::from((a as u8).wrapping_add(b as u8) / 2),
            (a % (i32::from(b as i16) | 2)).wrapping_add((a as f32 * 2.0) as i32),
        ]
    };
    require_each("y", y.to_vec()?, (0..n).map(operands).map(expected))?;
    Ok(speed)
}

/// The first would change if it were fused, and the others if they were approximate.
#[device]
fn rounded<T: Real>(a: T, b: T) -> [T; 4] {
    [a * b + a, a.mul_add(b, a), a / b, a.abs().sqrt()]
}

macro_rules! float_bits {
    ($name:ident, $float:ty, $bits:ty) => {
        /// Most operands are of like size, where rounding shows. The rest are any bits at all.
        pub(super) fn $name<E: ExecutionSpace>(space: &E, inputs: &Inputs) -> Result<Option<Speed>> {
            let operand = |i: usize| match i % 16 {
                0..3 => <$float>::from_bits(noise(i) as $bits),
                _ => noise(i) as i64 as $float / 1e18,
            };
            // A NaN's sign and payload are outside the promise.
            let bits = |values: [$float; 4]| values.map(|value| (!value.is_nan()).then(|| value.to_bits()));
            let operands: Vec<_> = (0..inputs.len).map(|i| (operand(2 * i), operand(2 * i + 1))).collect();
            let (results, speed) = run_rounded(space, &operands)?;
            let expected =
                |(a, b): ($float, $float)| bits([a * b + a, a.mul_add(b, a), a / b, a.abs().sqrt()]);
            require_each(
                "the bits",
                results.into_iter().map(bits).collect(),
                operands.into_iter().map(expected),
            )?;
            Ok(speed)
        }
    };
}

float_bits!(f32_bits, f32, u32);
float_bits!(f64_bits, f64, u64);

fn run_rounded<E: ExecutionSpace, T: Real>(
    space: &E,
    operands: &[(T, T)],
) -> Result<(Vec<[T; 4]>, Option<Speed>)> {
    let n = operands.len();
    let x = View::from_slice(space, "x", [n], operands)?;
    let mut y = View::<[T; 4], 1, _>::zeros(space, "y", [n])?;
    let ((), speed) = timed(space, 6 * size_of::<T>() * n, "GB/s", || {
        let apply = kernel!(|i| {
            let (a, b) = x[i];
            y[i] = rounded(a, b);
        });
        Ok(space.parallel_for("rounded", 0..n, apply)?)
    })?;
    Ok((y.to_vec()?, speed))
}
