//! Disjoint writes that are not at a bare parallel index.

use einkorn::prelude::*;
use einkorn::{FaultKind, Result, Segments};

use crate::support::{fault, noise, refusal, vector};

crate::cases![
    a_checkerboard_sweep_matches_a_serial_one,
    an_appender_keeps_each_push_once[Atomics64],
    a_disjoint_handle_permutes,
    each_index_writes_its_own_segment,
    teams_share_out_a_segment,
    bad_offsets_are_refused,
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
        let (mut a, mut b) = even.into_interleaved(1)?;
        let (mut c, mut d) = odd.into_interleaved(1)?;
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

        let slots = slots.to_vec()?;
        let mut whole = whole.to_vec()?;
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

/// Offsets from 3, of segments that are empty, short and now and then long.
fn ragged(count: usize) -> Vec<i32> {
    let sizes =
        noise(count).into_iter().map(|bits| if bits % 50 == 0 { 700 } else { (bits >> 8) as i32 & 3 });
    let ends = sizes.scan(3, |end, size| {
        *end += size;
        Some(*end)
    });
    [3].into_iter().chain(ends).collect()
}

fn each_index_writes_its_own_segment<E: ExecutionSpace>(space: &E) -> Result<()> {
    for count in [0, 1, 500] {
        let offsets = ragged(count);
        let segments = Segments::new(space, vector(space, "offsets", &offsets)?)?;
        let mut expected = vec![[0; 3]; offsets[count] as usize + 2];
        for (i, bounds) in offsets.windows(2).enumerate() {
            let (start, end) = (bounds[0] as usize, bounds[1] as usize);
            (start..end).for_each(|k| expected[k] = [k, end - start, i + 1]);
        }

        let mut y = View::<[usize; 3], 1, _>::zeros(space, "y", [expected.len()])?;
        let mark = |y: &mut ViewMut<'_, [usize; 3], 1, E::Memory>, end| {
            let kernel = kernel!(|i| {
                let mut own = y.segment_mut(i, &segments);
                for k in 0..segments.size(i) {
                    own[k][0] += segments.start(i) + k;
                    own[k][1] += segments.end(i) - segments.start(i);
                }
            });
            space.parallel_for("mark", 0..end, kernel)
        };
        mark(&mut y.view_mut(), segments.count())?;
        let search = kernel!(|k| y[k][2] = segments.containing(k).map_or(0, |i| i + 1));
        space.parallel_for("search", 0..expected.len(), search)?;
        assert_eq!(y.to_vec()?, expected, "for {count} segments");

        let no_such_segment = fault(space, mark(&mut y.view_mut(), count + 1));
        assert!(
            matches!(&no_such_segment.kind, FaultKind::OutOfBounds { view, .. } if view == "offsets"),
            "{no_such_segment}"
        );
        if count > 0 {
            let too_short = fault(space, mark(&mut y.subview_mut(..expected.len() - 3)?, count));
            assert!(
                matches!(&too_short.kind, FaultKind::OutOfBounds { view, .. } if view == "y"),
                "{too_short}"
            );
        }
    }
    Ok(())
}

fn teams_share_out_a_segment<E: ExecutionSpace>(space: &E) -> Result<()> {
    let offsets = ragged(120);
    let rows = Segments::new(space, vector(space, "offsets", &offsets)?)?;
    let mut expected: Vec<_> = (0..offsets[120]).collect();
    let mut values = vector(space, "values", &expected)?;
    let kernel = kernel!(|team: Team| {
        let mut row = values.segment_mut(team.league_rank(), &rows);
        let sum = team.parallel_reduce(0..row.len(), Sum, |k| row[k]);
        team.parallel_for(0..row.len(), |k| row[k] -= sum);
    });
    space.parallel_for("centre", Teams::new(rows.count()), kernel)?;
    for bounds in offsets.windows(2) {
        let sum: i32 = (bounds[0]..bounds[1]).sum();
        (bounds[0]..bounds[1]).for_each(|k| expected[k as usize] -= sum);
    }
    assert_eq!(values.to_vec()?, expected);
    Ok(())
}

fn bad_offsets_are_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut late: Vec<_> = (0..50_000).collect();
    (late[40_000], late[49_999]) = (7, 8);
    for (offsets, reason) in [
        (&[][..], "n segments need n + 1 offsets, and it has none"),
        (&[-1, 0], "offset 0 is -1, which is not a `usize`"),
        (&[0, 4, 4, 3], "offset 3 is 3, which is below the 4 before it"),
        (&late, "offset 40000 is 7, which is below the 39999 before it"),
    ] {
        let error =
            Segments::new(space, vector(space, "offsets", offsets)?).err().map(|error| error.to_string());
        assert_eq!(error, Some(format!("view `offsets`: {reason}")));
    }
    Ok(())
}
