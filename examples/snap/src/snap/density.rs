//! U: the expansion of each atom's neighbour density.

use einkorn::prelude::*;
use einkorn::target;

use super::Chunk;
use super::lanes::{Complexes, Reals};
use super::pairs::Point;
use super::tables::Tables;
use super::wigner::{EMPTY, level_start};
use crate::Result;

impl Chunk {
    /// Sums the neighbours' polynomials. Each index has one column of its atoms, so nothing is atomic.
    pub fn expand(&mut self, space: &AnySpace, twojmax: usize) -> Result<()> {
        let [tiles, channels, _, lanes] = self.slots();
        let Self { counts, points, columns, .. } = self;
        let expand = kernel!(|(tile, channel, q, atom): (usize, usize, usize, Lanes<f64>)| {
            let top = specialize(twojmax);
            for part in 2 * level_start(2 * q)..2 * level_start(top + 1) {
                columns[[tile, channel, q, part, atom]] = 0.0;
            }
            let mut column = EMPTY;
            for slot in 0..counts[[tile, channel, atom]].reduce_max() as usize {
                let point = Point::load(&points, [tile, channel, slot], atom);
                let rotation = point.rotation();
                column[0] = Complexes { re: point.weight, im: Reals::ZERO };
                #[unroll]
                for j in 0..top + 1 {
                    // A device loads all of a level's sums before it stores any, or each load would wait for the last
                    // store. On the host they would not fit in registers.
                    let mut sums = EMPTY;
                    if !target::IS_HOST && j >= 2 * q {
                        #[unroll]
                        for p in 0..j + 1 {
                            let part = 2 * (level_start(j) + p);
                            sums[p].re = columns[[tile, channel, q, part, atom]];
                            sums[p].im = columns[[tile, channel, q, part + 1, atom]];
                        }
                    }
                    if j > 0 {
                        rotation.raise(&mut column, j, q);
                    }
                    if j >= 2 * q {
                        #[unroll]
                        for p in 0..j + 1 {
                            let part = 2 * (level_start(j) + p);
                            if target::IS_HOST {
                                columns[[tile, channel, q, part, atom]] += column[p].re;
                                columns[[tile, channel, q, part + 1, atom]] += column[p].im;
                            } else {
                                columns[[tile, channel, q, part, atom]] = sums[p].re + column[p].re;
                                columns[[tile, channel, q, part + 1, atom]] = sums[p].im + column[p].im;
                            }
                        }
                    }
                }
            }
        });
        Ok(space.parallel_for("expand", [tiles, channels, 0..twojmax / 2 + 1, lanes], expand)?)
    }

    /// Normalises the sums, adds each atom's own term, and mirrors the columns, so that coupling needs no branch.
    pub fn unfold(&mut self, space: &AnySpace, tables: &Tables) -> Result<()> {
        let entries = self.each(tables.unfoldings.len());
        let everywhere = tables.is_in_every_channel();
        let Self { elements, columns, u, .. } = self;
        let unfold = kernel!(|(tile, entry, atom): (usize, usize, Lanes<f64>)| {
            let unfolding = tables.unfoldings[entry];
            let [channel, q, place] = unfolding.source;
            let q = q as usize;
            let part = 2 * place as usize;
            let mut re = columns[[tile, channel as usize, q, part, atom]] * unfolding.factors[0];
            if unfolding.diagonal {
                let own = elements[[tile, atom]].simd_eq(channel).cast::<f64>();
                re += own.select(Reals::splat(1.0), f64::from(everywhere));
            }
            u[[tile, entry, 0, atom]] = re;
            u[[tile, entry, 1, atom]] =
                columns[[tile, channel as usize, q, part + 1, atom]] * unfolding.factors[1];
        });
        Ok(space.parallel_for("unfold", entries, unfold)?)
    }
}

impl Tables {
    /// Whether an atom has its own term in the channels of other elements too.
    pub fn is_in_every_channel(&self) -> bool {
        self.parameters.wselfallflag || self.parameters.channels == 1
    }
}
