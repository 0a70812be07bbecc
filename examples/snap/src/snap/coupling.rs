//! Products of U: the bispectrum B, and the adjoint Y, which is the energy's derivative by U.

use einkorn::prelude::*;

use super::Chunk;
use super::lanes::{Complexes, Reals};
use super::tables::{Coupling, Tables, Term, Terms};
use super::wigner::multiplicity;
use crate::{Array, Result};

#[device]
impl Terms {
    /// One entry of a Z, times `j + 1`.
    fn couple(
        &self,
        coupling: Coupling,
        place: usize,
        u: &Array<f64, 4>,
        tile: usize,
        atom: Lanes<f64>,
    ) -> Complexes {
        let entry = coupling.entries as usize + place;
        let mut z = Complexes::ZERO;
        let start = self.starts[entry] as usize;
        let terms = self.list.window(start, self.starts[entry + 1] as usize - start);
        for k in 0..terms.len() {
            let Term { places, coefficient } = terms[k];
            let first = Complexes::load(u, tile, (coupling.factors[0] + places[0]) as usize, atom);
            let second = Complexes::load(u, tile, (coupling.factors[1] + places[1]) as usize, atom);
            z = z.plus_scaled(coefficient, first * second);
        }
        z
    }
}

impl Chunk {
    pub fn bispectrum(&mut self, space: &AnySpace, tables: &Tables) -> Result<()> {
        let components = self.each(tables.components.len());
        let everywhere = tables.is_in_every_channel();
        let Self { elements, u, b, .. } = self;
        let bzero = f64::from(tables.parameters.bzeroflag);
        let contract = kernel!(|(tile, m, atom): (usize, usize, Lanes<f64>)| {
            let component = tables.components[m];
            let j = component.coupling.level as usize;
            let mut sum = Reals::ZERO;
            for q in 0..j / 2 + 1 {
                for p in 0..if 2 * q < j { j + 1 } else { q + 1 } {
                    let z = tables.terms.couple(component.coupling, q * (j + 1) + p, &u, tile, atom);
                    let third = Complexes::load(&u, tile, component.third as usize + q * (j + 1) + p, atom);
                    sum = third.dot(z.scaled(multiplicity(j, p, q)), sum);
                }
            }
            let [e1, e2, e3] = component.channels;
            let own = elements[[tile, atom]];
            let alone = (own.simd_eq(e1) & own.simd_eq(e2) & own.simd_eq(e3)).cast::<f64>();
            let isolated = alone.select(Reals::splat(bzero), bzero * f64::from(everywhere));
            b[[tile, m, atom]] = (sum / (j + 1) as f64 - isolated) * component.norm;
        });
        Ok(space.parallel_for("bispectrum", components, contract)?)
    }

    /// The energy's derivatives by B, and from them the weight of each Z in Y.
    pub fn weigh(&mut self, space: &AnySpace, tables: &Tables) -> Result<()> {
        let (components, couplings) = (self.each(tables.components.len()), self.each(tables.couplings.len()));
        let Self { elements, b, slopes, weights, .. } = self;
        let differentiate = kernel!(|[tile, m, lane]| {
            let element = elements[[tile, lane]] as usize;
            let mut slope = tables.linear[[element, m]];
            for l in 0..tables.quadratic.extent(2) {
                slope += tables.quadratic[[element, m, l]] * b[[tile, l, lane]];
            }
            slopes[[tile, m, lane]] = slope;
        });
        space.parallel_for("weigh", components, differentiate)?;
        let merge = kernel!(|(tile, coupling, atom): (usize, usize, Lanes<f64>)| {
            let mut weight = Reals::ZERO;
            for share in tables.share_starts[coupling]..tables.share_starts[coupling + 1] {
                let (m, factor) = tables.shares[share];
                weight += slopes[[tile, m as usize, atom]] * factor;
            }
            weights[[tile, coupling, atom]] = weight;
        });
        Ok(space.parallel_for("weigh", couplings, merge)?)
    }

    /// Y, scaled so that its product with a neighbour's polynomials is that with the whole matrices.
    pub fn adjoint(&mut self, space: &AnySpace, tables: &Tables) -> Result<()> {
        let entries = self.each(tables.targets.len());
        let Self { u, weights, y, .. } = self;
        let couple = kernel!(|(tile, entry, atom): (usize, usize, Lanes<f64>)| {
            let target = tables.targets[entry];
            let mut sum = Complexes::ZERO;
            for coupling in target.couplings[0] as usize..target.couplings[1] as usize {
                let z =
                    tables.terms.couple(tables.couplings[coupling], target.place as usize, &u, tile, atom);
                let weight = weights[[tile, coupling, atom]];
                sum = Complexes { re: z.re.mul_add(weight, sum.re), im: z.im.mul_add(weight, sum.im) };
            }
            let sum = sum.scaled(target.multiplicity * target.normalisation);
            y[[tile, entry, 0, atom]] = sum.re;
            y[[tile, entry, 1, atom]] = sum.im;
        });
        Ok(space.parallel_for("adjoint", entries, couple)?)
    }
}
