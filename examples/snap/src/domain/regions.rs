//! Space, cut by planes into a region for each rank.

use einkorn::distributed::{Blocks, Communicator};
use einkorn::{Max, Min};

use super::{Particle, quantiles};
use crate::vector::Vector;
use crate::{Cell, Result};

/// In Å. It keeps rounding from hiding a neighbour.
const MARGIN: f64 = 1e-5;

/// The slabs across one of the cell's axes.
struct Axis {
    reciprocal: Vector,
    periodic: bool,
    /// The coordinates of the planes between them, rising.
    cuts: Vec<f64>,
    /// How far past its slab a rank must see, in coordinates.
    reach: f64,
}

impl Axis {
    /// With no cuts.
    fn all(cell: &Cell, range: f64) -> [Self; 3] {
        let (reciprocal, periodic) = (cell.reciprocal(), cell.periodic());
        [0, 1, 2].map(|k| {
            let reach = (range + MARGIN) * reciprocal[k].length();
            Self { reciprocal: reciprocal[k], periodic: periodic[k], cuts: Vec::new(), reach }
        })
    }

    fn coordinate(&self, position: Vector) -> f64 {
        let coordinate = position.dot(self.reciprocal);
        if self.periodic { coordinate - coordinate.floor() } else { coordinate }
    }

    fn slab(&self, coordinate: f64) -> usize {
        self.cuts.partition_point(|&cut| cut <= coordinate)
    }

    /// The slabs within reach of a position or of its images.
    fn near(&self, position: Vector) -> Vec<usize> {
        let at = self.coordinate(position);
        let mut slabs = Vec::new();
        let (low, high) = (at - self.reach, at + self.reach);
        slabs.extend(self.slab(low)..=self.slab(high));
        if self.periodic && low <= 0.0 {
            slabs.extend(self.slab(low + 1.0)..=self.cuts.len());
        }
        if self.periodic && high >= 1.0 {
            slabs.extend(0..=self.slab(high - 1.0));
        }
        slabs.sort_unstable();
        slabs.dedup();
        slabs
    }
}

pub struct Regions([Axis; 3]);

impl Regions {
    /// The planes are placed so that the slabs of an axis hold equally many atoms.
    pub fn new(
        world: &Communicator,
        cell: &Cell,
        range: f64,
        own: &[Particle],
        total: usize,
    ) -> Result<Self> {
        let mut axes = Axis::all(cell, range);
        if world.size() == 1 {
            return Ok(Self(axes));
        }
        let sorted = axes.each_ref().map(|axis| {
            let mut all: Vec<_> = own.iter().map(|particle| axis.coordinate(particle.position)).collect();
            all.sort_unstable_by(f64::total_cmp);
            all
        });
        // The atoms' extent on each axis, in units so small that any grid fits.
        let mut lengths = [0; 3];
        for (k, sorted) in sorted.iter().enumerate() {
            let ends = (*sorted.first().unwrap_or(&f64::MAX), *sorted.last().unwrap_or(&f64::MIN));
            let (low, high) = world.reduce(ends, (Min, Max))?;
            lengths[k] = ((1.0 + 16.0 * ((high - low) / axes[k].reach)) * world.size() as f64) as usize;
        }
        let grid = Blocks::new(lengths, world.size()).grid();
        let mut beside_cuts = Vec::new();
        for (sorted, slabs) in sorted.iter().zip(grid) {
            let after = (1..slabs).map(|cut| cut * total / slabs);
            beside_cuts
                .extend(after.flat_map(|atom| [(&sorted[..], atom.saturating_sub(1)), (sorted, atom)]));
        }
        let coordinates = quantiles::select(world, &beside_cuts)?;
        let mut cuts = coordinates.chunks(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        for (axis, slabs) in axes.iter_mut().zip(grid) {
            axis.cuts = cuts.by_ref().take(slabs - 1).collect();
        }
        Ok(Self(axes))
    }

    /// The planes move with the cell.
    pub fn set_cell(&mut self, cell: &Cell, range: f64) {
        for (axis, new) in self.0.iter_mut().zip(Axis::all(cell, range)) {
            *axis = Axis { cuts: std::mem::take(&mut axis.cuts), ..new };
        }
    }

    pub fn owner(&self, position: Vector) -> usize {
        self.0
            .iter()
            .fold(0, |rank, axis| rank * (axis.cuts.len() + 1) + axis.slab(axis.coordinate(position)))
    }

    /// The ranks that may own a neighbour of an atom here, and its own.
    pub fn watchers(&self, position: Vector) -> Vec<usize> {
        self.0.iter().fold(vec![0], |ranks, axis| {
            let slabs = axis.near(position);
            ranks
                .iter()
                .flat_map(|rank| slabs.iter().map(move |slab| rank * (axis.cuts.len() + 1) + slab))
                .collect()
        })
    }
}
