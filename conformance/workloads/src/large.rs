//! Counts past 32 bits, and shapes past a grid's limits. They are here because this crate is always optimised.

use einkorn::Result;
use einkorn::prelude::*;

use crate::Need::Slow;
use crate::{Assertions, Entry};

/// The suite's cases.
pub static CASES: &[Entry<Assertions>] = &[
    ("a_reduction_counts_past_32_bits", &[], a_reduction_counts_past_32_bits),
    ("a_loop_reaches_past_32_bits", &[], a_loop_reaches_past_32_bits),
    ("a_square_of_more_than_31_bits_is_covered", &[], a_square_of_more_than_31_bits_is_covered),
    ("lopsided_shapes_are_covered", &[], lopsided_shapes_are_covered),
    ("loops_reach_five_billion", &[Slow], loops_reach_five_billion),
    ("a_reduction_counts_past_33_bits", &[Slow], a_reduction_counts_past_33_bits),
    ("a_reduction_counts_to_39_bits", &[Slow], a_reduction_counts_to_39_bits),
    ("a_scan_counts_past_33_bits", &[Slow], a_scan_counts_past_33_bits),
];

/// Every index runs once if their count and their sum are right.
fn counts(space: &AnySpace, n: usize) -> Result<()> {
    let sum = (n as u128 * (n as u128 - 1) / 2) as usize;
    assert_eq!(space.parallel_reduce("count", 0..n, (Sum, Sum), kernel!(|i| (1_usize, i)))?, (n, sum));
    Ok(())
}

fn a_reduction_counts_past_32_bits(space: &AnySpace) -> Result<()> {
    counts(space, (1 << 31) + 1)?;
    counts(space, (1 << 32) + 1)
}

/// Each index that is a multiple of 2^30 from either end runs once.
fn reaches(space: &AnySpace, n: usize) -> Result<()> {
    let mut hits = View::<u32, 1, _>::zeros(space, "hits", [n.div_ceil(1 << 30)])?;
    let shared = hits.atomic();
    let mark = kernel!(|i| if i % (1 << 30) == 0 || (n - 1 - i) % (1 << 30) == 0 {
        shared.fetch_add(i >> 30, 1);
    });
    space.parallel_for("far", 0..n, mark)?;
    let marks = if n % (1 << 30) == 1 { 1 } else { 2 };
    assert_eq!(hits.to_vec()?, vec![marks; hits.len()], "for {n} indices");
    Ok(())
}

fn a_loop_reaches_past_32_bits(space: &AnySpace) -> Result<()> {
    reaches(space, (1 << 32) + 1)
}

fn a_square_of_more_than_31_bits_is_covered(space: &AnySpace) -> Result<()> {
    let (rows, columns) = (56_925, 56_927);
    let sum =
        space.parallel_reduce("square", [0..rows, 0..columns], Sum, kernel!(|[i, j]| i * columns + j + 1))?;
    assert_eq!(sum, rows * columns * (rows * columns + 1) / 2);
    Ok(())
}

/// Each index runs once, and none in the margin beyond them.
fn covers<const R: usize>(space: &AnySpace, extents: [usize; R]) -> Result<()> {
    let ranges = extents.map(|extent| 0..extent);
    let points = extents.iter().product::<usize>();
    let mut y = View::<u8, R, _>::zeros(space, "y", extents.map(|extent| extent + 1))?;
    space.parallel_for("mark", ranges.clone(), kernel!(|at: [usize; R]| y[at] += 1))?;
    let inside = |at: [usize; R]| u8::from((0..R).all(|axis| at[axis] < extents[axis]));
    let expected = View::from_fn(&Serial::new(), "expected", y.extents(), inside)?;
    assert!(y.to_vec()? == expected.as_slice()?, "for {extents:?}");
    let marked = space.parallel_reduce("count", ranges, Sum, kernel!(|at: [usize; R]| y[at] as usize))?;
    assert_eq!(marked, points, "for {extents:?}");
    Ok(())
}

fn lopsided_shapes_are_covered(space: &AnySpace) -> Result<()> {
    covers(space, [45, 460_000])?;
    (0..3).try_for_each(|long| {
        covers::<3>(space, std::array::from_fn(|axis| if axis == long { 1 << 22 } else { 2 }))
    })
}

fn loops_reach_five_billion(space: &AnySpace) -> Result<()> {
    reaches(space, 1 << 32)?;
    reaches(space, 5_000_000_000)
}

fn a_reduction_counts_past_33_bits(space: &AnySpace) -> Result<()> {
    counts(space, (1 << 33) + 255)
}

fn a_reduction_counts_to_39_bits(space: &AnySpace) -> Result<()> {
    let n = (1 << 39) - 255;
    assert_eq!(space.parallel_reduce("count", 0..n, Sum, kernel!(|_| 1_usize))?, n);
    Ok(())
}

fn a_scan_counts_past_33_bits(space: &AnySpace) -> Result<()> {
    let n = (1 << 33) + 3;
    assert_eq!(
        space.parallel_scan("ranks", 0..n, Sum, kernel!(|_| 1, |i, before| assert_eq!(before, i)))?,
        n
    );
    Ok(())
}
