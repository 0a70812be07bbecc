//! A team's own memory: fast and large scratch, and private state.

use einkorn::prelude::*;
use einkorn::{FaultKind, Result};

use crate::support::{fault, noise, refusal, vector};

/// The automatic size, and one that is no power of two.
pub(super) fn policies<const R: usize>(space: &impl ExecutionSpace, league: [usize; R]) -> [Teams<R>; 2] {
    let teams = Teams::grid(league);
    [teams, teams.team_size(space.info().max_team_size.min(80))]
}

pub(super) fn out_of_bounds(view: &str, index: &[usize], extents: &[usize]) -> FaultKind {
    FaultKind::OutOfBounds { view: view.into(), index: index.into(), extents: extents.into() }
}

fn a_team_reverses_through_both_levels<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (league, size, items, rounds) in [(2, 256, 16, 100), (2, 256, 257, 3), (64, 2, 2, 1), (0, 2, 9, 1)] {
        let start = |[team, k]: [usize; 2]| (team * 1000 + k) as u32;
        let mut y = View::from_fn(space, "y", [league, items], start)?;
        let reverse = kernel!(|team: Team| {
            let own = team.league_rank();
            let mut fast = team.scratch::<u32>([items]);
            let mut large = team.large_scratch::<u32>([items]);
            for _ in 0..rounds {
                team.parallel_for(0..items, |k| fast[k] = y[[own, k]]);
                team.parallel_for(0..items, |k| large[k] = fast[items - 1 - k]);
                team.parallel_for(0..items, |k| y[[own, k]] = large[(k + 2) % items]);
            }
        });
        space.parallel_for("reverse", Teams::new(league).team_size(size), reverse)?;
        let source = |k: usize| (0..rounds).fold(k, |k, _| items - 1 - (k + 2) % items);
        let expected: Vec<_> = (0..league * items).map(|n| start([n / items, source(n % items)])).collect();
        assert_eq!(y.to_vec()?, expected, "for {league} teams of {size} and {items} items");
    }
    Ok(())
}

/// Each team adds to what it finds, so one that met an earlier team's data, or another piece's, would show it.
fn pieces_are_zeroed_aligned_and_apart<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (league, n) in [(0, 3), (2, 0), (9, 1), (40, 37)] {
        for teams in policies(space, [league]) {
            let sum = kernel!(|team: Team| {
                let own = team.league_rank() as u8 + 1;
                let mut bytes = team.scratch::<u8>([n]);
                let mut wide = team.scratch::<u128>([n, 2]);
                let mut fixed = team.scratch::<(u8, u16)>([3]);
                let mut odd = team.large_scratch::<u8>([2 * n + 1]);
                let mut long = team.large_scratch::<u64>([n]);
                team.single(|| fixed[2].1 += 7);
                team.parallel_for(0..n, |k| {
                    bytes[k] += own;
                    wide[[k, 1]] += (k as u128 + 1) << 64;
                    odd[k] += 2;
                    long[k] += 1 << 40;
                });
                team.parallel_reduce(0..n, Sum, |k| {
                    let (j, small) = (n - 1 - k, fixed[k % 3].1 + odd[k] as u16 + odd[n + k] as u16);
                    bytes[j] as u64 + ((wide[[j, 0]] + wide[[j, 1]]) >> 64) as u64 + long[j] + small as u64
                })
            });
            let at = |team: u64, k: u64| team + 1 + k + 1 + (1 << 40) + 2 + if k % 3 == 2 { 7 } else { 0 };
            let expected =
                (0..league as u64).flat_map(|team| (0..n as u64).map(move |k| at(team, k))).sum::<u64>();
            assert_eq!(space.parallel_reduce("pieces", teams, Sum, sum)?, expected, "for {n} in {teams:?}");
        }
    }
    Ok(())
}

fn all_the_fast_memory_launches_and_a_byte_more_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let run = |league: usize, rows: usize, columns: usize| {
        let ends = kernel!(|team: Team| {
            let mut all = team.scratch::<u8>([rows, columns]);
            team.single(|| all[[rows - 1, columns - 1]] = 5);
            team.parallel_reduce(0..columns, Sum, |k| all[[0, k]] as usize + 1)
        });
        space.parallel_reduce("ends", Teams::new(league), Sum, ends)
    };
    let info = space.info();
    let huge = 1 << 40;
    let bytes = if !info.is_host() { info.team_memory } else { 1 << 20 };
    assert_eq!(run(2, 1, bytes)?, 2 * (bytes + 5));
    assert_eq!(run(0, huge, huge)?, 0);
    let overflow = run(1, huge, huge).map(drop).expect_err("2^80 bytes were allocated").to_string();
    assert!(overflow.contains("`all`"), "{overflow}");
    if !info.is_host() {
        let message = refusal(run(1, 1, bytes + 1));
        assert!(
            message.contains(&format!("has {bytes} bytes")) && message.contains("large_scratch"),
            "{message}"
        );
    }
    Ok(())
}

fn large_scratch_passes_two_gigabytes<E: ExecutionSpace>(space: &E) -> Result<()> {
    let rows = (1 << 18) + 3;
    let corners = kernel!(|team: Team| {
        let mut all = team.large_scratch::<u64>([rows, 1024]);
        team.parallel_for(0..rows, |row| all[[row, 1023]] += row as u64);
        team.parallel_reduce(0..rows, Sum, |row| all[[rows - 1 - row, 1023]] + all[[row, 0]])
    });
    assert_eq!(space.parallel_reduce("corners", Teams::new(1), Sum, corners)?, (0..rows as u64).sum::<u64>());
    Ok(())
}

fn atomics_in_scratch_lose_nothing<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data: Vec<_> = noise(512).into_iter().map(|bits| bits as i32).collect();
    let x = vector(space, "x", &data)?;
    for teams in policies(space, [5]) {
        let mut y = View::<(u64, f32, i32, u32), 1, _>::zeros(space, "y", [5])?;
        let count = kernel!(|team: Team| {
            let mut counts = team.scratch::<u64>([2]);
            let mut sums = team.scratch::<f32>([1]);
            let mut least = team.scratch::<i32>([1]);
            let mut large = team.large_scratch::<u32>([1]);
            let count = counts.atomic();
            let sum = sums.atomic();
            let low = least.atomic();
            let tickets = large.atomic();
            team.parallel_for(0..512, |k| {
                count.fetch_add(1, 1 << 32);
                sum.fetch_add(0, k as f32);
                low.fetch_min(0, x[k]);
                tickets.fetch_add(0, 1);
            });
            team.single(|| y[team.league_rank()] = (counts[0] + counts[1], sums[0], least[0], large[0]));
        });
        space.parallel_for("count", teams, count)?;
        let expected = (512 << 32, 130_816.0, data.iter().copied().fold(0, i32::min), 512);
        assert_eq!(y.to_vec()?, [expected; 5], "in {teams:?}");
    }
    Ok(())
}

#[device]
fn corner(from: &Window<u32, 2>, i: usize, j: usize) -> u32 {
    from[[i, j]]
}

/// One function reads both global and fast memory, which OpenCL keeps in different address spaces.
fn a_tile_is_transposed_through_scratch<E: ExecutionSpace>(space: &E) -> Result<()> {
    for [rows, columns] in [[1, 1], [32, 16], [37, 50]] {
        let x = View::from_fn(space, "x", [rows, columns], |[i, j]| (100 * i + j) as u32)?;
        for teams in policies(space, [columns.div_ceil(16), rows.div_ceil(12)]) {
            let mut y = View::<u32, 2, _>::zeros(space, "y", [columns, rows])?;
            let transpose = kernel!(|team: Team<2>| {
                let [a, b] = team.league_index();
                let from = x.tile([b, a], [12, 16]);
                let mut to = y.tile_mut([a, b], [16, 12]);
                let [height, width] = to.extents();
                let mut tile = team.scratch::<u32>([13, 17]);
                team.parallel_for([0..width, 0..height], |[j, i]| tile[[j, i]] = corner(&from, j, i));
                let used = tile.window([0, 0], [width, height]);
                team.parallel_for([0..height, 0..width], |[i, j]| to[[i, j]] = corner(&used, j, i));
            });
            space.parallel_for("transpose", teams, transpose)?;
            let expected: Vec<_> =
                (0..rows * columns).map(|n| (100 * (n % rows) + n / rows) as u32).collect();
            assert_eq!(y.to_vec()?, expected, "for {rows} by {columns} in {teams:?}");
        }
    }
    Ok(())
}

/// Its extents are constant, specialised and plain captures. The ranges cover all of it, part, and more.
fn private_state_outlives_a_nested_loop<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (rows, columns) in [(5, 7), (9, 21)] {
        let plain = columns;
        for teams in policies(space, [3]) {
            let mut y = View::<u64, 3, _>::zeros(space, "y", [3, rows + 1, columns])?;
            let steps = kernel!(|team: Team| {
                let own = team.league_rank();
                let m = specialize(rows);
                let n = specialize(columns);
                let mut sums = team.private([m, n], own as u64);
                let mut pairs = team.private([3, 4], (1_u8, 2_u32));
                let mut spilled = team.private([m, plain], 10_u16);
                for step in 0..3 {
                    team.parallel_for([step..m, 1..n], |[i, j]| {
                        sums[[i, j]] += (100 * i + j) as u64;
                        spilled[[i, j]] += 1;
                    });
                }
                team.parallel_for([0..3, 0..4], |[i, j]| pairs[[i, j]].1 += (i * j) as u32);
                team.parallel_for([0..m + 1, 0..n], |[i, j]| {
                    let pair = if i < 3 && j < 4 { pairs[[i, j]].0 as u32 + pairs[[i, j]].1 } else { 0 };
                    y[[own, i, j]] =
                        if i < m { sums[[i, j]] + spilled[[i, j]] as u64 + pair as u64 } else { 77 };
                });
            });
            space.parallel_for("steps", teams, steps)?;
            let at = |n: usize| {
                let own = n / columns / (rows + 1);
                let i = n / columns % (rows + 1);
                let j = n % columns;
                let steps = if j > 0 { (i + 1).min(3) } else { 0 };
                let pair = if i < 3 && j < 4 { 3 + i * j } else { 0 };
                if i < rows { (own + steps * (100 * i + j + 1) + 10 + pair) as u64 } else { 77 }
            };
            assert_eq!(
                y.to_vec()?,
                (0..y.len()).map(at).collect::<Vec<_>>(),
                "for {rows} by {columns} in {teams:?}"
            );
        }
    }
    Ok(())
}

fn a_fault_names_the_scratch_or_the_part_with_its_own_extents<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = 6;
    let x = View::<u32, 2, _>::zeros(space, "x", [9, 9])?;
    let cases = [
        ([3, 0, 0, 0, 20], out_of_bounds("fast", &[3, 1], &[3, 6])),
        ([0, 6, 0, 0, 20], out_of_bounds("large", &[6], &[6])),
        ([0, 0, 2, 0, 20], out_of_bounds("x", &[2, 1], &[2, 5])),
        ([0, 0, 0, 6, 20], out_of_bounds("fast", &[6], &[6])),
        ([0, 0, 0, 0, 21], out_of_bounds("own", &[20], &[20])),
    ];
    for (at, expected) in cases {
        let places = vector(space, "places", &at)?;
        let read = kernel!(|team: Team| {
            let fast = team.scratch::<u32>([3, n]);
            let large = team.large_scratch::<u32>([n]);
            let part = x.window([1, 2], [2, 5]);
            let row = fast.row(1);
            let own = team.private([20], 1_u32);
            let sum = team.parallel_reduce(0..places[4], Sum, |k| own[k]);
            sum + team
                .single(|| fast[[places[0], 1]] + large[places[1]] + part[[places[2], 1]] + row[places[3]])
        });
        assert_eq!(fault(space, space.parallel_reduce("read", Teams::new(4), Sum, read)).kind, expected);
    }
    Ok(())
}

crate::cases![
    a_team_reverses_through_both_levels[TeamSize(256)],
    pieces_are_zeroed_aligned_and_apart,
    all_the_fast_memory_launches_and_a_byte_more_is_refused,
    large_scratch_passes_two_gigabytes[Slow, Memory(9 << 28)],
    atomics_in_scratch_lose_nothing[Atomics64],
    a_tile_is_transposed_through_scratch,
    private_state_outlives_a_nested_loop,
    a_fault_names_the_scratch_or_the_part_with_its_own_extents,
];
