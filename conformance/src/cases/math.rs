//! The math functions: the same bits as on the host, and within their stated error of its libm.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, assert_same, fractions, vector};

/// Usual numbers, angles too large for a quick reduction, subnormals and special values, each with a partner.
fn arguments<T: Real>() -> Vec<(T, T)> {
    let special =
        [0.0, -0.0, 1.0, -1.0, 1e-30, 1e30, -1e30, 1e-42, -1e-310, 1e300, 88.5, -103.0, 709.5, -740.0];
    let special = special.into_iter().chain([f64::INFINITY, f64::NEG_INFINITY, f64::NAN]);
    let spread = fractions(600)
        .into_iter()
        .enumerate()
        .map(|(k, unit)| (unit - 0.3) * [1.0, 1e-4, 60.0, 8.0, 1e12][k % 5]);
    let values: Vec<T> = spread.chain(special).map(T::from_f64).collect();
    values.iter().copied().zip(values.iter().copied().rev()).collect()
}

/// std's loses digits near 1.
fn acosh(x: f64) -> f64 {
    if (1.0..2.0).contains(&x) { ((x - 1.0) * (x + 1.0)).sqrt().asinh() } else { x.acosh() }
}

/// Each has the error in ulp that a device's own function may have, and its counterpart in std.
macro_rules! functions {
    (|$x:ident, $y:ident| $($native:literal: $expr:expr $(=> $oracle:expr)?),* ; and $($other:expr),* $(,)?) => {
        const IN_STD: [(&str, u64, fn(f64, f64) -> f64); [$($native),*].len()] =
            [$((stringify!($expr), $native, #[allow(unused_variables)] |$x, $y| functions!(@oracle $expr $(, $oracle)?))),*];

        #[device]
        fn each<T: Real>($x: T, $y: T) -> ([T; IN_STD.len()], [T; 5]) {
            ([$($expr),*], [$($other),*])
        }
    };
    (@oracle $expr:expr) => { $expr };
    (@oracle $expr:expr, $oracle:expr) => { $oracle };
}

functions! { |x, y|
    2: x.cbrt(), 2: x.ln_1p(), 3: x.exp(), 3: x.exp2(), 3: x.exp_m1(), 3: x.ln(), 3: x.log2(), 3: x.log10(),
    4: x.sin(), 4: x.cos(), 4: x.sin_cos().0, 4: x.sin_cos().1, 4: x.asin(), 4: x.acos(), 4: x.sinh(), 4: x.cosh(),
    4: x.hypot(y), 5: x.tan(), 5: x.atan(), 5: x.tanh(), 6: x.atan2(y), 7: x.log(y), 16: x.powf(y),
    6: x.asinh(), 6: x.acosh() => acosh(x), 6: x.atanh() => x.abs().atanh().copysign(x);
    and x.erf(), x.erfc(), x.gamma(), x.ln_gamma(), x.rsqrt()
}

/// Runs each function in a kernel with these attributes.
macro_rules! results {
    ($space:expr, $t:ty $(, #[$attribute:ident])?) => {{
        let inputs = vector($space, "inputs", &arguments::<$t>())?;
        let mut outputs = View::zeros($space, "outputs", [inputs.len()])?;
        $space.parallel_for("math", 0..inputs.len(), kernel!($(#[$attribute])? |i| outputs[i] = each(inputs[i].0, inputs[i].1)))?;
        arguments::<$t>().into_iter().zip(outputs.to_vec()?)
    }};
}

/// `most` caps each function's bound. The reference may be wrong by one more.
fn assert_near_std<T: Real>((x, y): (T, T), results: &[T], most: u64) {
    for (&got, (name, native, oracle)) in results.iter().zip(IN_STD) {
        let expected = T::from_f64(oracle(x.cast(), y.cast()));
        let [a, b] = [got, expected].map(|value| match size_of::<T>() {
            4 => u64::from(value.cast::<f32>().to_bits()),
            _ => value.cast::<f64>().to_bits(),
        });
        let apart = a.abs_diff(b);
        let near = apart <= native.min(most) + 1 || (got.is_nan() && expected.is_nan());
        assert!(near, "{name} at {x}, {y}: {got}, not {expected}");
    }
}

fn same_bits<E: ExecutionSpace, T: Real>(space: &E) -> Result<()> {
    for ((x, y), got) in results!(space, T) {
        assert_near_std((x, y), &got.0, 2);
        assert_same(got, each(x, y), (x, y));
    }
    Ok(())
}

fn single_precision<E: ExecutionSpace>(space: &E) -> Result<()> {
    same_bits::<E, f32>(space)
}

fn double_precision<E: ExecutionSpace>(space: &E) -> Result<()> {
    same_bits::<E, f64>(space)
}

fn fusing_changes_no_function<E: ExecutionSpace>(space: &E) -> Result<()> {
    results!(space, f32, #[fuse]).for_each(|((x, y), got)| assert_same(got, each(x, y), (x, y)));
    Ok(())
}

fn native<E: ExecutionSpace, T: Real>(space: &E) -> Result<()> {
    for ((x, y), got) in results!(space, T, #[native_math]) {
        assert_near_std((x, y), &got.0, u64::MAX);
        for (got, own) in
            got.1.into_iter().zip(each(x, y).1).filter(|_| (0.1..8.0).contains(&x.cast::<f64>()))
        {
            let apart = (got - own).abs().cast::<f64>();
            assert!(apart <= 1e-5 * own.abs().cast::<f64>().max(1e-2), "at {x}: {got}, not {own}");
        }
    }
    Ok(())
}

fn a_devices_own_single_functions_are_near<E: ExecutionSpace>(space: &E) -> Result<()> {
    native::<E, f32>(space)
}

fn a_devices_own_double_functions_are_near<E: ExecutionSpace>(space: &E) -> Result<()> {
    native::<E, f64>(space)
}

#[device]
fn some<T: Real>(x: T, y: T) -> [T; 5] {
    [x.tan(), x.powf(y), x.ln_gamma(), x.erfc(), x.frexp().0.ldexp(x.frexp().1 - 130)]
}

fn lanes_have_the_bits_of_single_numbers<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (first, second): (Vec<f32>, Vec<f32>) = arguments::<f32>().into_iter().unzip();
    let (x, y) = (vector(space, "x", &first)?, vector(space, "y", &second)?);
    let mut z = View::<f32, 2, _>::zeros(space, "z", [5, x.len()])?;
    let functions = kernel!(|i: Lanes<f32>| {
        let (fraction, exponent) = x[i].frexp();
        z[[0, i]] = x[i].tan();
        z[[1, i]] = x[i].powf(y[i]);
        z[[2, i]] = x[i].ln_gamma();
        z[[3, i]] = x[i].erfc();
        z[[4, i]] = fraction.ldexp(exponent - 130);
    });
    space.parallel_for("lanes", 0..x.len(), functions)?;
    let got = z.to_vec()?;
    for (k, (&x, &y)) in first.iter().zip(&second).enumerate() {
        assert_same([0, 1, 2, 3, 4].map(|row| got[row * first.len() + k]), some(x, y), (x, y));
    }
    Ok(())
}

fn exponents_come_apart_and_together<E: ExecutionSpace>(space: &E) -> Result<()> {
    let exponents = [0, 1, -3, 127, 128, -126, -149, -150, -151, 280, -280, i32::MAX, i32::MIN];
    let inputs: Vec<_> =
        arguments::<f32>().into_iter().map(|pair| pair.0).zip(exponents.into_iter().cycle()).collect();
    let apart = |x: f32| {
        let exponent =
            if x.is_finite() && x != 0.0 { (f64::from(x).to_bits() << 1 >> 53) as i32 - 1022 } else { 0 };
        ((f64::from(x) * 0.5_f64.powi(exponent)) as f32, exponent)
    };
    let together = |x: f32, exponent: i32| (f64::from(x) * 2_f64.powi(exponent.clamp(-400, 400))) as f32;
    agrees!(space, inputs, |(x, k)| (x.frexp(), x.ldexp(k)), (apart(x), together(x, k)));
    Ok(())
}

#[derive(Clone, Copy, Debug, Element)]
struct Gas {
    heats: [f32; 2],
}

#[device]
impl Gas {
    fn gamma(&self) -> f32 {
        self.heats[0] / self.heats[1]
    }
}

fn a_struct_keeps_a_method_of_the_same_name<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [Gas { heats: [9.0, 2.0] }], |gas| (gas.gamma(), gas.heats[1].gamma()), {
        let _ = gas;
        (4.5, 1.0)
    });
    Ok(())
}

crate::cases![
    single_precision[ExactF32],
    double_precision[F64],
    fusing_changes_no_function[ExactF32],
    a_devices_own_single_functions_are_near,
    a_devices_own_double_functions_are_near[F64],
    lanes_have_the_bits_of_single_numbers[ExactF32],
    exponents_come_apart_and_together[ExactF32],
    a_struct_keeps_a_method_of_the_same_name[ExactF32],
];
