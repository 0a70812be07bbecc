//! The width of a native vector differs by space, and no result shows it.

use einkorn::prelude::*;
use einkorn::simd::{Lanes, Native, Simd};
use einkorn::{FaultKind, Result};

use crate::support::{fault, refusal, vector};

#[device]
fn least<T: Num>(lanes: Simd<T>) -> T {
    lanes.reduce_min()
}

macro_rules! dead_lanes {
    ($($case:ident: $lane:ty;)*) => {$(
        fn $case<E: ExecutionSpace>(space: &E) -> Result<()> {
            let values: Vec<$lane> = (0..70).map(|k| 2 + k % 5).collect();
            let x = vector(space, "x", &values)?;
            let table = vector(space, "table", &[10 as $lane, 11, 12, 13, 14])?;
            let mut y = View::<$lane, 1, _>::zeros(space, "y", [70])?;
            for range in [0..1, 1..4, 3..38, 0..70] {
                let each = kernel!(|i: Lanes<$lane>| {
                    // A zero never reaches 1, divides nothing, and is below the table.
                    let (mut n, mut steps) = (x[i], Simd::<$lane>::splat(0));
                    while n.simd_ne(1).any() {
                        steps += n.simd_ne(1).select(Simd::splat(1), 0);
                        n = n.simd_ne(1).select(n >> 1_u32, n);
                    }
                    y[i] = steps + Simd::<$lane>::splat(60) / x[i] + Simd::<$lane>::splat(7) % x[i] + Simd::gather(&table, x[i] - 2);
                    let below = (Simd::<$lane>::splat(9) - x[i]).reduce_max();
                    (least(x[i]), below, (x[i].cast::<f32>() + 1.0).reduce_sum(), u32::from(!x[i].simd_gt(0).all()))
                });
                let got = space.parallel_reduce("each", range.clone(), (Min, Max, Sum, Sum), each)?;
                let live = &values[range.clone()];
                let lowest = *live.iter().min().expect("a range has an index");
                assert_eq!(got, (lowest, 9 - lowest, live.iter().map(|&x| x as f32 + 1.0).sum(), 0), "over {range:?}");
                let expected: Vec<_> = live.iter().map(|&x| x.ilog2() as $lane + 60 / x + 7 % x + 8 + x).collect();
                assert_eq!(y.to_vec()?[range.clone()], expected, "over {range:?}");
            }
            Ok(())
        }
    )*};
}

dead_lanes! {
    dead_bytes_decide_nothing: u8;
    dead_halves_decide_nothing: i16;
    dead_words_decide_nothing: u32;
}

fn the_last_live_lane_faults<E: ExecutionSpace>(space: &E) -> Result<()> {
    let by = vector(space, "by", &[2_u8, 3, 0])?;
    let mut y = vector(space, "y", &[42_u8; 3])?;
    let mut divide = kernel!(|i: Lanes<u8>| y[i] /= by[i]);
    space.parallel_for("divide", 0..2, &mut divide)?;
    space.fence()?;
    assert_eq!(fault(space, space.parallel_for("divide", 0..3, divide)).kind, FaultKind::DivisionByZero);
    Ok(())
}

fn what_the_width_would_decide_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[1.0_f32; 64])?;
    let weights = (1_u8, [Simd::<f32>::from_fn(|lane| lane as f32)]);
    let captured = refusal(space.parallel_for("weigh", 0..64, kernel!(|i: Lanes<f32>| y[i] *= weights.1[0])));
    assert!(captured.contains("`weights.1` holds a native vector whose lanes differ"), "{captured}");

    let lanewise = reducer!(Simd::<f32>::splat(9.0), |a: Simd<f32>, b| a.min(b));
    let returned = refusal(space.parallel_reduce("least", 0..64, lanewise, kernel!(|i: Lanes<f32>| y[i])));
    assert!(returned.contains("native vector"), "{returned}");

    let sum = |n| {
        space.parallel_reduce(
            "sum",
            0..n,
            Sum,
            kernel!(|i: Lanes<f32>| Simd::<f32>::load_from(&y, i.first()).reduce_sum()),
        )
    };
    assert_eq!(sum(32)?, 32.0);
    assert!(refusal(sum(33)).contains("it is not clear which lanes are dead"));
    let gathered = kernel!(|_: Lanes<f32>| Simd::gather(&y, Simd::<u32, Native<f32>>::iota()).reduce_sum());
    assert!(refusal(space.parallel_reduce("gathered", 0..3, Sum, gathered)).contains("which lanes are dead"));
    Ok(())
}

crate::cases![
    dead_bytes_decide_nothing,
    dead_halves_decide_nothing,
    dead_words_decide_nothing,
    the_last_live_lane_faults,
    what_the_width_would_decide_is_refused,
];
