//! Reductions across ranks.

use einkorn::prelude::*;
use einkorn::{Any, BitOr, Result};
use einkorn_distributed::Communicator;

use crate::views::shapes;

crate::cases![
    every_kind_of_reducer_joins_values,
    all_reduce_joins_each_element,
    float_sums_have_the_same_bits_everywhere
];

fn every_kind_of_reducer_joins_values(world: &Communicator, space: &AnySpace) -> Result<()> {
    let (rank, size) = (world.rank(), world.size());
    let joined =
        world.reduce((rank + 1, rank as i8 - 1, 1_u32 << rank, rank == 2), (Product, MinMax, BitOr, Any))?;
    assert_eq!(joined, ((1..=size).product(), (-1, size as i8 - 2), (1 << size) - 1, size > 2));
    assert_eq!(
        world.reduce((if rank == 0 { f64::NAN } else { 1.0 }, rank), MaxLoc)?.1,
        if size > 1 { 1 } else { usize::MAX }
    );
    // It is not commutative, so it shows the order.
    let digits = reducer!((0, 1), |a: (usize, usize), b| (a.0 * b.1 + b.0, a.1 * b.1));
    assert_eq!(world.reduce((rank + 1, 10), digits)?.0, 1234 / 10_usize.pow(4 - size as u32));

    let found = world.parallel_reduce(
        space,
        "stats",
        world.share(3),
        (Sum, MinLoc),
        kernel!(|i| (i, ((i + 2) % 3, i))),
    )?;
    assert_eq!(found, (3, (0, 1)));
    Ok(())
}

fn all_reduce_joins_each_element(world: &Communicator, space: &AnySpace) -> Result<()> {
    let value = |rank: usize, at: usize| ((at * 7 + rank * 3) % 5) as i32;
    for [rows, columns] in [[0, 3], [1, 1], [7, 3], [301, 67]] {
        let shape = shapes([rows, columns])[(world.rank() + rows) % 3];
        let all = |at| (0..world.size()).map(move |rank| (value(rank, at), rank as u32));

        let mut x = View::from_fn(space, "x", shape, |[i, j]| value(world.rank(), i * columns + j))?;
        world.all_reduce(space, x.view_mut(), Sum)?;
        assert!(
            x.to_vec()?.into_iter().eq((0..rows * columns).map(|at| all(at).map(|own| own.0).sum::<i32>())),
            "{shape:?}"
        );

        let mut least = View::from_fn(space, "least", shape, |[i, j]| {
            (value(world.rank(), i * columns + j), world.rank() as u32)
        })?;
        world.all_reduce(space, least.view_mut(), MinLoc)?;
        assert!(
            least.to_vec()?.into_iter().eq((0..rows * columns).filter_map(|at| all(at).min())),
            "{shape:?}"
        );
    }
    Ok(())
}

fn float_sums_have_the_same_bits_everywhere(world: &Communicator, space: &AnySpace) -> Result<()> {
    let value =
        |rank: usize, at: usize| if rank < world.size() { 1.0 / (1 + 3 * at + 7 * rank) as f32 } else { 0.0 };
    for len in [100, 50_000] {
        let mut x = View::from_fn(space, "x", [len], |[at]| value(world.rank(), at))?;
        let before = world.bytes_sent();
        world.all_reduce(space, x.view_mut(), Sum)?;
        let in_halves = |at| (value(0, at) + value(2, at)) + (value(1, at) + value(3, at));
        assert!(x.to_vec()?.into_iter().eq((0..len).map(in_halves)), "of {len}");
        let sent = (world.bytes_sent() - before) as usize;
        let least = 8 * len * (world.size() - 1) / world.size();
        assert!(len == 100 || sent.abs_diff(least) < 400, "{sent} bytes for {least}");
    }
    Ok(())
}
