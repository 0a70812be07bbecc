//! `Complex`, against num-complex itself.

use einkorn::Result;
use einkorn::num_traits::{MulAdd, One, Zero};
use einkorn::prelude::*;

use crate::support::{agrees, assert_same, evaluate, fractions, pairs, vector};

crate::cases![
    complex_operators_give_the_bits_of_num_complex[F64],
    complex_algebra_gives_the_bits_of_num_complex[ExactF32],
    complex_integers_and_halves_work,
    complex_functions_are_close[F64],
    complex_numbers_reduce_and_scan,
    complex_numbers_add_atomically,
];

/// Each pair of special values, and some ordinary numbers.
fn samples<T: Real>() -> Vec<Complex<T>> {
    let edges = [T::ZERO, -T::ZERO, T::ONE, T::from_f64(-2.5), T::INFINITY, T::NEG_INFINITY, T::NAN];
    let ordinary: Vec<_> = fractions(24).into_iter().map(|x| T::from_f64(8.0 * x - 4.0)).collect();
    let parts = pairs(&edges).into_iter().chain(ordinary.chunks(2).map(|pair| (pair[0], pair[1])));
    parts.map(|(re, im)| Complex::new(re, im)).collect()
}

fn complex_operators_give_the_bits_of_num_complex<E: ExecutionSpace>(space: &E) -> Result<()> {
    let captured = Complex::new(0.1_f64, -0.7);
    agrees!(space, pairs(&samples::<f64>()), |(a, b)| {
        let x = b.im;
        let mut assigned = [a; 10];
        assigned[0] += b;
        assigned[1] -= b;
        assigned[2] *= b;
        assigned[3] /= b;
        assigned[4] %= b;
        assigned[5] += x;
        assigned[6] -= x;
        assigned[7] *= x;
        assigned[8] /= x;
        assigned[9].im = (2.0 * captured * 0.5 + Complex::<f64>::I).re;
        let complex = [a + b, a - b, a * b, a / b, a % b, -a, Complex::from(x)];
        let real = [a + x, a - x, a * x, a / x, a % x, x + a, x - a, x * a, x / a, x % a];
        (complex, real, assigned, a == b, a != b)
    });
    Ok(())
}

fn complex_algebra_gives_the_bits_of_num_complex<E: ExecutionSpace>(space: &E) -> Result<()> {
    let inputs: Vec<_> = pairs(&samples::<f32>()).into_iter().zip((-13..14).cycle()).collect();
    agrees!(space, inputs, |((a, b), n)| {
        let Complex { re, im } = b;
        let made = [Complex::new(im, re), Complex::<f32>::i(), Complex::<f32>::zero(), Complex::<f32>::one()];
        let powers = [a.powi(n), a.powu(i32::unsigned_abs(n)), a.inv()];
        let tests = [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_zero()];
        (
            made,
            powers,
            tests,
            [a.conj(), a.scale(re), a.unscale(re), a.mul_add(b, a)],
            a.norm_sqr(),
            a.l1_norm(),
        )
    });
    Ok(())
}

fn complex_integers_and_halves_work<E: ExecutionSpace>(space: &E) -> Result<()> {
    let gaussian: Vec<_> =
        pairs(&[-7, -1, 2, 30]).into_iter().map(|(re, im)| Complex::<i32>::new(re, im)).collect();
    let half = |z: Complex<i32>| Complex::new(f16::from_f32(z.re as f32 / 7.0), f16::from_f32(z.im as f32));
    let inputs: Vec<_> = pairs(&gaussian).into_iter().map(|(a, b)| (a, b, half(a), half(b))).collect();
    agrees!(space, inputs, |(a, b, c, d)| ([a * b, a / b, a % b, a.conj() * 3, a.powu(3)], c * d - c.conj()));
    Ok(())
}

fn complex_functions_are_close<E: ExecutionSpace>(space: &E) -> Result<()> {
    macro_rules! compare {
        (|$z:ident| $($function:expr),*) => {{
            let inputs = samples::<f64>();
            let outputs = evaluate!(space, inputs, |$z| [$($function),*]);
            for ($z, got) in inputs.into_iter().zip(outputs) {
                let expected = [$((stringify!($function), $function)),*];
                for (got, (name, expected)) in got.into_iter().zip(expected) {
                    assert!(is_close(got, expected), "{name} is {got:?}, not {expected:?}, for {:?}", $z);
                }
            }
        }};
    }
    let w = Complex::new(0.75, -0.5);
    compare!(
        |z| Complex::new(z.norm(), z.arg()),
        Complex::from_polar(z.re, z.im),
        Complex::cis(z.re),
        z.fdiv(w),
        z.finv(),
        z.exp(),
        z.exp2(),
        z.expf(3.0),
        z.ln(),
        z.log2(),
        z.log10(),
        z.log(3.0),
        z.sqrt()
    );
    compare!(
        |z| w.powf(z.re),
        z.powf(0.3),
        z.powc(w),
        z.sin(),
        z.cos(),
        z.tan(),
        z.sinh(),
        z.cosh(),
        z.tanh()
    );
    Ok(())
}

/// Whether each part is the same special value, or is near by the measure of the whole.
fn is_close(got: Complex<f64>, expected: Complex<f64>) -> bool {
    let size = [expected.re, expected.im].into_iter().filter(|x| x.is_finite()).map(f64::abs).sum::<f64>();
    [(got.re, expected.re), (got.im, expected.im)].into_iter().all(|(got, expected)| {
        match expected.is_normal() {
            true => (got - expected).abs() <= 1e-13 * size,
            false => got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan(),
        }
    })
}

fn complex_numbers_reduce_and_scan<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Powers of i, and a few 1 + i, so that every grouping is exact.
    let factor =
        |k: u32| if k % 1000 == 7 { Complex::new(1.0, 1.0) } else { Complex::<f32>::i().powu(k * k / 3 % 4) };
    let values: Vec<_> = (0..10_001).map(factor).collect();
    let mut z = vector(space, "z", &values)?;
    for n in [0, 1, 100, values.len()] {
        let got = space.parallel_reduce("both", 0..n, (Sum, Product), kernel!(|i| (z[i], z[i])))?;
        assert_eq!(got, (values[..n].iter().sum(), values[..n].iter().product()), "for {n} values");
    }
    space.parallel_scan("walk", 0..z.len(), Sum, kernel!(|i| z[i], |i, before| z[i] = before))?;
    let mut before = Complex::ZERO;
    for (k, (got, step)) in z.to_vec()?.into_iter().zip(values).enumerate() {
        assert_eq!(got, before, "at {k}");
        before += step;
    }
    Ok(())
}

fn complex_numbers_add_atomically<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut bins = View::<Complex<f32>, 2, _>::zeros(space, "bins", [2, 3])?;
    let shared = bins.atomic();
    let step = Complex::new(1.0, -2.0);
    let kernel = kernel!(|i| {
        shared.fetch_add([i % 2, i % 3], step * (1 + i % 6) as f32);
        shared.fetch_add([1, 1], -Complex::<f32>::I);
    });
    space.parallel_for("accumulate", 0..6000, kernel)?;
    let mut expected = [1.0, 5.0, 3.0, 4.0, 2.0, 6.0].map(|weight| step * 1000.0 * weight);
    expected[4].im -= 6000.0;
    assert_same(bins.to_vec()?, expected.to_vec(), step);

    let shared = bins.atomic();
    let old = space.parallel_reduce("old", 0..1, Sum, kernel!(|i| shared.fetch_add([i, 2], step)))?;
    assert_eq!((old, bins.read([0, 2])?), (expected[2], expected[2] + step));
    Ok(())
}
