//! Counts past 32 bits, and shapes past a grid's limits. None touches much memory.

use einkorn::Result;
use einkorn::prelude::*;

use super::reductions::counts_marks;
use crate::support::vector;

/// Every index runs once if their count and their sum are right.
fn counts<E: ExecutionSpace>(space: &E, n: usize) -> Result<()> {
    let sum = (n as u128 * (n as u128 - 1) / 2) as usize;
    assert_eq!(space.parallel_reduce("count", 0..n, (Sum, Sum), kernel!(|i| (1_usize, i)))?, (n, sum));
    Ok(())
}

fn a_reduction_counts_past_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    counts(space, (1 << 31) + 1)?;
    counts(space, (1 << 32) + 1)
}

/// Each index that is a multiple of 2^30 from either end runs once.
fn reaches<E: ExecutionSpace>(space: &E, n: usize) -> Result<()> {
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

fn a_loop_reaches_past_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    reaches(space, (1 << 32) + 1)
}

fn a_square_of_more_than_31_bits_is_covered<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (rows, columns) = (56_925, 56_927);
    let sum =
        space.parallel_reduce("square", [0..rows, 0..columns], Sum, kernel!(|[i, j]| i * columns + j + 1))?;
    assert_eq!(sum, rows * columns * (rows * columns + 1) / 2);
    Ok(())
}

fn lopsided_shapes_are_covered<E: ExecutionSpace>(space: &E) -> Result<()> {
    counts_marks(space, [0..45, 0..460_000])?;
    (0..3).try_for_each(|long| {
        counts_marks::<3, E>(space, std::array::from_fn(|axis| 0..if axis == long { 1 << 22 } else { 2 }))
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

#[allow(unsafe_code)]
fn offsets_pass_32_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    // SAFETY: only elements that were written are read.
    let mut vast =
        unsafe { View::<u8, 8, _>::uninit(space, "vast", Shape::right([17, 16, 16, 16, 16, 16, 16, 16])) }?;
    // The offsets are 2^28 apart, so the last would wrap onto the first.
    let at = |i: usize| [i, 15, 15, 15, 15, 15, 15, 15];
    (0..17).try_for_each(|i| vast.write(at(i), i as u8))?;
    space.parallel_for("far", 0..17, kernel!(|i| vast[[i, 15, 15, 15, 15, 15, 15, 15]] += 100))?;
    let expected: Vec<u8> = (100..117).collect();
    assert_eq!((0..17).map(|i| vast.read(at(i))).collect::<Result<Vec<_>>>()?, expected, "read one by one");

    let mut line = vector(space, "line", &[0; 17])?;
    line.copy_from(&vast.subview((.., 15, 15, 15, 15, 15, 15, 15))?)?;
    assert_eq!(line.to_vec()?, expected, "copied with a stride of 2^28");
    Ok(())
}

#[allow(unsafe_code)]
fn dropped_memory_can_be_allocated_again<E: ExecutionSpace>(space: &E) -> Result<()> {
    const BYTES: usize = 64 << 20;
    // More in all than the device has. The host's allocator is the standard library's.
    for round in 0..space.info().memory.unwrap_or(0) / BYTES as u64 + 2 {
        // SAFETY: only the element that was written is read.
        let mut view = unsafe { View::<u8, 1, _>::uninit(space, "brief", [BYTES]) }?;
        view.write(BYTES - 1, round as u8)?;
        assert_eq!(view.read(BYTES - 1)?, round as u8, "in round {round}");
    }
    Ok(())
}

fn loops_reach_five_billion<E: ExecutionSpace>(space: &E) -> Result<()> {
    reaches(space, 1 << 32)?;
    reaches(space, 5_000_000_000)
}

fn a_reduction_counts_past_33_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    counts(space, (1 << 33) + 255)
}

fn a_reduction_counts_to_39_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = (1 << 39) - 255;
    assert_eq!(space.parallel_reduce("count", 0..n, Sum, kernel!(|_| 1_usize))?, n);
    Ok(())
}

fn a_scan_counts_past_33_bits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = (1 << 33) + 3;
    assert_eq!(
        space.parallel_scan("ranks", 0..n, Sum, kernel!(|_| 1, |i, before| assert_eq!(before, i)))?,
        n
    );
    Ok(())
}

crate::cases![
    a_million_ties_go_to_the_first,
    a_reduction_counts_past_32_bits,
    a_loop_reaches_past_32_bits,
    a_square_of_more_than_31_bits_is_covered,
    lopsided_shapes_are_covered,
    offsets_pass_32_bits[Memory(17 << 28)],
    dropped_memory_can_be_allocated_again[Memory(64 << 20)],
    loops_reach_five_billion[Slow],
    a_reduction_counts_past_33_bits[Slow],
    a_reduction_counts_to_39_bits[Slow],
    a_scan_counts_past_33_bits[Slow]
];
