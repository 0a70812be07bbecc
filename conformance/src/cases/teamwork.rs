//! The algorithms inside a team. Each of two teams has a row.

use einkorn::Result;
use einkorn::algorithms::team as each;
use einkorn::prelude::*;

use super::selection::{cuts, digits, extremes, first_run, sums_and_greatest};
use crate::support::{fault, lengths_and_strides, noise, vector};

crate::cases![teams_sort, a_teams_sort_keeps_its_elements_at_a_fault, teams_compact, teams_search_and_count];

fn rows<E: ExecutionSpace, T: Element>(
    space: &E,
    data: &[T],
    stride: usize,
) -> Result<View<T, 2, E::Memory>> {
    let len = data.len() / 2;
    View::from_slice(space, "rows", Shape::strided([2, len], [stride * len.max(2), stride]), data)
}

fn teams_sort<E: ExecutionSpace>(space: &E) -> Result<()> {
    let sort = |numbers: &[i32], stride, room: usize| {
        let mut x = rows(space, numbers, stride)?;
        let sort = kernel!(|team: Team| {
            let mut row = x.row_mut(team.league_rank());
            let mut spare = team.large_scratch::<i32>(room);
            each::sort(&team, &mut row, &mut spare);
        });
        space.parallel_for("sort rows", Teams::new(2), sort)?;
        x.to_vec()
    };
    for (len, stride) in lengths_and_strides() {
        let mut numbers: Vec<_> = noise(2 * len).into_iter().map(|bits| bits as i32).collect();
        let got = sort(&numbers, stride, len + 5)?;
        numbers.chunks_mut(len.max(1)).for_each(<[i32]>::sort);
        assert_eq!(got, numbers, "for rows of {len}, {stride} apart");
    }
    let short = fault(space, sort(&[4, 3, 2, 1], 1, 1));
    assert!(short.to_string().contains("needs a spare part") && short.file == file!(), "{short}");
    Ok(())
}

fn a_teams_sort_keeps_its_elements_at_a_fault<E: ExecutionSpace>(space: &E) -> Result<()> {
    let numbers: Vec<i32> = (0..100).rev().collect();
    let mut x = vector(space, "x", &numbers)?;
    let sort = kernel!(|team: Team| {
        let mut all = x.tile_mut(team.league_rank(), 100);
        let mut spare = team.scratch::<i32>(100);
        // Only the later passes compare numbers that are so far apart.
        let less = |a: i32, b: i32| {
            assert!((a - b).abs() < 20, "too far");
            a < b
        };
        each::sort_by(&team, &mut all, &less, &mut spare);
    });
    assert!(fault(space, space.parallel_for("sort", Teams::new(1), sort)).to_string().contains("too far"));
    let mut left = x.to_vec()?;
    left.sort_by(|a, b| b.cmp(a));
    assert_eq!(left, numbers);
    Ok(())
}

fn teams_compact<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (len, stride) in lengths_and_strides() {
        let numbers = digits(2 * len);
        let zeros = || rows(space, &vec![0; 2 * len], 1);
        let mut x = rows(space, &numbers, stride)?;
        let [mut selected, mut chosen, mut rest, mut firsts] = [zeros()?, zeros()?, zeros()?, zeros()?];
        let mut counts = View::zeros(space, "counts", [2])?;
        let compact = kernel!(|team: Team| {
            let row = team.league_rank();
            let odd = |x: i32| x & 1 == 1;
            let mut own = x.row_mut(row);
            let a = each::select(&team, &own, &odd, &mut selected.row_mut(row));
            let (b, c) = each::partition(&team, &own, &odd, &mut chosen.row_mut(row), &mut rest.row_mut(row));
            let d = each::unique(&team, &own, &mut firsts.row_mut(row));
            let e = each::retain(&team, &mut own, &odd);
            team.single(|| counts[row] = [a, b, c, d, e]);
        });
        space.parallel_for("compact rows", Teams::new(2), compact)?;
        for row in 0..2 {
            let mut distinct = numbers[row * len..][..len].to_vec();
            let (odd, even): (Vec<_>, Vec<_>) = distinct.iter().partition(|&&x| x & 1 == 1);
            distinct.dedup();
            let outputs =
                [(&selected, &odd), (&chosen, &odd), (&rest, &even), (&firsts, &distinct), (&x, &odd)];
            for (k, ((view, expected), count)) in outputs.into_iter().zip(counts.read(row)?).enumerate() {
                let got = view.subview((row, ..count))?.to_vec()?;
                assert_eq!(&got, expected, "for output {k} of rows of {len}, {stride} apart");
            }
        }
    }
    Ok(())
}

fn teams_search_and_count<E: ExecutionSpace>(space: &E) -> Result<()> {
    const RUN: [i32; 3] = [0, -1, 2];
    let run = vector(space, "run", &RUN)?;
    for (len, stride) in lengths_and_strides() {
        let numbers = digits(2 * len);
        let ends = cuts(len, 5);
        let doubled: Vec<_> = numbers.iter().map(|&x| (x, x)).collect();
        let x = rows(space, &numbers, stride)?;
        let pairs = rows(space, &doubled, 1)?;
        let offsets = vector(space, "ends", &ends)?;
        let mut bins = rows(space, &[9_u32; 6], 1)?;
        let mut totals = rows(space, &[(9, 9); 10], 1)?;
        let mut found = View::zeros(space, "found", [2])?;
        let look = kernel!(|team: Team| {
            let row = team.league_rank();
            let own = x.row(row);
            let three = |x: i32| x == 3;
            let bin = |x: i32| x as usize;
            each::histogram(&team, &own, &bin, &mut bins.row_mut(row));
            each::reduce_segments(
                &team,
                &pairs.row(row),
                &offsets.window(0, 6),
                (Sum, Max),
                &mut totals.row_mut(row),
            );
            let first = each::find(&team, &own, &three).unwrap_or(len);
            let start = each::search(&team, &own, &run.window(0, 3)).unwrap_or(len);
            let least = each::min_element(&team, &own).unwrap_or((0, len));
            let greatest = each::max_element(&team, &own).unwrap_or((0, len));
            let both = each::min_max_element(&team, &own).unwrap_or(((0, len), (0, len)));
            team.single(|| found[row] = (first, start, [least, greatest, both.1, both.0]));
        });
        space.parallel_for("look through rows", Teams::new(2), look)?;
        for row in 0..2 {
            let numbers = &numbers[row * len..][..len];
            let about = format!("for rows of {len}, {stride} apart");
            let [least, greatest, last] = extremes(numbers).unwrap_or([(0, 0); 3]);
            let [first, start] = [&[3][..], &RUN].map(|run| first_run(numbers, run).unwrap_or(len));
            assert_eq!(found.read(row)?, (first, start, [least, greatest, last, least]), "{about}");
            let counts = [0, 1, 2].map(|bin| numbers.iter().filter(|&&x| x == bin).count() as u32);
            assert_eq!(bins.subview((row, ..))?.to_vec()?, counts, "{about}");
            assert_eq!(totals.subview((row, ..))?.to_vec()?, sums_and_greatest(numbers, &ends), "{about}");
        }
    }
    Ok(())
}
