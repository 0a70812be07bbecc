//! Teams: nested patterns, and the barriers that they imply.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{noise, refusal, vector};

/// The automatic size, one thread, and sizes that are no power of two.
fn policies(space: &impl ExecutionSpace, league: usize) -> [Teams; 4] {
    let teams = Teams::new(league);
    let sized = |size: usize| teams.team_size(size.min(space.info().max_team_size));
    [teams, sized(1), sized(7), sized(96)]
}

fn each_team_and_each_nested_index_runs_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (league, start, end) in [(0, 0, 5), (3, 4, 4), (2, 1, 4), (5, 0, 96), (1000, 2, 9), (3, 7, 1008)] {
        for teams in policies(space, league) {
            let mut hits = View::<u32, 2, _>::zeros(space, "hits", [league + 1, end + 2])?;
            let shared = hits.atomic();
            let mark = kernel!(|team: Team| {
                team.parallel_for(start..end, |k| _ = shared.fetch_add([team.league_rank(), k], 1));
                team.single(|| _ = shared.fetch_add([team.league_rank(), end + 1], 1));
            });
            space.parallel_for("mark", teams, mark)?;
            let runs = |team, k| u32::from(team < league && ((start..end).contains(&k) || k == end + 1));
            let expected: Vec<_> = (0..hits.len()).map(|n| runs(n / (end + 2), n % (end + 2))).collect();
            assert_eq!(hits.to_vec()?, expected, "for {start}..{end} in {teams:?}");
        }
    }
    Ok(())
}

fn a_matrix_times_a_vector<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (rows, columns) in [(0, 5), (1, 0), (5, 3), (9, 1301)] {
        let data = noise(rows * columns + columns);
        let (matrix, operand) = data.split_at(rows * columns);
        let a = View::from_slice(space, "a", [rows, columns], matrix)?;
        let x = vector(space, "x", operand)?;
        let dot = |row: usize| {
            (0..columns)
                .fold(0_u64, |sum, k| sum.wrapping_add(matrix[row * columns + k].wrapping_mul(operand[k])))
        };
        for teams in policies(space, rows) {
            let mut y = vector(space, "y", &vec![1; rows])?;
            space.parallel_for(
                "gemv",
                teams,
                kernel!(|team: Team| {
                    let row = team.league_rank();
                    let sum = team.parallel_reduce(0..columns, Sum, |col| a[[row, col]] * x[col]);
                    team.single(|| y[row] += sum);
                }),
            )?;
            assert_eq!(y.to_vec()?, (0..rows).map(|row| dot(row) + 1).collect::<Vec<_>>(), "{teams:?}");
        }
    }
    Ok(())
}

fn a_nested_write_is_seen_by_the_next_pattern<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (items, rounds) in [(16, 100), (257, 3)] {
        let start = |[team, k]: [usize; 2]| team * 1000 + k;
        let mut y = View::from_fn(space, "y", [3, items], start)?;
        let mut spare = View::zeros(space, "spare", [3, items])?;
        space.parallel_for(
            "reverse",
            Teams::new(3).team_size(256),
            kernel!(|team: Team| {
                let own = team.league_rank();
                for _ in 0..rounds {
                    team.parallel_for(0..items, |k| spare[[own, k]] = y[[own, items - 1 - k]]);
                    team.parallel_for(0..items, |k| y[[own, k]] = spare[[own, (k + 1) % items]]);
                }
            }),
        )?;
        let source = |k: usize| (0..rounds).fold(k, |k, _| items - 1 - (k + 1) % items);
        assert_eq!(
            y.to_vec()?,
            (0..3 * items).map(|n| start([n / items, source(n % items)])).collect::<Vec<_>>()
        );
    }
    Ok(())
}

fn the_body_reads_before_a_nested_write<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = View::from_fn(space, "y", [64, 40], |[team, k]| team + k + 1)?;
    space.parallel_for(
        "shift",
        Teams::new(64).team_size(40),
        kernel!(|team: Team| {
            let first = y[[team.league_rank(), 0]];
            team.parallel_for(0..40, |k| y[[team.league_rank(), k]] -= first);
            let last = y[[team.league_rank(), 39]];
            team.single(|| y[[team.league_rank(), 39]] = last * 2);
        }),
    )?;
    assert_eq!(y.to_vec()?, (0..64 * 40).map(|n| if n % 40 == 39 { 78 } else { n % 40 }).collect::<Vec<_>>());
    Ok(())
}

fn results_reach_every_thread_and_steer_the_team<E: ExecutionSpace>(space: &E) -> Result<()> {
    let join = reducer!(0_u8, |a, b| a | b);
    for teams in policies(space, 4) {
        let mut y = View::zeros(space, "y", [4, 100])?;
        space.parallel_for(
            "steer",
            teams,
            kernel!(|team: Team| {
                let rank = team.league_rank();
                if rank == 3 {
                    return;
                }
                let (sum, (_, at)) = team.parallel_reduce(rank..=9, (Sum, MaxLoc), |k| (k, (k % 4, k)));
                let bits = team.parallel_reduce(0..8, join, |k| {
                    if k > rank {
                        return 0;
                    }
                    1 << k
                });
                let pair = team.single(|| (team.league_size(), 0.5_f32));
                let mut rounds = 0;
                while team.parallel_reduce(0..100, Sum, |k| usize::from(k < rounds * 40)) < 100 {
                    rounds += 1;
                }
                team.parallel_for(0..100, |k| y[[rank, k]] = (sum, at, bits, pair, rounds));
            }),
        )?;
        let expected = [
            (45, 3, 1, (4, 0.5), 3),
            (45, 3, 3, (4, 0.5), 3),
            (44, 3, 7, (4, 0.5), 3),
            (0, 0, 0, (0, 0.0), 0),
        ];
        assert_eq!(y.to_vec()?, expected.map(|row| [row; 100]).concat(), "{teams:?}");
    }
    Ok(())
}

fn atomics_count_within_a_team<E: ExecutionSpace>(space: &E) -> Result<()> {
    for teams in policies(space, 5) {
        let mut bins = View::<u32, 1, _>::zeros(space, "bins", [6])?;
        let shared = bins.atomic();
        let seen = space.parallel_reduce(
            "bins",
            teams,
            MinMax,
            kernel!(|team: Team| {
                team.parallel_for(0..512, |_| {
                    shared.fetch_add(team.league_rank(), 1);
                });
                team.single(|| {
                    shared.fetch_add(5, 1);
                });
                shared.load(team.league_rank())
            }),
        )?;
        assert_eq!((seen, bins.to_vec()?), ((512, 512), vec![512, 512, 512, 512, 512, 5]));
    }
    Ok(())
}

#[device]
fn segment_sum<T: Num, M: MemorySpace>(team: &Team, x: &View<T, 1, M>, start: usize, length: usize) -> T {
    let inside =
        team.parallel_reduce(0..length, Sum, |k| if start + k < x.len() { x[start + k] } else { T::ZERO });
    inside + team.league_rank().cast()
}

fn functions_take_the_team_and_a_league_reduces<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[0.5_f32; 950])?;
    for (league, expected) in [(0, 0.0), (1, 50.0), (10, 520.0), (300, 475.0 + 44_850.0)] {
        let sum = kernel!(|team: Team| segment_sum(&team, &x, 100 * team.league_rank(), 100));
        assert_eq!(space.parallel_reduce("segments", Teams::new(league), Sum, sum)?, expected);
    }
    Ok(())
}

fn the_largest_team_launches_and_one_more_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let limit = space.info().max_team_size;
    let mut count = kernel!(|team: Team| team.parallel_reduce(0..3000, Sum, |_| 1));
    for size in [0, limit + 1] {
        let message = refusal(space.parallel_reduce("size", Teams::new(2).team_size(size), Sum, &mut count));
        assert!(message.contains(&format!("1 to {limit} threads, not {size}")), "{message}");
    }
    assert_eq!(space.parallel_reduce("size", Teams::new(2).team_size(limit), Sum, &mut count)?, 6000);
    Ok(())
}

crate::cases![
    each_team_and_each_nested_index_runs_once,
    a_matrix_times_a_vector,
    a_nested_write_is_seen_by_the_next_pattern[TeamSize(256)],
    the_body_reads_before_a_nested_write[TeamSize(40)],
    results_reach_every_thread_and_steer_the_team,
    atomics_count_within_a_team,
    functions_take_the_team_and_a_league_reduces,
    the_largest_team_launches_and_one_more_is_refused,
];
