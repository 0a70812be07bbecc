//! The host's vector code against the kernel's closure. The conformance suite runs through that code too.

use std::fmt::Debug;
use std::process::Command;

use einkorn::prelude::*;
use einkorn::testing::{HostTuning, Isa, Vectorize, rayon_tuned};
use einkorn::{AnyMemory, Result};

/// None of them fills its last block.
const LENGTHS: [usize; 4] = [1, 7, 37, 1003];

fn space(isa: Option<Isa>, vectorize: Vectorize) -> AnySpace {
    rayon_tuned(1, HostTuning { isa, always_share: false, vectorize: Some(vectorize) }).unwrap()
}

/// At each length and with each instruction set, the bits or the error must be the closure's.
#[track_caller]
fn agree<T: Debug>(run: impl Fn(&AnySpace, usize) -> Result<T>) {
    for n in LENGTHS {
        let closure = format!("{:?}", run(&space(None, Vectorize::Never), n));
        for isa in Isa::available() {
            let vectors = format!("{:?}", run(&space(Some(isa), Vectorize::Always), n));
            assert_eq!(vectors, closure, "for {n} indices, with {isa:?}");
        }
    }
}

/// Seeded numbers in `0..scale`.
fn noise<T: Num, const R: usize>(
    space: &AnySpace,
    extents: [usize; R],
    scale: f64,
) -> Result<View<T, R, AnyMemory>> {
    let unit =
        |k: usize| ((k as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64 / (1_u64 << 53) as f64;
    let values: Vec<_> =
        (0..extents.iter().product()).map(|k: usize| T::from_f64(scale * unit(k * k))).collect();
    View::from_slice(space, "noise", extents, &values)
}

fn deposit<T: Real + AtomicNum>(space: &AnySpace, n: usize) -> Result<Vec<T>> {
    let node = noise::<u32, 2>(space, [n, 2], 4.0)?;
    let weight = noise::<T, 1>(space, [n], 1e3)?;
    let mut sums = View::<T, 2, _>::zeros(space, "sums", [5, 3])?;
    let shared = sums.atomic();
    let add = kernel!(|i| {
        for d in 0..3 {
            shared.fetch_add([node[[i, 0]] as usize, d], weight[i]);
            shared.fetch_add([node[[i, 1]] as usize, d], weight[i].sqrt());
        }
        shared.fetch_add([4, 0], weight[i]);
        shared.fetch_add([4, node[[i, 0]] as usize % 3], weight[i].recip());
        shared.fetch_add([4, 1], weight[i].cbrt());
    });
    space.parallel_for("deposit", 0..n, add)?;
    sums.to_vec()
}

#[test]
fn one_thread_adds_in_the_order_of_its_indices() {
    agree(deposit::<f32>);
    agree(deposit::<f64>);
}

#[test]
fn an_addition_whose_result_is_dropped_keeps_its_place() {
    agree(|space, n| {
        let mut counter = View::<u32, 1, _>::zeros(space, "counter", [1])?;
        let mut tickets = View::zeros(space, "tickets", [n])?;
        let shared = counter.atomic();
        let draw = kernel!(|i| {
            tickets[i] = shared.fetch_add(0, 1);
            shared.fetch_add(0, 2);
        });
        space.parallel_for("draw", 0..n, draw)?;
        tickets.to_vec()
    });
}

#[test]
fn copies_of_a_handle_share_one_order() {
    agree(|space, n| {
        let mut sum = View::<f32, 1, _>::zeros(space, "sum", [1])?;
        let weight = noise::<f32, 1>(space, [n], 1e3)?;
        let [first, second] = [sum.atomic(); 2];
        let add = kernel!(|i| {
            if weight[i] > 300.0 {
                first.fetch_add(0, weight[i]);
            }
            second.fetch_add(0, weight[i].sqrt());
        });
        space.parallel_for("add", 0..n, add)?;
        sum.to_vec()
    });
}

/// Math functions of each other, of what is the same in each lane, under a branch, and around a call for a large angle.
#[device]
fn formulas<T: Real>(x: T, same: T) -> [T; 6] {
    let (mut sum, early) = (x.atan(), (x - same).ln());
    for _ in 0..x.cast::<u32>() % 3 {
        sum += (sum * same).tanh() + x.cbrt();
    }
    let angle = if x > same { x.exp().sin() } else { same.atan2(-x) };
    [sum, early.exp_m1(), angle, x.powf(same) + same.powf(-x), (x.exp() + early).tan(), x.gamma() % same]
}

fn math<T: Real>(space: &AnySpace, n: usize) -> Result<Vec<[T; 6]>> {
    let x = noise::<T, 2>(space, [n, 3], 60.0)?;
    let same = T::from_f64(2.5);
    let mut results = View::zeros(space, "results", [n, 3])?;
    let mut columns = [(); 3].map(|()| View::zeros(space, "column", [n]).unwrap());
    let [first, second, third] = &mut columns;
    // Kernels on neighbouring lines get different numbers of lanes.
    space.parallel_for("first", 0..n, kernel!(|i| first[i] = formulas(x[[i, 0]], same)))?;
    space.parallel_for("second", 0..n, kernel!(|i| second[i] = formulas(x[[i, 1]], same)))?;
    space.parallel_for("third", 0..n, kernel!(|i| third[i] = formulas(x[[i, 2]], same)))?;
    space.parallel_for(
        "rows",
        [0..n, 0..3],
        kernel!(|[i, j]| results[[i, j]] = formulas(x[[i, j]], same)),
    )?;
    Ok([first.to_vec()?, second.to_vec()?, third.to_vec()?, results.to_vec()?].concat())
}

#[test]
fn math_functions_have_the_same_bits_at_each_width() {
    agree(math::<f32>);
    agree(math::<f64>);
}

#[test]
fn constant_divisors_give_exact_quotients() {
    const EDGES: [u32; 8] = [0, 1, 254, 255, 0x7fff_ffff, 0x8000_0000, u32::MAX - 1, u32::MAX];
    agree(|space, n| {
        let bits = noise::<u32, 1>(space, [n], 4.29e9)?;
        let mut results = View::zeros(space, "results", [n])?;
        let divide = kernel!(|i| {
            let a = if i < 8 { EDGES[i] } else { bits[i] };
            let b = a as i32;
            let narrow = (a as u8 / 7, a as i8 / 4, a as i16 % 1000);
            results[i] = (
                [a / 3, a / 7, a % 255, a / 0x8000_0001, a / u32::MAX],
                [b / 2, b % 7, b / 64, b / i32::MAX],
                narrow,
            );
        });
        space.parallel_for("divide", 0..n, divide)?;
        results.to_vec()
    });
}

fn rows<T: Real, const N: usize>(space: &AnySpace, n: usize) -> Result<Vec<T>> {
    let table = noise::<T, 2>(space, [n, N], 1.0)?;
    let place = noise::<u32, 2>(space, [n, 5], n as f64)?;
    let mut picked = View::<T, 2, _>::zeros(space, "picked", [n, N])?;
    let gather = kernel!(|i| {
        for d in 0..N {
            let far = if i % 3 == 0 { table[[place[[i, 4]] as usize, d]] } else { T::ZERO };
            picked[[i, d]] = table[[place[[i, 1]] as usize, d]] - table[[i, N - 1 - d]] + far;
        }
    });
    space.parallel_for("rows", 0..n, gather)?;
    picked.to_vec()
}

#[test]
fn short_rows_are_gathered_whole() {
    agree(rows::<f32, 3>);
    agree(rows::<f32, 7>);
    agree(rows::<f64, 3>);
}

#[test]
fn floats_keep_their_edges() {
    const EDGES: [f64; 12] =
        [0.0, -0.0, 0.5, -0.5, -7.9, 3e9, -3e9, 1e17, 1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    agree(|space, n| {
        let mut results = View::zeros(space, "results", [n])?;
        let edges = kernel!(|i| {
            let (a, b) = (EDGES[i % 12], EDGES[i / 12 % 12]);
            let whole = [
                a as usize as f64,
                a as i64 as f64,
                (a as f32 as u64 as f32) as f64,
                (a as f32 as i64 as f32) as f64,
            ];
            results[i] =
                (whole, [a.min(b.abs()), a.abs().min(b), a.max(b.abs()), a.abs().max(b), a.min(b), a.max(b)]);
        });
        space.parallel_for("edges", 0..n, edges)?;
        results.to_vec()
    });
}

#[test]
fn the_first_fault_is_the_one_reported() {
    agree(|space, n| {
        let table = noise::<f64, 1>(space, [100], 1.0)?;
        let place = noise::<u32, 1>(space, [n], 104.0)?;
        let mut sums = View::<f64, 1, _>::zeros(space, "sums", [n])?;
        let walk = kernel!(|i| {
            for k in 0..place[i] % 5 {
                sums[i] += table[place[i] + k].exp() / (1000 / (i as i32 - 30)) as f64;
            }
        });
        space.parallel_for("walk", 0..n, walk)?;
        sums.to_vec()
    });
}

#[test]
fn a_loop_that_only_leaves_an_outer_one_still_does() {
    agree(|space, n| {
        let stops = noise::<u32, 1>(space, [n], 6.0)?;
        let mut rounds = View::<u32, 1, _>::zeros(space, "rounds", [n])?;
        #[allow(clippy::never_loop)]
        let leave = kernel!(|i| {
            'outer: for k in 0..4 {
                if k == stops[i] {
                    loop {
                        break 'outer;
                    }
                }
                rounds[i] += 1;
            }
        });
        space.parallel_for("leave", 0..n, leave)?;
        let rounds = rounds.to_vec()?;
        assert_eq!(rounds, Vec::from_iter(stops.to_vec()?.into_iter().map(|stop| stop.min(4))));
        Ok(rounds)
    });
}

/// The kernel runs long enough for each of its forms to be timed in turn.
#[test]
fn a_trial_changes_no_bit() -> Result<()> {
    let [tried, plain] = [Vectorize::Auto, Vectorize::Never].map(|mode| -> Result<_> {
        let space = space(None, mode);
        let mut x = noise::<f32, 2>(&space, [301, 67], 3.0)?;
        let mut totals = Vec::new();
        for _ in 0..150 {
            space.parallel_for("step", [0..301, 0..67], kernel!(|[j, i]| x[[j, i]] += x[[j, i]].sin()))?;
            totals.push(space.parallel_reduce(
                "sum",
                [0..301, 0..67],
                Sum,
                kernel!(|[j, i]| x[[j, i]].ln_1p()),
            )?);
        }
        Ok((totals, x.to_vec()?))
    });
    assert!(tried? == plain?);
    Ok(())
}

const PRINTING_LINE: u32 = line!() + 9;

#[test]
#[ignore = "the report's test runs it"]
fn reported_kernels() -> Result<()> {
    let space = Serial::new();
    let mut x = View::<f64, 1, _>::zeros(&space, "x", [100])?;
    space.parallel_for("smooth", 0..100, kernel!(|i| x[i] = x[i].cos()))?;
    #[rustfmt::skip]
    let noisy = kernel!(|i| if x[i] < 0.0 { println!("{i}") });
    space.parallel_for("noisy", 0..100, noisy)
}

#[test]
fn the_report_names_the_line_that_prevents_vectors() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--ignored", "reported_kernels"])
        .env("EINKORN_VECTOR_REPORT", "1")
        .env("EINKORN_VECTORIZE", "always");
    let report = String::from_utf8(command.output().unwrap().stderr).unwrap();
    let [smooth, noisy] = report.lines().collect::<Vec<_>>()[..] else { panic!("{report}") };
    let outcome = if Isa::available().contains(&Isa::Avx2) { ") is vectorised: " } else { "needs AVX2" };
    assert!(
        smooth.starts_with("einkorn: kernel `smooth` (tests/vectors.rs:") && smooth.contains(outcome),
        "{smooth}"
    );
    assert!(
        noisy.contains(&format!("is not vectorised: at tests/vectors.rs:{PRINTING_LINE}, it prints")),
        "{noisy}"
    );
}
