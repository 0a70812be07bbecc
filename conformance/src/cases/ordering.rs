//! Asynchrony: launches run in order, and memory outlives the work on it.

use std::panic::resume_unwind;

use einkorn::prelude::*;
use einkorn::{Error, Result};

use crate::support::{another_queue, vector};

const ROUNDS: u32 = 20_000;

/// Slow enough to be still running when its launch returns.
#[device]
fn churn(mut x: u32, rounds: u32) -> u32 {
    for _ in 0..rounds {
        x = (x ^ x >> 7) * 31 + 1;
    }
    x
}

fn slow_copy<E: ExecutionSpace>(
    space: &E,
    x: &View<u32, 1, E::Memory>,
    y: &mut View<u32, 1, E::Memory>,
) -> Result<()> {
    let rounds = ROUNDS;
    // The load comes last, so a buffer that was reused too soon shows.
    space.parallel_for("slow", 0..x.len(), kernel!(|i| y[i] = x[churn(i as u32, rounds) as usize % x.len()]))
}

fn launches_run_in_order<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut y = vector(space, "y", &[0_u64; 300])?;
    for step in 0..200 {
        space.parallel_for("step", 0..300, kernel!(|i| y[i] = y[i] * 3 + step))?;
    }
    assert_eq!(y.to_vec()?, [(0..200).fold(0_u64, |y, step| y.wrapping_mul(3).wrapping_add(step)); 300]);
    Ok(())
}

fn a_mirror_waits_for_a_slow_kernel<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (x, mut y) = (vector(space, "x", &[7; 256])?, vector(space, "y", &[0; 256])?);
    slow_copy(space, &x, &mut y)?;
    assert_eq!(y.mirror_view()?.to_vec()?, [7; 256]);
    Ok(())
}

fn a_dropped_input_outlives_its_reader<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (first, second) = (another_queue(space)?, another_queue(space)?);
    for reader in [&first, &second] {
        let (x, mut y) = (vector(&first, "x", &[7; 256])?, vector(reader, "y", &[0; 256])?);
        slow_copy(reader, &x, &mut y)?;
        drop(x);
        let _reuse = [vector(&second, "reuse", &[9_u32; 256])?, vector(&first, "reuse", &[9; 256])?];
        assert_eq!(y.to_vec()?, [7; 256]);
    }
    Ok(())
}

fn a_second_queue_waits_for_a_views_own<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (first, second) = (another_queue(space)?, another_queue(space)?);
    let (x, mut y, mut z) =
        (vector(&first, "x", &[7; 256])?, vector(&first, "y", &[0; 256])?, vector(&first, "z", &[0; 256])?);
    slow_copy(&first, &x, &mut y)?;
    slow_copy(&second, &y, &mut z)?;
    drop((first, second));
    assert_eq!(z.to_vec()?, [7; 256]);
    Ok(())
}

fn a_fence_waits_for_transfers<E: ExecutionSpace>(space: &E) -> Result<()> {
    let n = 1 << 22;
    let second = another_queue(space)?;
    let (x, mut y) = (vector(space, "x", &vec![7_u8; n])?, vector(space, "y", &vec![1; n])?);
    let mut last = vector(&second, "last", &[0; 2])?;
    y.copy_from(&x)?;
    y.subview_mut(..n - 1)?.fill(0)?;
    space.fence()?;
    last.copy_from(&y.subview(n - 2..)?)?;
    assert_eq!(last.to_vec()?, [0, 7], "as a second queue finds a copy and a fill after the fence");
    Ok(())
}

fn a_view_of_other_memory_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let own = another_queue(space)?;
    let host = einkorn::open("serial")?;
    for (maker, user) in [(&own, &host), (&host, &own)] {
        let (x, mut y) = (vector(maker, "foreign", &[7])?, vector(user, "y", &[0])?);
        match slow_copy(user, &x, &mut y) {
            Err(Error::Unreachable { label, .. }) => {
                assert_eq!((label.as_str(), !space.info().is_host()), ("foreign", true))
            }
            other => assert_eq!((other.and_then(|()| y.to_vec())?, space.info().memory), (vec![7], None)),
        }
    }
    Ok(())
}

fn several_threads_submit_to_one_space<E: ExecutionSpace>(space: &E) -> Result<()> {
    let work = |factor: usize| -> Result<()> {
        let n = 3000 + factor;
        let mut y = View::<usize, 1, _>::zeros(space, "y", [n])?;
        for _ in 0..10 {
            space.parallel_for("fill", 0..n, kernel!(|i| y[i] = factor))?;
            assert_eq!(
                space.parallel_scan("scan", 0..n, Sum, kernel!(|i| y[i], |i, before| y[i] = before))?,
                factor * n
            );
            assert_eq!(space.parallel_reduce("sum", 0..n, Sum, kernel!(|i| y[i]))?, factor * n * (n - 1) / 2);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|factor| scope.spawn(move || work(factor)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

crate::cases![
    launches_run_in_order,
    a_mirror_waits_for_a_slow_kernel,
    a_dropped_input_outlives_its_reader,
    a_second_queue_waits_for_a_views_own,
    a_fence_waits_for_transfers,
    a_view_of_other_memory_is_refused,
    several_threads_submit_to_one_space,
];
