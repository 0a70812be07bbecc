//! The derivative of an atom's energy by the vector to each neighbour.
//!
//! A neighbour adds `weight × F` to the energy, where F is the product of its matrices with Y. A small move on
//! the 3-sphere is a rotation, which acts on each column through the angular momentum operators. So F's
//! derivatives are three more sums over the same columns, and no matrix is ever differentiated.

use einkorn::prelude::*;

use super::Chunk;
use super::lanes::{Complexes, Reals};
use super::pairs::Point;
use super::wigner::{EMPTY, Rotation};
use crate::Result;

/// F, and its rates of change under rotations: about the z axis, and about the other two as one complex number.
#[derive(Clone, Copy, Data)]
struct Sums {
    value: Reals,
    spin: Reals,
    tilt: Complexes,
}

#[device]
impl Sums {
    fn gradient(self, point: Point) -> [Reals; 3] {
        let Rotation { a, b } = point.rotation();
        let spin = Complexes { re: Reals::ZERO, im: self.spin };
        let by_a = (spin * a).plus_product(self.tilt.scaled(-1.0), b);
        let by_b = (spin * b.conjugate()).plus_product(self.tilt, a.conjugate());
        // F's derivatives by `g x`, `g y` and `g z`.
        let w = [by_b.im, by_b.re, -by_a.im];
        let (d, [of_cosine, of_g, of_weight]) = (point.d, point.slopes);
        let along = w[0] * d[0] + w[1] * d[1] + w[2] * d[2];
        let radial = of_weight * self.value + point.weight * (of_g * along + of_cosine * by_a.re);
        let direct = point.weight * point.g;
        [direct * w[0] + radial * d[0], direct * w[1] + radial * d[1], direct * w[2] + radial * d[2]]
    }
}

impl Chunk {
    pub fn differentiate(&mut self, space: &AnySpace, twojmax: usize) -> Result<()> {
        let slots = self.slots();
        let Self { counts, points, y, gradients, .. } = self;
        let per_channel = y.extent(1) / counts.extent(1);
        let contract = kernel!(|(tile, channel, slot, atom): (usize, usize, usize, Lanes<f64>)| {
            if counts[[tile, channel, atom]].reduce_max() as usize <= slot {
                return;
            }
            let top = specialize(twojmax);
            let point = Point::load(&points, [tile, channel, slot], atom);
            let rotation = point.rotation();
            let mut column = EMPTY;
            let mut entry = (channel * per_channel) as u32;
            let mut sums = Sums { value: Reals::ZERO, spin: Reals::ZERO, tilt: Complexes::ZERO };
            for q in 0..top / 2 + 1 {
                column[0] = Complexes { re: Reals::splat(1.0), im: Reals::ZERO };
                #[unroll]
                for j in 0..top + 1 {
                    if j > 0 {
                        rotation.raise(&mut column, j, q);
                    }
                    if j >= 2 * q {
                        // One check serves the level, whose loads can then be in flight together.
                        assert!(entry as usize + j < y.extent(1));
                        let mut below = Complexes::ZERO;
                        let mut p = 0.0;
                        let last = j as u32 as f64;
                        #[unroll]
                        for row in 0..j + 1 {
                            let adjoint = Complexes::load(&y, tile, entry as usize + row, atom);
                            let own = column[row];
                            let above =
                                if row < j { column[row + 1].scaled(p + 1.0) } else { Complexes::ZERO };
                            let lowered = above.plus_scaled(p - last - 1.0, below);
                            let raised = above.plus_scaled(last + 1.0 - p, below);
                            sums.value = adjoint.dot(own, sums.value);
                            sums.spin = adjoint.cross(own.scaled(last - 2.0 * p), sums.spin);
                            sums.tilt = Complexes {
                                re: adjoint.dot(lowered, sums.tilt.re),
                                im: adjoint.cross(raised, sums.tilt.im),
                            };
                            (below, p) = (own, p + 1.0);
                        }
                        entry += j as u32 + 1;
                    }
                }
            }
            let gradient = sums.gradient(point);
            for axis in 0..3 {
                gradients[[tile, channel, slot, axis, atom]] = gradient[axis];
            }
        });
        Ok(space.parallel_for("differentiate", slots, contract)?)
    }
}
