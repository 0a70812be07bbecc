//! Variables, constants, aggregates and references. Most cases run the same tokens as plain Rust.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, evaluate, pairs, vector};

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
        let mut width = 256 / 2;
        let mut halvings = 0;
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

#[allow(non_snake_case, clippy::let_and_return, clippy::needless_late_init)]
fn names_shadow_and_never_clash_with_c<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [1], |x| {
        let inner = {
            let x = x + 1;
            let x = x * 10;
            x
        };
        let int = x;
        let kernel = x + 1;
        let local = x + 2;
        let half = x + 3;
        let scope = x + 4;
        let global = x + 5;
        let float4 = x + 6;
        let min = int + kernel;
        let NAN = local;
        let linux = half;
        let größe = scope;
        let r#type = global;
        let threadIdx = float4;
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

fn tuples_and_arrays_compare_in_dictionary_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let values =
        [(0_u8, [1.0, 2.0]), (0, [1.0, 3.0]), (1, [0.0, 0.0]), (0, [f32::NAN, 0.0]), (1, [-0.0, 0.0])];
    agrees!(space, pairs(&values), |(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b, a.1 == b.1]);
    Ok(())
}

pub type Record = (u8, u64, u16);
pub const RECORDS: [Record; 2] = [(1, 1 << 40, 300), (2, 3, 4)];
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
    Ok(())
}

fn references_reach_locals_and_elements<E: ExecutionSpace>(space: &E) -> Result<()> {
    let scale = &3;
    let mut y = vector(space, "y", &[(1, [2, 3]), (4, [5, 6])])?;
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
    let row = vector(space, "row", &[7, 8, 9])?;
    let zero = View::from_slice(space, "zero", [], &[10])?;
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
    let captured = &1.5_f32;
    agrees!(space, [-2.0_f32], |x| {
        let mut sum = 0.0;
        let near = x / 4.0;
        let r = &x;
        let alias = r;
        sum += alias;
        (r.abs() + r * 2.0, -alias, captured * x, sum, r < &near)
    });
    assert_eq!(evaluate!(space, [3], |mut state| (advance(&mut state, &[10, 20]), state)), [(30, 45)]);
    Ok(())
}

crate::cases![
    variables_are_copies,
    names_shadow_and_never_clash_with_c,
    a_macros_names_are_not_its_callers,
    tuples_and_arrays_compare_in_dictionary_order,
    records_have_one_layout_everywhere,
    references_reach_locals_and_elements,
    subscripts_may_be_any_unsigned_integer,
    large_captures_and_long_expressions_work,
    constants_may_be_fields_variants_and_references,
    a_reference_is_an_operand_and_a_receiver
];
