//! Vectors against one number at a time, and the policy that gives a kernel lanes.

use std::fmt::Debug;

use einkorn::prelude::*;
use einkorn::simd::{Fixed, Lanes, Mask, Native, Simd, Width};
use einkorn::{FaultKind, Result};

use crate::support::{assert_same, fault, fractions, noise, pairs, vector};

/// Asserts that each of `$count` results is, in every lane, what `$oracle` gives for that lane's pair.
macro_rules! lanewise {
    ($space:expr, $pairs:expr, $lane:ty, $width:ty => [$result:ty; $count:literal], $function:expr, $oracle:expr) => {{
        // Every width divides this length on every space.
        let pairs: Vec<($lane, $lane)> = $pairs;
        let length = pairs.len().next_multiple_of(192);
        let (left, right): (Vec<_>, Vec<_>) = pairs.iter().copied().cycle().take(length).unzip();
        let (a, b) = (vector($space, "a", &left)?, vector($space, "b", &right)?);
        let mut out = View::<[[$result; $count]; 192], 1, _>::zeros($space, "out", [length / 192])?;
        $space.parallel_for(
            "lanewise",
            0..out.len(),
            kernel!(|i| {
                let width = Simd::<$lane, $width>::width();
                for step in 0..192 / width {
                    let start = 192 * i + step * width;
                    let results =
                        $function(Simd::<$lane, $width>::load_from(&a, start), Simd::load_from(&b, start));
                    for result in 0..$count {
                        for k in 0..width {
                            out[i][step * width + k][result] = results[result][k];
                        }
                    }
                }
            }),
        )?;
        for (k, &got) in out.to_vec()?.as_flattened().iter().enumerate() {
            assert_same(got, $oracle(left[k], right[k]), (left[k], right[k]));
        }
    }};
}

#[device]
fn comparisons<T: Num, W: Width>(a: Simd<T, W>, b: Simd<T, W>) -> Simd<T, W> {
    let (mut bits, mut bit) = (Simd::splat(T::ZERO), T::ONE);
    for mask in [a.simd_eq(b), a.simd_ne(b), a.simd_lt(b), a.simd_le(b), a.simd_gt(b), a.simd_ge(b)] {
        bits += mask.select(Simd::splat(bit), Simd::splat(T::ZERO));
        bit += bit;
    }
    bits
}

fn comparison_bits<T: PartialOrd>(a: T, b: T) -> u8 {
    [a == b, a != b, a < b, a <= b, a > b, a >= b].iter().rev().fold(0, |bits, &bit| 2 * bits + u8::from(bit))
}

#[device]
fn integer_operations<T: Int, W: Width>(a: Simd<T, W>, b: Simd<T, W>) -> [Simd<T, W>; 20] {
    let (three, divisor) = (T::from_f64(3.0), b.max(T::ONE));
    let mut changed = a;
    changed -= b;
    changed ^= three;
    changed <<= 1_u32;
    [
        a + b,
        a - b,
        a * b,
        a / divisor,
        a % divisor,
        a & b,
        a | b,
        !a ^ b,
        a << b,
        a >> b,
        a << 67_u32,
        a >> 67_u8,
        a.min(b),
        a.max(b),
        a.abs(),
        a.saturating_add(b),
        a.saturating_sub(b),
        Simd::splat(three) - a.wrapping_add(three).wrapping_sub(b),
        changed,
        comparisons(a, b),
    ]
}

macro_rules! integers {
    ($($case:ident: $lane:ty, $width:ty;)*) => {$(
        fn $case<E: ExecutionSpace>(space: &E) -> Result<()> {
            let (min, max) = (<$lane>::MIN, <$lane>::MAX);
            let mut edges = vec![0, 1, 2, 7, !0, !1, min, min + 1, max, max - 1, max / 2, max / 2 + 1];
            edges.extend(noise(7).into_iter().map(|bits| bits as $lane));
            let oracle = |a: $lane, b: $lane| {
                [
                    a.wrapping_add(b),
                    a.wrapping_sub(b),
                    a.wrapping_mul(b),
                    a / b.max(1),
                    a % b.max(1),
                    a & b,
                    a | b,
                    !a ^ b,
                    a.wrapping_shl(b as u32),
                    a.wrapping_shr(b as u32),
                    a << 3,
                    a >> 3,
                    a.min(b),
                    a.max(b),
                    a.abs_diff(0) as $lane,
                    a.saturating_add(b),
                    a.saturating_sub(b),
                    b.wrapping_sub(a),
                    (a.wrapping_sub(b) ^ 3) << 1,
                    comparison_bits(a, b) as $lane,
                ]
            };
            lanewise!(space, pairs(&edges), $lane, $width => [$lane; 20], integer_operations, oracle);
            Ok(())
        }
    )*};
}

integers! {
    packed_signed_bytes: i8, Native<i8>;
    packed_unsigned_bytes: u8, Native<u8>;
    packed_signed_halves: i16, Native<i16>;
    two_words_of_unsigned_halves: u16, Fixed<4>;
    halves_that_fill_no_word: i16, Fixed<3>;
    wide_integers: u64, Native<u64>;
}

const FLOATS: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    2.5,
    0.1,
    -200.7,
    3e9,
    1e-40,
    16_777_215.0,
    f32::MAX,
    f32::MIN_POSITIVE,
    f32::EPSILON,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

#[device]
fn float_operations<T: Real, W: Width>(a: Simd<T, W>, b: Simd<T, W>) -> [Simd<T, W>; 18] {
    [
        a + b,
        a - b,
        a * b,
        a / b,
        Simd::splat(T::ONE) / a,
        -a,
        a.abs(),
        a.min(b),
        a.max(b),
        a.sqrt(),
        a.mul_add(b, -(a * b)),
        a.floor(),
        a.ceil() - b.trunc(),
        a.round_ties_even(),
        a.cast::<i8>().widen::<i32>().cast(),
        a.cast::<u32>().cast(),
        Simd::from_bits(a.max(T::ZERO).to_bits() >> 1_u32),
        comparisons(a, b),
    ]
}

macro_rules! floats {
    ($($case:ident: $lane:ident, $width:ty;)*) => {$(
        fn $case<E: ExecutionSpace>(space: &E) -> Result<()> {
            // std leaves the order of the zeros open.
            let pick = |a: $lane, b: $lane, first: bool| if b.is_nan() || (first && !a.is_nan()) { a } else { b };
            let max = |a: $lane, b: $lane| pick(a, b, a.total_cmp(&b).is_ge());
            let oracle = |a: $lane, b: $lane| {
                [
                    a + b,
                    a - b,
                    a * b,
                    a / b,
                    1.0 / a,
                    -a,
                    a.abs(),
                    pick(a, b, a.total_cmp(&b).is_le()),
                    max(a, b),
                    a.sqrt(),
                    a.mul_add(b, -(a * b)),
                    a.floor(),
                    a.ceil() - b.trunc(),
                    a.round_ties_even(),
                    a as i8 as $lane,
                    a as u32 as $lane,
                    $lane::from_bits(max(a, 0.0).to_bits() >> 1),
                    comparison_bits(a, b) as $lane,
                ]
            };
            lanewise!(space, pairs(&FLOATS.map($lane::from)), $lane, $width => [$lane; 18], float_operations, oracle);
            Ok(())
        }
    )*};
}

floats! {
    singles: f32, Fixed<12>;
    doubles: f64, Native<f64>;
}

fn elementary<E: ExecutionSpace, T: Real>(space: &E, epsilon: f64) -> Result<()> {
    let scaled = fractions(500).into_iter().zip([0.01, 3.0, 80.0, 1e4, 1e12].into_iter().cycle());
    let mut inputs: Vec<T> =
        scaled.map(|(fraction, scale)| ((2.0 * fraction - 1.0) * scale).cast()).collect();
    inputs.extend([0.0, -0.0, 1.0, std::f64::consts::PI, f64::INFINITY, f64::NAN].map(T::from_f64));
    let x = vector(space, "x", &inputs)?;
    let mut y = View::<T, 2, _>::zeros(space, "y", [4, x.len()])?;
    let functions = kernel!(|i: Lanes<T>| {
        y[[0, i]] = x[i].exp();
        y[[1, i]] = x[i].ln();
        y[[2, i]] = x[i].sin();
        y[[3, i]] = x[i].cos();
    });
    space.parallel_for("functions", 0..inputs.len(), functions)?;
    let exact = [(f64::exp as fn(f64) -> f64, 3.0), (f64::ln, 3.0), (f64::sin, 4.0), (f64::cos, 4.0)];
    for (row, (results, (function, ulp))) in y.to_vec()?.chunks(inputs.len()).zip(exact).enumerate() {
        for (&input, &got) in inputs.iter().zip(results) {
            let expected = function(input.cast());
            if expected.cast::<T>().is_normal() {
                let unit = epsilon * expected.abs().log2().floor().exp2();
                assert!(
                    (got.cast::<f64>() - expected).abs() <= ulp * unit,
                    "function {row} of {input} gave {got}"
                );
            } else {
                assert_same(got, expected.cast(), (row, input));
            }
        }
    }
    Ok(())
}

fn single_functions_are_within_their_bounds<E: ExecutionSpace>(space: &E) -> Result<()> {
    elementary::<E, f32>(space, f32::EPSILON.into())
}

fn double_functions_are_within_their_bounds<E: ExecutionSpace>(space: &E) -> Result<()> {
    elementary::<E, f64>(space, f64::EPSILON)
}

fn vectors_are_elements_and_reduce_in_a_fixed_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    type Seven = Simd<f32, Fixed<7>>;
    let values: Vec<f32> =
        fractions(70).into_iter().map(|fraction| (40.0 * fraction).exp2() as f32).collect();
    let inputs: Vec<Seven> = values.chunks(7).map(|lanes| Simd::from_fn(|k| lanes[k])).collect();
    let x = vector(space, "x", &inputs)?;
    let offset = Simd::from_array([1_i16, -2]);
    let mut y = View::zeros(space, "y", [x.len()])?;
    let reduce = kernel!(|i| {
        let (lanes, middle) = (x[i], x[i].simd_gt(1e6) & !Seven::iota().cast::<u8>().simd_eq(3));
        let votes = [
            middle.any(),
            (middle | lanes.simd_lt(1e9)).all(),
            (middle ^ Mask::<i64, _>::splat(true)).test(i % 7),
        ];
        y[i] = (
            [lanes.reduce_sum(), lanes.reduce_min(), lanes.reduce_max()],
            votes,
            offset * i as i16,
            (-lanes).to_array(),
        );
    });
    space.parallel_for("reduce", 0..inputs.len(), reduce)?;
    for (i, (got, v)) in y.to_vec()?.into_iter().zip(inputs.iter().map(|lanes| lanes.to_array())).enumerate()
    {
        let sum = ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + v[3]);
        let extremes = [f32::min, f32::max].map(|pick| v.into_iter().fold(v[0], pick));
        let middle = |k: usize| v[k] > 1e6 && k != 3;
        let votes = [(0..7).any(middle), (0..7).all(|k| middle(k) || v[k] < 1e9), !middle(i % 7)];
        let scaled = Simd::from_array([i as i16, -2 * i as i16]);
        assert_same(got, ([sum, extremes[0], extremes[1]], votes, scaled, v.map(|lane| -lane)), v);
    }
    Ok(())
}

fn tables_are_looked_up_and_gathered<E: ExecutionSpace>(space: &E) -> Result<()> {
    let rows: [[i8; 25]; 2] = [1, -3].map(|step| std::array::from_fn(|k| step * (k as i8 + 1)));
    let matrix = vector(space, "matrix", &rows)?;
    let words = noise(256);
    let table = vector(space, "table", &words)?;
    let letters = vector(space, "letters", &Vec::from_iter(0..=255_u8))?;
    let mut scores = View::<i16, 2, _>::zeros(space, "scores", [2, 256])?;
    let mut gathered = View::<u64, 2, _>::zeros(space, "gathered", [2, 256])?;
    let both = kernel!(|(row, i): (usize, Lanes<i16>)| {
        scores[[row, i]] = letters[i].lookup(&matrix[row]).widen::<i16>();
        gathered[[row, i]] = Simd::gather(&table, !letters[i]);
    });
    space.parallel_for("tables", [0..2, 0..256], both)?;
    let expected =
        rows.iter().flat_map(|row| (0..256).map(|k| row.get(k).map_or(0, |&score| i16::from(score))));
    assert_eq!(scores.to_vec()?, expected.collect::<Vec<_>>());
    assert_eq!(gathered.to_vec()?, words.iter().rev().copied().collect::<Vec<_>>().repeat(2));
    Ok(())
}

fn a_tail_of_any_length_leaves_the_rest_alone<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [140], |[i]| i as u8 + 1)?;
    for (start, length) in (0..=130).map(|length| (length % 7, length)) {
        let mut y = View::from_fn(space, "y", [140], |_| 7_u8)?;
        let mut places = View::<usize, 1, _>::zeros(space, "places", [140])?;
        let range = start..start + length;
        let update = kernel!(|i: Lanes<u8>| {
            y[i] += 2 * x[i];
            places[i] = i.indices() + 1;
            let (loaded, mut sum, mut live) = (x[i], 0, 0_usize);
            // Dead lanes load zero, and their mask is clear.
            for k in 0..loaded.len() {
                sum += loaded[k] as u32;
                live += usize::from(i.mask().test(k));
            }
            (sum, live, i.count(), usize::from(i.first() == start))
        });
        let totals = space.parallel_reduce("update", range.clone(), (Sum, Sum, Sum, Sum), update)?;
        let sum = range.clone().map(|i| i as u32 + 1).sum();
        assert_eq!(totals, (sum, length, length, length.min(1)), "over {range:?}");
        let changed = (0..140).map(|i| if range.contains(&i) { (2 * i + 9) as u8 } else { 7 });
        assert_eq!(y.to_vec()?, changed.collect::<Vec<_>>(), "over {range:?}");
        let indices = (0..140).map(|i| if range.contains(&i) { i + 1 } else { 0 });
        assert_eq!(places.to_vec()?, indices.collect::<Vec<_>>(), "over {range:?}");
    }
    Ok(())
}

#[device]
fn column_sum<M: MemorySpace>(x: &View<f32, 2, M>, i: Lanes<f32>) -> Simd<f32> {
    let mut sum = Simd::splat(0.0);
    for k in 0..x.extent(1) {
        sum += x[[i, k]];
    }
    sum
}

fn lanes_run_along_any_stride<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [37, 3], |[i, k]| (10 * i + k) as f32)?;
    let mut y = View::<f32, 2, _>::zeros(space, "y", [37, 2])?;
    let sums = kernel!(|i: Lanes<f32>| {
        y[[i, 0]] = column_sum(&x, i);
        y[[i, 1]] = 0.5;
    });
    space.parallel_for("sums", 0..37, sums)?;
    assert_eq!(y.to_vec()?, (0..37).flat_map(|i| [(30 * i + 3) as f32, 0.5]).collect::<Vec<_>>());
    Ok(())
}

fn a_space_knows_its_width_before_a_launch<E: ExecutionSpace>(space: &E) -> Result<()> {
    let widths = kernel!(|i: Lanes<i16>| (i.count(), Simd::<i16>::width(), Simd::<f32>::ZERO.len()));
    let width = Lanes::<i16>::width_on(space);
    let found = space.parallel_reduce("widths", 0..100, (Max, Max, Max), widths)?;
    assert_eq!(found, (width, width, Lanes::<f32>::width_on(space)));
    assert!([32, 2].contains(&width), "{width} lanes");
    Ok(())
}

/// Smith-Waterman over 16 columns in registers, whose additions and maxima a GPU may fuse.
fn a_chain_of_packed_sums_and_maxima<E: ExecutionSpace>(space: &E) -> Result<()> {
    type Pair = Simd<i16, Fixed<2>>;
    let score = |bits: u64| Pair::from_fn(|k| (bits >> (8 * k)) as i16 % 9);
    let scores: Vec<Pair> = noise(40 * 5 * 16).into_iter().map(score).collect();
    let table = View::<[Pair; 16], 2, _>::from_slice(space, "table", [40, 5], scores.as_chunks().0)?;
    let mut best = View::zeros(space, "best", [5])?;
    let open = Pair::splat(-12);
    let extend = Pair::splat(-1);
    let align = kernel!(|i| {
        let (mut h, mut e, mut top) = ([Pair::ZERO; 16], [Pair::ZERO; 16], Pair::ZERO);
        for row in 0..table.extent(0) {
            let (mut diagonal, mut f) = (Pair::ZERO, Pair::ZERO);
            #[unroll]
            for j in 0..16 {
                let cell = (diagonal + table[[row, i]][j]).max(e[j]).max(f).max(0);
                let opened = cell + open;
                (diagonal, h[j], top) = (h[j], cell, top.max(cell));
                (e[j], f) = ((e[j] + extend).max(opened), (f + extend).max(opened));
            }
        }
        best[i] = top;
    });
    space.parallel_for("align", 0..5, align)?;
    let expected = |i: usize, lane: usize| {
        let mut h = [0; 16];
        let mut e = [0; 16];
        let mut top = 0;
        for row in scores.chunks(16).skip(i).step_by(5) {
            let mut diagonal = 0;
            let mut f = 0;
            for j in 0..16 {
                let cell = (diagonal + row[j].as_slice()[lane]).max(e[j]).max(f).max(0);
                (diagonal, h[j], top) = (h[j], cell, top.max(cell));
                (e[j], f) = ((e[j] - 1).max(cell - 12), (f - 1).max(cell - 12));
            }
        }
        top
    };
    assert_eq!(best.to_vec()?, (0..5).map(|i| Pair::from_fn(|lane| expected(i, lane))).collect::<Vec<_>>());
    Ok(())
}

fn vectors_move_through_windows_and_parts<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [6, 11], |[i, j]| (100 * i + j) as i32)?;
    let mut y = View::<i32, 2, _>::zeros(space, "y", [6, 11])?;
    let shift = kernel!(|i| {
        let source = x.row(i);
        let mut row = y.row_mut(i);
        let four = Simd::<i32, Fixed<4>>::load_from(&source, i);
        (7 - four).store_to(&mut row, i + 1);
    });
    space.parallel_for("shift", 0..6, shift)?;
    let expected = |i: i32, j: i32| if (i + 1..i + 5).contains(&j) { 8 - 100 * i - j } else { 0 };
    assert_eq!(y.to_vec()?, (0..66).map(|k| expected(k / 11, k % 11)).collect::<Vec<_>>());
    Ok(())
}

fn native_vectors_are_captured_and_subscripts_shifted<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [70], |[i]| (i * i) as i16)?;
    let factor = Simd::<i16>::splat(3);
    let mut y = View::<i16, 1, _>::zeros(space, "y", [70])?;
    let mut slope = kernel!(|i: Lanes<i16>| y[i] = factor * (x[i + 1] - x[i - 1]));
    assert_out_of_bounds(
        fault(space, space.parallel_for("slope", 0..69, &mut slope)).kind,
        "x",
        usize::MAX..,
    );
    assert_out_of_bounds(fault(space, space.parallel_for("slope", 1..70, &mut slope)).kind, "x", 70..71);
    space.parallel_for("slope", 1..69, slope)?;
    assert_eq!(y.to_vec()?[1..69], (1..69).map(|i| 12 * i).collect::<Vec<i16>>());
    Ok(())
}

#[track_caller]
fn assert_out_of_bounds(kind: FaultKind, name: &str, at: impl std::ops::RangeBounds<usize> + Debug) {
    let FaultKind::OutOfBounds { view, index, .. } = kind else {
        panic!("expected a bad subscript, not {kind}")
    };
    assert!(view == name && at.contains(&index[0]), "{view}{index:?} is not {name} at {at:?}");
}

fn a_live_lane_faults_as_a_number_does<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_fn(space, "x", [21], |[i]| i as i16)?;
    let mut y = View::<i16, 1, _>::zeros(space, "y", [22])?;
    let mut launch = |end: usize, start: usize, shift: i16, divisor: i16| {
        let risky = kernel!(|i: Lanes<i16>| {
            let four = Simd::<i16, Fixed<4>>::load_from(&x, start);
            y[i] = Simd::gather(&x, x[i] + shift) + (four / (four - divisor)).reduce_max();
        });
        space.parallel_for("risky", 0..end, risky)
    };
    launch(21, 17, 0, -1).and_then(|()| space.fence())?;
    assert_out_of_bounds(fault(space, launch(22, 0, 0, -1)).kind, "x", 21..22);
    assert_out_of_bounds(fault(space, launch(21, 18, 0, -1)).kind, "x", 21..22);
    assert_out_of_bounds(fault(space, launch(21, usize::MAX - 1, 0, -1)).kind, "x", usize::MAX..);
    assert_out_of_bounds(fault(space, launch(21, 0, 1, -1)).kind, "x", 21..22);
    assert_eq!(fault(space, launch(21, 0, 0, 3)).kind, FaultKind::DivisionByZero);
    Ok(())
}

crate::cases![
    packed_signed_bytes,
    packed_unsigned_bytes,
    packed_signed_halves,
    two_words_of_unsigned_halves,
    halves_that_fill_no_word,
    wide_integers,
    singles[ExactF32],
    doubles[F64],
    single_functions_are_within_their_bounds[ExactF32],
    double_functions_are_within_their_bounds[F64],
    vectors_are_elements_and_reduce_in_a_fixed_order,
    tables_are_looked_up_and_gathered,
    a_tail_of_any_length_leaves_the_rest_alone,
    lanes_run_along_any_stride,
    a_space_knows_its_width_before_a_launch,
    a_chain_of_packed_sums_and_maxima,
    vectors_move_through_windows_and_parts,
    native_vectors_are_captured_and_subscripts_shifted,
    a_live_lane_faults_as_a_number_does,
];
