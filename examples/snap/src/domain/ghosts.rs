//! Copies of other ranks' atoms: their positions come in at each step, and the forces on them go back.
//!
//! A ghost stands for all the images of its atom, since each rank's neighbour lists span the whole cell.

use einkorn::distributed::{Communicator, Routes};
use einkorn::prelude::*;

use super::{Particle, Regions};
use crate::vector::Vector;
use crate::{Array, Calculator, Result};

pub struct Ghosts {
    routes: Routes<Vector>,
    /// The own atoms that others have copies of, by those ranks, and a vector for each.
    lent: Array<u32, 1>,
    message: Array<Vector, 1>,
    /// By own atom, the run of `places` that has its places in `lent`.
    starts: Array<u32, 1>,
    places: Array<u32, 1>,
}

impl Ghosts {
    /// Also gives the ghosts' positions and elements.
    pub fn new(
        world: &Communicator,
        space: &AnySpace,
        regions: &Regions,
        own: &[Particle],
    ) -> Result<(Self, Vec<(Vector, u32)>)> {
        let mut lent = vec![Vec::new(); world.size()];
        let mut starts = vec![0];
        let mut copies = Vec::new();
        for (atom, particle) in (0_u32..).zip(own) {
            for rank in regions.watchers(particle.position).into_iter().filter(|&rank| rank != world.rank()) {
                copies.push((rank, lent[rank].len()));
                lent[rank].push(atom);
            }
            starts.push(copies.len() as u32);
        }
        let counts: Vec<_> = lent.iter().map(Vec::len).collect();
        let firsts: Vec<_> =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
        let sites = |atoms: &Vec<u32>| {
            atoms.iter().map(|&atom| (own[atom as usize].position, own[atom as usize].element)).collect()
        };
        let ghosts = world.all_to_all(&lent.iter().map(sites).collect::<Vec<_>>())?.concat();
        let this = Self {
            routes: Routes::new(world, &counts)?,
            lent: View::from_slice(space, "lent atoms", [copies.len()], &lent.concat())?,
            message: View::zeros(space, "ghosts' vectors", [copies.len()])?,
            starts: View::from_slice(space, "copies' starts", [starts.len()], &starts)?,
            places: View::from_fn(space, "copies", [copies.len()], |[copy]| {
                (firsts[copies[copy].0] + copies[copy].1) as u32
            })?,
        };
        Ok((this, ghosts))
    }

    pub fn follow(&mut self, Calculator { space, positions, owned, .. }: &mut Calculator) -> Result<()> {
        let Self { routes, lent, message, .. } = self;
        space.parallel_for("lend", 0..lent.len(), kernel!(|copy| message[copy] = positions[lent[copy]]))?;
        Ok(routes.forward(message, positions.subview_mut(*owned..)?)?)
    }

    pub fn return_forces(&mut self, Calculator { space, forces, owned, .. }: &mut Calculator) -> Result<()> {
        let Self { routes, message, starts, places, .. } = self;
        routes.backward(&*forces.subview(*owned..)?, message.view_mut())?;
        let add = kernel!(|atom| {
            for copy in starts[atom]..starts[atom + 1] {
                forces[atom] = forces[atom] + message[places[copy]];
            }
        });
        Ok(space.parallel_for("take back", 0..*owned, add)?)
    }
}
