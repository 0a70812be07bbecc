//! A fault that nothing waits for, a `fork`, a panic on a worker, and many queues.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use einkorn::prelude::*;
use einkorn::{Error, Result};

use crate::{Outcome, allocations, backends, child, printed};

/// Launches a kernel that faults, and ends in this way without a wait.
pub fn neglect(space: &AnySpace, ending: &str) -> Result<()> {
    let queue = space.new_queue()?;
    let masses = View::from_slice(&queue, "masses", [2], &[1, -2])?;
    queue.parallel_for("validate", 0..2, kernel!(|i| assert!(masses[i] > 0, "a mass is negative")))?;
    match ending {
        "exit" => std::process::exit(0),
        "leak" => std::mem::forget((queue, masses)),
        _ => drop((queue, masses)),
    }
    Ok(())
}

pub fn a_fault_that_nothing_waits_for_fails_the_program() -> Outcome {
    for backend in backends() {
        for ending in ["drop", "exit", "leak"] {
            let output = child(&format!("neglect:{ending}"), &backend).output()?;
            let said = String::from_utf8_lossy(&output.stderr);
            let is_named = said.contains("validate") && said.contains("a mass is negative");
            assert!(
                matches!(output.status.code(), Some(1 | 101)) && is_named,
                "{ending} on {backend}: {output:?}"
            );
        }
    }
    Ok(())
}

pub fn fork(space: &AnySpace) -> Result<()> {
    let x = View::from_elem(space, "x", [100_000], 1_u32)?;
    let sum = |space: &AnySpace| space.parallel_reduce("sum", 0..x.len(), Sum, kernel!(|i| x[i]));
    sum(space)?;
    // SAFETY: the child uses only einkorn, which is what this tests, and ends within ten seconds.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it only sets a timer.
        unsafe { libc::alarm(10) };
        let reopened = einkorn::open(&space.info().backend).and_then(|space| space.fence());
        for outcome in [sum(space).map(|sum| assert_eq!(sum, 100_000)), x.read(0).map(drop), reopened] {
            match outcome {
                Ok(()) => print!("works "),
                Err(Error::Unavailable { reason, .. }) if reason.contains("forked") => print!("refused "),
                Err(other) => return Err(other),
            }
        }
        println!();
        return Ok(());
    }
    let mut status = -1;
    // SAFETY: `status` is a place for one.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    println!("{status} {}", sum(space)?);
    Ok(())
}

pub fn the_child_of_a_fork_gets_an_answer_or_an_error() -> Outcome {
    // To open a device by its name starts no other.
    for (backend, word) in [("serial", "works "), ("rayon", "works "), ("opencl", "refused ")] {
        assert_eq!(printed(child("fork", backend).output()?), format!("{}\n0 100000\n", word.repeat(3)));
    }
    Ok(())
}

/// Whether a thread but the main one has formatted a `Code`.
static HAS_MET_A_WORKER: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Element)]
struct Code(usize);

impl std::fmt::Debug for Code {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if std::thread::current().name() != Some("main") {
            HAS_MET_A_WORKER.store(true, SeqCst);
            std::panic::resume_unwind(Box::new("no such code"));
        }
        while !HAS_MET_A_WORKER.load(SeqCst) {
            std::thread::yield_now();
        }
        Ok(())
    }
}

pub fn panic_in_debug() -> Result<()> {
    let space = Rayon::with_threads(2)?;
    let n = 1 << 22;
    let report = kernel!(|i| {
        if i % (1 << 16) == 0 {
            println!("{:?}", Code(i));
        }
    });
    let panic = catch_unwind(AssertUnwindSafe(|| space.parallel_for("report", 0..n, report)));
    let message = panic.err().and_then(|payload| payload.downcast::<&str>().ok());
    println!("{message:?} {}", space.parallel_reduce("count", 0..n, Sum, kernel!(|i| i % 2))?);
    Ok(())
}

pub fn a_panic_in_debug_reaches_the_caller() -> Outcome {
    assert_eq!(printed(child("panic in debug", "serial").output()?).trim(), "Some(\"no such code\") 2097152");
    Ok(())
}

/// Prints the bytes that a thousand more queues leave behind.
pub fn drop_queues(space: &AnySpace) -> Result<()> {
    let (from, mut to) = (View::from_elem(space, "from", [4], 5_u8)?, View::zeros(space, "to", [4])?);
    let mut live = [0; 2];
    for bytes in &mut live {
        for round in 0..1000 {
            let queue = space.new_queue()?;
            to.copy_on(&queue, &from)?;
            if round % 2 == 0 {
                queue.fence()?;
            }
        }
        assert_eq!(to.read(3)?, 5);
        *bytes = allocations::live_bytes();
    }
    println!("{}", (live[1] - live[0]).max(0));
    Ok(())
}

pub fn dropped_queues_are_freed() -> Outcome {
    for backend in backends() {
        assert_eq!(printed(child("queues", &backend).output()?), "0\n", "on {backend}");
    }
    Ok(())
}
