//! The methods of `Option`, and those that give one, against std's.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, pairs, vector};

/// An `Option` as an element.
#[device]
fn flat<T: Num>(option: Option<T>) -> (bool, T) {
    (option.is_some(), option.unwrap_or(T::ZERO))
}

/// The same in plain Rust, so that the oracle runs none of einkorn's code.
fn plain<T: Num>(option: Option<T>) -> (bool, T) {
    (option.is_some(), option.unwrap_or_default())
}

#[allow(clippy::unnecessary_lazy_evaluations, clippy::obfuscated_if_else)]
fn option_methods_match_std<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, pairs(&[-3_i32, 0, 4, 7]), |(x, y)| {
        let (a, b) = ((x > 0).then_some(x), (y != 0).then(|| 28 / y));
        let mut taken = a;
        let mut replaced = b;
        let olds = [taken.take(), replaced.replace(x)];
        let all = [
            a.and(b),
            a.or(b),
            a.xor(b),
            a.or_else(|| b),
            a.zip(b).map(|(p, q)| p - q),
            a.and_then(|value: i32| value.checked_div(y)),
            olds[0],
            olds[1],
            taken,
            replaced,
        ];
        let mut values = [0; 10];
        for k in 0..values.len() {
            values[k] = all[k].unwrap_or(-99);
        }
        let tests =
            [a.is_some(), a.is_none(), b.is_some_and(|value| value > x), b.is_none_or(|value| value > x)];
        (values, tests, a.unwrap_or(y), a.unwrap_or_else(|| 2 * y), b.map_or(0.5, |value| value as f32))
    });
    Ok(())
}

fn checked_arithmetic_matches_std<E: ExecutionSpace>(space: &E) -> Result<()> {
    macro_rules! check {
        ($values:expr, |$a:ident, $b:ident| $($own:expr),*) => {
            check!(@all $values, $a, $b, $($own,)* $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b),
                $a.checked_div($b), $a.checked_rem($b), $a.checked_div_euclid($b), $a.checked_rem_euclid($b),
                $a.checked_neg(), $a.checked_shl($b as u32), $a.checked_shr($b as u32), $a.checked_pow($b as u32))
        };
        (@all $values:expr, $a:ident, $b:ident, $($each:expr),*) => {
            agrees!(space, pairs(&$values), |($a, $b)| ([$(flat($each)),*], flat($a.checked_ilog2())),
                ([$(plain($each)),*], plain($a.checked_ilog2())))
        };
    }
    check!([i8::MIN, -127, -12, -2, -1, 0, 1, 2, 7, 8, 11, i8::MAX], |a, b| a.checked_abs());
    check!([0, 1, 2, 3, 40, 41, 63, 64, 1 << 32, 1 << 63, u64::MAX - 1, u64::MAX], |a, b| a
        .checked_add_signed(b as i64));
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
struct Tally<T> {
    flag: u8,
    least: Option<T>,
    count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
struct Count(Option<()>, u64);

fn a_struct_that_holds_options_crosses_both_ways<E: ExecutionSpace>(space: &E) -> Result<()> {
    let x = vector(space, "x", &[5_i16, -3, 8, 2])?;
    let start = Tally { flag: 4, least: Some(1_i16), count: Count(Some(()), 10) };
    let join =
        reducer!(Tally { flag: 0, least: None, count: Count(None, 0) }, |a: Tally<i16>, b: Tally<i16>| {
            let least = if let (Some(p), Some(q)) = (a.least, b.least) {
                Some(p.min(q))
            } else {
                a.least.or(b.least)
            };
            Tally {
                flag: a.flag | b.flag,
                least,
                count: Count(a.count.0.or(b.count.0), a.count.1 + b.count.1),
            }
        });
    let each = kernel!(|i| {
        let own = Tally { least: (x[i] > start.least.unwrap()).then_some(x[i]), ..start };
        Tally { flag: own.flag + u8::from(own != start), ..own }
    });
    let expected = Tally { flag: 5, least: Some(2), count: Count(Some(()), 40) };
    assert_eq!(space.parallel_reduce("tally", 0..4, join, each)?, expected);
    Ok(())
}

crate::cases![
    a_struct_that_holds_options_crosses_both_ways,
    option_methods_match_std,
    checked_arithmetic_matches_std
];
