//! Large views. `einkorn_workloads::large` has the rest of this topic.

use einkorn::Result;
use einkorn::prelude::*;

use super::stopping::{assert_is_marked, visit};
use crate::support::{fault, vector};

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

fn a_huge_range_stops_at_a_fault<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[1_u32; 8])?;
    let marked = 70_001;
    let each = kernel!(|i| {
        visit(&table, i, marked);
    });
    assert_is_marked(fault(space, space.parallel_for("each", 0..1 << 50, each)).kind);
    let grid = kernel!(|[i, j]| visit(&table, i + j, 300) as f32);
    assert_is_marked(fault(space, space.parallel_reduce("grid", [0..1 << 25, 0..1 << 25], Sum, grid)).kind);
    Ok(())
}

crate::cases![
    a_huge_range_stops_at_a_fault,
    a_million_ties_go_to_the_first,
    offsets_pass_32_bits[Memory(17 << 28)],
    dropped_memory_can_be_allocated_again[Memory(64 << 20)],
];
