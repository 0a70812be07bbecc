//! Atoms sorted by bin. The bins are hashed into buckets, so empty space costs nothing.

use einkorn::prelude::*;

use super::grid::Grid;
use super::{MAX_NEIGHBOURS, crowded};
use crate::vector::Vector;
use crate::{Array, Result};

/// With more atoms in a bucket than this, some have too many neighbours, and finding them would take long.
const MAX_BUCKET: u32 = 16 * MAX_NEIGHBOURS as u32;

#[derive(Capture)]
pub struct Bins {
    /// Each atom's bin, and the shift that takes it into the cell.
    pub homes: Array<[i32; 3], 1>,
    pub shifts: Array<Vector, 1>,
    /// Where each bucket begins in `members`, and the last one ends.
    starts: Array<u32, 1>,
    /// Each bucket's atoms in rising order, so that sums over neighbours repeat bit for bit.
    pub members: Array<u32, 1>,
    /// The same as they arrived, and each atom's place in its bucket then.
    #[einkorn(skip)]
    arrivals: Array<u32, 1>,
    #[einkorn(skip)]
    tickets: Array<u32, 1>,
}

/// One of this many buckets, which is a power of two.
#[device]
fn bucket(bin: [i32; 3], buckets: usize) -> usize {
    let mut hash = 0_u64;
    for coordinate in bin {
        hash = (hash.rotate_left(26) ^ u64::from(coordinate as u32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (hash >> 32) as usize & (buckets - 1)
}

#[device]
impl Bins {
    /// The run of `members` that has this bin's atoms, and perhaps others.
    pub fn run(&self, bin: [i32; 3]) -> (u32, u32) {
        let bucket = bucket(bin, self.starts.len() - 1);
        (self.starts[bucket], self.starts[bucket + 1])
    }
}

impl Bins {
    pub fn new(space: &AnySpace, atoms: usize) -> Result<Self> {
        Ok(Self {
            homes: View::zeros(space, "bins", [atoms])?,
            shifts: View::zeros(space, "shifts into the cell", [atoms])?,
            starts: View::zeros(space, "bucket starts", [atoms.next_power_of_two() + 1])?,
            members: View::zeros(space, "bucket members", [atoms])?,
            arrivals: View::zeros(space, "arrivals", [atoms])?,
            tickets: View::zeros(space, "tickets", [atoms])?,
        })
    }

    pub fn sort(&mut self, space: &AnySpace, grid: Grid, positions: &Array<Vector, 1>) -> Result<()> {
        let Self { homes, shifts, starts, members, arrivals, tickets } = self;
        let atoms = positions.len();
        let buckets = starts.len() - 1;

        starts.fill(0)?;
        let sizes = starts.atomic();
        let count = kernel!(|atom| {
            (homes[atom], shifts[atom]) = grid.home(positions[atom]);
            tickets[atom] = sizes.fetch_add(bucket(homes[atom], buckets), 1);
            tickets[atom]
        });
        if space.parallel_reduce("bin", 0..atoms, Max, count)? >= MAX_BUCKET {
            return Err(crowded());
        }
        space.parallel_scan(
            "bin",
            0..buckets + 1,
            Sum,
            kernel!(|k| starts[k], |k, before| starts[k] = before),
        )?;

        let arrived = arrivals.atomic();
        let arrive =
            kernel!(|atom| arrived.store(starts[bucket(homes[atom], buckets)] + tickets[atom], atom as u32));
        space.parallel_for("bin", 0..atoms, arrive)?;

        let sorted = members.atomic();
        let rank = kernel!(|atom| {
            let bucket = bucket(homes[atom], buckets);
            let mut place = starts[bucket];
            for other in starts[bucket]..starts[bucket + 1] {
                place += u32::from(arrivals[other] < atom as u32);
            }
            sorted.store(place, atom as u32);
        });
        Ok(space.parallel_for("bin", 0..atoms, rank)?)
    }
}
