//! Sends, broadcasts, gathers and routes.

use einkorn::prelude::*;
use einkorn::{AnyMemory, Result};
use einkorn_distributed::mpi::topology::Color;
use einkorn_distributed::mpi::traits::{Communicator as _, CommunicatorCollectives};
use einkorn_distributed::{Communicator, Routes, mpi};

crate::cases![
    a_ring_passes_views_between_layouts,
    sends_keep_their_order,
    a_send_comes_after_the_kernel_before_it,
    a_broadcast_leaves_gaps_alone,
    gathers_join_uneven_parts,
    routes_lead_there_and_back,
    each_rank_has_its_share,
];

/// An element with padding.
type Entry = (u8, f64);

fn entry(rank: usize, [i, j]: [usize; 2]) -> Entry {
    (rank as u8, (100 * i + j) as f64)
}

fn entries(rank: usize, [rows, columns]: [usize; 2]) -> Vec<Entry> {
    (0..rows * columns).map(|at| entry(rank, [at / columns, at % columns])).collect()
}

pub fn shapes([rows, columns]: [usize; 2]) -> [Shape<2>; 3] {
    let extents = [rows, columns];
    [Shape::right(extents), Shape::left(extents), Shape::strided(extents, [2, 2 * rows + 3])]
}

fn a_ring_passes_views_between_layouts(world: &Communicator, space: &AnySpace) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let next = (rank + 1) % size;
    let before = (rank + size - 1) % size;
    // The largest is past any MPI's limit for sending at once.
    for extents in [[3, 5], [0, 2], [1, 1], [150, 130]] {
        for (from, to) in shapes(extents).into_iter().flat_map(|from| shapes(extents).map(|to| (from, to))) {
            let sent = View::from_fn(space, "sent", from, |at| entry(rank, at))?;
            let mut received = View::zeros(space, "received", to)?;
            world.send_receive(&sent, next, received.view_mut(), before)?;
            assert!(received.to_vec()? == entries(before, extents), "from {from:?} to {to:?}");

            let mut pinned = View::pinned(space, "pinned", to)?;
            world.send_receive(&received, before, pinned.view_mut(), next)?;
            assert!(pinned.to_vec()? == entries(rank, extents), "back to {to:?}");
        }
    }
    Ok(())
}

fn sends_keep_their_order(world: &Communicator, space: &AnySpace) -> Result<()> {
    for (round, len) in [100_000, 1, 0, 7].into_iter().enumerate() {
        if !world.is_root() {
            world.send(&View::from_elem(space, "x", [len], 10 * round + world.rank())?, 0)?;
        }
        for rank in (1..world.size()).rev().filter(|_| world.is_root()) {
            let mut x = View::<usize, 1, _>::zeros(space, "x", [len])?;
            world.receive(x.view_mut(), rank)?;
            assert!(x.to_vec()? == vec![10 * round + rank; len]);
        }
    }
    Ok(())
}

fn a_send_comes_after_the_kernel_before_it(world: &Communicator, space: &AnySpace) -> Result<()> {
    let queue = space.new_queue()?;
    let n = 200_000;
    let last = world.size() - 1;
    let mut x = View::<u32, 1, _>::zeros(space, "x", [n])?;
    for round in 1..4 {
        let step = u32::from(world.rank() == last);
        [space, &queue][round as usize % 2].parallel_for("count", 0..n, kernel!(|i| x[i] += step))?;
        world.broadcast(x.view_mut(), last)?;
        assert!(x.to_vec()? == vec![round; n]);
    }
    Ok(())
}

fn a_broadcast_leaves_gaps_alone(world: &Communicator, space: &AnySpace) -> Result<()> {
    for root in 0..world.size() {
        let mut x = View::from_fn(space, "x", [4, 6], |at| entry(world.rank(), at))?;
        world.broadcast(x.subview_mut((1..3, 2..))?, root)?;
        let is_sent = |at: usize| (1..3).contains(&(at / 6)) && at % 6 >= 2;
        let expected: Vec<_> = (0..24)
            .map(|at| entry(if is_sent(at) { root } else { world.rank() }, [at / 6, at % 6]))
            .collect();
        assert_eq!(x.to_vec()?, expected);

        let mut scalar = View::from_scalar(space, "scalar", world.rank())?;
        world.broadcast(scalar.view_mut(), root)?;
        assert_eq!(scalar.to_scalar()?, root);
    }
    Ok(())
}

fn gathers_join_uneven_parts(world: &Communicator, space: &AnySpace) -> Result<()> {
    let rank = world.rank();
    let last = world.size() - 1;
    for rows in [[2, 0, 5, 1], [0, 3000, 0, 1], [0; 4]] {
        let own = View::from_fn(space, "own", shapes([rows[rank], 3])[rank % 3], |at| entry(rank, at))?;
        let parts: Vec<_> = (0..=last).map(|rank| entries(rank, [rows[rank], 3])).collect();
        let all = world.all_gather(space, &own)?;
        assert!(all.view.to_vec()? == parts.concat() && all.counts == rows[..=last]);
        let on_root = world.gather(&Serial::new(), &own, last)?.map(|all| all.view.to_vec()).transpose()?;
        assert!(on_root == (rank == last).then(|| parts.concat()));

        assert!(world.all_gather_slices(&parts[rank])? == parts);
        assert!(world.gather_slices(&parts[rank], 0)? == if rank == 0 { parts } else { Vec::new() });
    }
    Ok(())
}

fn routes_lead_there_and_back(world: &Communicator, space: &AnySpace) -> Result<()> {
    let items = |from: usize, to: usize| vec![[from, to]; (from + 2 * to + 1) % 3 * 5000];
    let rank = world.rank();
    let ranks = 0..world.size();
    let (sent, expected): (Vec<_>, Vec<_>) =
        ranks.map(|other| (items(rank, other), items(other, rank))).unzip();
    assert!(world.all_to_all(&sent)? == expected);

    let routes = Routes::new(world, &sent.iter().map(Vec::len).collect::<Vec<_>>())?;
    assert!(routes.received().iter().copied().eq(expected.iter().map(Vec::len)));
    let (sent, expected) = (sent.concat(), expected.concat());
    let mut there: View<_, 1, AnyMemory> =
        View::zeros(space, "there", Shape::strided([expected.len()], [2]))?;
    let mut back = View::zeros(space, "back", [sent.len()])?;
    routes.forward(&View::from_slice(space, "here", [sent.len()], &sent)?, there.view_mut())?;
    routes.backward(&there, back.view_mut())?;
    assert!(there.to_vec()? == expected && back.to_vec()? == sent);
    Ok(())
}

fn each_rank_has_its_share(world: &Communicator, _: &AnySpace) -> Result<()> {
    assert_eq!(
        world.all_gather_slices(&world.share(10).collect::<Vec<_>>())?.concat(),
        (0..10).collect::<Vec<_>>()
    );
    assert_eq!((world.local_rank(), world.local_size()), (world.rank(), world.size()));
    let threads = einkorn::distributed::open(world, "rayon")?.info().compute_units;
    assert_eq!(threads, (std::thread::available_parallelism().unwrap().get() / world.size()).max(1));
    Ok(())
}

/// Each half of the ranks sums by itself, between messages of the user's own.
pub fn on_the_users_communicator() -> Result<()> {
    let universe = mpi::initialize().unwrap();
    let rank = universe.world().rank();
    let half = universe.world().split_by_color(Color::with_value(rank % 2)).unwrap();
    let ours = Communicator::new(&half)?;
    assert_eq!((ours.rank(), ours.size()), (rank as usize / 2, 2));
    half.barrier();
    assert_eq!(ours.finish(ours.reduce(rank, Sum))?, 2 + 2 * (rank % 2));
    assert!(ours.barrier().unwrap_err().to_string().contains("have finished"));

    let elsewhere = std::thread::spawn(|| einkorn_distributed::run(Communicator::barrier)).join().unwrap();
    assert!(elsewhere.unwrap_err().to_string().contains("only the thread that initialised MPI"));

    let late = Communicator::new(&half)?;
    assert_eq!(einkorn_distributed::run(|world| world.reduce(1, Sum))?, 4);
    drop((half, universe));
    assert!(late.barrier().unwrap_err().to_string().contains("finalised"));
    assert!(einkorn_distributed::run(Communicator::barrier).is_err());
    Ok(())
}

pub fn past_two_gigabytes(world: &Communicator) -> Result<()> {
    let space = Serial::new();
    let n = (1 << 28) + 5;
    let rank = world.rank();
    let mut x = View::<usize, 1, _>::zeros(&space, "x", [n])?;
    let fill =
        |x: &mut View<usize, 1, HostMemory>| space.parallel_for("fill", 0..n, kernel!(|i| x[i] = i + rank));
    let is = |x: &View<usize, 1, HostMemory>, slope: usize, first: usize| {
        space.parallel_reduce("check", 0..x.len(), einkorn::All, kernel!(|i| x[i] == slope * i + first))
    };
    fill(&mut x)?;
    world.broadcast(x.view_mut(), 1)?;
    assert!(is(&x, 1, 1)?);
    fill(&mut x)?;
    if rank == 0 { world.send(&x, 1) } else { world.receive(x.view_mut(), 0) }?;
    assert!(is(&x, 1, 0)?);
    fill(&mut x)?;
    world.all_reduce(&space, x.view_mut(), Sum)?;
    assert!(is(&x, 2, 1)?);
    Ok(())
}
