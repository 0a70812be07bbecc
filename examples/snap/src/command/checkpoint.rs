//! The file from which a run goes on: one JSON object, whose numbers keep all their bits.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use einkorn_snap::{Atom, Cell, Langevin, Structure};
use serde::{Deserialize, Serialize};

use crate::trajectory::Mark;

const FORMAT: &str = "einkorn-snap checkpoint";
const VERSION: u32 = 1;

/// What decides a run besides its atoms.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub potential: PathBuf,
    pub zbl: Option<[f64; 2]>,
    pub skin: f64,
    pub dt: f64,
    pub thermostat: Option<Thermostat>,
    pub every: Intervals,
}

/// The steps between outputs of each kind.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Intervals {
    pub thermo: NonZeroU64,
    pub frame: NonZeroU64,
    pub checkpoint: NonZeroU64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Thermostat {
    pub temperature: f64,
    pub damping: f64,
    pub seed: u64,
}

impl Thermostat {
    pub fn langevin(self) -> Result<Langevin> {
        Ok(Langevin::new(self.temperature, self.damping, self.seed)?)
    }
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    format: String,
    version: u32,
    pub step: u64,
    /// The step at which the run was to end.
    pub last_step: u64,
    pub settings: Settings,
    pub trajectory: Option<Mark>,
    cell: [[f64; 3]; 3],
    periodic: [bool; 3],
    atoms: Vec<Row>,
}

/// An atom's symbol, mass if it was given, position and velocity.
type Row = (String, Option<f64>, [f64; 3], [f64; 3]);

impl Checkpoint {
    pub fn new(
        structure: Structure,
        [step, last_step]: [u64; 2],
        settings: Settings,
        trajectory: Option<Mark>,
    ) -> Self {
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            step,
            last_step,
            settings,
            trajectory,
            cell: structure.cell.vectors(),
            periodic: structure.cell.periodic(),
            atoms: structure
                .atoms
                .into_iter()
                .map(|atom| (atom.symbol, atom.mass, atom.position, atom.velocity))
                .collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let open = || std::fs::File::open(path).map(std::io::BufReader::new);
        let read = || {
            let Stamp { format, version } = serde_json::from_reader(open()?)?;
            ensure!(format == FORMAT, "its format is not `{FORMAT}`");
            ensure!(version == VERSION, "it has version {version}, and this program reads version {VERSION}");
            let checkpoint: Self = serde_json::from_reader(open()?)?;
            let Settings { dt, thermostat, .. } = checkpoint.settings;
            ensure!(dt > 0.0, "its time step is {dt}");
            thermostat.map(Thermostat::langevin).transpose()?;
            Ok(checkpoint)
        };
        read().with_context(|| format!("cannot read the checkpoint {}", path.display()))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        einkorn_cli::files::replace(path, &serde_json::to_vec(self)?).map(drop)
    }

    pub fn structure(&self) -> Result<Structure> {
        let atoms = self.atoms.iter().map(|(symbol, mass, position, velocity)| {
            let mut atom = Atom::new(symbol, *position);
            (atom.mass, atom.velocity) = (*mass, *velocity);
            atom
        });
        Ok(Structure::new(Cell::new(self.cell, self.periodic)?, atoms.collect()))
    }
}
