//! Ranks that disagree or fail.

use einkorn::prelude::*;
use einkorn::{Error, Result};
use einkorn_distributed::{Blocks, Communicator, Compressor, Halo, Routes, Scheme, Threshold};

crate::cases![
    bad_arguments_are_refused,
    ranks_that_disagree_all_hear_why,
    a_fault_on_one_rank_is_an_error_on_all
];

#[track_caller]
fn assert_says<T>(outcome: Result<T>, parts: &[&str]) {
    let said = outcome.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| said.contains(part)), "{said:?} lacks one of {parts:?}");
}

fn bad_arguments_are_refused(world: &Communicator, space: &AnySpace) -> Result<()> {
    let size = world.size();
    let mut x = View::<f32, 1, _>::zeros(space, "x", [3])?;
    assert_says(world.send(&x, size), &["there is no rank"]);
    assert_says(world.broadcast(x.view_mut(), size), &["there is no rank"]);
    assert_says(world.gather(space, &x, usize::MAX), &["there is no rank"]);
    assert_says(world.receive(x.view_mut(), world.rank()), &["would wait for itself"]);
    assert_says(Routes::<f32>::new(world, &[1; 5]), &["a count", "for each of"]);
    assert_says(
        Routes::new(world, &vec![0; size])?.forward(&x.mirror()?, x.view_mut()),
        &["`x`", "the routes carry 0"],
    );
    assert_says(
        Halo::<f32, 1>::new(world, Blocks::new([8], size).periodic([true]), [9]),
        &["wider than a block"],
    );
    assert_says(Halo::<f32, 1>::new(world, Blocks::new([8], 5), [1]), &["5 blocks"]);
    assert_says(
        Halo::new(world, Blocks::new([8], size), [1])?.exchange(x.view_mut()),
        &["`x`", "with its halo"],
    );
    assert_says(
        std::thread::scope(|scope| scope.spawn(|| world.barrier()).join().unwrap()),
        &["only the thread that made it"],
    );
    Ok(())
}

fn ranks_that_disagree_all_hear_why(world: &Communicator, space: &AnySpace) -> Result<()> {
    let is_odd = world.rank() + 1 == world.size();
    let last = format!("rank {}", world.size() - 1);
    if world.size() == 1 {
        return Ok(());
    }
    // They have as many bytes.
    let mut x = View::from_elem(space, "x", if is_odd { [300, 200] } else { [200, 300] }, 1.0_f32)?;
    let shapes = ["rank 0", "[200, 300]", &last, "[300, 200]", "`x`"];
    assert_says(world.broadcast(x.view_mut(), 0), &shapes);
    assert_says(world.all_reduce(space, x.view_mut(), Sum), &shapes);
    assert_says(world.all_gather(space, &x), &shapes);
    if is_odd {
        world.send(&x, 0)?;
        world.send(&View::from_scalar(space, "next", 5_u8)?, 0)?;
    } else if world.is_root() {
        assert_says(world.receive(x.view_mut(), world.size() - 1), &shapes);
        let mut next = View::from_scalar(space, "next", 0_u8)?;
        world.receive(next.view_mut(), world.size() - 1)?;
        assert_eq!(next.to_scalar()?, 5);
    }
    assert_says(
        if is_odd { world.reduce(1_u32, Sum).map(drop) } else { world.reduce(1_f32, Sum).map(drop) },
        &["u32", "f32"],
    );
    assert_says(
        if is_odd { world.reduce(1, Max).map(drop) } else { world.reduce(1, Sum).map(drop) },
        &["Max", "Sum"],
    );
    assert_says(
        if is_odd { world.barrier() } else { world.broadcast(x.view_mut(), 0) },
        &["broadcasts", "barrier"],
    );
    assert_says(
        world.broadcast(View::from_scalar(space, "s", 1)?.view_mut(), world.rank()),
        &["from rank 0", "from rank 1"],
    );
    assert_says(Halo::<f32, 1>::new(world, Blocks::new([8 + usize::from(is_odd)], 2), [1]), &["[8]", "[9]"]);

    assert_says(world.require_same("settings", &is_odd), &["rank 0 has settings", &last]);
    world.require_same("settings", &"equal")?;

    let mut y = View::zeros(space, "y", [10 + usize::from(is_odd)])?;
    let sum = Compressor::new(space, y.len())?.all_reduce(
        world,
        space,
        y.view_mut(),
        Threshold::TopK(0.1),
        Scheme::Ring,
    );
    assert_says(sum, &["10 entries", "11 entries"]);
    world.barrier()
}

fn a_fault_on_one_rank_is_an_error_on_all(world: &Communicator, space: &AnySpace) -> Result<()> {
    let last = world.size() - 1;
    let x = View::<u32, 1, _>::zeros(space, "x", [world.size() - 1])?;
    let outcome = world.parallel_reduce(space, "peek", world.share(world.size()), Sum, kernel!(|i| x[i]));
    assert_eq!(matches!(outcome, Err(Error::Rank { rank, .. }) if rank == last), world.rank() != last);
    assert_says(outcome, &["kernel `peek`", "out of bounds"]);
    assert_says(
        world.agree(if world.rank() == last { Err(Error::foreign("no file")) } else { Ok(()) }),
        &["no file"],
    );
    world.barrier()
}

/// The length of a message that no MPI sends before it is received.
const LARGE: usize = 1 << 22;

/// Each rank sends to the next, or receives from it, and then does the other. All hear of it, and can go on.
pub fn deadlock(world: &Communicator, sends_first: bool) -> Result<()> {
    let next = (world.rank() + 1) % world.size();
    let previous = (world.rank() + world.size() - 1) % world.size();
    let mut x = View::from_elem(&Serial::new(), "x", [LARGE], world.rank() as u8)?;
    assert_says(
        if sends_first { world.send(&x, next) } else { world.receive(x.view_mut(), next) },
        &["deadlock"],
    );

    // A rank that is only slow is waited for, and no message is left over.
    x.fill(10 + world.rank() as u8)?;
    if world.is_root() {
        std::thread::sleep(std::time::Duration::from_secs(if world.size() == 3 { 5 } else { 0 }));
        world.send(&x, next)?;
        world.receive(x.view_mut(), previous)?;
    } else {
        world.receive(x.view_mut(), previous)?;
        world.send(&x, next)?;
    }
    assert_eq!(x.read(LARGE - 1)?, 10);
    world.barrier()
}

/// Rank 1 ends in this way.
pub fn end(world: &Communicator, ending: &str) -> Result<()> {
    let halo = || Halo::<u8, 1>::new(world, Blocks::new([3 * world.size()], world.size()), [1]);
    let field = |len| View::zeros(&Serial::new(), "u", [len]);
    match (ending, world.rank()) {
        ("early" | "without_sending", 1) | ("after_the_others", 0 | 2) => Ok(()),
        ("by_a_panic", 1) => panic!("out of luck"),
        ("with_a_bad_view", rank) => world.agree(halo()?.exchange(field(5 + rank)?.view_mut())),
        ("out_of_order", rank) => [halo()?, halo()?][rank].exchange(field(5)?.view_mut()),
        ("late", rank) => {
            let halo = halo()?;
            let mut u = field(5)?;
            // The other waits for longer than it takes to find a wait in vain.
            std::thread::sleep(std::time::Duration::from_secs(4 * rank as u64));
            halo.exchange(u.view_mut())?;
            std::thread::sleep(std::time::Duration::from_secs(4 * (1 - rank as u64)));
            world.barrier()
        }
        ("twice", _) => std::thread::scope(|scope| {
            scope.spawn(|| einkorn_distributed::run(Communicator::barrier)).join().unwrap()
        }),
        (_, 1) => Err(Error::foreign("out of luck")),
        ("before_a_send" | "without_sending", _) => world.receive(ViewMut::new("x", [1], &mut [0])?, 1),
        _ => world.barrier(),
    }
}
