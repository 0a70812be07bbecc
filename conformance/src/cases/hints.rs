//! What shapes a device's code: `specialize`, `#[unroll]` and `IS_HOST`. And what a team may not do.

use einkorn::prelude::*;
use einkorn::{Result, target};

use crate::support::{agrees, evaluate, refusal, vector};

fn each_specialized_value_gets_its_own_code<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (rounds, weights) in [(3_u32, Some([2, -1])), (0, None), (3, Some([5, 5])), (3, Some([2, -1]))] {
        let outputs = evaluate!(space, [1_i32, 10], |input| {
            let mut sum = input;
            #[unroll]
            for k in 0..specialize(rounds) {
                sum += if let Some(weights) = specialize(weights) { weights[k % 2] * input } else { 0 };
            }
            sum + rounds as i32
        });
        let factor = weights.map_or(1, |[a, b]| 1 + 2 * a + b);
        assert_eq!(
            outputs,
            [1, 10].map(|input| input * factor + rounds as i32),
            "for {rounds} and {weights:?}"
        );
    }
    Ok(())
}

fn unrolling_changes_no_result<E: ExecutionSpace>(space: &E) -> Result<()> {
    let plain = |n: u32| {
        (0..n).filter(|k| k % 3 != 0).sum::<u32>() + (1..=4).rev().fold(0, |sum, k| 10 * sum + k) + n / 2
    };
    agrees!(
        space,
        [0_u32, 1, 5, 9],
        |n| {
            let mut sum = 0;
            let mut digits = 0;
            let mut rest = n;
            #[unroll(4)]
            'outer: for k in 0..n {
                if k % 3 == 0 {
                    continue 'outer;
                }
                sum += k;
            }
            #[unroll]
            for k in (1..=4).rev() {
                digits = 10 * digits + k;
            }
            #[unroll(2)]
            while rest >= 2 {
                (sum, rest) = (sum + 1, rest - 2);
            }
            sum + digits
        },
        plain(n)
    );
    Ok(())
}

fn is_host_picks_one_branch<E: ExecutionSpace>(space: &E) -> Result<()> {
    let on_host = space.info().is_host();
    // A device without `f64` runs this, since the branch is not in its code.
    let outputs = evaluate!(space, [9_u32], |input| if target::IS_HOST {
        f64::from(input).sqrt() as u32
    } else {
        input
    });
    assert_eq!(outputs, [if on_host { 3 } else { 9 }]);
    Ok(())
}

fn a_signed_index_is_shifted_into_a_subscript<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = View::<i32, 2, _>::zeros(space, "y", [5, 3])?;
    let halo = 2;
    let kernel = kernel!(|[i, j]: [i32; 2]| y[[(i + halo) as usize, j as usize]] += 10 * i + j);
    space.parallel_for("signed", [-2..3, 0..3], kernel)?;
    assert_eq!(y.to_vec()?, (-2..3).flat_map(|i| (0..3).map(move |j| 10 * i + j)).collect::<Vec<_>>());
    Ok(())
}

#[device]
fn total_unless_first(group: &Group, value: u32) -> u32 {
    if value == 0 {
        return 0;
    }
    group.reduce(Sum, value)
}

#[device]
fn note_rank(group: &Group, rank: &mut usize) {
    *rank = group.rank();
}

fn a_collective_that_only_some_threads_reach_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[1_u32; 8])?;
    macro_rules! verdict {
        (|$j:pat_param, $group:ident| $body:expr) => {
            space.parallel_for(
                "groups",
                Teams::new(1),
                kernel!(|team: Team| team.parallel_groups(0..1, 4, |$j, $group| {
                    $body;
                })),
            )
        };
    }
    let parted = [
        verdict!(|_, group| if group.rank() == 0 { group.shuffle(1, 0) } else { 0 }),
        verdict!(|_, group| for k in group.rank()..8 {
            group.ballot(x[k] > 0);
        }),
        verdict!(|_, group| total_unless_first(&group, x[group.rank()])),
        // It varies only from the second round on.
        verdict!(|_, group| {
            let mut early = 0;
            let mut late = 0;
            while group.any(true) && early < 1 {
                early = late;
                note_rank(&group, &mut late);
                late += 1;
            }
        }),
    ];
    for (case, launched) in parted.into_iter().enumerate() {
        let message = refusal(launched);
        assert!(
            message.contains("only some threads of a group") && message.contains("hints.rs"),
            "{case}: {message}"
        );
    }
    let message = refusal(verdict!(|_, group| group.parallel_reduce(0..group.rank(), Sum, |k| x[k])));
    assert!(message.contains("varies between its threads"), "{message}");

    verdict!(|j, group| {
        let mut own = 0;
        for k in group.rank()..8 {
            if x[k] == 0 {
                break;
            }
            own += x[k];
        }
        if group.all(own > 0) && group.shuffle(own, j) > 0 {
            assert!(total_unless_first(&group, x[j]) as usize == group.size());
        }
    })?;
    space.fence()
}

#[device]
fn sized(team: &Team, n: usize) -> usize {
    let tile = team.scratch::<u8>(n);
    tile.len()
}

fn scratch_has_extents_that_are_known_at_the_launch<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[5_usize; 6])?;
    let halo = 3_u32;
    let kernel = kernel!(|team: Team| {
        let width = (x.extent(0) << 2 >> 2) / (1 << 1) + halo as usize;
        let tile = team.scratch::<u16>([width, x.len() - 1]);
        team.parallel_reduce([0..tile.extent(0), 0..tile.extent(1)], Sum, |[i, j]| tile[[i, j]] + 1)
    });
    assert_eq!(space.parallel_reduce("known", Teams::new(2), Sum, kernel)?, 2 * 6 * 5);
    let cast = |count: i32| {
        let kernel = kernel!(|team: Team| {
            let tile = team.scratch::<u8>((count as usize) % 7 + 1);
            tile.len()
        });
        space.parallel_reduce("signed", Teams::new(1), Sum, kernel)
    };
    assert_eq!((cast(4)?, cast(-2)?), (5, (usize::MAX - 1) % 7 + 1));
    let from_memory = kernel!(|team: Team| {
        let tile = team.scratch::<u8>(x[0]);
        tile.len()
    });
    for launched in [
        space.parallel_reduce("unknown", Teams::new(1), Sum, from_memory),
        space.parallel_reduce("unknown", Teams::new(1), Sum, kernel!(|team: Team| sized(&team, 4))),
    ] {
        let message = refusal(launched);
        assert!(message.contains("the extents of `tile` must be known before the launch"), "{message}");
    }
    Ok(())
}

fn scratch_is_zeroed_unless_all_of_it_is_overwritten<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[1_u32, 2, 3, 4])?;
    // Each team leaves values where the next one's zeros belong.
    let kernel = kernel!(|team: Team| {
        let mut whole = team.scratch::<u32>(4);
        team.parallel_for(0..4, |j| whole[j] = x[j]);
        let mut short = team.scratch::<u32>(4);
        team.parallel_for(0..3, |j| short[j] = x[j]);
        let mut left = team.scratch::<u32>(4);
        team.parallel_for(0..4, |j| {
            if x[j] == 2 {
                return;
            }
            left[j] = x[j];
        });
        let mut added = team.scratch::<u32>(4);
        team.parallel_for(0..4, |j| added[j] += x[j]);
        let sum = team.parallel_reduce(0..4, Sum, |j| whole[j] + short[j] + left[j] + added[j]);
        team.parallel_for(0..4, |j| (whole[j], short[j], left[j], added[j]) = (sum, sum, sum, sum));
        sum
    });
    assert_eq!(space.parallel_reduce("zeros", Teams::new(50), MinMax, kernel)?, (34, 34));
    Ok(())
}

crate::cases![
    scratch_is_zeroed_unless_all_of_it_is_overwritten,
    each_specialized_value_gets_its_own_code,
    unrolling_changes_no_result,
    is_host_picks_one_branch,
    a_signed_index_is_shifted_into_a_subscript,
    a_collective_that_only_some_threads_reach_is_refused,
    scratch_has_extents_that_are_known_at_the_launch,
];
