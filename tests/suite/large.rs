//! Counts past 32 bits, and shapes past a grid's limits. None needs much memory.

use einkorn::Result;
use einkorn::prelude::*;

use crate::ranges::covers;

/// Every index runs once if their count and their sum are right.
pub fn counts<E: ExecutionSpace>(space: &E, n: usize) -> Result<()> {
    let sum = (n as u128 * (n as u128 - 1) / 2) as usize;
    assert_eq!(space.parallel_reduce("count", 0..n, (Sum, Sum), kernel!(|i| (1_usize, i)))?, (n, sum));
    Ok(())
}

fn a_reduction_counts_past_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    counts(space, (1 << 31) + 1)?;
    counts(space, (1 << 32) + 1)
}

fn a_loop_reaches_past_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut hits = View::<u32, 1, _>::zeros(space, "hits", [5])?;
    let shared = hits.atomic();
    space.parallel_for(
        "far",
        0..(1 << 32) + 1,
        kernel!(|i| if i % (1 << 30) == 0 {
            shared.fetch_add(i >> 30, 1);
        }),
    )?;
    assert_eq!(hits.to_vec()?, [1; 5]);
    Ok(())
}

fn a_square_of_more_than_31_bits_is_covered<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (rows, columns) = (56_925, 56_927);
    let sum =
        space.parallel_reduce("square", [0..rows, 0..columns], Sum, kernel!(|[i, j]| i * columns + j + 1))?;
    assert_eq!(sum, rows * columns * (rows * columns + 1) / 2);
    Ok(())
}

fn lopsided_shapes_are_covered<E: ExecutionSpace>(space: &E) -> Result<()> {
    covers(space, [0..45, 0..460_000])?;
    (0..3).try_for_each(|long| {
        covers::<3, E>(space, std::array::from_fn(|axis| 0..if axis == long { 1 << 22 } else { 2 }))
    })
}

fn a_million_ties_go_to_the_first<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_elem(space, "x", [1_000_000], 7_i32)?;
    assert_eq!(
        space.parallel_reduce("ties", 0..x.len(), MinMaxLoc, kernel!(|i| (x[i], i)))?,
        ((7, 0), (7, 0))
    );
    Ok(())
}

crate::cases![
    a_million_ties_go_to_the_first,
    a_reduction_counts_past_32_bits,
    a_loop_reaches_past_32_bits,
    a_square_of_more_than_31_bits_is_covered,
    lopsided_shapes_are_covered,
];
