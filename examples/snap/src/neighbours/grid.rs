//! Bins that are at least as wide as the range, and the cell's images.

use einkorn::prelude::*;

use crate::error::require;
use crate::vector::Vector;
use crate::{Cell, Result};

/// An image's number has 16 bits.
const MAX_IMAGES: f64 = 65_535.0;
const MAX_BINS_ON_AXIS: f64 = 1e6;
/// In Å. It keeps rounding from putting two neighbours a bin too far apart.
const MARGIN: f64 = 1e-5;

#[derive(Clone, Copy, Element)]
struct Axis {
    vector: Vector,
    reciprocal: Vector,
    periodic: bool,
    /// The bins in a cell, or along an open axis in one Å. Those have no end, since bins are hashed.
    bins: f64,
    /// The bins, and the images, that can hold a neighbour on each side.
    reach: i32,
    images: i32,
}

#[derive(Clone, Copy, Element)]
pub struct Grid([Axis; 3]);

impl Grid {
    pub fn new(cell: &Cell, range: f64) -> Result<Self> {
        let width = range + MARGIN;
        let reciprocal = cell.reciprocal();
        let axes = [0, 1, 2].map(|axis| {
            let vector = Vector(cell.vectors()[axis]);
            let periodic = cell.periodic()[axis];
            let open = Axis {
                vector,
                reciprocal: reciprocal[axis],
                periodic,
                bins: 1.0 / width,
                reach: 1,
                images: 0,
            };
            let fit = 1.0 / (reciprocal[axis].length() * width);
            let reach = fit.recip().ceil() as i32;
            let bins = fit.floor().clamp(1.0, MAX_BINS_ON_AXIS);
            if periodic { Axis { bins, reach, images: reach, ..open } } else { open }
        });
        let images: f64 = axes.iter().map(|axis| f64::from(axis.images) * 2.0 + 1.0).product();
        require!(
            images <= MAX_IMAGES,
            "the cell is so thin or so skewed that {images} of its images are within {range} Å, and the limit is {MAX_IMAGES}"
        );
        Ok(Self(axes))
    }

    /// The shift of each image, by number. Opposite images are equally far from the list's two ends.
    pub fn shifts(&self) -> Vec<Vector> {
        self.0.iter().fold(vec![Vector::ZERO], |shifts, axis| {
            let along =
                |shift| (-axis.images..=axis.images).map(move |image| shift + axis.vector * f64::from(image));
            shifts.into_iter().flat_map(along).collect()
        })
    }
}

#[device]
impl Grid {
    /// The bin of a position, and the shift that takes it into the cell.
    pub fn home(&self, position: Vector) -> ([i32; 3], Vector) {
        let mut bin = [0; 3];
        let mut shift = Vector::ZERO;
        for k in 0..3 {
            let axis = self.0[k];
            let coordinate = position.dot(axis.reciprocal);
            if axis.periodic {
                let cells = coordinate.floor();
                bin[k] = ((coordinate - cells) * axis.bins).min(axis.bins - 1.0) as i32;
                shift = shift - axis.vector * cells;
            } else {
                bin[k] = (coordinate * axis.bins).floor() as i32;
            }
        }
        (bin, shift)
    }

    /// The number of bins that can hold an atom's neighbours.
    pub fn stencil(&self) -> i32 {
        (2 * self.0[0].reach + 1) * (2 * self.0[1].reach + 1) * (2 * self.0[2].reach + 1)
    }

    /// One of the stencil's bins around `home`, and the number of the image that it is in.
    pub fn around(&self, home: [i32; 3], mut place: i32) -> ([i32; 3], u16) {
        let mut bin = home;
        let mut image = 0;
        for k in 0..3 {
            let axis = self.0[k];
            let side = 2 * axis.reach + 1;
            bin[k] += place % side - axis.reach;
            place /= side;
            if axis.periodic {
                let cells = bin[k].div_euclid(axis.bins as i32);
                bin[k] -= cells * axis.bins as i32;
                image = image * (2 * axis.images + 1) + cells + axis.images;
            }
        }
        (bin, image as u16)
    }
}
