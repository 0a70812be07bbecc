//! Evaluation order, branches and loops. Most cases run the same tokens as plain Rust.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, evaluate, pairs, vector};

fn logic_short_circuits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let a = vector(space, "a", &[5, 5, 6, 7, 7])?;
    let starts = evaluate!(space, [0_usize, 1, 2, 3, 4], |i| i == 0 || a[i - 1] != a[i]);
    assert_eq!(starts, [true, false, true, true, false]);
    agrees!(space, pairs(&[0, 1, 5]), |(n, b)| {
        let mut calls = 0;
        let both = b != 0 && n / b > 1;
        let bumped = n > 0 && {
            calls += 1;
            b > 0
        } || {
            calls += 10;
            false
        };
        (both, bumped, calls)
    });
    Ok(())
}

#[allow(unused_assignments)]
fn operands_are_evaluated_from_left_to_right<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [1_usize, 2], |x| {
        let mut k = x;
        let sum =
            k + {
                k *= 2;
                k
            } + {
                k += 1;
                k
            } * k;
        let all = (
            k,
            {
                k += 1;
                k
            },
            [k, {
                k = 0;
                k
            }],
        );
        let mut table = [10, 20, 30, 40];
        // The value comes before the subscript.
        table[k] = {
            k = x;
            7
        };
        table[k] += {
            k = 3;
            100
        };
        let read = table[k] + {
            table[3] = 0;
            k = 0;
            1
        };
        let least = k.max({
            k = 9;
            1
        });
        (sum, all, table, read, least)
    });
    Ok(())
}

fn branches_have_values_of_every_type<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [-3_i32, 0, 1, 2, 9], |x| (
        if x > 0 { 1_u8 } else { 0 },
        if x > 0 { 1_i64 } else { 0 },
        if x > 0 {
            1.0_f32
        } else if x < 0 {
            -1.0
        } else {
            0.0
        },
        if x > 0 { (true, [1.0_f32, 2.0]) } else { (false, [0.0; 2]) },
        match x {
            0 => 10_u16,
            1 | 2 => 20,
            _ => 30,
        },
        match x {
            ..0 => 0.5_f32,
            0 => 1.5,
            1.. => 2.5,
        },
    ));
    Ok(())
}

#[device]
fn classify<T: Num>(x: i32) -> [T; 2] {
    let value: T = x.cast();
    let choice = match x {
        0 => T::ZERO,
        1 | 2 => T::ONE,
        _ => T::MAX,
    };
    [if value > T::ZERO { T::ONE } else { T::ZERO }, choice]
}

fn a_condition_is_decided_at_run_time_for_each_number_type<E: ExecutionSpace>(space: &E) -> Result<()> {
    macro_rules! each {
        ($x:ident: $(($($t:ident)*))*) => {
            agrees!(space, [-3, 0, 1, 2, 9], |$x| ($(($(classify::<$t>($x),)*),)*))
        };
    }
    each!(x: (i8 i16 i32 i64 i128 isize) (u8 u16 u32 u64 u128 usize) (f32));
    if space.info().f64 {
        each!(x: (f64));
    }
    Ok(())
}

const LIMIT: i16 = 100;
const PAIR: (i16, bool) = (7, true);

fn match_takes_the_first_arm_that_fits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let inputs: Vec<_> = [i16::MIN, -5, -1, 0, 3, 7, 8, 65, 99, 100, 101]
        .into_iter()
        .flat_map(|x| [(x, false), (x, true)])
        .collect();
    agrees!(space, inputs, |(x, flag)| {
        let mut guards = 0;
        let first = match x {
            i16::MIN => 1,
            -5..=-2 | 3 => 2,
            LIMIT => 3,
            mut small @ 0..LIMIT
                if {
                    guards += 1;
                    flag
                } =>
            {
                small += 1;
                small
            }
            other if other % 2 == 0 => other / 2,
            _ => -1,
        };
        let second = match (x, flag) {
            PAIR => 1,
            (0 | 8, _) => 2,
            (n, true) => n,
            (_, false) => 0,
        };
        let third = match [x as u8, 1] {
            [b'A'..=b'Z', one] => one,
            [_, _] => 0,
        };
        (
            first,
            second,
            third,
            guards,
            matches!(x, 1..9 if flag),
            match flag {
                true => 1,
                false => 2,
            },
        )
    });
    Ok(())
}

#[allow(clippy::mut_range_bound)]
fn a_loops_bounds_are_read_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0, 3], |start| {
        let mut bound = start;
        let mut rounds = 0;
        let mut sum = 0;
        for mut k in 0..bound {
            bound += 2;
            k *= 10;
            sum += k;
            rounds += 1;
        }
        (bound, rounds, sum)
    });
    Ok(())
}

fn ranges_step_and_reverse_without_overflow<E: ExecutionSpace>(space: &E) -> Result<()> {
    let bounds = pairs(&[i8::MIN, -3, 0, 1, 10, i8::MAX]);
    let inputs: Vec<_> =
        bounds.into_iter().flat_map(|(a, b)| [1_usize, 3, 255, 256].map(|step| (a, b, step))).collect();
    agrees!(space, inputs, |(a, b, step)| {
        let mut hashes = [1_i64; 7];
        for k in a..=b {
            hashes[0] = (hashes[0] * 31 + k as i64) % 1_000_003;
        }
        for k in (a..b).rev() {
            hashes[1] = (hashes[1] * 31 + k as i64) % 1_000_003;
        }
        for k in (a..=b).rev() {
            if k % 2 == 0 {
                continue;
            }
            hashes[2] = (hashes[2] * 31 + k as i64) % 1_000_003;
        }
        for k in (a..b).step_by(step) {
            hashes[3] = (hashes[3] * 31 + k as i64) % 1_000_003;
        }
        for k in (a..=b).rev().step_by(step) {
            hashes[4] = (hashes[4] * 31 + k as i64) % 1_000_003;
        }
        for k in (a..b).step_by(step).rev() {
            hashes[5] = (hashes[5] * 31 + k as i64) % 1_000_003;
        }
        for (k, weight) in [(a, 2), (b, 3)] {
            hashes[6] += k as i64 * weight;
        }
        hashes
    });
    Ok(())
}

fn labels_leave_the_right_loop<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0, 1, 6, 12, 50], |target| {
        let mut visits = 0;
        'rows: for row in 0..5 {
            let mut column = 0;
            while column < 5 {
                column += 1;
                if column > row {
                    continue 'rows;
                }
                if column == 2 {
                    continue;
                }
                if row * column == target {
                    break 'rows;
                }
                visits += 1;
            }
        }
        let root = 'search: loop {
            for k in 0..9 {
                match k * k {
                    square if square >= target => break 'search k,
                    _ => continue,
                }
            }
            visits = -1;
            if visits < 0 {
                break -1;
            }
        };
        let sign = 'sign: {
            if target == 0 {
                break 'sign 0;
            }
            1
        };
        (visits, root, sign)
    });
    Ok(())
}

fn return_ends_one_index<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[0; 6])?;
    space.parallel_for(
        "odd",
        0..6,
        kernel!(|i| {
            for k in 0..10 {
                if i % 2 == 0 && k == 3 {
                    return;
                }
                y[i] += 1;
            }
        }),
    )?;
    assert_eq!(y.to_vec()?, [3, 10, 3, 10, 3, 10]);
    Ok(())
}

fn a_chain_of_conditions_keeps_each<E: ExecutionSpace>(space: &E) -> Result<()> {
    let inputs: Vec<_> = (0..8).map(|bits| [bits & 1 != 0, bits & 2 != 0, bits & 4 != 0]).collect();
    agrees!(space, inputs, |[p, q, r]| {
        let mut ok = true;
        ok = ok && p;
        ok = ok && q;
        ok = ok && r;
        ok
    });
    Ok(())
}

fn a_guard_runs_once_for_its_arm<E: ExecutionSpace>(space: &E) -> Result<()> {
    let runs = evaluate!(space, [(1, 1), (0, 1), (0, 0)], |pair| {
        let mut runs = 0;
        match pair {
            (1, _) | (_, 1)
                if {
                    runs += 1;
                    false
                } => {}
            (_, 0 | 1)
                if {
                    runs += 10;
                    false
                } => {}
            _ => {}
        }
        runs
    });
    assert_eq!(runs, [11, 11, 10]);
    Ok(())
}

crate::cases![
    logic_short_circuits,
    operands_are_evaluated_from_left_to_right,
    branches_have_values_of_every_type,
    a_condition_is_decided_at_run_time_for_each_number_type,
    match_takes_the_first_arm_that_fits,
    a_loops_bounds_are_read_once,
    ranges_step_and_reverse_without_overflow,
    labels_leave_the_right_loop,
    return_ends_one_index,
    a_chain_of_conditions_keeps_each,
    a_guard_runs_once_for_its_arm
];
