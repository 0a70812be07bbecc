//! Space, cut by planes into a region for each rank.

use einkorn::distributed::Blocks;

use crate::Structure;
use crate::vector::Vector;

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
    fn coordinate(&self, position: Vector) -> f64 {
        let coordinate = position.dot(self.reciprocal);
        if self.periodic { coordinate - coordinate.floor() } else { coordinate }
    }

    fn slab(&self, coordinate: f64) -> usize {
        self.cuts.partition_point(|&cut| cut <= coordinate)
    }

    /// The slabs within reach of a position or of its images.
    fn near(&self, position: Vector) -> Vec<usize> {
        let (at, mut slabs) = (self.coordinate(position), Vec::new());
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
    pub fn new(structure: &Structure, range: f64, ranks: usize) -> Self {
        let (reciprocal, periodic) = (structure.cell.reciprocal(), structure.cell.periodic());
        let mut axes = [0, 1, 2].map(|k| {
            let reach = (range + MARGIN) * reciprocal[k].length();
            Axis { reciprocal: reciprocal[k], periodic: periodic[k], cuts: Vec::new(), reach }
        });
        if ranks == 1 {
            return Self(axes);
        }
        let sorted = axes.each_ref().map(|axis| {
            let mut all: Vec<_> =
                structure.atoms.iter().map(|atom| axis.coordinate(Vector(atom.position))).collect();
            all.sort_unstable_by(f64::total_cmp);
            all
        });
        // The atoms' extent on each axis, in units so small that any grid fits.
        let lengths = [0, 1, 2].map(|k| {
            let reaches = (sorted[k][sorted[k].len() - 1] - sorted[k][0]) / axes[k].reach;
            ((1.0 + 16.0 * reaches) * ranks as f64) as usize
        });
        for ((axis, sorted), slabs) in axes.iter_mut().zip(sorted).zip(Blocks::new(lengths, ranks).grid()) {
            let between = |atom: usize| 0.5 * (sorted[atom.saturating_sub(1)] + sorted[atom]);
            axis.cuts = (1..slabs).map(|cut| between(cut * sorted.len() / slabs)).collect();
        }
        Self(axes)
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
