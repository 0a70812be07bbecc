//! Reductions: each reducer, its identity, its ties and its bits.

use std::ops::Range;

use einkorn::prelude::*;
use einkorn::{All, Any, BitAnd, BitOr, BitXor, Result};

use super::language::{RECORDS, Record};
use super::ranges::{covers, some_boxes};
use crate::support::{assert_same, fractions, noise, vector};

const LENGTHS: [usize; 9] = [0, 1, 2, 31, 33, 1000, 4097, 50_001, 0];

fn integer_reducers_equal_their_folds<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn check<T: Int, E: ExecutionSpace>(space: &E) -> Result<()> {
        for length in LENGTHS {
            let data: Vec<T> = noise(length).into_iter().map(|bits| (bits | 5).cast()).collect();
            let x = vector(space, "x", &data)?;
            let all = (Sum, Product, Min, Max, BitAnd, BitOr, BitXor, MinMax);
            let got = space.parallel_reduce(
                "all",
                0..length,
                all,
                kernel!(|i| {
                    let v = x[i];
                    (v, v, v, v, v, v, v, v)
                }),
            )?;
            let fold = |identity: T, join: fn(u64, u64) -> u64| {
                data.iter().fold(identity, |a, b| join(a.cast(), Num::cast(*b)).cast())
            };
            let (min, max) =
                (data.iter().copied().min().unwrap_or(T::MAX), data.iter().copied().max().unwrap_or(T::MIN));
            let and = fold(!T::ZERO, |a, b| a & b);
            let or = fold(T::ZERO, |a, b| a | b);
            let xor = fold(T::ZERO, |a, b| a ^ b);
            let (sum, product) = (fold(T::ZERO, u64::wrapping_add), fold(T::ONE, u64::wrapping_mul));
            assert_eq!(got, (sum, product, min, max, and, or, xor, (min, max)), "{length} values");
        }
        Ok(())
    }
    check::<i8, E>(space)?;
    check::<u16, E>(space)?;
    check::<i32, E>(space)?;
    check::<u64, E>(space)
}

fn logical_reducers_see_one_exception<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (length, odd_one, expected) in
        [(0, 0, (true, false)), (5000, 4999, (false, true)), (5000, 5000, (true, false))]
    {
        assert_eq!(
            space.parallel_reduce(
                "logic",
                0..length,
                (All, Any),
                kernel!(|i| (i != odd_one, i == odd_one))
            )?,
            expected
        );
    }
    Ok(())
}

fn float_extremes_start_from_infinity_and_pass_over_nan<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let cases: [(&[f64], _); 7] = [
        (&[], (inf, -inf)),
        (&[inf; 10], (inf, inf)),
        (&[-inf; 10], (-inf, -inf)),
        (&[-3.0, -1.0, -2.0], (-3.0, -1.0)),
        (&[nan, 2.0, nan, 1.0, nan], (1.0, 2.0)),
        (&[nan; 70], (inf, -inf)),
        (&[0.0, -0.0, 0.0, -0.0], (-0.0, 0.0)),
    ];
    for (data, (min, max)) in cases {
        let x = vector(space, "x", data)?;
        let got = space.parallel_reduce(
            "extremes",
            0..data.len(),
            (Min, Max, MinMax),
            kernel!(|i| (x[i], x[i], x[i])),
        )?;
        assert_same(got, (min, max, (min, max)), data);
    }
    Ok(())
}

fn ties_go_to_the_lowest_location<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (length, value) in [(20, 1.0), (100_000, 1.0), (300, f32::INFINITY), (300, f32::NEG_INFINITY)] {
        let got = space.parallel_reduce(
            "ties",
            3..length,
            (MinLoc, MaxLoc, MinMaxLoc),
            kernel!(|i| ((value, i), (value, i), (value, i))),
        )?;
        assert_eq!(got, ((value, 3), (value, 3), ((value, 3), (value, 3))));
    }
    assert_eq!(
        space.parallel_reduce("identity", 0..20, MinLoc, kernel!(|i| (u8::MAX, i as u32)))?,
        (u8::MAX, 0)
    );
    Ok(())
}

fn locations_are_found_among_nans_and_in_boxes<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut data = fractions(60 * 70);
    (data[0], data[100], data[2500], data[2600], data[4199]) = (f64::NAN, -1.0, -1.0, 2.0, f64::NAN);
    let x = View::from_slice(space, "x", [60, 70], &data)?;
    let mut located = kernel!(|[i, j]| (x[[i, j]], [i, j]));
    assert_eq!(
        space.parallel_reduce("where", [0..60, 0..70], MinMaxLoc, &mut located)?,
        ((-1.0, [1, 30]), (2.0, [37, 10]))
    );
    let nowhere = [usize::MAX; 2];
    assert_eq!(
        space.parallel_reduce("nan", [0..1, 0..1], MinMaxLoc, &mut located)?,
        ((f64::INFINITY, nowhere), (f64::NEG_INFINITY, nowhere))
    );
    Ok(())
}

fn float_sums_are_accurate_and_repeat<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn dot<E: ExecutionSpace>(space: &E, data: &[f64]) -> Result<f64> {
        let x = vector(space, "x", data)?;
        space.parallel_reduce(
            "dot",
            0..data.len(),
            Sum,
            kernel!(|i| x[i] * if i > 0 { x[i - 1] } else { 0.0 }),
        )
    }
    for length in LENGTHS {
        let data = fractions(length);
        let got = dot(space, &data)?;
        let plain = data.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>();
        assert!((got - plain).abs() <= 1e-13 * plain, "{got} against {plain}");
        assert_eq!(got.to_bits(), dot(space, &data)?.to_bits());
        if space.info().is_host() {
            assert_eq!(got.to_bits(), dot(&Serial::new(), &data)?.to_bits(), "every host space groups alike");
        }
    }
    assert_eq!(
        space.parallel_reduce("powers", 0..100, Product, kernel!(|i| if i % 2 == 0 { 4.0 } else { 0.5 }))?,
        2_f32.powi(50)
    );
    Ok(())
}

#[device]
fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn a_users_operator_captures_and_calls<E: ExecutionSpace>(space: &E) -> Result<()> {
    for modulus in [1_000_003, 998_244_353] {
        let both = (reducer!(1, |a, b| a * b % modulus), reducer!(0, |a, b| gcd(a, b)));
        let got = space.parallel_reduce("own", 1..3000, both, kernel!(|i| (i as u64, i as u64 * 42)))?;
        assert_eq!(got, ((1..3000).fold(1, |a, b| a * b % modulus), 42));
    }
    Ok(())
}

fn values_may_be_wide<E: ExecutionSpace>(space: &E) -> Result<()> {
    let add = reducer!([0_u32; 50], |mut a, b| {
        for k in 0..a.len() {
            a[k] += b[k];
        }
        a
    });
    let bins = space.parallel_reduce(
        "bins",
        0..5025,
        add,
        kernel!(|i| {
            let mut one = [0; 50];
            one[i % 50] = 1;
            one
        }),
    )?;
    assert_eq!(bins, std::array::from_fn(|k| if k < 25 { 101 } else { 100 }));
    Ok(())
}

fn a_reduction_may_also_write<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[1_u32; 3000])?;
    assert_eq!(
        space.parallel_reduce(
            "update",
            0..3000,
            Sum,
            kernel!(|i| {
                y[i] += 1;
                y[i]
            })
        )?,
        6000
    );
    assert_eq!(y.to_vec()?, [2; 3000]);
    Ok(())
}

fn a_debug_assertion_changes_no_bit<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [100_000], |[i]| 1.0 / (i + 1) as f32)?;
    let checked = kernel!(|i| {
        debug_assert!(x[i] > 0.0 && x[i] <= 1.0 && gcd(i as u64, 1) == 1);
        x[i]
    });
    let plain = space.parallel_reduce("plain", 0..x.len(), Sum, kernel!(|i| x[i]))?;
    assert_eq!(space.parallel_reduce("checked", 0..x.len(), Sum, checked)?, plain);
    Ok(())
}

/// Counts the marks of a box by a reduction over the same box.
fn counts_marks<const R: usize, E: ExecutionSpace>(space: &E, ranges: [Range<usize>; R]) -> Result<()> {
    let y = covers(space, ranges.clone())?;
    let marked =
        space.parallel_reduce("count", ranges.clone(), Sum, kernel!(|at: [usize; R]| y[at] as usize))?;
    assert_eq!(marked, ranges.iter().map(ExactSizeIterator::len).product(), "for {ranges:?}");
    Ok(())
}

fn each_point_of_a_box_counts_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn boxes<const R: usize, E: ExecutionSpace>(space: &E, longest: u64) -> Result<()> {
        some_boxes::<R>(longest).into_iter().try_for_each(|ranges| counts_marks(space, ranges))
    }
    boxes::<1, E>(space, 3000)?;
    boxes::<2, E>(space, 150)?;
    boxes::<3, E>(space, 40)?;
    boxes::<4, E>(space, 9)?;
    boxes::<5, E>(space, 5)?;
    boxes::<6, E>(space, 4)
}

fn nothing_is_left_from_an_earlier_run<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut x = vector(space, "x", &[0; 30_000])?;
    for (value, length) in [(1, 30_000), (9, 30_000), (5, 3000), (7, 1), (3, 0)] {
        x.fill(value)?;
        let got = space.parallel_reduce("again", 0..length, (Sum, MinMax), kernel!(|i| (x[i], x[i])))?;
        let extremes = if length == 0 { (i32::MAX, i32::MIN) } else { (value, value) };
        assert_eq!(got, (value * length as i32, extremes), "for {length} times {value}");
    }
    Ok(())
}

fn return_gives_an_index_its_value<E: ExecutionSpace>(space: &E) -> Result<()> {
    let y = vector(space, "y", &[3, 10, 3, 10, 3, 10])?;
    let sum = space.parallel_reduce(
        "early",
        0..6,
        Sum,
        kernel!(|i| -> i32 {
            let doubled = 2 * if y[i] == 3 { return 1 } else { y[i] };
            match doubled {
                20 => return doubled,
                _ => unreachable!(),
            };
        }),
    )?;
    assert_eq!(sum, 63);
    Ok(())
}

fn a_padded_record_is_a_value<E: ExecutionSpace>(space: &E) -> Result<()> {
    let sum = reducer!((0, 0, 0), |a: Record, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2));
    assert_eq!(
        space.parallel_reduce("records", 0..2, sum, kernel!(|i| RECORDS[i]))?,
        (3, (1 << 40) + 3, 304)
    );
    Ok(())
}

crate::cases![
    a_debug_assertion_changes_no_bit,
    integer_reducers_equal_their_folds,
    logical_reducers_see_one_exception,
    float_extremes_start_from_infinity_and_pass_over_nan[F64],
    ties_go_to_the_lowest_location,
    locations_are_found_among_nans_and_in_boxes[F64],
    float_sums_are_accurate_and_repeat[F64],
    a_users_operator_captures_and_calls,
    values_may_be_wide,
    a_reduction_may_also_write,
    each_point_of_a_box_counts_once,
    nothing_is_left_from_an_earlier_run,
    return_gives_an_index_its_value,
    a_padded_record_is_a_value
];
