//! From a chunk's tiles to arrays by atom.

use einkorn::prelude::*;

use super::Chunk;
use super::pairs::NO_CHANNEL;
use super::tables::Tables;
use crate::vector::Vector;
use crate::{Array, Result};

impl Chunk {
    /// Puts each gradient in its slot of the neighbour lists. Slots in the skin get zero.
    pub fn store_gradients(&self, space: &AnySpace, all: &mut Array<Vector, 2>) -> Result<()> {
        let mut own = all.subview_mut((self.atoms.clone(), ..))?;
        let slots = [0..self.atoms.len(), 0..self.channels.extent(1)];
        let store = kernel!(|[atom, slot]| {
            let tile = atom / self.width;
            let lane = atom % self.width;
            let mut gradient = Vector::ZERO;
            let channel = self.channels[[tile, slot, lane]];
            if channel != NO_CHANNEL {
                let place = self.places[[tile, slot, lane]] as usize;
                for axis in 0..3 {
                    gradient.0[axis] = self.gradients[[tile, channel as usize, place, axis, lane]];
                }
            }
            own[[atom, slot]] = gradient;
        });
        Ok(space.parallel_for("store", slots, store)?)
    }

    pub fn store_energies(&self, space: &AnySpace, tables: &Tables, all: &mut Array<f64, 1>) -> Result<()> {
        let mut energies = all.subview_mut(self.atoms.clone())?;
        let everywhere = tables.is_in_every_channel();
        let store = kernel!(|atom| {
            let (tile, lane) = (atom / self.width, atom % self.width);
            let element = self.elements[[tile, lane]];
            let mut sum = 0.0;
            if tables.parameters.quadraticflag {
                for m in 0..tables.components.len() {
                    let mean_slope =
                        0.5 * (tables.linear[[element as usize, m]] + self.slopes[[tile, m, lane]]);
                    sum += mean_slope * self.b[[tile, m, lane]];
                }
            } else {
                // The energy is cubic in U, so it is a third of U's product with its derivative, and needs no B.
                for entry in 0..tables.targets.len() {
                    let target = tables.targets[entry];
                    for part in 0..2 {
                        let product = self.u[[tile, target.entry as usize, part, lane]]
                            * self.y[[tile, entry, part, lane]];
                        sum += product / (3.0 * target.normalisation);
                    }
                }
                for m in 0..tables.components.len() {
                    let component = tables.components[m];
                    if tables.parameters.bzeroflag && (everywhere || component.channels == [element; 3]) {
                        sum -= tables.linear[[element as usize, m]] * component.norm;
                    }
                }
            }
            energies[atom] = tables.constants[element] + sum;
        });
        Ok(space.parallel_for("energies", 0..self.atoms.len(), store)?)
    }

    pub fn read_bispectrum(&self) -> Result<Vec<Vec<f64>>> {
        let b = self.b.mirror_view()?;
        let of_atom =
            |atom: usize| (0..b.extent(1)).map(|m| b[[atom / self.width, m, atom % self.width]]).collect();
        Ok((0..self.atoms.len()).map(of_atom).collect())
    }
}
