//! Disjoint writes that are not at a bare parallel index.

use einkorn::prelude::*;
use einkorn::{FaultKind, Result};

use crate::support::{fault, noise, refusal, vector};

crate::cases![
    a_checkerboard_sweep_matches_a_serial_one,
    an_appender_keeps_each_push_once[Atomics64],
    a_disjoint_handle_permutes,
];

/// Replaces each inner point of one sub-lattice by a mix of its four neighbours. Its point `[i, j]` is
/// `[2 * i + p, 2 * j + q]` of the grid. `across` has the other columns of its rows, and `down` the other rows.
fn relax<E: ExecutionSpace>(
    space: &E,
    own: &mut ViewMut<'_, u32, 2, E::Memory>,
    [across, down]: [&View<u32, 2, E::Memory>; 2],
    [p, q]: [usize; 2],
) -> Result<()> {
    let inner = [1 - p..down.extent(0) - p, 1 - q..across.extent(1) - q];
    let kernel = kernel!(|[i, j]| {
        own[[i, j]] =
            across[[i, j + q - 1]] + 2 * across[[i, j + q]] + 3 * down[[i + p - 1, j]] + 5 * down[[i + p, j]];
    });
    space.parallel_for("relax", inner, kernel)
}

fn a_checkerboard_sweep_matches_a_serial_one<E: ExecutionSpace>(space: &E) -> Result<()> {
    for [m, n] in [[3, 3], [8, 5], [37, 64]] {
        let mut expected: Vec<_> = noise(m * n).into_iter().map(|bits| bits as u32 >> 16).collect();
        let mut grid = View::from_slice(space, "grid", [m, n], &expected)?;
        let (even, odd) = grid.interleave_mut(0)?;
        let ((mut a, mut b), (mut c, mut d)) = (even.into_interleaved(1)?, odd.into_interleaved(1)?);
        relax(space, &mut a, [&b, &c], [0, 0])?;
        relax(space, &mut d, [&c, &b], [1, 1])?;
        relax(space, &mut b, [&a, &d], [0, 1])?;
        relax(space, &mut c, [&d, &a], [1, 0])?;

        for colour in 0..2 {
            let inner = (1..m - 1).flat_map(|i| (1..n - 1).map(move |j| (i, j)));
            for k in inner.filter(|(i, j)| (i + j) % 2 == colour).map(|(i, j)| i * n + j) {
                expected[k] =
                    expected[k - 1] + 2 * expected[k + 1] + 3 * expected[k - n] + 5 * expected[k + n];
            }
        }
        assert_eq!(grid.to_vec()?, expected, "for {m} by {n}");
    }
    Ok(())
}

fn an_appender_keeps_each_push_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Index `i` pushes `i % 3` items.
    let n = 3000;
    let expected: Vec<_> = (0..n).flat_map(|i| (0..i % 3).map(move |k| (i, k as u8))).collect();
    let unused = (usize::MAX, 0);
    for room in [n + 5, n, n - 1, 1, 0] {
        // The list is a column, between two that must stay as they are.
        let mut whole = View::from_elem(space, "pairs", [room + 1, 3], unused)?;
        let mut slots = View::<[usize; 2], 1, _>::zeros(space, "slots", [n])?;
        let mut list = einkorn::Appender::new(space, whole.subview_mut((..room, 1))?)?;
        for ranges in [[0..7, 7..7], [0..100, 100..n]] {
            list.clear()?;
            let tail = list.tail();
            let mut kernel = kernel!(|i| for k in 0..i % 3 {
                slots[i][k] = tail.push((i, k as u8)).unwrap_or(usize::MAX);
            });
            ranges.into_iter().try_for_each(|range| space.parallel_for("push", range, &mut kernel))?;
        }
        assert_eq!(list.count()?, n, "with room for {room}");
        let filled = list.filled().map(|items| items.len()).map_err(|error| error.to_string());
        let overflow = format!(
            "view `pairs`: {n} items were pushed, but it has room for {room}: enlarge it and run again"
        );
        assert_eq!(filled, if room < n { Err(overflow) } else { Ok(n) });

        let (slots, mut whole) = (slots.to_vec()?, whole.to_vec()?);
        let kept = expected
            .iter()
            .map(|&(i, k)| ((i, k), slots[i][usize::from(k)]))
            .filter(|&(_, slot)| slot != usize::MAX);
        assert_eq!(kept.clone().count(), room.min(n), "with room for {room}");
        for (item, slot) in kept {
            assert_eq!(std::mem::replace(&mut whole[3 * slot + 1], unused), item, "in slot {slot} of {room}");
        }
        assert!(whole.iter().all(|&item| item == unused), "a stray write, with room for {room}");
    }
    Ok(())
}

#[allow(unsafe_code)]
fn a_disjoint_handle_permutes<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = 1009;
    let order = vector(space, "order", &(0..n).map(|i| i * 10 % n).chain([n]).collect::<Vec<_>>())?;
    let mut table = View::from_fn(space, "table", [n, 2], |[row, column]| row + column)?;
    // SAFETY: `order` has no value twice, and each index uses only the row that it names.
    let target = unsafe { table.disjoint() };
    let mut kernel = kernel!(|i| target.write([order[i], 1], target.read([order[i], 0]) * n + i));
    space.parallel_for("permute", 0..n, &mut kernel)?;
    let past_the_end = fault(space, space.parallel_for("permute", n..n + 1, kernel));
    assert!(
        matches!(&past_the_end.kind, FaultKind::OutOfBounds { view, .. } if view == "table"),
        "{past_the_end}"
    );
    let message =
        refusal(space.parallel_for("team", Teams::new(1), kernel!(|_team: Team| target.write([0, 0], 1))));
    assert!(message.contains("side effects"), "{message}");

    for (row, got) in table.to_vec()?.chunks(2).enumerate() {
        assert_eq!(got, [row, row * n + row * 101 % n], "in row {row}");
    }
    Ok(())
}
