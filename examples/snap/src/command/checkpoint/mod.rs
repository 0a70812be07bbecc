//! The file from which a run goes on: one JSON object, whose numbers keep all their bits.

mod atoms;

use std::fs::File;
use std::io::{BufReader, BufWriter, Write, sink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use einkorn::distributed::Communicator;
use einkorn_cli::files::lock;
use einkorn_files::AtomicFile;
use einkorn_snap::{Cell, Dynamics, Share};
use serde::{Deserialize, Serialize};

use self::atoms::{Kept, Row};
use crate::json;
use crate::settings::{Piston, Settings, Thermostat};
use crate::trajectory::Mark;

const FORMAT: &str = "einkorn-snap checkpoint";
const VERSION: u32 = 2;

#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

/// All but the atoms, which no rank holds at once.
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
}

impl Checkpoint {
    pub fn new(
        dynamics: &Dynamics,
        last_step: u64,
        mut settings: Settings,
        trajectory: Option<Mark>,
    ) -> Self {
        if let Some((piston, barostat)) = settings.barostat.as_mut().zip(dynamics.barostat()) {
            piston.strain_rates = barostat.strain_rates();
        }
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            step: dynamics.step(),
            last_step,
            settings,
            trajectory,
            cell: dynamics.cell().vectors(),
            periodic: dynamics.cell().periodic(),
        }
    }

    /// With this rank's share of the atoms. It is collective.
    pub fn read(world: &Communicator, path: &Path) -> Result<(Self, Share)> {
        let open = || File::open(path).map(BufReader::new);
        let read = || {
            let Stamp { format, version } = serde_json::from_reader(open()?)?;
            ensure!(format == FORMAT, "its format is not `{FORMAT}`");
            ensure!(
                (1..=VERSION).contains(&version),
                "it has version {version}, and this program reads versions 1 to {VERSION}"
            );
            let checkpoint: Self = serde_json::from_reader(open()?)?;
            let Settings { dt, thermostat, barostat, .. } = checkpoint.settings;
            ensure!(dt > 0.0, "its time step is {dt}");
            thermostat.map(Thermostat::langevin).transpose()?;
            barostat.map(Piston::barostat).transpose()?;
            let Kept { atoms, total, digest, .. } = Kept::read(world, open()?)?;
            let share = Share::new(world, Cell::new(checkpoint.cell, checkpoint.periodic)?, total, atoms)?;
            Ok((checkpoint, share, digest))
        };
        let (checkpoint, share, digest) =
            world.agree(read().with_context(|| format!("cannot read the checkpoint {}", path.display())))?;
        world.require_same("a checkpoint", &digest)?;
        Ok((checkpoint, share))
    }

    /// The last step that its run can have reached without writing a newer one.
    pub fn horizon(&self) -> u64 {
        let every = self.settings.every.checkpoint.get();
        (self.step - self.step % every).saturating_add(every).min(self.last_step)
    }

    /// It is collective, and only the first rank has a file.
    pub fn write(&self, dynamics: &Dynamics, file: Option<&mut CheckpointFile>) -> Result<()> {
        let write = |out: &mut dyn Write| {
            json::begin_object(out, self)?;
            json::write_atoms(out, "atoms", dynamics, Row::new)?;
            Ok(out.write_all(b"}")?)
        };
        match file {
            Some(file) => {
                file.replace(write).with_context(|| format!("cannot write {}", file.path.display()))
            }
            None => write(&mut sink()),
        }
    }
}

/// A file that this run has claimed. Unlike an `Output`, it is written in pieces.
pub struct CheckpointFile {
    path: PathBuf,
    /// What is there, locked. If nothing is, another run may yet come first.
    held: Option<File>,
}

impl CheckpointFile {
    pub fn new(claimed: &Path) -> Result<Self> {
        let open = || File::options().append(true).open(claimed).or_else(|_| File::open(claimed));
        let held = claimed.exists().then(open).transpose()?;
        held.as_ref().map(lock).transpose().with_context(|| format!("cannot write {}", claimed.display()))?;
        Ok(Self { path: claimed.into(), held })
    }

    fn replace(&mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let file = AtomicFile::new(&self.path)?;
        let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
        write(&mut out)?;
        out.into_inner().map_err(|error| error.into_error())?.sync_all()?;
        lock(file.as_file())?;
        let committed =
            if self.held.is_some() { file.commit() } else { file.commit_new().map_err(|(error, _)| error) };
        self.held = Some(committed?);
        Ok(())
    }
}
