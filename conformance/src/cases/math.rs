//! The math functions, within their stated error of the host's libm.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{evaluate, fractions};

/// Each function's bound in ulp is the documented one, plus one for the reference.
macro_rules! within {
    ($space:expr, $t:ident, |$x:ident, $y:ident| [$($ulp:literal: $expr:expr $(=> $oracle:expr)?),* $(,)?]) => {{
        let special = [0.0, -0.0, 1.0, -1.0, 1e-30, 1e30, -1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let spread = fractions(600).into_iter().enumerate().map(|(k, unit)| (unit - 0.3) * [1.0, 1e-4, 60.0][k % 3]);
        let values: Vec<$t> = spread.chain(special).map(|value| value as $t).collect();
        let inputs: Vec<_> = values.iter().copied().zip(values.iter().copied().rev()).collect();
        let outputs = evaluate!($space, inputs, |($x, $y)| [$($expr),*]);
        for (&(x, y), got) in inputs.iter().zip(outputs) {
            let ($x, $y) = (f64::from(x), f64::from(y));
            let expected = [$((stringify!($expr), $ulp, within!(@oracle $expr $(, $oracle)?) as $t)),*];
            for (got, (name, ulp, expected)) in got.into_iter().zip(expected) {
                let apart = got.to_bits().abs_diff(expected.to_bits());
                assert!(apart <= ulp + 1 || (got.is_nan() && expected.is_nan()), "{name} at {x}, {y}: {got}, not {expected}");
            }
        }
    }};
    (@oracle $expr:expr) => { $expr };
    (@oracle $expr:expr, $oracle:expr) => { $oracle };
}

macro_rules! functions {
    ($($name:ident $t:ident),*) => {$(
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        fn $name<E: ExecutionSpace>(space: &E) -> Result<()> {
            within!(space, $t, |x, y| [
                2: x.cbrt(), 2: x.ln_1p(), 3: x.exp(), 3: x.exp2(), 3: x.exp_m1(), 3: x.ln(), 3: x.log2(), 3: x.log10(),
                4: x.sin(), 4: x.cos(), 4: x.sin_cos().0, 4: x.sin_cos().1, 4: x.asin(), 4: x.acos(), 4: x.sinh(), 4: x.cosh(),
                4: x.hypot(y), 5: x.tan(), 5: x.atan(), 5: x.tanh(), 6: x.atan2(y), 7: x.log(y), 16: x.powf(y),
                6: x.asinh(), 6: x.acosh() => acosh(x), 6: x.atanh() => x.abs().atanh().copysign(x),
            ]);
            Ok(())
        }
    )*};
}

/// std's loses digits near 1.
fn acosh(x: f64) -> f64 {
    if (1.0..2.0).contains(&x) { ((x - 1.0) * (x + 1.0)).sqrt().asinh() } else { x.acosh() }
}

functions!(single_precision f32, double_precision f64);

crate::cases![single_precision, double_precision[F64]];
