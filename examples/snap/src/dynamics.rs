//! Molecular dynamics by velocity Verlet, at constant energy or with a Langevin thermostat.

use einkorn::distributed::Communicator;
use einkorn::prelude::*;
use einkorn::random::Philox;

use crate::calculator::{elements, not_finite};
use crate::domain::{Ghosts, Particle, Regions, migrate, own_particles};
use crate::error::require;
use crate::units::{BARS, BOLTZMANN, temperature};
use crate::vector::Vector;
use crate::{Array, Calculator, Error, Model, Result, Structure};

/// Friction and noise that hold the atoms at a temperature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Langevin {
    temperature: f64,
    damping: f64,
    seed: u64,
}

impl Langevin {
    /// At this temperature in K. In `damping` ps, friction alone would slow an atom by a factor of e. The noise depends
    /// only on the seed, the atom and the step.
    pub fn new(temperature: f64, damping: f64, seed: u64) -> Result<Self> {
        require!(
            temperature >= 0.0 && temperature.is_finite(),
            "the temperature must be at least 0 and finite, but is {temperature}"
        );
        require!(
            damping > 0.0 && damping.is_finite(),
            "the damping time must be above 0 and finite, but is {damping}"
        );
        Ok(Self { temperature, damping, seed })
    }
}

/// The state of a run in a few numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thermo {
    /// In eV.
    pub potential_energy: f64,
    /// In eV.
    pub kinetic_energy: f64,
    /// In K, over 3 N - 3 degrees of freedom.
    pub temperature: f64,
    /// In bars, with the kinetic part, if the cell has a volume.
    pub pressure: Option<f64>,
}

impl Thermo {
    /// In eV.
    pub fn total_energy(&self) -> f64 {
        self.potential_energy + self.kinetic_energy
    }
}

/// A run. Its atoms stay on the device, and each step sends back only how far they have moved.
pub struct Dynamics {
    world: Communicator,
    calculator: Calculator,
    regions: Regions,
    /// Only with other ranks.
    ghosts: Option<Ghosts>,
    /// This rank's atoms as they were when they were last placed. The next three follow their order.
    own: Vec<Particle>,
    ids: Array<u32, 1>,
    velocities: Array<Vector, 1>,
    masses: Array<f64, 1>,
    /// For what does not change.
    start: Structure,
    dt: f64,
    thermostat: Option<Langevin>,
    step: u64,
    rebuilds: u64,
    unfinished: bool,
}

impl std::fmt::Debug for Dynamics {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Dynamics")
            .field("calculator", &self.calculator)
            .field("step", &self.step)
            .finish_non_exhaustive()
    }
}

impl Dynamics {
    /// A run at constant energy, with steps of `dt` ps.
    pub fn new(
        space: &(impl Clone + Into<AnySpace>),
        model: &Model,
        structure: &Structure,
        dt: f64,
    ) -> Result<Self> {
        Self::divided(&Communicator::solo(), space, model, structure, dt)
    }

    /// The same run with space divided among ranks, each of which passes the whole structure.
    ///
    /// Every method that can fail is then collective, and gives all ranks the same result. That differs from one rank's by rounding.
    pub fn divided(
        world: &Communicator,
        space: &(impl Clone + Into<AnySpace>),
        model: &Model,
        structure: &Structure,
        dt: f64,
    ) -> Result<Self> {
        require!(dt > 0.0 && dt.is_finite(), "the time step must be above 0 and finite, but is {dt}");
        let elements = elements(model, structure)?;
        if world.size() > 1 {
            let atoms =
                structure.atoms.iter().flat_map(|atom| atom.position.into_iter().chain(atom.velocity));
            let numbers = atoms.chain(structure.cell.vectors().into_iter().flatten()).chain([dt]);
            world.require_same("a structure and settings", &numbers.map(f64::to_bits).collect::<Vec<_>>())?;
            world.require_same("a model and elements", &(format!("{model:?}"), &elements))?;
        }
        let space: AnySpace = space.clone().into();
        let mut this = Self {
            world: world.clone(),
            regions: Regions::new(structure, model.range(), world.size()),
            ghosts: None,
            own: Vec::new(),
            ids: View::zeros(&space, "ids", [0])?,
            velocities: View::zeros(&space, "velocities", [0])?,
            masses: View::zeros(&space, "masses", [0])?,
            calculator: Calculator::empty(space, model)?,
            start: structure.clone(),
            dt,
            thermostat: None,
            step: 0,
            rebuilds: 0,
            unfinished: false,
        };
        this.place(own_particles(world, &this.regions, structure, &elements)?)?;
        let (energy, trace) = this.totals()?;
        let broken = this.calculator.broken_atoms()?.first().map_or(u32::MAX, |&atom| this.own[atom].id);
        match world.reduce(broken, Min)? {
            u32::MAX if (energy + trace).is_finite() => Ok(this),
            u32::MAX => Err(Error::Invalid("the energy or the virial is not finite".to_owned())),
            atom => Err(not_finite(atom as usize)),
        }
    }

    /// Puts this rank's atoms and their ghosts on the device, with new neighbour lists.
    fn place(&mut self, own: Vec<Particle>) -> Result<()> {
        let (space, count) = (&self.calculator.space, [own.len()]);
        let mut sites: Vec<_> = own.iter().map(|particle| (particle.position, particle.element)).collect();
        if self.world.size() > 1 {
            let (ghosts, theirs) = Ghosts::new(&self.world, space, &self.regions, &own)?;
            self.ghosts = Some(ghosts);
            sites.extend(theirs);
        }
        self.ids = View::from_fn(space, "ids", count, |[atom]| own[atom].id)?;
        self.velocities = View::from_fn(space, "velocities", count, |[atom]| own[atom].velocity)?;
        self.masses = View::from_fn(space, "masses", count, |[atom]| own[atom].mass)?;
        self.own = own;
        let (positions, elements): (Vec<_>, Vec<_>) = sites.into_iter().unzip();
        self.world.agree(self.calculator.set_atoms(&self.start.cell, &elements, &positions, self.own.len()))
    }

    /// This rank's atoms now.
    fn particles(&self) -> Result<Vec<Particle>> {
        let states = self.calculator.positions.to_vec()?.into_iter().zip(self.velocities.to_vec()?);
        Ok(self
            .own
            .iter()
            .zip(states)
            .map(|(&old, (position, velocity))| Particle { position, velocity, ..old })
            .collect())
    }

    /// Takes in the new positions. With new neighbour lists, atoms also move to their regions' ranks.
    fn locate(&mut self, rebuild: bool) -> Result<()> {
        match &mut self.ghosts {
            Some(_) if rebuild => return self.place(migrate(&self.world, &self.regions, self.particles()?)?),
            Some(ghosts) => ghosts.follow(&mut self.calculator)?,
            None => {}
        }
        self.calculator.locate(rebuild)
    }

    fn compute(&mut self, with_energies: bool) -> Result<()> {
        self.calculator.compute(with_energies)?;
        self.ghosts.as_mut().map_or(Ok(()), |ghosts| ghosts.return_forces(&mut self.calculator))
    }

    /// The energy, and the virial's trace.
    fn totals(&mut self) -> Result<(f64, f64)> {
        if !self.calculator.has_energies {
            self.compute(true)?;
        }
        let (energy, [xx, yy, zz, ..]) = self.calculator.totals()?;
        Ok(self.world.reduce((energy, xx + yy + zz), (Sum, Sum))?)
    }

    /// The same run with a thermostat, which acts in the middle of each step.
    pub fn with_thermostat(self, thermostat: Langevin) -> Self {
        Self { thermostat: Some(thermostat), ..self }
    }

    /// The same run, with its steps counted from this one: the way to go on from a [`checkpoint`](Self::checkpoint).
    pub fn from_step(self, step: u64) -> Self {
        Self { step, ..self }
    }

    /// The steps so far.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// How often the steps have needed new neighbour lists.
    pub fn rebuilds(&self) -> u64 {
        self.rebuilds
    }

    /// Takes some steps. The last also finds the energies, so that [`thermo`](Self::thermo) then costs almost nothing.
    ///
    /// After an error the run cannot go on.
    pub fn run(&mut self, steps: u64) -> Result<()> {
        require!(self.step.checked_add(steps).is_some(), "{steps} more steps are too many to count");
        (0..steps).rev().try_for_each(|left| self.take_step(left == 0))
    }

    /// Takes one step whose energies are not wanted.
    pub fn advance(&mut self) -> Result<()> {
        self.take_step(false)
    }

    fn take_step(&mut self, observed: bool) -> Result<()> {
        require!(!self.unfinished, "the run cannot go on, since step {} failed", self.step);
        self.unfinished = true;
        self.step = self.step.saturating_add(1);
        let (moved, strayed) = self.drift()?;
        // No stable run moves an atom this far in one step.
        if moved > 0.5 * self.calculator.model.cutoff() {
            let reason = format!("an atom moved {moved:.3e} Å in one step");
            return Err(self.blown_up(if moved.is_finite() {
                reason
            } else {
                "a position is not finite".to_owned()
            }));
        }
        let rebuild = strayed > 0.5 * self.calculator.model.skin;
        self.rebuilds += u64::from(rebuild);
        match self.locate(rebuild) {
            Err(Error::Invalid(reason)) => return Err(self.blown_up(reason)),
            other => other?,
        }
        self.compute(observed)?;
        let Self { calculator: Calculator { space, forces, .. }, velocities, masses, .. } = self;
        let half = 0.5 * self.dt;
        let kick = kernel!(|atom| velocities[atom] = velocities[atom] + forces[atom] * (half / masses[atom]));
        space.parallel_for("integrate", 0..masses.len(), kick)?;
        self.unfinished = false;
        Ok(())
    }

    /// Half a kick and a whole drift. It gives the farthest that an atom has moved, in this step and since the lists were built.
    fn drift(&mut self) -> Result<(f64, f64)> {
        let Self {
            calculator: Calculator { space, positions, forces, neighbours, .. },
            world,
            ids,
            velocities,
            masses,
            ..
        } = self;
        let (dt, step, anchors, heated) =
            (self.dt, self.step, &neighbours.anchors, self.thermostat.is_some());
        let (kept, variance, seed) =
            self.thermostat.map_or((1.0, 0.0, 0), |Langevin { temperature, damping, seed }| {
                ((-dt / damping).exp(), -(-2.0 * dt / damping).exp_m1() * BOLTZMANN * temperature, seed)
            });
        let drift = kernel!(|atom| {
            let mut velocity = velocities[atom] + forces[atom] * (0.5 * dt / masses[atom]);
            let mut mean = velocity;
            if heated {
                // A substream holds only the step's low half. Step 0 is left for the first velocities.
                let mut random =
                    Philox::new(seed, (step >> 32 << 32) | u64::from(ids[atom])).substream(step as u32);
                let (x, y) = random.normal_pair::<f64>();
                velocity =
                    velocity * kept + Vector([x, y, random.normal()]) * (variance / masses[atom]).sqrt();
                mean = (mean + velocity) * 0.5;
            }
            velocities[atom] = velocity;
            positions[atom] = positions[atom] + mean * dt;
            let moved = (mean * dt).square();
            (if moved.is_nan() { f64::INFINITY } else { moved }, (positions[atom] - anchors[atom]).square())
        });
        let (moved, strayed) =
            world.parallel_reduce(space, "integrate", 0..masses.len(), (Max, Max), drift)?;
        Ok((moved.sqrt(), strayed.sqrt()))
    }

    fn blown_up(&self, reason: String) -> Error {
        Error::BlownUp { step: self.step, reason }
    }

    /// The energies, temperature and pressure now.
    pub fn thermo(&mut self) -> Result<Thermo> {
        let (potential_energy, trace) = self.totals()?;
        let (velocities, masses, volume) = (&self.velocities, &self.masses, self.start.cell.volume());
        let kinetic = kernel!(|atom| 0.5 * masses[atom] * velocities[atom].square());
        let kinetic_energy =
            self.world.parallel_reduce(&self.calculator.space, "tally", 0..masses.len(), Sum, kinetic)?;
        if !(potential_energy + kinetic_energy).is_finite() {
            return Err(self.blown_up("the energy is not finite".to_owned()));
        }
        Ok(Thermo {
            potential_energy,
            kinetic_energy,
            temperature: temperature(kinetic_energy, self.start.atoms.len()),
            pressure: (volume > 0.0).then(|| BARS * (2.0 * kinetic_energy + trace) / (3.0 * volume)),
        })
    }

    /// The atoms now. Their positions are not wrapped into the cell.
    pub fn structure(&self) -> Result<Structure> {
        let mut structure = self.start.clone();
        for particle in self.world.all_gather_slices(&self.particles()?)?.into_iter().flatten() {
            let atom = &mut structure.atoms[particle.id as usize];
            (atom.position, atom.velocity) = (particle.position.0, particle.velocity.0);
        }
        structure.check().map_err(|error| self.blown_up(error.to_string()))?;
        Ok(structure)
    }

    /// The forces now, in eV/Å.
    pub fn forces(&self) -> Result<Vec<[f64; 3]>> {
        let own: Vec<_> =
            self.own.iter().map(|particle| particle.id).zip(self.calculator.forces.to_vec()?).collect();
        let mut forces = vec![[0.0; 3]; self.start.atoms.len()];
        for (id, force) in self.world.all_gather_slices(&own)?.into_iter().flatten() {
            forces[id as usize] = force.0;
        }
        Ok(forces)
    }

    /// The atoms now, from which a new run on the same devices goes on with the same bits as this one.
    ///
    /// For that, this one divides space and builds its neighbour lists again, which changes the order of its sums.
    pub fn checkpoint(&mut self) -> Result<Structure> {
        let structure = self.structure()?;
        self.regions = Regions::new(&structure, self.calculator.model.range(), self.world.size());
        self.locate(true)?;
        self.compute(true)?;
        Ok(structure)
    }
}
