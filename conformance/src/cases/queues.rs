//! Several queues, events, pinned and unified memory, and totals that stay on the device.

use einkorn::prelude::*;
use einkorn::{Error, Result};

use crate::support::vector;

const N: usize = 64;
const ROUNDS: u32 = 20_000;

/// Takes long enough that the host gets ahead of it.
#[device]
fn churn(mut x: u32, rounds: u32) -> u32 {
    for _ in 0..rounds {
        x = (x ^ (x >> 7)).wrapping_mul(0x9e37_79b9).wrapping_add(1);
    }
    x
}

fn slowly<E: ExecutionSpace>(
    space: &E,
    to: &mut View<u32, 1, E::Memory>,
    from: &View<u32, 1, E::Memory>,
) -> Result<()> {
    let rounds = ROUNDS;
    space.parallel_for("churn", 0..to.len(), kernel!(|i| to[i] = churn(from[i], rounds)))
}

fn ramp(first: usize) -> Vec<u32> {
    (first..first + N).map(|k| k as u32).collect()
}

fn churned(values: &[u32]) -> Vec<u32> {
    values.iter().map(|&value| churn(value, ROUNDS)).collect()
}

fn a_view_orders_the_queues_that_use_it<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (second, third) = (space.new_queue()?, space.new_queue()?);
    let mut x = vector(space, "x", &ramp(0))?;
    let (mut y, mut z) = (View::zeros(space, "y", [N])?, View::zeros(&third, "z", [N])?);
    for round in 0..3 {
        slowly(&second, &mut y, &x)?;
        x.copy_from(&ViewRef::new("next", [N], &ramp(round + 1))?)?;
        slowly(&third, &mut z, &y)?;
        y.fill(7)?;
        assert_eq!(z.to_vec()?, churned(&churned(&ramp(round))), "a read before a write, in round {round}");
        slowly(&second, &mut z, &x)?;
        z.subview_mut(..1)?.copy_on(space, &y.subview(..1)?)?;
        assert_eq!(z.to_vec()?[..2], [7, churn(round as u32 + 2, ROUNDS)], "two writes, in round {round}");
    }
    Ok(())
}

fn a_dropped_input_outlives_its_reader_on_another_queue<E: ExecutionSpace>(space: &E) -> Result<()> {
    let other = space.new_queue()?;
    let mut y = View::zeros(&other, "y", [N])?;
    for round in 0..3 {
        slowly(&other, &mut y, &vector(space, "x", &ramp(round))?)?;
        let usurper = View::from_elem(space, "usurper", [N], u32::MAX)?;
        assert_eq!(usurper.read(0)?, u32::MAX);
        assert_eq!(y.to_vec()?, churned(&ramp(round)), "in round {round}");
    }
    Ok(())
}

fn an_event_marks_the_work_before_it<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (first, second) = (space.new_queue()?, space.new_queue()?);
    let (x, mut y) = (vector(&first, "x", &ramp(0))?, View::zeros(&first, "y", [N])?);
    slowly(&first, &mut y, &x)?;
    let event = first.record()?;
    second.wait_for(&event)?;
    second.fence()?;
    assert!(event.is_complete()?, "after a wait for a queue that waited for it");

    slowly(&first, &mut y, &x)?;
    let event = first.record()?;
    Serial::new().wait_for(&event)?;
    assert!(event.is_complete()?, "after a host space waited for it");

    slowly(&first, &mut y, &x)?;
    let event = first.record()?;
    first.wait_for(&event)?;
    first.wait_for(&Serial::new().record()?)?;
    drop((first, second, x, y));
    event.wait()?;
    assert!(event.is_complete()?, "after its space has gone");
    Ok(())
}

fn a_fault_follows_its_data_to_other_queues<E: ExecutionSpace>(space: &E) -> Result<()> {
    let short = vector(space, "short", &[1_u32])?;
    let whole = vector(space, "whole", &ramp(0))?;
    let (mut y, mut z) = (View::zeros(space, "y", [N])?, View::zeros(space, "z", [N])?);
    for way in ["read", "fence", "event", "dropped"] {
        let (first, second) = (space.new_queue()?, space.new_queue()?);
        let outcome = slowly(&first, &mut y, &short).and_then(|()| {
            slowly(&second, &mut z, &y)?;
            match way {
                "read" => z.to_vec().map(drop),
                "fence" => second.fence(),
                "event" => second.record()?.wait(),
                _ => {
                    drop((first, second));
                    z.to_vec().map(drop)
                }
            }
        });
        assert!(
            matches!(&outcome, Err(Error::Fault(fault)) if fault.to_string().contains("`short`")),
            "by {way}: {outcome:?}"
        );
        slowly(space, &mut y, &whole)?;
        assert_eq!(y.to_vec()?, churned(&ramp(0)), "the fault by {way} is reported once");
    }
    Ok(())
}

fn memory_that_a_device_lacks_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (pinned, unified) =
        (View::<u8, 1, _>::pinned(space, "x", [1]), View::<u8, 1, _>::unified(space, "x", [1]));
    for (made, claimed) in
        [(pinned.map(drop), space.info().pinned_memory), (unified.map(drop), space.info().unified_memory)]
    {
        assert!(
            matches!((claimed, &made), (true, Ok(())) | (false, Err(Error::Unsupported { .. }))),
            "{claimed}: {made:?}"
        );
    }
    let own = View::<u8, 1, _>::zeros(space, "own", [1])?;
    assert_eq!(own.on_host().is_ok(), own.as_host().is_ok(), "the host cannot reach a device's own memory");
    Ok(())
}

fn batches_stream_through_pinned_memory<E: ExecutionSpace>(space: &E) -> Result<()> {
    let uploads = space.new_queue()?;
    let downloads = space.new_queue()?;
    let slot = || -> Result<_> {
        let sent = View::pinned(space, "sent", [N])?;
        let received = View::pinned(space, "received", [N])?;
        Ok((sent, View::zeros(space, "x", [N])?, View::zeros(space, "y", [N])?, received))
    };
    let mut slots = [slot()?, slot()?];
    for batch in 0..8 {
        let (sent, x, y, received) = &mut slots[batch % 2];
        sent.on_host_mut()?.as_mut_slice()?.copy_from_slice(&ramp(batch));
        x.copy_on(&uploads, sent)?;
        sent.on_host_mut()?.fill(0)?;
        slowly(space, y, x)?;
        let expected = batch.checked_sub(2).map_or(vec![0; N], |earlier| churned(&ramp(earlier)));
        assert_eq!(received.on_host()?.as_slice()?, expected, "before batch {batch}");
        received.copy_on(&downloads, y)?;
    }
    assert_eq!(slots[1].3.to_vec()?, churned(&ramp(7)));
    Ok(())
}

fn pinned_views_copy_in_any_shape<E: ExecutionSpace>(space: &E) -> Result<()> {
    for shape in [Shape::left([2, 3]), Shape::right([2, 3]), Shape::strided([2, 3], [8, 2])] {
        let mut pinned = View::<u8, 2, _>::pinned(space, "pinned", shape)?;
        let mut x = View::from_slice(space, "x", [2, 3], &[1, 2, 3, 4, 5, 6])?;
        pinned.copy_from(&x)?;
        pinned.write([0, 1], 9)?;
        x.subview_mut((1, 1..))?.copy_from(&pinned.subview((0, 1..))?)?;
        pinned.resize([3, 2])?;
        assert_eq!(x.to_vec()?, [1, 2, 3, 4, 9, 3], "for {shape:?}");
        assert_eq!(pinned.on_host()?.to_vec()?, [1, 9, 4, 5, 0, 0], "for {shape:?}");
    }
    let mut none = View::<u8, 1, _>::pinned(space, "none", [0])?;
    none.copy_from(&View::zeros(space, "empty", [0])?)?;
    assert!(none.on_host()?.is_empty());
    Ok(())
}

fn the_host_waits_before_it_touches_unified_memory<E: ExecutionSpace>(space: &E) -> Result<()> {
    let (mut x, mut y) = (View::unified(space, "x", [N])?, View::unified(space, "y", [N])?);
    assert_eq!(y.on_host()?.as_slice()?, [0; N]);
    for (round, queue) in [space.clone(), space.clone(), space.new_queue()?, space.clone()].iter().enumerate()
    {
        x.on_host_mut()?.as_mut_slice()?.copy_from_slice(&ramp(round));
        slowly(queue, &mut y, &x)?;
        if round % 2 == 1 {
            x.on_host_mut()?.fill(0)?;
        }
        assert_eq!(y.subview(3..)?.on_host()?.as_slice()?, churned(&ramp(round)[3..]), "in round {round}");
    }
    Ok(())
}

fn a_total_stays_where_kernels_can_read_it<E: ExecutionSpace>(space: &E) -> Result<()> {
    let other = space.new_queue()?;
    for n in [0, 1, 100_003] {
        let values: Vec<u32> = (0..n as u32).map(|k| k % 5 + 1).collect();
        let x = vector(space, "x", &values)?;
        let sum = values.iter().sum::<u32>();
        let mut total = View::from_scalar(space, "total", 99)?;
        let mut totals = vector(space, "totals", &[99_u32; 3])?;
        let mut y = View::<u32, 1, _>::zeros(space, "y", [n])?;
        space.parallel_reduce_into("sum", 0..n, Sum, &mut total, kernel!(|i| x[i]))?;
        let rest = kernel!(|i| x[i], |i, before| y[i] = total[[]] - before);
        other.parallel_scan_into("rest", 0..n, Sum, &mut totals.subview_mut(1)?, rest)?;
        assert_eq!(totals.to_vec()?, [99, sum, 99], "of {n}");
        let y = y.to_vec()?;
        let ends = values.last().map(|&last| (sum, last));
        assert_eq!(y.first().copied().zip(y.last().copied()), ends, "of {n}");
    }
    Ok(())
}

fn threads_share_a_view_between_their_queues<E: ExecutionSpace>(space: &E) -> Result<()> {
    let queues = [space.clone(), space.new_queue()?, space.new_queue()?];
    for round in 0..3 {
        let mut x = vector(space, "x", &ramp(round))?;
        let read =
            |queue: &E| View::zeros(queue, "y", [N]).and_then(|mut y| slowly(queue, &mut y, &x).map(|()| y));
        let outputs = std::thread::scope(|scope| {
            queues
                .each_ref()
                .map(|queue| scope.spawn(|| read(queue)))
                .map(|thread| thread.join().expect("a reader panicked"))
        });
        x.fill(0)?;
        assert_eq!(x.read(0)?, 0);
        for y in outputs {
            assert_eq!(y?.to_vec()?, churned(&ramp(round)), "in round {round}");
        }
    }
    Ok(())
}

crate::cases![
    a_view_orders_the_queues_that_use_it,
    a_dropped_input_outlives_its_reader_on_another_queue,
    an_event_marks_the_work_before_it,
    a_fault_follows_its_data_to_other_queues,
    memory_that_a_device_lacks_is_refused,
    batches_stream_through_pinned_memory[Pinned],
    pinned_views_copy_in_any_shape[Pinned],
    the_host_waits_before_it_touches_unified_memory[Unified],
    a_total_stays_where_kernels_can_read_it,
    threads_share_a_view_between_their_queues,
];
