//! Programs that a compiler has got wrong, reduced.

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

/// PoCL 3.1 ran such a loop in all threads of a block, also in those that had no index.
fn a_loop_that_all_indices_share_runs_only_for_them<E: ExecutionSpace>(space: &E) -> Result<()> {
    let a = View::from_fn(space, "a", Shape::right([16, 9]), |[i, _]| i as u32 + 1)?;
    let few = a.subview((..3, ..))?;
    let x = View::from_elem(space, "x", [9], 2_u32)?;
    let mut all = View::<u32, 2, _>::zeros(space, "y", Shape::right([3, 16]))?;

    let mut y = all.subview_mut((0, ..3))?;
    let grouped = kernel!(|team: Team| {
        let mut own = y.tile_mut(team.league_rank(), 8);
        team.parallel_groups(0..own.len(), 32, |i, group| {
            let row = few.row(8 * team.league_rank() + i);
            let sum = group.parallel_reduce(0..x.len(), Sum, |k| row[k] * x[k]);
            group.single(|| own[i] += sum);
        });
    });
    space.parallel_for("grouped", Teams::new(1), grouped)?;

    let mut y = all.subview_mut((1, ..3))?;
    let nested = kernel!(|team: Team| {
        let mut own = y.tile_mut(team.league_rank(), 8);
        team.parallel_for(0..own.len(), |i| own[i] += weighted(&few.row(8 * team.league_rank() + i), &x));
    });
    space.parallel_for("nested", Teams::new(1), nested)?;

    let mut y = all.subview_mut((2, ..3))?;
    let reduced = kernel!(|i| {
        y[i] += weighted(&few.row(i), &x);
        y[i]
    });
    assert_eq!(space.parallel_reduce("reduced", 0..3, Sum, reduced)?, 108);
    assert_eq!(all.to_vec()?, [&[18, 36, 54][..], &[0; 13]].concat().repeat(3));
    Ok(())
}

#[device]
fn weighted<M: MemorySpace>(row: &Window<u32, 1>, x: &View<u32, 1, M>) -> u32 {
    let mut sum = 0;
    for k in 0..x.len().min(row.len()) {
        sum += row[k] * x[k];
    }
    sum
}

fn a_bool_becomes_a_float<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = View::<[f32; 2], 1, _>::zeros(space, "y", [19])?;
    space.parallel_for("flags", 0..19, kernel!(|i| y[i] = [f32::from(i == 5), f32::from(i as f32 > 2.5)]))?;
    assert_eq!(y.to_vec()?, Vec::from_iter((0..19).map(|i| [f32::from(i == 5), f32::from(i > 2)])));
    Ok(())
}

crate::cases![
    a_bool_becomes_a_float,
    a_loop_that_all_indices_share_runs_only_for_them,
    a_divisor_may_be_a_shift_that_overflowed,
    a_large_f32_constant_is_rounded,
    a_large_f64_constant_is_rounded[F64],
    a_literal_under_two_signs_wraps
];
