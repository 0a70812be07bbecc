//! Times einkorn's messages beside MPI's own calls on the same bytes. Run it under `mpiexec`, on two ranks or more.

use std::time::Instant;

use einkorn::Result;
use einkorn::prelude::*;
use einkorn::random::Philox;
use einkorn_distributed::mpi::collective::SystemOperation;
use einkorn_distributed::mpi::point_to_point::send_receive_into;
use einkorn_distributed::mpi::topology::SimpleCommunicator;
use einkorn_distributed::mpi::traits::{Communicator as _, CommunicatorCollectives};
use einkorn_distributed::{Communicator, Compressor, Routes, Scheme, Threshold};

const ROUNDS: usize = 9;

/// Prints the median microseconds of two calls, which take turns.
fn race(
    world: &Communicator,
    name: &str,
    bytes: usize,
    ours: &mut dyn FnMut() -> Result<()>,
    theirs: &mut dyn FnMut(),
) -> Result<()> {
    let repeats = ((1 << 24) / (bytes + 8192)).max(1);
    let mut times = [[0.0; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (side, times) in times.iter_mut().enumerate() {
            world.barrier()?;
            let start = Instant::now();
            (0..repeats).try_for_each(|_| {
                if side == 0 { ours() } else { Ok::<_, einkorn::Error>(()).map(|()| theirs()) }
            })?;
            times[round] = world.reduce(start.elapsed().as_secs_f64() * 1e6 / repeats as f64, Max)?;
        }
    }
    let [ours, theirs] = times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    if world.is_root() {
        println!("{name:24} {bytes:10} {ours:12.2} {theirs:12.2}");
    }
    Ok(())
}

fn main() -> Result<()> {
    einkorn_distributed::run(|world| {
        let space = einkorn::distributed::auto(world)?;
        let plain = SimpleCommunicator::world();
        let next = (world.rank() + 1) % world.size();
        let before = (world.rank() + world.size() - 1) % world.size();
        let [to, from] = [next, before].map(|rank| plain.process_at_rank(rank as i32));
        if world.is_root() {
            println!(
                "{} ranks on {}\n{:24} {:>10} {:>12} {:>12}",
                world.size(),
                space.info().backend,
                "call",
                "bytes",
                "einkorn, µs",
                "MPI, µs"
            );
        }
        let mut sum = 0.0;
        race(world, "reduce", 8, &mut || world.reduce(1.0, Sum).map(drop), &mut || {
            plain.all_reduce_into(&1.0, &mut sum, SystemOperation::sum())
        })?;
        for len in [2, 1 << 14, 1 << 20, 21_275_001] {
            let (mut x, mut y) =
                (View::<f32, 1, _>::zeros(&space, "x", [len])?, View::zeros(&space, "y", [len])?);
            Philox::new(1, world.rank() as u64).fill_normal(&space, x.view_mut(), 0.0, 1.0)?;
            let sent = x.to_vec()?;
            let mut received = vec![0.0_f32; len];
            let mut ring = || _ = send_receive_into(&sent[..], &to, &mut received[..], &from);
            race(
                world,
                "send_receive",
                4 * len,
                &mut || world.send_receive(&x, next, y.view_mut(), before),
                &mut ring,
            )?;
            let routes = Routes::new(
                world,
                &(0..world.size()).map(|rank| if rank == next { len } else { 0 }).collect::<Vec<_>>(),
            )?;
            race(world, "routes", 4 * len, &mut || routes.forward(&x, y.view_mut()), &mut ring)?;

            let mut dense = || plain.all_reduce_into(&sent[..], &mut received[..], SystemOperation::sum());
            y.fill(0.0)?;
            race(
                world,
                "all_reduce",
                4 * len,
                &mut || world.all_reduce(&space, y.view_mut(), Sum),
                &mut dense,
            )?;
            let mut compressor = Compressor::new(&space, len)?;
            let mut compressed = || {
                y.copy_from(&x)?;
                compressor
                    .all_reduce(world, &space, y.view_mut(), Threshold::TopK(0.001), Scheme::AllGather)
                    .map(drop)
            };
            race(world, "a copy, and top 0.001", 4 * len, &mut compressed, &mut dense)?;
        }
        Ok(())
    })
}
