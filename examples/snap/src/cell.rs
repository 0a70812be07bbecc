//! The box that atoms are in.

use crate::Result;
use crate::error::require;
use crate::vector::Vector;

/// The most Å in any coordinate. Past it, rounding would show in the forces.
pub(crate) const MAX_COORDINATE: f64 = 1e9;
/// The least Å between opposite faces.
const LEAST_HEIGHT: f64 = 1e-4;

/// Three vectors in any orientation, along each of which the atoms may repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    vectors: [[f64; 3]; 3],
    periodic: [bool; 3],
}

impl Cell {
    /// Empty space all around.
    pub const OPEN: Self = Self { vectors: [[0.0; 3]; 3], periodic: [false; 3] };

    /// The periodic vectors must be independent. The others have no effect, and may be zero.
    pub fn new(vectors: [[f64; 3]; 3], periodic: [bool; 3]) -> Result<Self> {
        require!(
            vectors.as_flattened().iter().all(|part| part.abs() <= MAX_COORDINATE),
            "a cell vector's parts must be finite, and at most {MAX_COORDINATE:e} Å"
        );
        let cell = Self { vectors, periodic };
        require!(
            cell.reciprocal().iter().all(|normal| normal.length() <= 1.0 / LEAST_HEIGHT),
            "the cell is flat: its periodic vectors must not be zero, parallel or in one plane"
        );
        Ok(cell)
    }

    /// The vectors, in Å.
    pub fn vectors(&self) -> [[f64; 3]; 3] {
        self.vectors
    }

    /// Whether the atoms repeat along each vector.
    pub fn periodic(&self) -> [bool; 3] {
        self.periodic
    }

    /// In Å³.
    pub fn volume(&self) -> f64 {
        let [a, b, c] = self.vectors.map(Vector);
        a.dot(b.cross(c)).abs()
    }

    /// The periodic vectors, and in place of each other one a unit vector at right angles to the rest.
    fn basis(&self) -> [Vector; 3] {
        let mut basis = self.vectors.map(Vector);
        let mut spanned = Vec::new();
        let mut extend = |candidates: &[Vector]| {
            let rest = |v: &Vector| spanned.iter().fold(*v, |v, &unit: &Vector| v - unit * v.dot(unit));
            let longest = candidates.iter().map(rest).max_by(|a, b| a.square().total_cmp(&b.square()));
            let unit = longest.map_or(Vector::ZERO, |v| v * v.length().recip());
            spanned.push(unit);
            unit
        };
        for axis in (0..3).filter(|&axis| self.periodic[axis]) {
            extend(&basis[axis..=axis]);
        }
        for axis in (0..3).filter(|&axis| !self.periodic[axis]) {
            basis[axis] = extend(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector));
        }
        basis
    }

    /// A position's products with these are its coordinates: in cells along a periodic axis, and else in Å.
    pub(crate) fn reciprocal(&self) -> [Vector; 3] {
        let [a, b, c] = self.basis();
        [b.cross(c), c.cross(a), a.cross(b)].map(|normal| normal * a.dot(b.cross(c)).recip())
    }
}
