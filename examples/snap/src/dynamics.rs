//! Molecular dynamics by velocity Verlet, at constant energy or with a Langevin thermostat.

use einkorn::prelude::*;
use einkorn::random::Philox;

use crate::error::require;
use crate::units::{BARS, BOLTZMANN, MASS_ENERGY, temperature};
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
    calculator: Calculator,
    velocities: Array<Vector, 1>,
    /// In eV ps²/Å².
    masses: Array<f64, 1>,
    /// For what does not change.
    start: Structure,
    dt: f64,
    thermostat: Option<Langevin>,
    skin: f64,
    /// No stable run moves an atom this far in one step.
    longest_move: f64,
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
        require!(dt > 0.0 && dt.is_finite(), "the time step must be above 0 and finite, but is {dt}");
        let (masses, mut calculator) = (structure.masses()?, Calculator::new(space, model, structure)?);
        calculator.evaluate()?;
        let (space, atoms) = (&calculator.space, &structure.atoms);
        Ok(Self {
            velocities: View::from_fn(space, "velocities", [atoms.len()], |[atom]| {
                Vector(atoms[atom].velocity)
            })?,
            masses: View::from_fn(space, "masses", [atoms.len()], |[atom]| MASS_ENERGY * masses[atom])?,
            calculator,
            start: structure.clone(),
            dt,
            thermostat: None,
            skin: model.skin,
            longest_move: 0.5 * model.cutoff(),
            step: 0,
            rebuilds: 0,
            unfinished: false,
        })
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
        if moved > self.longest_move {
            let reason = format!("an atom moved {moved:.3e} Å in one step");
            return Err(self.blown_up(if moved.is_finite() {
                reason
            } else {
                "a position is not finite".to_owned()
            }));
        }
        let rebuild = strayed > 0.5 * self.skin;
        self.rebuilds += u64::from(rebuild);
        match self.calculator.locate(rebuild) {
            Err(Error::Invalid(reason)) => return Err(self.blown_up(reason)),
            other => other?,
        }
        self.calculator.compute(observed)?;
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
                let mut random = Philox::new(seed, (step >> 32 << 32) | atom as u64).substream(step as u32);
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
        let (moved, strayed) = space.parallel_reduce("integrate", 0..masses.len(), (Max, Max), drift)?;
        Ok((moved.sqrt(), strayed.sqrt()))
    }

    fn blown_up(&self, reason: String) -> Error {
        Error::BlownUp { step: self.step, reason }
    }

    /// The energies, temperature and pressure now.
    pub fn thermo(&mut self) -> Result<Thermo> {
        let (potential_energy, [xx, yy, zz, ..]) = self.calculator.totals()?;
        let (velocities, masses, volume) = (&self.velocities, &self.masses, self.start.cell.volume());
        let kinetic = kernel!(|atom| 0.5 * masses[atom] * velocities[atom].square());
        let kinetic_energy = self.calculator.space.parallel_reduce("tally", 0..masses.len(), Sum, kinetic)?;
        if !(potential_energy + kinetic_energy).is_finite() {
            return Err(self.blown_up("the energy is not finite".to_owned()));
        }
        Ok(Thermo {
            potential_energy,
            kinetic_energy,
            temperature: temperature(kinetic_energy, masses.len()),
            pressure: (volume > 0.0).then(|| BARS * (2.0 * kinetic_energy + xx + yy + zz) / (3.0 * volume)),
        })
    }

    /// The atoms now. Their positions are not wrapped into the cell.
    pub fn structure(&self) -> Result<Structure> {
        let mut structure = self.start.clone();
        let states = self.calculator.positions.to_vec()?.into_iter().zip(self.velocities.to_vec()?);
        for (atom, (position, velocity)) in structure.atoms.iter_mut().zip(states) {
            (atom.position, atom.velocity) = (position.0, velocity.0);
        }
        structure.check().map_err(|error| self.blown_up(error.to_string()))?;
        Ok(structure)
    }

    /// The forces now, in eV/Å.
    pub fn forces(&self) -> Result<Vec<[f64; 3]>> {
        Ok(self.calculator.forces.to_vec()?.into_iter().map(|force| force.0).collect())
    }

    /// The atoms now, from which a new run on the same device goes on with the same bits as this one.
    ///
    /// For that, this one builds its neighbour lists again, which changes the order of its sums.
    pub fn checkpoint(&mut self) -> Result<Structure> {
        let structure = self.structure()?;
        self.calculator.locate(true)?;
        self.calculator.compute(true)?;
        Ok(structure)
    }
}
