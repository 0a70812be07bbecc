//! Atoms in a cell, and the files that hold them.

mod data;
mod dump;
mod frames;
mod header;
mod ids;
mod reader;
mod rows;
mod share;
pub(crate) mod writer;
mod xyz;

pub use self::frames::{Frame, Frames};
pub use self::reader::Reader;
pub use self::share::Share;
use crate::cell::MAX_COORDINATE;
use crate::error::require;
use crate::text::quoted;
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
    /// Whether a run leaves its x, y and z as they are.
    pub fixed: [bool; 3],
}

impl Atom {
    /// An atom at rest.
    pub fn new(symbol: impl Into<String>, position: [f64; 3]) -> Self {
        Self { symbol: symbol.into(), position, velocity: [0.0; 3], mass: None, fixed: [false; 3] }
    }

    pub(crate) fn known_mass(&self) -> Result<f64, String> {
        let unknown = || {
            format!("{} is no chemical element, so the structure must give its mass", quoted(&self.symbol))
        };
        self.mass.or_else(|| elements::standard_mass(&self.symbol)).ok_or_else(unknown)
    }

    pub(crate) fn check_at(&self, place: usize) -> Result<()> {
        self.check().map_err(|reason| Error::Invalid(format!("atom {}: {reason}", place + 1)))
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
            let cube = atom / 2;
            let centre = 0.5 * (atom % 2) as f64;
            let corner = [cube % cells, cube / cells % cells, cube / (cells * cells)];
            Atom::new(symbol, corner.map(|index| spacing * (index as f64 + centre)))
        };
        Ok(Self::new(cell, (0..count).map(atom).collect()))
    }

    /// Each atom's own mass, or else its element's standard weight.
    pub fn masses(&self) -> Result<Vec<f64>> {
        self.atoms.iter().map(|atom| atom.known_mass().map_err(Error::Invalid)).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        require_count(self.atoms.len())?;
        self.atoms.iter().enumerate().try_for_each(|(place, atom)| atom.check_at(place))
    }
}

fn require_count(count: usize) -> Result<()> {
    require!(
        (1..=MAX_ATOMS).contains(&count),
        "a structure has 1 to {MAX_ATOMS} atoms, but this has {count}"
    );
    Ok(())
}
