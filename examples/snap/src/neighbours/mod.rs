//! Neighbour lists, built and kept on the device.

mod bins;
mod grid;

use einkorn::prelude::*;

use self::bins::Bins;
use self::grid::Grid;
use crate::vector::Vector;
use crate::{Array, Cell, Error, Result};

const MAX_NEIGHBOURS: usize = 2048;

fn crowded() -> Error {
    Error::Invalid(format!(
        "an atom has more than {MAX_NEIGHBOURS} neighbours within the cutoff and the skin; are the lengths in Å?"
    ))
}

/// An atom, shifted into the cell as it was when the lists were built.
#[derive(Clone, Copy, Element)]
pub struct Site {
    position: Vector,
    pub element: u32,
}

#[derive(Clone, Copy, PartialEq, Element)]
pub struct Neighbour {
    pub atom: u32,
    image: u16,
}

/// Every atom's neighbours. Each pair is in the lists of both its atoms.
#[derive(Capture)]
pub struct Lists {
    pub sites: Array<Site, 1>,
    shifts: Array<Vector, 1>,
    pub counts: Array<u32, 1>,
    /// By atom and slot.
    pub neighbours: Array<Neighbour, 2>,
}

/// It is exactly the opposite from the other end, so that both atoms agree on whether they are neighbours.
#[device]
fn separation(from: Site, to: Site, shift: Vector) -> Vector {
    (to.position - from.position) + shift
}

#[device]
impl Lists {
    /// The vector to the neighbour in a slot, and that neighbour's element.
    pub fn reach(&self, atom: usize, slot: usize) -> (Vector, usize) {
        let neighbour = self.neighbours[[atom, slot]];
        let other = self.sites[neighbour.atom];
        (separation(self.sites[atom], other, self.shifts[neighbour.image]), other.element as usize)
    }
}

pub struct Neighbours {
    pub lists: Lists,
    /// For each slot, the slot of the same pair in the other atom's list.
    pub returns: Array<u16, 2>,
    /// The positions for which the lists were built.
    pub anchors: Array<Vector, 1>,
    grid: Grid,
    bins: Bins,
    range: f64,
    /// By what factors space has been stretched since.
    stretched: Vector,
}

impl Neighbours {
    /// Empty lists, for atoms of these elements.
    pub fn new(space: &AnySpace, cell: &Cell, elements: &[u32], range: f64) -> Result<Self> {
        let grid = Grid::new(cell, range)?;
        let atoms = elements.len();
        let shifts = grid.shifts();
        let site = |[atom]: [usize; 1]| Site { position: Vector::ZERO, element: elements[atom] };
        let lists = Lists {
            sites: View::from_fn(space, "sites", [atoms], site)?,
            shifts: View::from_slice(space, "images", [shifts.len()], &shifts)?,
            counts: View::zeros(space, "neighbour counts", [atoms])?,
            neighbours: View::zeros(space, "neighbours", [atoms, 0])?,
        };
        let returns = View::zeros(space, "returns", [atoms, 0])?;
        let anchors = View::zeros(space, "anchors", [atoms])?;
        Ok(Self {
            lists,
            returns,
            anchors,
            grid,
            bins: Bins::new(space, atoms)?,
            range,
            stretched: Vector([1.0; 3]),
        })
    }

    /// The slots in each list.
    pub fn capacity(&self) -> usize {
        self.returns.extent(1)
    }

    /// Takes another cell, for which the lists must then be built.
    pub fn set_cell(&mut self, space: &AnySpace, cell: &Cell) -> Result<()> {
        self.grid = Grid::new(cell, self.range)?;
        let shifts = self.grid.shifts();
        self.lists.shifts = View::from_slice(space, "images", [shifts.len()], &shifts)?;
        self.stretched = Vector([1.0; 3]);
        Ok(())
    }

    /// Stretches space along x, y and z, with the atoms and their lists in it.
    pub fn stretch(
        &mut self,
        space: &AnySpace,
        positions: &mut Array<Vector, 1>,
        factors: Vector,
    ) -> Result<()> {
        self.stretched = self.stretched.times(factors);
        for vectors in [positions, &mut self.anchors, &mut self.bins.shifts, &mut self.lists.shifts] {
            let count = vectors.len();
            space.parallel_for("stretch", 0..count, kernel!(|k| vectors[k] = vectors[k].times(factors)))?;
        }
        Ok(())
    }

    /// The Å by which the lists' range has shrunk with the cell.
    pub fn range_lost(&self) -> f64 {
        self.range * (1.0 - self.stretched.0.into_iter().fold(1.0, f64::min))
    }

    /// Keeps the lists, for atoms that have moved less than half the skin.
    pub fn follow(&mut self, space: &AnySpace, positions: &Array<Vector, 1>) -> Result<()> {
        let sites = &mut self.lists.sites;
        let shifts = &self.bins.shifts;
        let follow = kernel!(|atom| sites[atom].position = positions[atom] + shifts[atom]);
        Ok(space.parallel_for("follow", 0..positions.len(), follow)?)
    }

    pub fn build(&mut self, space: &AnySpace, positions: &Array<Vector, 1>) -> Result<()> {
        self.anchors.copy_from(positions)?;
        self.bins.sort(space, self.grid, positions)?;
        self.follow(space, positions)?;
        let longest = self.search(space)?;
        if longest > MAX_NEIGHBOURS {
            return Err(crowded());
        } else if longest > self.capacity() {
            let extents = [positions.len(), MAX_NEIGHBOURS.min(longest + longest / 8)];
            self.lists.neighbours.realloc(extents)?;
            self.returns.realloc(extents)?;
            self.search(space)?;
        }
        self.pair_up(space)
    }

    /// Fills the lists as far as they have room, and gives the length of the longest.
    fn search(&mut self, space: &AnySpace) -> Result<usize> {
        let Self { lists: Lists { sites, shifts, counts, neighbours }, grid, bins, range, .. } = self;
        let grid = *grid;
        let range = *range;
        let bins = &*bins;
        let own_image = (shifts.len() / 2) as u16;
        let search = kernel!(|atom| {
            let site = sites[atom];
            let mut count = 0;
            let mut place = 0;
            while place < grid.stencil() && count <= MAX_NEIGHBOURS {
                let (bin, image) = grid.around(bins.homes[atom], place);
                let (start, end) = bins.run(bin);
                for member in start..end {
                    let other = bins.members[member];
                    let near = separation(site, sites[other], shifts[image]).square() < range * range;
                    if near && bins.homes[other] == bin && (other as usize != atom || image != own_image) {
                        if count < neighbours.extent(1) {
                            neighbours[[atom, count]] = Neighbour { atom: other, image };
                        }
                        count += 1;
                    }
                }
                place += 1;
            }
            counts[atom] = count as u32;
            count
        });
        Ok(space.parallel_reduce("search", 0..sites.len(), Max, search)?)
    }

    fn pair_up(&mut self, space: &AnySpace) -> Result<()> {
        let Self { lists: Lists { shifts, counts, neighbours, .. }, returns, .. } = self;
        let last_image = (shifts.len() - 1) as u16;
        let pair_up = kernel!(|[atom, slot]| if slot < counts[atom] as usize {
            let there = neighbours[[atom, slot]];
            let back = Neighbour { atom: atom as u32, image: last_image - there.image };
            let mut found = 0;
            while neighbours[[there.atom as usize, found]] != back {
                found += 1;
            }
            returns[[atom, slot]] = found as u16;
        });
        Ok(space.parallel_for("pair up", [0..counts.len(), 0..neighbours.extent(1)], pair_up)?)
    }
}
