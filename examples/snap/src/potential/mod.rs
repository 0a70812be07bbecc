//! A SNAP potential, as LAMMPS' two files give it.

mod coefficients;
mod parameters;

use std::path::{Path, PathBuf};

pub(crate) use self::coefficients::Species;
pub(crate) use self::parameters::{MAX_TWOJMAX, Parameters};
use crate::{Error, Result, Text};

/// In Å.
pub(crate) const MAX_CUTOFF: f64 = 100.0;
/// Where Debian's `lammps-data` puts them.
const SYSTEM_FOLDER: &str = "/usr/share/lammps/potentials";

/// The elements, parameters and coefficients of a SNAP potential.
#[derive(Clone, Debug, PartialEq)]
pub struct Potential {
    pub(crate) parameters: Parameters,
    pub(crate) species: Vec<Species>,
}

impl Potential {
    /// Reads a `.snapcoeff` and a `.snapparam` file.
    pub fn parse(coefficients: &Text, parameters: &Text) -> Result<Self> {
        let parameters = Parameters::parse(parameters, coefficients::count_elements(coefficients)?)?;
        Ok(Self { species: coefficients::parse(coefficients, &parameters)?, parameters })
    }

    /// Reads the two files that [`locate`](Self::locate) finds.
    pub fn find(name: impl AsRef<Path>) -> Result<Self> {
        let stem = Self::locate(name)?;
        Self::parse(
            &Text::read(stem.with_added_extension("snapcoeff"))?,
            &Text::read(stem.with_added_extension("snapparam"))?,
        )
    }

    /// The path of a potential's files, without their extension. A bare name that is not in the working
    /// directory is looked up in the folders of `LAMMPS_POTENTIALS`, and then in that of Debian's `lammps-data`.
    pub fn locate(name: impl AsRef<Path>) -> Result<PathBuf> {
        let mut name = name.as_ref().to_owned();
        let exists = |stem: &Path| stem.with_added_extension("snapcoeff").exists();
        // A shell completes the whole file name.
        if !exists(&name)
            && name
                .extension()
                .is_some_and(|end| ["snapcoeff", "snapparam", "snap"].iter().any(|&known| end == known))
        {
            name.set_extension("");
        }
        if exists(&name) || name.components().count() > 1 {
            return Ok(name);
        }
        let listed = std::env::var_os("LAMMPS_POTENTIALS").unwrap_or_default();
        let listed = std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty());
        let folders: Vec<_> = listed.chain([SYSTEM_FOLDER.into()]).collect();
        let found = folders.iter().map(|folder| folder.join(&name)).find(|stem| exists(stem));
        found.ok_or_else(|| Error::NoPotential { name: name.display().to_string(), searched: folders })
    }

    /// The elements, in the order of the file.
    pub fn symbols(&self) -> Vec<&str> {
        self.species.iter().map(|species| species.symbol.as_str()).collect()
    }

    /// The greatest distance at which an atom has a neighbour.
    pub fn cutoff(&self) -> f64 {
        2.0 * self.parameters.rcutfac * self.species.iter().map(|species| species.radius).fold(0.0, f64::max)
    }

    /// The number of an atom's bispectrum components.
    pub fn components(&self) -> usize {
        self.parameters.components()
    }
}
