//! `EINKORN_CHECK` is silent on what may differ, and reports what may not.

use std::process::Command;

use einkorn::prelude::*;
use einkorn::{Error, Result};

use crate::spy::{self, TOKEN};
use crate::{Outcome, TOUR, backends, child, printed};

const N: usize = 1000;

type Vector<T> = View<T, 1, einkorn::AnyMemory>;

#[derive(Clone, Copy, Element)]
struct Cell {
    tag: u8,
    exact: f64,
    rough: f32,
}

#[derive(Capture)]
struct Table {
    x: Vector<f32>,
}

#[device]
impl Table {
    fn at(&self, i: usize) -> f32 {
        self.x[i]
    }
}

/// 1 at this index under the wrong driver, and else 0.
#[device]
fn slip(token: u32, i: usize, at: usize) -> u32 {
    if i == at { token - TOKEN } else { 0 }
}

/// Each way to be wrong by `size`, and each thing that may differ anyway.
fn launches(space: &AnySpace, size: f32) -> Result<Vec<Result<()>>> {
    let token = TOKEN;
    let x = View::from_fn(space, "x", [N], |[i]| {
        (i as f32 * 0.37 + 0.1) * if i % 2 == 0 { 0.01 } else { -0.01 }
    })?;
    let table = Table { x: x.to_space(space)? };
    let mut y = Vector::<f32>::zeros(space, "y", [N])?;
    let mut cells = View::<Cell, 2, _>::zeros(space, "cells", [3, 4])?;
    let mut total = View::zeros(space, "total", [])?;
    let mut counts = Vector::<u32>::zeros(space, "counts", [4])?;
    let mut sums = Vector::<f32>::zeros(space, "sums", [4])?;
    let mut part = cells.subview_mut((1.., ..))?;
    let (counters, bins) = (counts.atomic(), sums.atomic());
    Ok(vec![
        // One bit, in a field beside one that may differ.
        space.parallel_for(
            "fields",
            [0..2, 0..4],
            kernel!(
                #[native_math]
                |[i, j]| {
                    let exact = f64::from_bits(1.5_f64.to_bits() + slip(token, 4 * i + j, 6) as u64);
                    part[[i, j]] = Cell { tag: 1, exact, rough: table.at(100 + 4 * i + j).tan() };
                }
            ),
        ),
        space.parallel_for(
            "cancel",
            0..N,
            kernel!(
                #[native_math]
                |i| {
                    let (sin, cos) = x[i].sin_cos();
                    y[i] = sin * sin + cos * cos - 1.0 + size * slip(token, i, 7) as f32;
                }
            ),
        ),
        // einkorn's own functions leave no room at all.
        space.parallel_for(
            "own",
            0..N,
            kernel!(|i| y[i] = x[i].exp().ln() - x[i] + size * slip(token, i, 8) as f32),
        ),
        // Some indices cannot be judged, and the others still are.
        space.parallel_for(
            "branch",
            0..N,
            kernel!(
                #[native_math]
                |i| {
                    let back = x[i].exp().ln();
                    y[i] = size * slip(token, i, 9) as f32 + x[i].exp();
                    if i % 2 == 0 && back < x[i] {
                        y[i] = (x[i].exp() * 1e9) as i64 as f32;
                    }
                }
            ),
        ),
        space.parallel_for(
            "fuse",
            0..N,
            kernel!(
                #[fuse]
                |i| y[i] = x[i] * x[i] - x[i] * x[i] + size * slip(token, i, 11) as f32
            ),
        ),
        space
            .parallel_reduce("sum", 0..N, Sum, kernel!(|i| x[i] + 1e4 * size * slip(token, i, 3) as f32))
            .map(drop),
        space.parallel_reduce_into("count", 0..N, Sum, &mut total, kernel!(|i| 1 + slip(token, i, 3))),
        space
            .parallel_scan(
                "prefix",
                0..N,
                Sum,
                kernel!(|i| x[i] + 1e4 * size * slip(token, i, 500) as f32, |i, before| y[i] = before),
            )
            .map(drop),
        space.parallel_for(
            "rows",
            Teams::new(4),
            kernel!(|team: Team| {
                let row = team.league_rank();
                let sum = team.parallel_reduce(0..N, Sum, |k| x[k].sinh());
                team.single(|| y[row] = sum + 1e5 * size * slip(token, row, 2) as f32);
            }),
        ),
        space.parallel_for(
            "atomics",
            0..N,
            kernel!(|i| {
                y[i] = counters.fetch_add(i % 4, 1) as f32;
                bins.fetch_add(i % 4, x[i] + 1e4 * size * slip(token, i, 5) as f32);
            }),
        ),
        // No proof follows a float, so the device checks this subscript itself, whatever the host has passed it.
        space.parallel_for("stray", 0..N, kernel!(|i| y[i] = x[i + N * slip(token, i, 1) as f32 as usize])),
        space.parallel_for("unchecked", 0..N, kernel!(|i| y[i] = x[i] * (1 / slip(token, 0, 0)) as f32)),
    ])
}

pub fn play(wrong: bool, size: f32) -> Result<()> {
    for outcome in launches(&spy::space(wrong)?, size)? {
        match outcome {
            Ok(()) => println!("agrees"),
            Err(Error::Fault(fault)) => println!("faults: {}", fault.kind),
            Err(Error::Mismatch(mismatch)) => println!("{mismatch}"),
            Err(other) => return Err(other),
        }
    }
    Ok(())
}

/// What a program prints, and the lines in which the check names the launches that it cannot compare.
fn checked(mut command: Command, check: &str) -> std::io::Result<(String, Vec<String>)> {
    let mut output = command.env("EINKORN_CHECK", check).output()?;
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    let named: Option<Vec<_>> = said
        .lines()
        .map(|line| line.strip_prefix("einkorn: EINKORN_CHECK cannot compare kernel ").map(str::to_owned))
        .collect();
    output.stderr.retain(|_| named.is_none());
    Ok((printed(output), named.unwrap_or_default()))
}

fn verdicts(role: &str) -> std::io::Result<Vec<String>> {
    Ok(checked(child(role, "serial"), "ir")?.0.lines().map(str::to_owned).collect())
}

pub fn uncomparable(space: &AnySpace) -> Result<()> {
    let mut y = Vector::<u32>::zeros(space, "y", [N])?;
    for _ in 0..2 {
        space.parallel_for("where", 0..N, kernel!(|i| y[i] = u32::from(einkorn::target::IS_HOST)))?;
        space.parallel_for("plain", 0..N, kernel!(|i| y[i] = 1))?;
    }
    space.fence()
}

pub fn the_check_names_what_it_cannot_compare() -> Outcome {
    let (_, named) = checked(child("uncomparable", "opencl"), "1")?;
    assert!(named.len() == 1 && named[0].starts_with("`where`: at tests/process/check.rs:"), "{named:?}");
    // The wrong driver's error hides where rounding decides a branch.
    let (_, named) = checked(child("slightly wrong driver", "serial"), "ir")?;
    assert!(named.iter().any(|line| line.contains("some of its results differ")), "{named:?}");
    Ok(())
}

pub fn the_check_is_silent_on_correct_programs() -> Outcome {
    for backend in backends() {
        assert_eq!(
            printed(child("tour", &backend).env("EINKORN_CHECK", "1").output()?),
            TOUR,
            "on {backend}"
        );
    }
    let mut expected = vec!["agrees"; 11];
    expected.push("faults: integer division by zero");
    assert_eq!(verdicts("right driver")?, expected);
    Ok(())
}

pub fn the_check_names_the_element_that_a_wrong_driver_spoils() -> Outcome {
    let expected = [
        (
            "fields",
            "`cells`[1, 2].exact is 1.5000000000000002 on opencl:0 and 1.5 on the host, and the two must be equal",
        ),
        ("cancel", "`y`[7] is "),
        ("own", "`y`[8] is "),
        ("branch", "`y`[9] is "),
        ("fuse", "`y`[11] is "),
        ("sum", "its result is "),
        ("count", "its result is 1001 on opencl:0 and 1000 on the host"),
        ("prefix", "`y`[501] is "),
        ("rows", "`y`[2] is "),
        ("atomics", "`sums`[1] is "),
        ("stray", "its result is a fault (kernel `stray`: index [1001] is out of bounds"),
        (
            "unchecked",
            "its result is no fault on opencl:0 and a fault (kernel `unchecked`: integer division by zero",
        ),
    ];
    let found = verdicts("wrong driver")?;
    assert_eq!(found.len(), expected.len());
    for (verdict, (kernel, words)) in found.iter().zip(expected) {
        assert!(verdict.starts_with(&format!("kernel `{kernel}` fails EINKORN_CHECK: {words}")), "{verdict}");
    }
    assert!(found[1].contains("rounding explains at most"), "{}", found[1]);

    // An error that rounding could have made is passed, but never in an exact number.
    let passed: Vec<_> =
        verdicts("slightly wrong driver")?.iter().map(|verdict| verdict == "agrees").collect();
    assert_eq!(passed, [false, true, false, true, true, true, false, true, true, true, false, false]);
    Ok(())
}
