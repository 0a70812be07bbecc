//! A box of indices, cut into a block for each rank.

use std::array::from_fn;
use std::ops::Range;

use einkorn_core::Result;

use crate::{refusal, share};

/// A domain decomposition, which cuts a box of indices into one block for each rank.
///
/// The blocks form a Cartesian grid, through which the ranks are numbered in row-major order.
///
/// # Examples
/// ```
/// let blocks = einkorn::distributed::Blocks::new([100, 30], 4);
/// assert_eq!(blocks.grid(), [4, 1]);
/// assert_eq!(blocks.block(1), [25..50, 0..30]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blocks<const R: usize> {
    extents: [usize; R],
    grid: [usize; R],
    periodic: [bool; R],
}

impl<const R: usize> Blocks<R> {
    /// Chooses the grid whose cuts have the least area. If no grid of `ranks` blocks fits the extents, the last ranks
    /// get no block.
    pub fn new(extents: [usize; R], ranks: usize) -> Self {
        let most = extents.iter().fold(1_usize, |product, &extent| product.saturating_mul(extent.max(1)));
        let best = (1..=ranks.min(most)).rev().find_map(|blocks| least_area(extents, [1; R], 0, blocks));
        Self { extents, grid: best.map_or([1; R], |best| best.1), periodic: [false; R] }
    }

    /// Cuts the box into the given number of blocks along each axis.
    ///
    /// # Errors
    /// Returns an error unless each number is from 1 to the extent of its axis.
    pub fn with_grid(extents: [usize; R], grid: [usize; R]) -> Result<Self> {
        let count = grid.iter().try_fold(1_usize, |count, &blocks| count.checked_mul(blocks));
        if count.is_none() || (0..R).any(|axis| !(1..=extents[axis].max(1)).contains(&grid[axis])) {
            return Err(refusal(format!("extents {extents:?} cannot be cut into {grid:?} blocks")));
        }
        Ok(Self { extents, grid, periodic: [false; R] })
    }

    /// Gives the chosen axes periodic boundaries, so that the blocks at their two ends are neighbours.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// let blocks = einkorn::distributed::Blocks::new([100], 4);
    /// assert_eq!(blocks.neighbour(3, [1]), None);
    /// assert_eq!(blocks.periodic([true]).neighbour(3, [1]), Some(0));
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    #[must_use]
    pub fn periodic(self, periodic: [bool; R]) -> Self {
        Self { periodic, ..self }
    }

    /// Returns the extents of the whole box.
    pub fn extents(&self) -> [usize; R] {
        self.extents
    }

    /// Returns the number of blocks along each axis.
    pub fn grid(&self) -> [usize; R] {
        self.grid
    }

    /// Returns the number of blocks.
    pub fn count(&self) -> usize {
        self.grid.iter().product()
    }

    /// Returns the coordinates of a rank's block in the grid, if it has a block.
    pub fn place(&self, rank: usize) -> Option<[usize; R]> {
        (rank < self.count())
            .then(|| from_fn(|axis| rank / self.grid[axis + 1..].iter().product::<usize>() % self.grid[axis]))
    }

    /// Returns the indices of the whole box that belong to a rank.
    pub fn block(&self, rank: usize) -> [Range<usize>; R] {
        let place = self.place(rank);
        from_fn(|axis| place.map_or(0..0, |place| share(self.extents[axis], self.grid[axis], place[axis])))
    }

    /// Returns the rank whose block is `steps` away from that of `rank`, if there is one.
    pub fn neighbour(&self, rank: usize, steps: [isize; R]) -> Option<usize> {
        let place = self.place(rank)?;
        (0..R).try_fold(0, |found, axis| {
            let blocks = self.grid[axis] as i128;
            let at = place[axis] as i128 + steps[axis] as i128;
            (self.periodic[axis] || (0..blocks).contains(&at))
                .then(|| found * self.grid[axis] + at.rem_euclid(blocks) as usize)
        })
    }

    /// The thinnest block's extent, on each axis along which blocks have neighbours.
    pub(crate) fn thinnest(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..R)
            .filter(|&axis| self.periodic[axis] || self.grid[axis] > 1)
            .map(|axis| (axis, self.extents[axis] / self.grid[axis]))
    }
}

/// The best way to put `blocks` along the axes from `axis` on. A tie goes to the grid that cuts the earlier axis more.
fn least_area<const R: usize>(
    extents: [usize; R],
    mut grid: [usize; R],
    axis: usize,
    blocks: usize,
) -> Option<(f64, [usize; R])> {
    if axis == R {
        // As a share of the volume.
        return (blocks == 1)
            .then(|| ((0..R).map(|axis| (grid[axis] - 1) as f64 / extents[axis].max(1) as f64).sum(), grid));
    }
    let divisors =
        (1..=blocks.isqrt()).filter(|&low| blocks.is_multiple_of(low)).flat_map(|low| [low, blocks / low]);
    let options = divisors.filter(|&along| along <= extents[axis].max(1)).filter_map(|along| {
        grid[axis] = along;
        least_area(extents, grid, axis + 1, blocks / along)
    });
    options.min_by(|a, b| (a.0 as f32).total_cmp(&(b.0 as f32)).then(b.1.cmp(&a.1)))
}
