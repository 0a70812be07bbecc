//! A fault ends long work soon, and reaches the thread that caused it.

use einkorn::prelude::*;
use einkorn::{Error, FaultKind, Result};

use crate::support::{fault, vector};

#[track_caller]
pub(super) fn assert_is_marked(kind: FaultKind) {
    assert_eq!(kind, FaultKind::Assertion { message: "marked".to_owned() });
}

/// Faults at one number.
#[device]
pub(super) fn visit<M: MemorySpace>(table: &View<u32, 1, M>, at: usize, marked: usize) -> u32 {
    assert!(at != marked, "marked");
    table[at % 8]
}

fn a_huge_nested_range_stops<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[1_u32; 8])?;
    let n = 1_usize << 60;
    for form in 0..4 {
        let search = kernel!(|team: Team| match form {
            0 => team.parallel_for(0..n, |j| {
                visit(&table, j, 3);
            }),
            1 => {
                team.parallel_reduce([0..3, 0..n], Sum, |[_, k]| visit(&table, k, 3) as f32);
            }
            2 => {
                team.parallel_scan(0..n, Sum, |j| visit(&table, j, 3), |_, _| {});
            }
            _ => team.parallel_groups(0..n, 2, |j, group| {
                group.parallel_reduce(0..2, Sum, |k| visit(&table, 2 * j + k, 3));
            }),
        });
        assert_is_marked(fault(space, space.parallel_for("search", Teams::new(1), search)).kind);
    }
    Ok(())
}

/// The first index faults once the others are in loops that never end. Where indices share a vector or a wave, it faults in its loop.
fn an_endless_loop_stops<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[2_u32; 8])?;
    let search = kernel!(|i| {
        let (mut at, mut sum) = (0, 0);
        while sum != 1 {
            sum += visit(&table, at, if i == 0 { 300_000 } else { usize::MAX });
            at += 1;
        }
        sum
    });
    assert_is_marked(fault(space, space.parallel_reduce("search", 0..4096, Sum, search).map(drop)).kind);
    Ok(())
}

fn no_queue_loops_on_what_a_fault_left<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[8_u32; 8])?;
    let queues = [space.new_queue()?, space.new_queue()?];
    let mut seeds = View::zeros(space, "seeds", [8])?;
    let mut copies = View::zeros(space, "copies", [8])?;
    let mut steps = View::<u32, 1, _>::zeros(space, "steps", [8])?;
    let mut run = |marked: usize| {
        space.parallel_for("seed", 0..8, kernel!(|i| seeds[i] = visit(&table, i, marked)))?;
        copies.copy_on(&queues[0], &seeds)?;
        let halve = kernel!(|i| {
            let mut n = copies[i];
            while n != 1 {
                n /= 2;
                steps[i] += 1;
            }
        });
        queues[1].parallel_for("halve", 0..8, halve)?;
        steps.to_vec()
    };
    assert!(matches!(run(5), Err(Error::Fault(fault)) if fault.to_string().starts_with("kernel `seed`")));
    assert_eq!(run(8)?, [3; 8], "the fault is reported once");
    Ok(())
}

fn another_threads_wait_leaves_the_fault<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[7_u32; 8])?;
    let mut y = View::zeros(space, "y", [8])?;
    for marked in [5, 8] {
        let launched = space.parallel_for("own", 0..8, kernel!(|i| y[i] = visit(&table, i, marked)));
        let other = std::thread::scope(|scope| scope.spawn(|| space.fence()).join().expect("a wait"));
        match launched.and_then(|()| y.to_vec()) {
            Err(Error::Fault(fault)) if marked == 5 => assert_is_marked(fault.kind),
            own => assert_eq!((own, other, marked), (Ok(vec![7; 8]), Ok(()), 8)),
        }
    }
    Ok(())
}

fn each_queues_fault_is_left<E: ExecutionSpace>(space: &E) -> Result<()> {
    let table = vector(space, "table", &[7_u32; 8])?;
    let queues = [space.new_queue()?, space.new_queue()?];
    let mut launched = Vec::new();
    for (marked, queue) in queues.iter().enumerate() {
        let mut y = View::zeros(queue, "y", [8])?;
        let outcome = queue.parallel_for(
            ["first", "second"][marked],
            0..8,
            kernel!(|i| y[i] = visit(&table, i, marked)),
        );
        launched.push(outcome.map(|()| y));
    }
    std::thread::scope(|scope| scope.spawn(|| queues.each_ref().map(E::fence)).join().map(drop))
        .expect("a wait");
    for (y, label) in launched.into_iter().zip(["`first`", "`second`"]).rev() {
        let read = y.and_then(|y| y.to_vec());
        assert!(read.as_ref().is_err_and(|error| error.to_string().contains(label)), "{label}: {read:?}");
    }
    Ok(())
}

crate::cases![
    each_queues_fault_is_left,
    a_huge_nested_range_stops,
    an_endless_loop_stops,
    no_queue_loops_on_what_a_fault_left,
    another_threads_wait_leaves_the_fault,
];
