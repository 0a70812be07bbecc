//! Halos, on boxes whose cells hold their own numbers.

use std::array::from_fn;

use einkorn::Result;
use einkorn::prelude::*;
use einkorn_distributed::{Blocks, Communicator, Halo};

crate::cases![ghosts_come_from_their_owners];

fn ghosts_come_from_their_owners(world: &Communicator, space: &AnySpace) -> Result<()> {
    let size = world.size();
    for (width, has_corners) in [(1, false), (1, true), (2, true), (0, true)] {
        for periodic in [false, true] {
            check(world, space, Blocks::new([9], size).periodic([periodic]), [width], has_corners)?;
            check(
                world,
                space,
                Blocks::new([7, 8], size).periodic([periodic, true]),
                [width; 2],
                has_corners,
            )?;
            check(
                world,
                space,
                Blocks::new([6, 5, 6], size).periodic([false, periodic, periodic]),
                [width, width / 2, 1],
                has_corners,
            )?;
        }
    }
    // Some ranks have no block.
    check(world, space, Blocks::new([1, 2], size), [1; 2], true)
}

fn check<const R: usize>(
    world: &Communicator,
    space: &AnySpace,
    blocks: Blocks<R>,
    widths: [usize; R],
    has_corners: bool,
) -> Result<()> {
    let halo =
        if has_corners { Halo::new(world, blocks, widths) } else { Halo::faces(world, blocks, widths) }?;
    let extents = blocks.extents();
    let block = halo.block();
    let owned = halo.owned();
    let rank = world.rank();
    let side = |at: [usize; R]| -> [isize; R] {
        from_fn(|k| isize::from(at[k] >= owned[k].end) - isize::from(at[k] < owned[k].start))
    };
    let number = |at: [usize; R]| {
        (0..R).fold(0, |number, k| {
            number * extents[k] + (block[k].start + at[k] + 2 * extents[k] - widths[k]) % extents[k]
        }) as i32
    };
    let own = |at| if side(at) == [0; R] { number(at) } else { -1 };
    let filled = |at| {
        let is_exchanged = has_corners || side(at).iter().filter(|&&step| step != 0).count() <= 1;
        if is_exchanged && blocks.neighbour(rank, side(at)).is_some() { number(at) } else { -1 }
    };
    let every = |value: &dyn Fn([usize; R]) -> i32| {
        View::from_fn(&Serial::new(), "expected", halo.extents(), value)?.to_vec()
    };

    let mut x = View::from_fn(space, "x", halo.extents(), own)?;
    let mut during = Vec::new();
    halo.exchange_during(x.view_mut(), |x| x.to_vec().map(|old| during = old))?;
    assert_eq!((during, x.to_vec()?), (every(&own)?, every(&filled)?), "{blocks:?} by {widths:?}");

    let regions = [vec![halo.interior()], halo.rim()].concat();
    let covers =
        |region: &[std::ops::Range<usize>; R], at: [usize; R]| (0..R).all(|k| region[k].contains(&at[k]));
    assert_eq!(
        every(&|at| regions.iter().filter(|region| covers(region, at)).count() as i32)?,
        every(&|at| i32::from(own(at) >= 0))?
    );
    let reach = from_fn(|k| halo.interior()[k].start - widths[k]..halo.interior()[k].end + widths[k]);
    let is_empty = halo.interior().iter().any(|range| range.is_empty());
    assert!(is_empty || !every(&|at| i32::from(covers(&reach, at) && own(at) != filled(at)))?.contains(&1));

    let whole = halo.gather(space, &x, world.size() - 1)?.map(|whole| whole.to_vec()).transpose()?;
    assert_eq!(
        whole,
        (rank + 1 == world.size()).then(|| (0..extents.iter().product::<usize>() as i32).collect())
    );
    Ok(())
}
