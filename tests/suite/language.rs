//! Control flow, variables and patterns. Most cases run the same tokens as plain Rust.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, evaluate, pairs, vector};

fn logic_short_circuits<E: ExecutionSpace>(space: &E) -> Result<()> {
    let a = vector(space, "a", &[5, 5, 6, 7, 7])?;
    let starts =
        space.parallel_reduce("starts", 0..5, Sum, kernel!(|i| u32::from(i == 0 || a[i - 1] != a[i])))?;
    assert_eq!(starts, 3);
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
        if x > 0 { (true, [1.0, 2.0]) } else { (false, [0.0; 2]) },
        match x {
            0 => 10_u16,
            1 | 2 => 20,
            _ => 30,
        },
        match x {
            ..0 => 0.5,
            0 => 1.5,
            1.. => 2.5,
        },
    ));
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

fn variables_are_copies<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0, 1, 10], |rounds| {
        let (mut a, mut b) = (0_u32, 1);
        for _ in 0..rounds {
            let t = a;
            a = b;
            b += t;
        }
        let (mut c, mut d) = (0_u32, 1);
        for _ in 0..rounds {
            (c, d) = (d, c + d);
        }
        let (mut width, mut halvings) = (256 / 2, 0);
        while width > rounds {
            width /= 2;
            halvings += 1;
        }
        let mut grid = [[1, 2], [3, 4]];
        let copy = grid;
        grid = [grid[1], grid[0]];
        grid[0][1] = rounds;
        std::mem::swap(&mut a, &mut d);
        (a, b, c, d, halvings, grid, copy)
    });
    Ok(())
}

#[allow(clippy::mut_range_bound)]
fn a_loops_bounds_are_read_once<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0, 3], |start| {
        let (mut bound, mut rounds, mut sum) = (start, 0, 0);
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
    let sum = space.parallel_reduce(
        "early",
        0..6,
        Sum,
        kernel!(|i| -> i32 {
            let doubled = 2 * if y[i] == 3 { return 1 } else { y[i] };
            match doubled {
                20 => return doubled,
                _ => unreachable!(),
            };
        }),
    )?;
    assert_eq!(sum, 63);
    Ok(())
}

#[allow(non_snake_case, clippy::let_and_return, clippy::needless_late_init)]
fn names_shadow_and_never_clash_with_c<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [1], |x| {
        let inner = {
            let x = x + 1;
            let x = x * 10;
            x
        };
        let (int, kernel, local, half, scope, global, float4) = (x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6);
        let (min, NAN, linux, größe, r#type, threadIdx) = (int + kernel, local, half, scope, global, float4);
        let (__cx, ek_main, x_1, t, fast, _, __slot0) = (min, NAN, linux, größe, r#type, 0, threadIdx);
        let later;
        if x > 0 {
            later = __cx.min(ek_main)
        } else {
            later = 0
        }
        (inner, x, later, x_1 + t + fast + __slot0)
    });
    Ok(())
}

fn a_macros_names_are_not_its_callers<E: ExecutionSpace>(space: &E) -> Result<()> {
    // `evaluate!` calls its own index `i`.
    let i = 40;
    assert_eq!(evaluate!(space, [1, 2], |outputs| outputs + i), [41, 42]);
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

fn tuples_and_arrays_compare_in_dictionary_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let values =
        [(0_u8, [1.0, 2.0]), (0, [1.0, 3.0]), (1, [0.0, 0.0]), (0, [f32::NAN, 0.0]), (1, [-0.0, 0.0])];
    agrees!(space, pairs(&values), |(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b, a.1 == b.1]);
    Ok(())
}

type Record = (u8, u64, u16);
const RECORDS: [Record; 2] = [(1, 1 << 40, 300), (2, 3, 4)];
static BASES: [u8; 4] = *b"ACGT";

#[allow(clippy::zero_repeat_side_effects)]
fn records_have_one_layout_everywhere<E: ExecutionSpace>(space: &E) -> Result<()> {
    let captured: Record = (5, u64::MAX - 9, 7);
    let table = [captured, (8, 9, 10)];
    agrees!(space, [(0_usize, (11_u8, 12_u64, 13_u16)), (1, (14, 15, 16))], |(k, element)| {
        let mut local = [element, captured, RECORDS[k], table[k]];
        local[k].2 += captured.2;
        (true, local, BASES[k + 2], b"xy"[k], ((), [0_u32; 0].len(), [(); 3].len()))
    });
    let sum = reducer!((0, 0, 0), |a: Record, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2));
    assert_eq!(
        space.parallel_reduce("records", 0..2, sum, kernel!(|i| RECORDS[i]))?,
        (3, (1 << 40) + 3, 304)
    );
    Ok(())
}

fn references_reach_locals_and_elements<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (scale, mut y) = (&3, vector(space, "y", &[(1, [2, 3]), (4, [5, 6])])?);
    space.parallel_for(
        "references",
        0..2,
        kernel!(|i| {
            let mut local = [1, 2];
            let alias = &mut local;
            alias[1] *= *scale;
            let element = &mut y[i];
            element.1[i] += local[1];
            let first = &mut element.0;
            *first = -*first;
        }),
    )?;
    assert_eq!(y.to_vec()?, [(-1, [8, 3]), (-4, [5, 12])]);
    Ok(())
}

fn subscripts_may_be_any_unsigned_integer<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = View::from_slice(space, "x", [2, 3], &[1, 2, 3, 4, 5, 6])?;
    let (row, zero) = (vector(space, "row", &[7, 8, 9])?, View::from_slice(space, "zero", [], &[10])?);
    let got = evaluate!(space, [(1_u8, 2_u32)], |(small, word)| {
        let at = [small as usize, 1];
        let shape = (x.len(), x.extents(), x.extent(1), x.extent(at[0] - 1), row.is_empty(), zero.len());
        ([x[[small, word]], x[at], row[word], row[small as u16], row[word as u64], row[[0]], zero[[]]], shape)
    });
    assert_eq!(got, [([6, 5, 9, 8, 9, 7, 10], (6, [2, 3], 3, 2, false, 1))]);
    Ok(())
}

fn large_captures_and_long_expressions_work<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Past every dialect's limit on a kernel's parameters.
    let table: [u64; 700] = std::array::from_fn(|k| (k * k) as u64);
    macro_rules! repeated {
        ($x:ident [] $($terms:tt)*) => { agrees!(space, [0, 699], |$x| table[$x] $($terms)*) };
        ($x:ident [$one:tt $($more:tt)*] $($terms:tt)*) => { repeated!($x [$($more)*] $($terms)* $($terms)*) };
    }
    repeated!(x [1 2 3 4 5 6 7] + 1 + x as u64 + 2);
    Ok(())
}

mod settings {
    pub struct Settings {
        pub shift: usize,
    }

    pub enum Base {
        Cytosine = 3,
    }

    pub static SETTINGS: Settings = Settings { shift: 1 };
    pub const LETTERS: &[u8; 2] = b"ab";
}

fn constants_may_be_fields_variants_and_references<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [0_usize], |k| {
        let scratch = &mut const { [1, 2] };
        scratch[k] += k + 5;
        (settings::LETTERS[k + settings::SETTINGS.shift], settings::Base::Cytosine as u32, *scratch)
    });
    Ok(())
}

#[device]
fn advance(state: &mut u64, weights: &[u64; 2]) -> u64 {
    let [low, high] = weights;
    *state = state.wrapping_mul(5).max(1);
    for weight in weights {
        *state += weight;
    }
    low + high
}

fn a_reference_is_an_operand_and_a_receiver<E: ExecutionSpace>(space: &E) -> Result<()> {
    let captured = &1.5;
    agrees!(space, [-2.0_f64], |x| {
        let (mut sum, near) = (0.0, x / 4.0);
        let r = &x;
        let alias = r;
        sum += alias;
        (r.abs() + r * 2.0, -alias, captured * x, sum, r < &near)
    });
    assert_eq!(evaluate!(space, [3], |mut state| (advance(&mut state, &[10, 20]), state)), [(30, 45)]);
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
    constants_may_be_fields_variants_and_references,
    a_reference_is_an_operand_and_a_receiver,
    a_guard_runs_once_for_its_arm,
    logic_short_circuits,
    operands_are_evaluated_from_left_to_right,
    branches_have_values_of_every_type,
    match_takes_the_first_arm_that_fits,
    variables_are_copies,
    a_loops_bounds_are_read_once,
    ranges_step_and_reverse_without_overflow,
    labels_leave_the_right_loop,
    return_ends_one_index,
    names_shadow_and_never_clash_with_c,
    a_macros_names_are_not_its_callers,
    a_chain_of_conditions_keeps_each,
    tuples_and_arrays_compare_in_dictionary_order,
    records_have_one_layout_everywhere,
    references_reach_locals_and_elements,
    subscripts_may_be_any_unsigned_integer,
    large_captures_and_long_expressions_work,
];
