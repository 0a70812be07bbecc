//! Subscripts whose checks a device may prove, assume or defer. Each fault and each value must be the host's.

use einkorn::Result;
use einkorn::prelude::*;

use super::scratch::{out_of_bounds, policies};
use crate::support::{fault, vector};

/// The elements of `x`, which all differ.
fn values(len: usize) -> Vec<u32> {
    (0..len as u32).map(|k| 3 * k + 1).collect()
}

/// The launch summed `x` at these subscripts, so it must give that sum, or name the first that is out of bounds.
#[track_caller]
fn expect_sum<E: ExecutionSpace>(
    space: &E,
    launched: Result<u32>,
    len: usize,
    subscripts: &[usize],
    context: &str,
) -> Result<()> {
    match subscripts.iter().find(|&&at| at >= len) {
        Some(&at) => assert_eq!(fault(space, launched).kind, out_of_bounds("x", &[at], &[len]), "{context}"),
        None => {
            let data = values(len);
            assert_eq!(launched?, subscripts.iter().map(|&at| data[at]).sum::<u32>(), "{context}");
        }
    }
    Ok(())
}

/// At most one subscript is bad in each launch, so the order of the indices does not matter.
fn what_held_at_one_launch_is_tested_at_the_next<E: ExecutionSpace>(space: &E) -> Result<()> {
    let rows = 20_usize;
    let width = 30_usize;
    for (len, offset) in [(600, 0), (599, 0), (600, 0), (600, 1), (601, 1), (600, usize::MAX), (700, 100)] {
        let x = vector(space, "x", &values(len))?;
        let sum = kernel!(|i| {
            let mut sum = 0_u32;
            for k in 0..width {
                sum += x[offset + i * width + k];
            }
            sum
        });
        let launched = space.parallel_reduce("rows", 0..rows, Sum, sum);
        let subscripts: Vec<_> = (0..rows * width).map(|k| k.wrapping_add(offset)).collect();
        expect_sum(space, launched, len, &subscripts, &format!("for {len} elements from {offset}"))?;
    }
    Ok(())
}

/// The bad subscripts are all one index's. A loop that runs again to find the first must begin with the old `next`.
fn a_gather_reports_its_first_bad_subscript<E: ExecutionSpace>(space: &E) -> Result<()> {
    let rows = 8_usize;
    let width = 200_usize;
    let several = vec![(677, 90), (678, 50), (750, u32::MAX)];
    let (first, last) = (vec![(0, u32::MAX), (1, 51)], vec![(1599, 50)]);
    for (len, bad) in [(50, vec![]), (50, several), (50, first), (50, last), (0, vec![]), (50, vec![])] {
        // Every row begins with 0, so all meet the same fault where `x` is empty.
        let mut chosen: Vec<u32> = (0..(rows * width) as u32).map(|k| 7 * k % 50).collect();
        for &(place, pick) in &bad {
            chosen[place] = pick;
        }
        let x = vector(space, "x", &values(len))?;
        let picks = vector(space, "picks", &chosen)?;
        let gather = kernel!(|i| {
            let mut sum = 0_u32;
            let mut next = i * width;
            for _ in 0..width {
                sum += x[picks[next]];
                next += 1;
            }
            sum
        });
        let launched = space.parallel_reduce("gather", 0..rows, Sum, gather);
        let subscripts: Vec<_> = chosen.iter().map(|&pick| pick as usize).collect();
        expect_sum(space, launched, len, &subscripts, &format!("for {len} elements and {bad:?}"))?;
    }
    Ok(())
}

/// Both loops have about 2^64 rounds, so they end only if the fault ends them.
fn a_fault_ends_a_loop_whose_bound_is_huge<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &values(40))?;
    let count = 0_usize;
    for searches in [false, true] {
        let sum = kernel!(|i| {
            let mut sum = 0_u32;
            if searches {
                for k in i..usize::MAX {
                    if x[k] == 0 {
                        break;
                    }
                    sum += 1;
                }
            } else {
                for k in i..count - 1 {
                    sum += x[k];
                }
            }
            sum
        });
        let got = fault(space, space.parallel_reduce("huge", 0..1, Sum, sum));
        assert_eq!(got.kind, out_of_bounds("x", &[40], &[40]));
    }
    Ok(())
}

fn subscripts_wrap_and_round_as_in_rust<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &values(200))?;
    for (first, shift) in [(5_usize, 3_i32), (5, -3), (5, -6), (5, -9), (199, 1), (199, 57), (1, i32::MIN)] {
        let near = (first as i32).wrapping_add(shift);
        let subscripts = [
            near as usize,
            near as u8 as usize,
            (near % 200) as usize,
            ((first as i64 + shift as i64) / 2) as usize,
            (near >> 1) as usize,
            first.wrapping_sub(shift as usize) / 2,
            first.wrapping_add(shift as usize).min(200),
            (first as i8 as i32 + 50) as usize,
            ((first as u32) << 31).wrapping_add(shift as u32) as usize,
            first.wrapping_add((shift as usize) << 32) % 201,
            near.min(199) as usize,
        ];
        for (choice, at) in subscripts.into_iter().enumerate() {
            let read = kernel!(|i| {
                let moved = i as i32 + shift;
                match choice {
                    0 => x[moved as usize],
                    1 => x[i as u8 + shift as u8],
                    2 => x[(moved % 200) as usize],
                    3 => x[((i as i64 + shift as i64) / 2) as usize],
                    4 => x[(moved >> 1) as usize],
                    5 => x[(i - shift as usize) / 2],
                    6 => x[(i + shift as usize).min(200)],
                    7 => x[(i as i8 as i32 + 50) as usize],
                    8 => x[((i as u32) << 31) + shift as u32],
                    9 => x[(i + ((shift as usize) << 32)) % 201],
                    _ => x[moved.min(199) as usize],
                }
            });
            let launched = space.parallel_reduce("arithmetic", first..first + 1, Sum, read);
            expect_sum(space, launched, 200, &[at], &format!("for form {choice} at {first} and {shift}"))?;
        }
    }
    Ok(())
}

fn every_kind_of_loop_is_checked_at_both_ends<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &values(40))?;
    let ranges: [(usize, usize, usize); 7] =
        [(1, 39, 1), (1, 40, 1), (0, 39, 3), (1, 40, 3), (2, 40, 3), (1, 41, 13), (41, 40, 2)];
    for (a, b, step) in ranges {
        let walks: [Vec<usize>; 6] = [
            (a..=b).collect(),
            (a..b).rev().map(|k| k + 1).collect(),
            (a..=b).step_by(step).collect(),
            (a..=b).rev().step_by(step).map(|k| k.wrapping_sub(1)).collect(),
            (a..b).step_by(step).rev().collect(),
            (a % 4..b % 8).map(|k| 39 - k + a % 2).collect(),
        ];
        for (choice, subscripts) in walks.into_iter().enumerate() {
            let sum = kernel!(|i| {
                let mut sum = i as u32;
                if choice == 0 {
                    for k in a..=b {
                        sum += x[k];
                    }
                } else if choice == 1 {
                    for k in (a..b).rev() {
                        sum += x[k + 1];
                    }
                } else if choice == 2 {
                    for k in (a..=b).step_by(step) {
                        sum += x[k];
                    }
                } else if choice == 3 {
                    for k in (a..=b).rev().step_by(step) {
                        sum += x[k - 1];
                    }
                } else if choice == 4 {
                    for k in (a..b).step_by(step).rev() {
                        sum += x[k];
                    }
                } else {
                    // A GPU runs over all the values that the counter can have, and must skip the others.
                    #[unroll]
                    for k in a % 4..b % 8 {
                        sum += x[39 - k + a % 2];
                    }
                }
                sum
            });
            let launched = space.parallel_reduce("loops", 0..1, Sum, sum);
            expect_sum(space, launched, 40, &subscripts, &format!("for loop {choice} of {a}, {b}, {step}"))?;
        }
    }
    Ok(())
}

#[device]
fn advance(at: &mut usize, by: usize) {
    *at += by;
}

/// `at` is in bounds when it is declared, and each branch moves it in a way that a proof could overlook.
fn a_subscript_is_followed_through_references_and_jumps<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &values(40))?;
    for by in [0_usize, 39, 40] {
        for choice in 0..4 {
            let read = kernel!(|i| {
                let mut at = i;
                if choice == 0 {
                    let mut lent = i;
                    advance(&mut lent, by);
                    x[lent]
                } else if choice == 1 {
                    'moved: {
                        at += by;
                        if at >= 39 {
                            break 'moved;
                        }
                        at = 0;
                    }
                    x[at]
                } else if choice == 2 {
                    let mut sum = 0_u32;
                    for k in 0..2 {
                        sum = x[at];
                        at += by;
                        if k == 0 {
                            continue;
                        }
                        at = 0;
                    }
                    sum
                } else {
                    let mut places = [i, i];
                    places[by % 2] = by;
                    x[places[0].max(places[1])]
                }
            });
            let launched = space.parallel_reduce("moved", 0..1, Sum, read);
            expect_sum(space, launched, 40, &[by], &format!("for form {choice} and {by}"))?;
        }
    }
    Ok(())
}

/// One buffer is read while the other is filled, and by other threads than filled it. An edge tile leaves the rest of
/// its buffer as it was.
fn copies_to_two_buffers_arrive_before_they_are_read<E: ExecutionSpace>(space: &E) -> Result<()> {
    for (rows, columns) in [(32_usize, 128_usize), (37, 150), (3, 5)] {
        let element = |[i, j]: [usize; 2]| (200 * i + j + 1) as u32;
        let x = View::from_fn(space, "x", [rows, columns], element)?;
        let (league, pairs) = (rows.div_ceil(16), columns.div_ceil(64));
        let mut expected = 0_u64;
        for own in 0..league {
            let mut buffers = [[[0_u32; 32]; 16]; 2];
            for step in 0..2 * pairs {
                for i in 16 * own..rows.min(16 * own + 16) {
                    for j in 32 * step..columns.min(32 * step + 32) {
                        buffers[step % 2][i % 16][j % 32] = element([i, j]);
                    }
                }
                let buffer = &buffers[step % 2];
                expected += (0..512).map(|k| buffer[k % 16][k / 16] as u64 * (k + step) as u64).sum::<u64>();
            }
        }
        for teams in policies(space, [league]) {
            let copy = kernel!(|team: Team| {
                let own = team.league_rank();
                let mut even = team.scratch::<u32>([16, 33]);
                let mut odd = team.scratch::<u32>([16, 33]);
                let mut sum = 0_u64;
                let first = x.tile([own, 0], [16, 32]);
                team.parallel_for([0..first.extent(0), 0..first.extent(1)], |[r, c]| {
                    even[[r, c]] = first[[r, c]]
                });
                for pair in 0..pairs {
                    let step = 2 * pair;
                    let from = x.tile([own, step + 1], [16, 32]);
                    team.parallel_for([0..from.extent(0), 0..from.extent(1)], |[r, c]| {
                        odd[[r, c]] = from[[r, c]]
                    });
                    sum += team
                        .parallel_reduce(0..512, Sum, |k| even[[k % 16, k / 16]] as u64 * (k + step) as u64);
                    let from = x.tile([own, step + 2], [16, 32]);
                    team.parallel_for([0..from.extent(0), 0..from.extent(1)], |[r, c]| {
                        even[[r, c]] = from[[r, c]]
                    });
                    sum += team.parallel_reduce(0..512, Sum, |k| {
                        odd[[k % 16, k / 16]] as u64 * (k + step + 1) as u64
                    });
                }
                sum
            });
            let got = space.parallel_reduce("buffers", teams, Sum, copy)?;
            assert_eq!(got, expected, "for {rows} by {columns} in {teams:?}");
        }
    }
    Ok(())
}

crate::cases![
    what_held_at_one_launch_is_tested_at_the_next,
    a_gather_reports_its_first_bad_subscript,
    a_fault_ends_a_loop_whose_bound_is_huge,
    subscripts_wrap_and_round_as_in_rust,
    every_kind_of_loop_is_checked_at_both_ends,
    a_subscript_is_followed_through_references_and_jumps,
    copies_to_two_buffers_arrive_before_they_are_read,
];
