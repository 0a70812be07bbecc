//! Policies: signed ranges, tiles, orders, schedules, leagues of several axes, and unchecked launches.

use std::ops::Range;

use einkorn::prelude::*;
use einkorn::{Result, Unchecked};

use crate::support::{noise, refusal, vector};

const ORDERS: [Layout; 2] = [Layout::Left, Layout::Right];

fn each_index_runs_once_under_a_dynamic_schedule<E: ExecutionSpace>(space: &E) -> Result<()> {
    for length in [0, 1, 2, 3, 1000, 1001] {
        for chunk in [1, 7, 1000, usize::MAX] {
            let mut y = vector(space, "y", &vec![0; length + 6])?;
            space.parallel_for("mark", Ranges::new(5..5 + length).dynamic(chunk), kernel!(|i| y[i] += i))?;
            let expected: Vec<_> =
                (0..length + 6).map(|i| if (5..5 + length).contains(&i) { i } else { 0 }).collect();
            assert_eq!(y.to_vec()?, expected, "{length} indices, {chunk} at a time");
        }
    }
    Ok(())
}

/// Marks a box in a view with one more layer, in each layout and order, and finds its last mark again.
fn tiles_cover<const R: usize, E: ExecutionSpace>(space: &E, longest: u64) -> Result<()> {
    for (round, bits) in noise(8 * R).chunks(R).enumerate() {
        let ranges: [Range<usize>; R] = std::array::from_fn(|axis| {
            let start = bits[axis] % 3;
            start as usize..(start + 1 + (bits[axis] >> 8) % longest) as usize
        });
        let side =
            |axis: usize| if round == 7 { usize::MAX } else { ((bits[axis] >> 32) % longest + 1) as usize };
        let mut policy = Ranges::new(ranges.clone()).tile(std::array::from_fn(side));
        if let Some(&order) = ORDERS.get(round % 3) {
            policy = policy.order(order);
        }
        let extents = ranges.clone().map(|range| range.end + 1);
        let shape = if round % 2 == 0 { Shape::left(extents) } else { Shape::right(extents) };
        let mut y = View::<u32, R, _>::zeros(space, "y", shape)?;
        space.parallel_for("mark", policy.clone(), kernel!(|at: [usize; R]| y[at] += 1))?;
        let inside = |at: [usize; R]| u32::from(at.iter().zip(&ranges).all(|(k, range)| range.contains(k)));
        let expected = View::from_fn(&Serial::new(), "expected", extents, inside)?.to_vec()?;
        assert!(y.to_vec()? == expected, "{policy:?} on {shape:?}");

        let marks =
            space.parallel_reduce("count", policy.clone(), Sum, kernel!(|at: [usize; R]| y[at] as f32))?;
        assert_eq!(marks, expected.iter().sum::<u32>() as f32, "{policy:?} on {shape:?}");
    }
    Ok(())
}

fn tiles_cover_each_point_once_in_any_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    tiles_cover::<2, E>(space, 150)?;
    tiles_cover::<3, E>(space, 30)?;
    tiles_cover::<6, E>(space, 4)
}

fn views_of_any_strides_meet_in_one_kernel<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (rows, columns) = (67, 45);
    let shapes = [Shape::left([rows, columns]), Shape::right([rows, columns])];
    let value = |i: usize, j: usize| (1000 * i + j) as u32;
    for (from, to) in shapes.iter().flat_map(|&from| shapes.map(|to| (from, to))) {
        let x = View::from_fn(space, "x", from, |[i, j]| value(i, j))?;
        let mut y = View::<u32, 2, _>::zeros(space, "y", to)?;
        space.parallel_for(
            "shift",
            [0..rows, 0..columns],
            kernel!(|[i, j]| y[[i, j]] = if i > 0 && j + 1 < columns { x[[i - 1, j + 1]] } else { 7 }),
        )?;
        let shifted = |i, j| if i > 0 && j + 1 < columns { value(i - 1, j + 1) } else { 7 };
        let expected: Vec<_> = (0..rows * columns).map(|k| shifted(k / columns, k % columns)).collect();
        assert!(y.to_vec()? == expected, "from {from:?} to {to:?}");
    }
    Ok(())
}

fn a_float_sum_has_the_same_bits_under_any_schedule<E: ExecutionSpace>(space: &E) -> Result<()> {
    for [rows, columns] in [[1, 3], [5, 33], [3, 1500], [300, 301]] {
        let values: Vec<_> =
            noise(rows * columns).iter().map(|&bits| 1.0 / (bits % 1000 + 1) as f32).collect();
        let x = View::from_slice(space, "x", [rows, columns], &values)?;
        let sum = |policy: Ranges<_>| space.parallel_reduce("sum", policy, Sum, kernel!(|[i, j]| x[[i, j]]));
        let plain = Ranges::new([0..rows, 0..columns]);
        for policy in [plain.clone(), plain.clone().tile([4, 50]), plain.order(Layout::Left)] {
            let total = sum(policy.clone())?;
            let exact = values.iter().copied().map(f64::from).sum::<f64>();
            assert!((f64::from(total) / exact - 1.0).abs() < 1e-4, "{policy:?}: {total}, not {exact}");
            for chunk in [1, 5000] {
                assert_eq!(
                    sum(policy.clone().dynamic(chunk))?.to_bits(),
                    total.to_bits(),
                    "{policy:?} by {chunk}"
                );
            }
        }
    }
    Ok(())
}

fn signed_ranges_give_the_true_index<E: ExecutionSpace>(space: &E) -> Result<()> {
    for range in [-5..-5, -1..0, -700..1001, 3..9, i64::MIN..i64::MIN + 10, i64::MAX - 10..i64::MAX] {
        let found = space.parallel_reduce("wide", range.clone(), (Sum, MinMax), kernel!(|i: i64| (i, i)))?;
        let ends = (range.clone().next().unwrap_or(i64::MAX), range.clone().next_back().unwrap_or(i64::MIN));
        assert_eq!(found, (range.clone().fold(0, i64::wrapping_add), ends), "{range:?}");
    }
    for range in [-700..1001, i32::MIN..i32::MIN + 10, i32::MAX - 10..i32::MAX] {
        let sum = space.parallel_reduce("narrow", range.clone(), Sum, kernel!(|i: i32| i as i64))?;
        assert_eq!(sum, range.clone().map(i64::from).sum(), "{range:?}");
    }
    Ok(())
}

fn a_signed_box_is_covered_once_in_any_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let top = 37_i32;
    let left = 5_i32;
    let plain = Ranges::new([-top..4, -left..60]);
    for policy in [plain.clone(), plain.clone().tile([8, 7]), plain.tile([3, 100]).order(Layout::Left)] {
        let mut y = View::<i32, 2, _>::zeros(space, "y", [42, 66])?;
        let mark = kernel!(
            |[i, j]: [i32; 2]| y[[(i + top) as usize, (j + left) as usize]] += 1000 * i + j + 100_000
        );
        space.parallel_for("mark", policy.clone(), mark)?;
        let at = |k: i32| {
            if k / 66 < 41 && k % 66 < 65 { 1000 * (k / 66 - top) + k % 66 - left + 100_000 } else { 0 }
        };
        assert!(y.to_vec()? == (0..42 * 66).map(at).collect::<Vec<_>>(), "{policy:?}");
    }
    Ok(())
}

#[allow(clippy::reversed_empty_ranges)]
fn a_signed_range_reports_its_own_bounds<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = View::<u32, 1, _>::zeros(space, "y", [8])?;
    let shift = 3_isize;
    let mut mark = |range: Range<isize>| {
        space
            .parallel_for("mark", range, kernel!(|i: isize| y[(i + shift) as usize] = 1))
            .and_then(|()| space.fence())
    };
    for (range, cause) in [(2..-3, "2..-3"), (isize::MIN..isize::MAX, "2^62")] {
        let message = refusal(mark(range.clone()));
        assert!(message.contains(cause), "{range:?}: {message}");
    }
    for range in [-4..5, -3..6] {
        assert!(matches!(mark(range.clone()), Err(einkorn::Error::Fault(_))), "{range:?}");
    }
    mark(-3..5)
}

fn each_team_of_a_grid_runs_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    for extents in [[0, 3, 2], [1, 1, 1], [3, 1, 70], [9, 11, 5]] {
        for teams in [Teams::grid(extents), Teams::grid(extents).dynamic(4)] {
            let mut y = View::<usize, 3, _>::zeros(space, "y", extents)?;
            let number = kernel!(|team: Team<3>| {
                let [i, j, k] = team.league_index();
                let [l, m, n] = team.league_extents();
                team.single(|| y[[i, j, k]] += (i * m + j) * n + k + l);
            });
            space.parallel_for("number", teams, number)?;
            assert_eq!(y.to_vec()?, (0..y.len()).map(|k| k + extents[0]).collect::<Vec<_>>(), "{teams:?}");
        }
    }
    Ok(())
}

fn tiles_of_lanes_cover_each_point_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    let plain = Ranges::new([1..6, 3..104]);
    for policy in
        [plain.clone().dynamic(1), plain.clone().tile([2, 21]), plain.tile([4, 1]).order(Layout::Left)]
    {
        let mut y = View::<i16, 2, _>::zeros(space, "y", Shape::right([7, 105]))?;
        let mark = kernel!(|(j, i): (usize, Lanes<i16>)| y[[j, i]] += j as i16);
        space.parallel_for("mark", policy.clone(), mark)?;
        let at =
            |k: i16| if (1..6).contains(&(k / 105)) && (3..104).contains(&(k % 105)) { k / 105 } else { 0 };
        assert!(y.to_vec()? == (0..7 * 105).map(at).collect::<Vec<_>>(), "{policy:?}");
    }
    Ok(())
}

#[allow(clippy::reversed_empty_ranges)]
fn bad_advice_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let plain = Ranges::new([0..4, 0..0]);
    for (policy, cause) in [
        (plain.clone().tile([2, 0]), "extent 0 on axis 1"),
        (plain.clone().dynamic(0), "chunk of at least 1"),
        (plain.order(Layout::Strided), "not `Strided`"),
        (Ranges::new([0..4, 3..1]).tile([2, 2]), "3..1 on axis 1"),
    ] {
        let message = refusal(space.parallel_for("advised", policy, kernel!(|[_, _]| ())));
        assert!(message.contains("`advised`") && message.contains(cause), "{cause}: {message}");
    }
    Ok(())
}

#[allow(unsafe_code)]
fn an_unchecked_launch_gives_the_same_and_keeps_other_faults<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = 1001;
    let places: Vec<_> = noise(n).iter().map(|&bits| (bits % n as u64) as u32).collect();
    let from = vector(space, "from", &places)?;
    let x = View::from_fn(space, "x", [n], |[i]| 3 * i as u32)?;
    let mut y = View::<u32, 1, _>::zeros(space, "y", [n])?;
    // SAFETY: each view has `n` elements, and `from` holds numbers below `n`.
    let policy = || unsafe { Unchecked::new(0..n) };
    let mut gather = |divisor: u32| {
        let gather = kernel!(|i| y[i] = x[from[i]] / divisor + if i > 0 { x[i - 1] } else { 0 });
        space.parallel_for("gather", policy(), gather).and_then(|()| y.to_vec())
    };
    assert!(matches!(gather(0), Err(einkorn::Error::Fault(_))), "a division by zero");
    let expected: Vec<_> = (0..n).map(|i| places[i] + 3 * i.saturating_sub(1) as u32).collect();
    assert_eq!(gather(3)?, expected, "a gather");

    let total =
        space.parallel_scan("prefix", policy(), Sum, kernel!(|i| x[from[i]], |i, before| y[i] = before))?;
    let all = 3 * places.iter().sum::<u32>();
    assert_eq!((total, y.read([n - 1])?), (all, all - 3 * places[n - 1]), "a scan");
    Ok(())
}

crate::cases![
    each_index_runs_once_under_a_dynamic_schedule,
    tiles_cover_each_point_once_in_any_order,
    views_of_any_strides_meet_in_one_kernel,
    a_float_sum_has_the_same_bits_under_any_schedule,
    signed_ranges_give_the_true_index,
    a_signed_box_is_covered_once_in_any_order,
    a_signed_range_reports_its_own_bounds,
    each_team_of_a_grid_runs_once,
    tiles_of_lanes_cover_each_point_once,
    bad_advice_is_refused,
    an_unchecked_launch_gives_the_same_and_keeps_other_faults,
];
