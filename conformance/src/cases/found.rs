//! Programs that generated kernels have found wrong, reduced.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::agrees;

/// The arguments are constants, since it is a device's optimiser that goes wrong on them.
macro_rules! large_constants {
    ($($case:ident: $real:ident),*) => {$(
        fn $case<E: ExecutionSpace>(space: &E) -> Result<()> {
            const LARGE: $real = -1.5e19;
            agrees!(space, [<$real as Num>::ONE], |x| x + LARGE.round_ties_even());
            agrees!(space, [<$real as Num>::ONE], |x| [LARGE.round(), LARGE.floor(), LARGE.ceil(), LARGE.trunc(), LARGE % 7.0, x]);
            agrees!(space, [<$real as Num>::ONE], |x| {
                let whole = [LARGE.exp(), (-LARGE).exp2(), LARGE.exp_m1(), LARGE.sinh(), LARGE.cosh(), LARGE.powf(LARGE)];
                (whole, LARGE.sin().abs().max(LARGE.cos().abs()) <= x, LARGE.tan().is_finite(), LARGE.tanh() < -0.999, x)
            });
            Ok(())
        }
    )*};
}

large_constants!(a_large_f32_constant_is_rounded: f32, a_large_f64_constant_is_rounded: f64);

fn a_literal_under_two_signs_wraps<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0_i32, 1], |x| x + -(-2_147_483_648_i32), x + i32::MIN);
    Ok(())
}

fn a_divisor_may_be_a_shift_that_overflowed<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [(14_u64, 42_u32), (1 << 50, 1), (7, 31), (200, 7)], |(x, n)| {
        let narrow = (x as u32 / 2_u32.wrapping_shl(n).max(1), x as u8 / 2_u8.wrapping_shl(n).max(1));
        // With a second use, `max` is optimised before it is inlined.
        (x / (1_u64 << 43 << n).max(1), x.max(x << n), narrow)
    });
    Ok(())
}

crate::cases![
    a_divisor_may_be_a_shift_that_overflowed,
    a_large_f32_constant_is_rounded,
    a_large_f64_constant_is_rounded[F64],
    a_literal_under_two_signs_wraps
];
