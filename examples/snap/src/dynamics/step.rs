//! One step of velocity Verlet, with the thermostat in its middle and the barostat around it.

use einkorn::prelude::*;

use super::Dynamics;
use super::thermostat::Bath;
use crate::error::require;
use crate::vector::Vector;
use crate::{Calculator, Cell, Error, Result};

/// No stable run stretches the cell by this fraction in half a step.
const MAX_STRAIN: f64 = 0.1;

impl Dynamics {
    pub(super) fn take_step(&mut self, observed: bool) -> Result<()> {
        require!(!self.unfinished, "the run cannot go on, since step {} failed", self.step);
        self.unfinished = true;
        self.step = self.step.saturating_add(1);
        self.push_piston()?;
        self.drag()?;
        self.stretch()?;
        let (moved, strayed) = self.drift()?;
        if let Some((barostat, thermostat)) = self.barostat.as_mut().zip(self.thermostat) {
            barostat.heat(thermostat, self.dt, self.step, self.total);
        }
        let strayed = strayed * self.stretch()?;
        // No stable run moves an atom this far in one step.
        if moved > 0.5 * self.calculator.model.cutoff() {
            let reason = format!("an atom moved {moved:.3e} Å in one step");
            return Err(self.blown_up(if moved.is_finite() {
                reason
            } else {
                "a position is not finite".to_owned()
            }));
        }
        let rebuild = strayed > 0.5 * (self.calculator.model.skin - self.calculator.neighbours.range_lost());
        self.rebuilds += u64::from(rebuild);
        match self.locate(rebuild) {
            Err(Error::Invalid(reason)) => return Err(self.blown_up(reason)),
            other => other?,
        }
        self.compute(observed || self.barostat.is_some())?;
        self.kick()?;
        self.drag()?;
        self.push_piston()?;
        self.unfinished = false;
        Ok(())
    }

    /// Half a kick and a whole drift. It gives the farthest that an atom has moved, in this step and since the lists were built.
    fn drift(&mut self) -> Result<(f64, f64)> {
        let Self { calculator, world, bodies, velocities, .. } = self;
        let Calculator { space, positions, forces, neighbours, .. } = calculator;
        let dt = self.dt;
        let anchors = &neighbours.anchors;
        let heated = self.thermostat.is_some();
        let bath = self.thermostat.map_or(Bath::default(), |thermostat| thermostat.bath(dt, self.step));
        let drift = kernel!(|atom| {
            let body = bodies[atom];
            let mut velocity = (velocities[atom] + forces[atom] * (0.5 * dt / body.mass)).without(body.fixed);
            let mut mean = velocity;
            if heated {
                velocity = bath.act(velocity, body.mass, body.id).without(body.fixed);
                mean = (mean + velocity) * 0.5;
            }
            velocities[atom] = velocity;
            positions[atom] = positions[atom] + mean * dt;
            let moved = (mean * dt).square();
            (if moved.is_nan() { f64::INFINITY } else { moved }, (positions[atom] - anchors[atom]).square())
        });
        let (moved, strayed) =
            world.parallel_reduce(space, "integrate", 0..bodies.len(), (Max, Max), drift)?;
        Ok((moved.sqrt(), strayed.sqrt()))
    }

    fn kick(&mut self) -> Result<()> {
        let Self { calculator: Calculator { space, forces, .. }, velocities, bodies, .. } = self;
        let half = 0.5 * self.dt;
        let kick = kernel!(|atom| {
            let body = bodies[atom];
            velocities[atom] = (velocities[atom] + forces[atom] * (half / body.mass)).without(body.fixed);
        });
        Ok(space.parallel_for("integrate", 0..bodies.len(), kick)?)
    }

    /// This and the next two take half a step, and do nothing without a barostat.
    fn push_piston(&mut self) -> Result<()> {
        let Some(mut barostat) = self.barostat else { return Ok(()) };
        let (_, virial) = self.totals()?;
        barostat.push(0.5 * self.dt, [self.kinetic()?, virial], self.cell.volume(), self.total);
        self.barostat = Some(barostat);
        Ok(())
    }

    fn drag(&mut self) -> Result<()> {
        let Some(barostat) = self.barostat else { return Ok(()) };
        let factors = barostat.drag(0.5 * self.dt, self.total);
        let Self { calculator: Calculator { space, .. }, velocities, bodies, .. } = self;
        let drag = kernel!(|atom| velocities[atom] = velocities[atom].times(factors));
        Ok(space.parallel_for("drag", 0..bodies.len(), drag)?)
    }

    /// It gives the largest factor.
    fn stretch(&mut self) -> Result<f64> {
        let Some(barostat) = self.barostat else { return Ok(1.0) };
        let factors = barostat.stretch(0.5 * self.dt);
        if !factors.0.iter().all(|factor| (factor - 1.0).abs() < MAX_STRAIN) {
            return Err(self.blown_up("the cell changed too fast for the pressure's damping time".to_owned()));
        }
        let vectors = self.cell.vectors().map(|vector| Vector(vector).times(factors).0);
        self.cell =
            Cell::new(vectors, self.cell.periodic()).map_err(|error| self.blown_up(error.to_string()))?;
        let Calculator { space, positions, neighbours, .. } = &mut self.calculator;
        neighbours.stretch(space, positions, factors)?;
        Ok(factors.0.into_iter().fold(0.0, f64::max))
    }
}
