//! Ranges of rank 1 to 6: each index runs once, and nothing else does.

use std::ops::Range;

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{noise, refusal, vector};

fn each_index_of_a_range_runs_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (start, length) in
        [(0, 0), (4, 0), (0, 1), (0, 2), (1, 3), (0, 1000), (7, 1001), (0, 4096), (3, 70_001)]
    {
        let mut y = vector(space, "y", &vec![0; start + length + 2])?;
        space.parallel_for("mark", start..start + length, kernel!(|i| y[i] += i + 1))?;
        let expected: Vec<_> =
            (0..y.len()).map(|i| if (start..start + length).contains(&i) { i + 1 } else { 0 }).collect();
        assert_eq!(y.to_vec()?, expected, "{length} from {start}");
    }
    Ok(())
}

/// Marks a box within a view that has one more layer.
pub fn covers<const R: usize, E: ExecutionSpace>(
    space: &E,
    ranges: [Range<usize>; R],
) -> Result<View<u8, R, E::Memory>> {
    let extents = ranges.clone().map(|range| range.end + 1);
    let mut y = View::<u8, R, _>::zeros(space, "y", extents)?;
    space.parallel_for("mark", ranges.clone(), kernel!(|at: [usize; R]| y[at] += 1))?;
    let inside = |at: [usize; R]| u8::from(at.iter().zip(&ranges).all(|(k, range)| range.contains(k)));
    let expected = View::from_fn(&Serial::new(), "expected", extents, inside)?;
    assert_eq!(y.to_vec()?, expected.to_vec()?, "for {ranges:?}");
    Ok(y)
}

/// Four seeded boxes, and an empty one.
pub fn some_boxes<const R: usize>(longest: u64) -> Vec<[Range<usize>; R]> {
    let range = |bits: u64| (bits % 3) as usize..(bits % 3 + 1 + (bits >> 8) % longest) as usize;
    let empty = std::array::from_fn(|axis| 1..if axis == R - 1 { 1 } else { 3 });
    noise(4 * R).chunks(R).map(|bits| std::array::from_fn(|axis| range(bits[axis]))).chain([empty]).collect()
}

fn boxes<const R: usize, E: ExecutionSpace>(space: &E, longest: u64) -> Result<()> {
    some_boxes::<R>(longest).into_iter().try_for_each(|ranges| covers(space, ranges).map(drop))
}

fn each_point_of_a_low_rank_runs_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    boxes::<1, E>(space, 3000)?;
    boxes::<2, E>(space, 150)?;
    boxes::<3, E>(space, 40)
}

fn each_point_of_a_high_rank_runs_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    boxes::<4, E>(space, 9)?;
    boxes::<5, E>(space, 5)?;
    boxes::<6, E>(space, 4)
}

fn axes_keep_their_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = View::<usize, 3, _>::zeros(space, "y", [4, 2, 3])?;
    space.parallel_for(
        "permute",
        [0..2, 0..3, 0..4],
        kernel!(|[i, j, k]| y[[k, i, j]] = 100 * i + 10 * j + k),
    )?;
    assert_eq!(
        y.to_vec()?,
        View::from_fn(&Serial::new(), "y", [4, 2, 3], |[k, i, j]| 100 * i + 10 * j + k)?.to_vec()?
    );
    Ok(())
}

fn guarded_neighbours_are_valid_at_the_boundary<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (rows, columns, reach) in [(1, 1, 1), (3, 1500, 2), (67, 45, 1), (20, 20, 30)] {
        let at = |i: usize, j: usize| if i < rows && j < columns { (i * columns + j) as u64 } else { 0 };
        let x = View::from_fn(space, "x", [rows, columns], |[i, j]| at(i, j))?;
        let mut y = View::zeros(space, "y", [rows, columns])?;
        space.parallel_for(
            "cross",
            [0..rows, 0..columns],
            kernel!(|[i, j]| {
                let above = if i > 0 { x[[i - 1, j]] } else { 0 };
                let below = if i + 1 < rows { x[[1 + i, j]] } else { 0 };
                let left = if j >= reach { x[[i, j - reach]] } else { 0 };
                let right = if j + reach < columns { x[[i, j + reach]] } else { 0 };
                y[[i, j]] = above + 2 * below + 3 * left + 5 * right;
            }),
        )?;
        let cross = |i: usize, j: usize| {
            at(i.wrapping_sub(1), j)
                + 2 * at(i + 1, j)
                + 3 * at(i, j.wrapping_sub(reach))
                + 5 * at(i, j + reach)
        };
        assert_eq!(
            y.to_vec()?,
            (0..rows * columns).map(|k| cross(k / columns, k % columns)).collect::<Vec<_>>()
        );
    }
    Ok(())
}

#[allow(clippy::reversed_empty_ranges)]
fn a_bad_policy_is_refused_and_work_goes_on<E: ExecutionSpace>(space: &E) -> Result<()> {
    let message = refusal(space.parallel_for("backward", 5..2, kernel!(|_| ())));
    assert!(message.contains("`backward`") && message.contains("5..2"), "{message}");
    let message = refusal(space.parallel_for("backward", [0..0, 9..8], kernel!(|[_, _]| ())));
    assert!(message.contains("9..8 on axis 1"), "{message}");
    let message = refusal(space.parallel_for("vast", [0..1 << 40, 0..1 << 40], kernel!(|[_, _]| ())));
    assert!(message.contains("2^62"), "{message}");
    covers(space, [0..0, 0..0])?;
    covers(space, [0..2, 0..2]).map(drop)
}

crate::cases![
    each_index_of_a_range_runs_once,
    each_point_of_a_low_rank_runs_once,
    each_point_of_a_high_rank_runs_once,
    axes_keep_their_order,
    guarded_neighbours_are_valid_at_the_boundary,
    a_bad_policy_is_refused_and_work_goes_on,
];
