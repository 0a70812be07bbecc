//! Atoms in a cell, and the files that hold them.

mod data;
mod header;
mod reader;
mod xyz;

use einkorn::random::Philox;

pub use self::reader::Reader;
use crate::cell::MAX_COORDINATE;
use crate::error::require;
use crate::text::quoted;
use crate::units::{MASS_ENERGY, temperature};
use crate::vector::Vector;
use crate::{Cell, Error, Result, elements};

pub(crate) const MAX_ATOMS: usize = 100_000_000;

/// One atom.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atom {
    /// The name of its element in the potential.
    pub symbol: String,
    /// In Å. It may be outside the cell.
    pub position: [f64; 3],
    /// In Å/ps.
    pub velocity: [f64; 3],
    /// In g/mol, if it is not the element's standard weight.
    pub mass: Option<f64>,
}

impl Atom {
    /// An atom at rest.
    pub fn new(symbol: impl Into<String>, position: [f64; 3]) -> Self {
        Self { symbol: symbol.into(), position, velocity: [0.0; 3], mass: None }
    }

    fn known_mass(&self) -> Result<f64, String> {
        let unknown = || {
            format!("{} is no chemical element, so the structure must give its mass", quoted(&self.symbol))
        };
        self.mass.or_else(|| elements::standard_mass(&self.symbol)).ok_or_else(unknown)
    }

    fn check(&self) -> Result<(), String> {
        if !self.position.iter().all(|part| part.abs() <= MAX_COORDINATE) {
            Err(format!("a coordinate must be finite, and at most {MAX_COORDINATE:e} Å"))
        } else if !self.velocity.iter().all(|part| part.is_finite()) {
            Err("the velocity is not finite".to_owned())
        } else if !self.mass.is_none_or(|mass| mass > 0.0 && mass.is_finite()) {
            Err("the mass must be above 0 and finite".to_owned())
        } else {
            Ok(())
        }
    }
}

/// Atoms in a cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Structure {
    /// The cell.
    pub cell: Cell,
    /// From 1 to 100 million atoms.
    pub atoms: Vec<Atom>,
}

impl Structure {
    /// These atoms in this cell.
    pub fn new(cell: Cell, atoms: Vec<Atom>) -> Self {
        Self { cell, atoms }
    }

    /// A periodic body-centred cubic crystal, of `cells` cubes with sides of `spacing` Å along each axis.
    pub fn bcc(symbol: &str, spacing: f64, cells: usize) -> Result<Self> {
        let count = cells.saturating_pow(3).saturating_mul(2);
        require!(
            (1..=MAX_ATOMS).contains(&count),
            "{cells} cells on each axis do not make 1 to {MAX_ATOMS} atoms"
        );
        let side = spacing * cells as f64;
        let cell = Cell::new([[side, 0.0, 0.0], [0.0, side, 0.0], [0.0, 0.0, side]], [true; 3])?;
        let atom = |atom: usize| {
            let (cube, centre) = (atom / 2, 0.5 * (atom % 2) as f64);
            let corner = [cube % cells, cube / cells % cells, cube / (cells * cells)];
            Atom::new(symbol, corner.map(|index| spacing * (index as f64 + centre)))
        };
        Ok(Self::new(cell, (0..count).map(atom).collect()))
    }

    /// Each atom's own mass, or else its element's standard weight.
    pub fn masses(&self) -> Result<Vec<f64>> {
        self.atoms.iter().map(|atom| atom.known_mass().map_err(Error::Invalid)).collect()
    }

    /// Gives the atoms Maxwell's velocities, with no momentum in all and exactly this temperature in K.
    pub fn draw_velocities(&mut self, kelvin: f64, seed: u64) -> Result<()> {
        require!(
            kelvin >= 0.0 && kelvin.is_finite(),
            "the temperature must be at least 0 and finite, but is {kelvin}"
        );
        let masses = self.masses()?;
        let draw = |(atom, mass): (u64, &f64)| {
            let mut random = Philox::new(seed, atom);
            Vector([(); 3].map(|()| random.normal::<f64>() / mass.sqrt()))
        };
        let drawn: Vec<_> = (0..).zip(&masses).map(draw).collect();
        let momentum =
            drawn.iter().zip(&masses).fold(Vector::ZERO, |sum, (&velocity, &mass)| sum + velocity * mass);
        let drift = momentum * masses.iter().sum::<f64>().recip();
        let energies = drawn
            .iter()
            .zip(&masses)
            .map(|(&velocity, mass)| 0.5 * MASS_ENERGY * mass * (velocity - drift).square());
        let found = temperature(energies.sum(), masses.len());
        let scale = if found > 0.0 { (kelvin / found).sqrt() } else { 0.0 };
        for (atom, velocity) in self.atoms.iter_mut().zip(drawn) {
            atom.velocity = ((velocity - drift) * scale).0;
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let count = self.atoms.len();
        require!(
            (1..=MAX_ATOMS).contains(&count),
            "a structure has 1 to {MAX_ATOMS} atoms, but this has {count}"
        );
        let check = |(number, atom): (usize, &Atom)| {
            atom.check().map_err(|reason| Error::Invalid(format!("atom {number}: {reason}")))
        };
        (1..).zip(&self.atoms).try_for_each(check)
    }
}
