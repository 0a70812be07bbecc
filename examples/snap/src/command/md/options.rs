//! The options of `md`, and the start of the run that they describe.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use einkorn::distributed::Communicator;
use einkorn_cli::Backend;
use einkorn_cli::files::{require_shared, resolve};
use einkorn_snap::{Model, Potential, Structure};

use crate::checkpoint::{Checkpoint, Intervals, Settings, Thermostat};
use crate::inputs::{self, Format, not_negative, positive};
use crate::trajectory::Mark;

/// Without a structure: its potential, overlay, lattice constant, cells, temperature, time step and steps.
const TANTALUM: (&str, [f64; 2], f64, usize, f64, f64, u64) =
    ("Ta06A", [4.0, 4.8], 3.316, 4, 300.0, 0.0005, 100);

const INTERVALS: Intervals = Intervals {
    thermo: NonZeroU64::new(10).unwrap(),
    frame: NonZeroU64::new(100).unwrap(),
    checkpoint: NonZeroU64::new(1000).unwrap(),
};

#[derive(Parser)]
pub struct Options {
    /// The structure, in extended XYZ or as a LAMMPS data file
    #[arg(requires_all = ["potential", "steps", "dt"])]
    atoms: Option<PathBuf>,
    /// The .snapcoeff and .snapparam files without their extension, or the name of one of LAMMPS' potentials
    #[arg(long, value_name = "STEM")]
    potential: Option<PathBuf>,
    /// Add the ZBL repulsion, fading out between these distances
    #[arg(long, value_name = "INNER,OUTER", value_parser = inputs::distances, allow_hyphen_values = true)]
    zbl: Option<[f64; 2]>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    pub backend: Backend,
    /// The steps to take. With --resume, the default is those that were left
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    steps: Option<u64>,
    /// The time step
    #[arg(long, value_name = "PS", value_parser = positive, allow_negative_numbers = true)]
    dt: Option<f64>,
    /// Draw new velocities at this temperature, in place of the file's
    #[arg(long, value_name = "KELVIN", value_parser = not_negative, allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Hold this temperature with a Langevin thermostat [default: constant energy]
    #[arg(long, value_name = "KELVIN", value_parser = not_negative, allow_negative_numbers = true)]
    langevin: Option<f64>,
    /// The thermostat's damping time
    #[arg(long, value_name = "PS", default_value_t = 0.1, value_parser = positive, requires = "langevin")]
    damping: f64,
    /// The seed of the velocities and of the thermostat
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How far past the cutoff the neighbour lists reach
    #[arg(long, value_name = "Å", default_value_t = 1.0, value_parser = not_negative)]
    skin: f64,
    /// The steps between thermo lines [default: 10, or the checkpoint's]
    #[arg(long, value_name = "N")]
    thermo: Option<NonZeroU64>,
    /// Write frames of extended XYZ to this file
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,
    /// The steps between frames [default: 100, or the checkpoint's]
    #[arg(long, value_name = "N", requires = "trajectory")]
    trajectory_every: Option<NonZeroU64>,
    /// Keep a checkpoint in this file [default with --resume: that file]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The steps between checkpoints, besides those at the start and the end [default: 1000, or the checkpoint's]
    #[arg(long, value_name = "N")]
    checkpoint_every: Option<NonZeroU64>,
    /// Go on from a checkpoint, with its atoms and its settings
    #[arg(long, value_name = "FILE", conflicts_with_all = ["atoms", "zbl", "dt", "temperature", "langevin", "damping", "seed", "skin"])]
    pub resume: Option<PathBuf>,
    /// Print one JSON object at the end, and the thermo lines to standard error
    #[arg(long)]
    pub json: bool,
}

pub struct Start {
    pub settings: Settings,
    pub model: Model,
    pub structure: Structure,
    pub step: u64,
    pub last_step: u64,
    pub trajectory: Option<Mark>,
}

impl Options {
    pub fn start(&self, world: &Communicator) -> Result<Start> {
        self.atoms.iter().chain(&self.resume).try_for_each(|path| require_shared(world, path))?;
        if let Some(path) = &self.resume {
            return self.resumed(path);
        }
        let (name, overlay, spacing, cells, temperature, dt, steps) = TANTALUM;
        ensure!(
            self.atoms.is_some() || self.potential.is_none(),
            "--potential needs a structure, as in `md atoms.xyz`"
        );
        let settings = Settings {
            potential: std::path::absolute(Potential::locate(
                self.potential.as_deref().unwrap_or(name.as_ref()),
            )?)?,
            zbl: self.zbl.or(self.atoms.is_none().then_some(overlay)),
            skin: self.skin,
            dt: self.dt.unwrap_or(dt),
            thermostat: self.langevin.map(|temperature| Thermostat {
                temperature,
                damping: self.damping,
                seed: self.seed,
            }),
            every: self.intervals(INTERVALS),
        };
        let model = model(&settings)?;
        let mut structure = match &self.atoms {
            Some(path) => self.format.read(path, model.potential())?,
            None => Structure::bcc("Ta", spacing, cells)?,
        };
        if let Some(kelvin) = self.temperature.or(self.atoms.is_none().then_some(temperature)) {
            structure.draw_velocities(kelvin, self.seed)?;
        }
        Ok(Start {
            settings,
            model,
            structure,
            step: 0,
            last_step: self.steps.unwrap_or(steps),
            trajectory: None,
        })
    }

    fn intervals(&self, usual: Intervals) -> Intervals {
        Intervals {
            thermo: self.thermo.unwrap_or(usual.thermo),
            frame: self.trajectory_every.unwrap_or(usual.frame),
            checkpoint: self.checkpoint_every.unwrap_or(usual.checkpoint),
        }
    }

    fn resumed(&self, path: &Path) -> Result<Start> {
        let checkpoint = Checkpoint::read(path)?;
        let structure =
            checkpoint.structure().with_context(|| format!("the checkpoint {}", path.display()))?;
        let Checkpoint { step, last_step, mut settings, trajectory, .. } = checkpoint;
        settings.every = self.intervals(settings.every);
        if let Some(name) = &self.potential {
            settings.potential = std::path::absolute(Potential::locate(name)?)?;
        }
        let last_step = self.steps.map_or(Some(last_step.max(step)), |steps| step.checked_add(steps));
        let model =
            model(&settings).context("the checkpoint's potential, whose new place --potential can give")?;
        Ok(Start {
            model,
            settings,
            structure,
            step,
            last_step: last_step.context("--steps is too large")?,
            trajectory,
        })
    }

    /// The trajectory's file and the checkpoint's, which must not be an input or each other.
    pub fn outputs(&self, settings: &Settings) -> Result<[Option<PathBuf>; 2]> {
        let trajectory = self.trajectory.as_deref().map(resolve).transpose()?;
        let checkpoint =
            self.checkpoint.as_ref().or(self.resume.as_ref()).map(|path| resolve(path)).transpose()?;
        let same = |input: Option<&Path>, output: &Option<PathBuf>| {
            output.is_some() && input.and_then(|input| resolve(input).ok()) == *output
        };
        ensure!(
            !same(checkpoint.as_deref(), &trajectory) && !same(self.resume.as_deref(), &trajectory),
            "--trajectory names the checkpoint's file"
        );
        let potential =
            ["snapcoeff", "snapparam"].map(|extension| settings.potential.with_added_extension(extension));
        for input in self.atoms.iter().chain(&potential) {
            let overwritten = same(Some(input), &trajectory) || same(Some(input), &checkpoint);
            ensure!(!overwritten, "{} is an input, and would be overwritten", input.display());
        }
        Ok([trajectory, checkpoint])
    }
}

fn model(settings: &Settings) -> Result<Model> {
    inputs::model(&settings.potential, settings.zbl)?.with_skin(settings.skin).context("--skin")
}
