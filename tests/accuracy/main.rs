//! The math functions against MPFR. The suite shows that every space has the bits that are measured here.

mod inputs;
mod mpfr;

use einkorn::prelude::*;
use einkorn::{HostMemory, Result};
use mpfr::Exact;

type Array<T> = View<T, 1, HostMemory>;
type Evaluate<T> = fn(&Rayon, &Array<T>, &Array<T>, &mut Array<T>) -> Result<()>;

/// A function, MPFR's name for it, and the error in ulp that the manual allows it.
struct Function<T: Real> {
    name: &'static str,
    reference: &'static str,
    binary: bool,
    bound: f64,
    evaluate: Evaluate<T>,
}

macro_rules! functions {
    ($($bound:literal: $($name:ident$(($y:ident))? $reference:ident),*;)*) => {
        fn functions<T: Real>() -> Vec<Function<T>> {
            vec![$($(Function {
                name: stringify!($name),
                reference: stringify!($reference),
                binary: !stringify!($($y)?).is_empty(),
                bound: $bound,
                evaluate: |space, x, _y, out| {
                    $(let $y = _y;)?
                    space.parallel_for(stringify!($name), 0..x.len(), kernel!(|i| out[i] = x[i].$name($($y[i])?)))
                },
            }),*),*]
        }
    };
}

functions! {
    1.0: cbrt cbrt, log(y) log_base, powf(y) pow, asin asin, acos acos, atan atan, atan2(y) atan2;
    1.5: exp exp, exp2 exp2, exp_m1 expm1, log2 log2, log10 log10, sin sin, cos cos, tan tan, sinh sinh, cosh cosh, tanh tanh,
        hypot(y) hypot, rsqrt rec_sqrt, erf erf, gamma gamma;
    2.0: ln log, ln_1p log1p, asinh asinh, acosh acosh, atanh atanh, erfc erfc;
    4.0: ln_gamma lgamma;
}

impl<T: Real> Function<T> {
    fn at(&self, pairs: &[(T, T)]) -> Result<Vec<T>> {
        let space = Rayon::new();
        let x = View::from_fn(&space, "x", [pairs.len()], |[k]| pairs[k].0)?;
        let y = View::from_fn(&space, "y", [pairs.len()], |[k]| pairs[k].1)?;
        let mut out = View::zeros(&space, "out", [pairs.len()])?;
        (self.evaluate)(&space, &x, &y, &mut out)?;
        out.to_vec()
    }

    /// The unit in the last place of a result. `ln_gamma` has zeros below -2, so there it is at least that of 1.
    fn ulp(&self, x: f64, result: f64) -> f64 {
        let least = if self.name == "ln_gamma" && x < 0.0 { 1.0 } else { T::MIN_POSITIVE.cast() };
        let size = result.abs().clamp(least, T::MAX.cast());
        f64::from_bits(size.to_bits() & f64::INFINITY.to_bits()) * <T as Real>::EPSILON.cast::<f64>()
    }

    /// In ulp. A NaN, a zero's sign and an infinity must be just right.
    fn error(&self, (x, y): (T, T), found: T) -> f64 {
        let exact = Exact::of(self.reference, x.cast(), self.binary.then(|| y.cast()));
        let nearest = exact.rounded().cast::<T>().cast::<f64>();
        let found = found.cast::<f64>();
        let same_sign = nearest.is_sign_negative() == found.is_sign_negative();
        if nearest.is_finite() && found.is_finite() && (same_sign || nearest != 0.0) {
            exact.distance(found, self.ulp(x.cast(), exact.rounded()))
        } else if (nearest.is_nan() && found.is_nan()) || (nearest == found && same_sign) {
            0.0
        } else {
            f64::INFINITY
        }
    }

    /// Prints the worst error, and says whether it is allowed.
    fn is_accurate_at(&self, pairs: &[(T, T)]) -> Result<bool> {
        use rayon::prelude::*;
        let results = pairs.par_iter().zip(self.at(pairs)?);
        let errors = results.map(|(&pair, found)| (self.error(pair, found), pair, found));
        let (error, pair, found) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let verdict = if error <= self.bound { "" } else { ", which is TOO MUCH" };
        println!(
            "f{} {}: {error:.3} ulp at {pair:?}, where it gives {found:?}{verdict}",
            8 * size_of::<T>(),
            self.name
        );
        Ok(error <= self.bound)
    }
}

fn sampled<T: Real>(count: usize) -> Result<()> {
    let pairs = inputs::pairs::<T>(count);
    let mut accurate = true;
    for function in functions::<T>() {
        accurate &= function.is_accurate_at(&pairs)?;
    }
    assert!(accurate);
    Ok(())
}

#[test]
fn single_precision_is_within_its_bounds() -> Result<()> {
    sampled::<f32>(10_000)
}

#[test]
fn double_precision_is_within_its_bounds() -> Result<()> {
    sampled::<f64>(10_000)
}

#[test]
#[ignore = "takes minutes"]
fn a_million_arguments_are_within_the_bounds() -> Result<()> {
    sampled::<f32>(1_000_000).and_then(|()| sampled::<f64>(1_000_000))
}

/// MPFR would take days for them all. The `f64` function, which is held to MPFR too, has 29 bits more. So it finds
/// the worst of each run of arguments, and MPFR measures that one.
#[test]
#[ignore = "takes minutes"]
fn every_f32_is_within_the_bounds() -> Result<()> {
    const RUN: usize = 1 << 15;
    let space = Rayon::new();
    let mut accurate = true;
    for (single, double) in functions::<f32>().iter().zip(functions::<f64>()).filter(|pair| !pair.0.binary) {
        let mut x = View::zeros(&space, "x", [RUN])?;
        let mut found = View::zeros(&space, "found", [RUN])?;
        let mut wide = View::zeros(&space, "wide", [RUN])?;
        let mut closer = View::zeros(&space, "closer", [RUN])?;
        let mut worst = Vec::new();
        for first in (0..=u32::MAX).step_by(RUN) {
            space.parallel_for(
                "arguments",
                0..RUN,
                kernel!(|i| {
                    x[i] = f32::from_bits(first + i as u32);
                    wide[i] = x[i] as f64;
                }),
            )?;
            (single.evaluate)(&space, &x, &x, &mut found)?;
            (double.evaluate)(&space, &wide, &wide, &mut closer)?;
            let least = single.ulp(wide[0], 0.0);
            let (_, at) = space.parallel_reduce(
                "worst",
                0..RUN,
                MaxLoc,
                kernel!(|i| {
                    let (found, closer) = (found[i], closer[i]);
                    let power = f64::from_bits(closer.to_bits() & f64::INFINITY.to_bits());
                    let error = (found as f64 - closer).abs() / (power * f32::EPSILON as f64).max(least);
                    let same =
                        found.to_bits() == (closer as f32).to_bits() || (found.is_nan() && closer.is_nan());
                    (
                        if same {
                            0.0
                        } else if error < 1e9 && found as f64 != closer {
                            error
                        } else {
                            1e9
                        },
                        i,
                    )
                }),
            )?;
            worst.push((x[at], 0.0));
        }
        accurate &= single.is_accurate_at(&worst)?;
    }
    assert!(accurate);
    Ok(())
}

#[test]
fn results_that_are_whole_numbers_are_exact() {
    fn check<T: Real>(name: &str, cases: impl Iterator<Item = [f64; 3]>) {
        let fits =
            |case: &[f64; 3]| case.iter().all(|&part| part.abs() < 1.0 / <T as Real>::EPSILON.cast::<f64>());
        let (pairs, expected): (Vec<_>, Vec<T>) =
            cases.filter(fits).map(|[x, y, result]| ((x.cast(), y.cast()), result.cast::<T>())).unzip();
        let function = functions::<T>().into_iter().find(|function| function.name == name).unwrap();
        assert_eq!(function.at(&pairs).unwrap(), expected, "{name}");
    }
    fn each<T: Real>() {
        let powers =
            || (-200..=200).flat_map(|x| (0..20).map(move |n| [x.into(), n.into(), f64::from(x).powi(n)]));
        let of = |base: f64| powers().filter(move |case| case[0] == base);
        check::<T>("powf", powers());
        check::<T>("powf", powers().filter(|case| case[0] > 0.0).map(|[x, ..]| [x * x, 0.5, x]));
        check::<T>("log", powers().filter(|case| case[0] > 1.0).map(|[x, n, power]| [power, x, n]));
        check::<T>("cbrt", powers().map(|[x, ..]| [x * x * x, 0.0, x]));
        check::<T>("exp2", of(2.0).map(|[_, n, power]| [n, 0.0, power]));
        check::<T>("log2", of(2.0).map(|[_, n, power]| [power, 0.0, n]));
        check::<T>("log10", of(10.0).map(|[_, n, power]| [power, 0.0, n]));
        check::<T>("hypot", powers().map(|[x, ..]| [3.0 * x, 4.0 * x, 5.0 * x.abs()]));
        check::<T>("gamma", (1..20).map(|n| [n.into(), 0.0, (1..n).map(f64::from).product()]));
        check::<T>("ln_gamma", [[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]].into_iter());
    }
    each::<f32>();
    each::<f64>();
}
