//! One rank's share of a run.

mod ghosts;
mod regions;

use einkorn::distributed::Communicator;
use einkorn::prelude::*;

pub use self::ghosts::Ghosts;
pub use self::regions::Regions;
use crate::units::MASS_ENERGY;
use crate::vector::Vector;
use crate::{Result, Structure};

/// All that goes with an atom to another rank.
#[derive(Clone, Copy, Element)]
pub struct Particle {
    pub position: Vector,
    pub velocity: Vector,
    /// In eV ps²/Å².
    pub mass: f64,
    /// Its place in the structure.
    pub id: u32,
    pub element: u32,
}

/// Those of a structure's atoms that are in this rank's region.
pub fn own_particles(
    world: &Communicator,
    regions: &Regions,
    structure: &Structure,
    elements: &[u32],
) -> Result<Vec<Particle>> {
    let masses = structure.masses()?;
    let particles = structure.atoms.iter().enumerate().map(|(id, atom)| Particle {
        position: Vector(atom.position),
        velocity: Vector(atom.velocity),
        mass: MASS_ENERGY * masses[id],
        id: id as u32,
        element: elements[id],
    });
    Ok(particles.filter(|particle| regions.owner(particle.position) == world.rank()).collect())
}

/// Hands each atom to the rank in whose region it now is. They come out in the structure's order, whatever their history.
pub fn migrate(world: &Communicator, regions: &Regions, own: Vec<Particle>) -> Result<Vec<Particle>> {
    let mut leaving = vec![Vec::new(); world.size()];
    own.into_iter().for_each(|particle| leaving[regions.owner(particle.position)].push(particle));
    let mut own = world.all_to_all(&leaving)?.concat();
    own.sort_by_key(|particle| particle.id);
    Ok(own)
}
