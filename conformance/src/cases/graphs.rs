//! Graphs give what their launches give, and CUDA and HIP do replay them.

use einkorn::prelude::*;
use einkorn::{Graph, Result};

use crate::support::{fault, vector};

crate::cases![
    a_graph_is_instantiated_once_and_repeats,
    a_run_that_differs_gives_its_own_answer,
    a_graph_runs_on_another_queue_and_within_another,
    a_fault_in_a_replay_names_its_kernel,
];

/// Checks the graphs that were built and the replays, where einkorn's own drivers make any.
#[track_caller]
fn assert_tally(space: &impl ExecutionSpace, graph: &Graph, expected: (usize, usize)) {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let native = ["cuda:", "hip:"].iter().any(|name| space.info().backend.starts_with(name));
    let tally = (graph.instantiations(), graph.replays());
    if tally != (0, 0)
        || (native && !is_set("EINKORN_PROFILE") && !is_set("EINKORN_CHECK") && !is_set("KOKKOS_TOOLS_LIBS"))
    {
        assert_eq!(tally, expected, "for the instantiations and the replays");
    }
}

/// Its operand has padding, whose bytes must not make two runs differ.
fn affine<E: ExecutionSpace>(space: &E, x: &mut View<u32, 1, E::Memory>, by: (u8, u32)) -> Result<()> {
    space.parallel_for("affine", 0..x.len(), kernel!(|i| x[i] = u32::from(by.0) * x[i] + by.1))
}

fn a_graph_is_instantiated_once_and_repeats<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut empty = Graph::new();
    assert_eq!([empty.run(space, || Ok(1))?, empty.run(space, || Ok(2))?], [1, 2]);

    const N: usize = 20_000;
    let zeros = |label| View::<u32, 1, _>::zeros(space, label, [N]);
    let mut root = zeros("root")?;
    let mut left = zeros("left")?;
    let mut right = zeros("right")?;
    let mut totals = View::<u32, 1, _>::zeros(space, "totals", [3])?;
    let mut graph = Graph::new();
    for round in 1..=6_u32 {
        totals.fill(7)?;
        // Two branches and a join, with each kind of work.
        let mut step = || {
            affine(space, &mut root, (1, 1))?;
            left.copy_from(&root)?;
            right.fill(2)?;
            let prefixes = kernel!(|i| left[i], |i, before| left[i] = before);
            space.parallel_scan_into("prefixes", 0..N, Sum, &mut totals.subview_mut(0)?, prefixes)?;
            affine(space, &mut right, (3, 1))?;
            for (place, len) in [(1, N), (2, 0)] {
                let join = kernel!(|i| left[i] + right[i]);
                space.parallel_reduce_into("join", 0..len, Min, &mut totals.subview_mut(place)?, join)?;
            }
            Ok(())
        };
        // The queue allocates in the first round. One in the middle is no graph's either.
        if matches!(round, 1 | 4) { step() } else { graph.run(space, step) }?;
        assert_eq!(totals.to_vec()?, [round * N as u32, 7, u32::MAX], "in round {round}");
        assert!(left.to_vec()?.into_iter().eq((0..N as u32).map(|i| round * i)), "in round {round}");
    }
    assert_tally(space, &graph, (1, 3));
    Ok(())
}

fn a_run_that_differs_gives_its_own_answer<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (mut x, mut y) = (vector(space, "x", &[1_u32])?, vector(space, "y", &[2_u32])?);
    let mut graph = Graph::new();
    let mut expected = [1, 2];
    for added in [1, 1, 1, 1, 1, 1, 2, 3] {
        graph
            .run(space, || affine(space, &mut x, (2, 0)).and_then(|()| affine(space, &mut x, (1, added))))?;
        (x, y, expected) = (y, x, [expected[1], 2 * expected[0] + added]);
    }
    assert_eq!([x.read(0)?, y.read(0)?], expected);
    assert_tally(space, &graph, (2, 4));

    // A read, a view that is dropped, and an error each see the work before them.
    for _ in 0..3 {
        let stopped = graph.run(space, || {
            x.fill(5)?;
            affine(space, &mut x, (2, 0))?;
            assert_eq!(x.read(0)?, 10);
            let mut brief = View::from_elem(space, "brief", [1], 3)?;
            affine(space, &mut brief, (2, 1))?;
            x.copy_from(&brief)?;
            drop(brief);
            affine(space, &mut x, (1, 1))?;
            x.subview(5..).map(drop)
        });
        assert!(stopped.is_err());
        assert_eq!(x.read(0)?, 8);
    }
    Ok(())
}

fn a_graph_runs_on_another_queue_and_within_another<E: ExecutionSpace>(space: &E) -> Result<()> {
    let other = space.new_queue()?;
    let mut x = vector(space, "x", &[0_u32; 500])?;
    let mut graph = Graph::new();
    let mut inner = Graph::new();
    for queue in [space, space, space, &other, space, &other, &other] {
        graph.run(queue, || {
            affine(queue, &mut x, (2, 0))?;
            inner.run(queue, || affine(queue, &mut x, (1, 1)))
        })?;
    }
    assert_eq!(x.to_vec()?, [127; 500]);
    assert_tally(space, &graph, (1, 2));
    Ok(())
}

fn a_fault_in_a_replay_names_its_kernel<E: ExecutionSpace>(space: &E) -> Result<()> {
    let mut at = vector(space, "at", &[0_u32])?;
    let table = vector(space, "table", &[4_u32, 5, 6])?;
    let mut graph = Graph::new();
    let mut found = vector(space, "found", &[0_u32])?;
    let mut step = |at: &mut View<u32, 1, E::Memory>| {
        graph.run(space, || {
            space.parallel_for("look up", 0..1, kernel!(|i| found[i] = table[at[i]]))?;
            affine(space, at, (1, 1))
        })
    };
    (0..3).try_for_each(|_| step(&mut at))?;
    let message = fault(space, step(&mut at)).to_string();
    assert!(message.contains("kernel `look up`: index [3] is out of bounds for `table`"), "{message}");
    at.fill(1)?;
    step(&mut at)?;
    assert_eq!(found.read(0)?, 5);
    assert_tally(space, &graph, (1, 4));
    Ok(())
}
