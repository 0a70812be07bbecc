//! `einkorn-snap md`.

mod options;
mod outputs;
mod start;

use std::io::Write;
use std::num::NonZeroU64;

use anyhow::Result;
use einkorn::Any;
use einkorn::distributed::Communicator;
use einkorn_cli::{Steps, describe_ranks};
use einkorn_snap::{Dynamics, Thermo};
use serde::Serialize;

pub use self::options::Options;
use self::outputs::Outputs;
use self::start::Start;
use crate::checkpoint::Checkpoint;
use crate::trajectory::Trajectory;
use crate::{inputs, json};

/// All but the atoms. Each list has an entry for each thermo line.
#[derive(Default, Serialize)]
struct Report {
    dt: f64,
    steps: Vec<u64>,
    potential_energy: Vec<f64>,
    total_energy: Vec<f64>,
    temperature: Vec<f64>,
    pressure: Vec<Option<f64>>,
    volume: Vec<f64>,
    final_cell: [[f64; 3]; 3],
}

impl Report {
    fn add(&mut self, step: u64, thermo: &Thermo) {
        self.steps.push(step);
        self.potential_energy.push(thermo.potential_energy);
        self.total_energy.push(thermo.total_energy());
        self.temperature.push(thermo.temperature);
        self.pressure.push(thermo.pressure);
        self.volume.push(thermo.volume);
    }

    fn print(mut self, dynamics: &Dynamics, out: &mut dyn Write) -> Result<()> {
        self.final_cell = dynamics.cell().vectors();
        json::begin_object(out, &self)?;
        json::write_atoms(out, "final_positions", dynamics, |atom| atom.position)?;
        json::write_atoms(out, "final_velocities", dynamics, |atom| atom.velocity)?;
        Ok(writeln!(out, "}}")?)
    }
}

const HEADING: &str =
    "      step    time (ps)    temp (K)     potential (eV)         total (eV)  pressure (bar)";

fn thermo_line(step: u64, time: f64, thermo: &Thermo) -> String {
    let pressure = thermo.pressure.map_or("-".to_owned(), |pressure| format!("{pressure:.3}"));
    let temperature = thermo.temperature;
    let potential = thermo.potential_energy;
    let total = thermo.total_energy();
    format!("{step:10} {time:12.5} {temperature:11.4} {potential:18.8} {total:18.8} {pressure:>15}")
}

pub fn run(options: &Options, world: &Communicator, out: &mut dyn Write) -> Result<()> {
    let (start, share) = Start::new(options, world)?;
    let Start { ref settings, ref model, step: first, last_step, .. } = start;
    // Only the first rank has the files, but all take part in what goes into them.
    let outputs = if world.is_root() { Outputs::claim(options, &start) } else { Ok(Outputs::default()) };
    let Outputs { mut trajectory, mut checkpoint } = world.agree(outputs)?;
    let files =
        (trajectory.is_some(), trajectory.as_ref().is_some_and(Trajectory::is_new), checkpoint.is_some());
    let (has_frames, is_new, has_checkpoints) = world.reduce(files, (Any, Any, Any))?;

    let space = options.backend.open_on(world)?;
    let mut dynamics = Dynamics::from_shares(world, &space, model, share, settings.dt)?.from_step(first);
    if let Some(thermostat) = settings.thermostat {
        dynamics = dynamics.with_thermostat(thermostat.langevin()?);
    }
    if let Some(piston) = settings.barostat {
        dynamics = dynamics.with_barostat(piston.barostat()?)?;
    }

    let mut progress = Steps::new(last_step - first, out, options.json);
    let name = inputs::describe_model(&settings.potential, model);
    progress.print(&format!("# {} atoms, {name}, on {}", dynamics.atoms(), describe_ranks(world, &space)))?;
    let volume_column = |cell: String| settings.barostat.map_or(String::new(), |_| format!(" {cell:>16}"));
    progress.print(&format!("{HEADING}{}", volume_column("volume (Å³)".to_owned())))?;

    let mut report = Report { dt: settings.dt, ..Report::default() };
    let mut mark = start.trajectory.clone();
    let every = settings.every;
    for step in first..=last_step {
        let due = |every: NonZeroU64| step % every == 0 || step == first || step == last_step;
        let framed = has_frames && due(every.frame) && (step > first || is_new);
        if step > first {
            if due(every.thermo) || framed { dynamics.run(1) } else { dynamics.advance() }?;
            progress.advance();
        }
        let time = step as f64 * settings.dt;
        if due(every.thermo) {
            let thermo = dynamics.thermo()?;
            progress.print(
                &(thermo_line(step, time, &thermo) + &volume_column(format!("{:.4}", thermo.volume))),
            )?;
            report.add(step, &thermo);
        }
        if framed {
            let energy = dynamics.thermo()?.potential_energy;
            let mut numbers = vec![("step", step as f64), ("time", time), ("energy", energy)];
            if step == first {
                numbers.extend(settings.numbers());
            }
            dynamics
                .write_xyz(&numbers, |lines| trajectory.iter_mut().try_for_each(|file| file.add(lines)))?;
        }
        if has_checkpoints && due(every.checkpoint) {
            mark = trajectory.as_ref().map_or(Ok(mark), Trajectory::mark)?;
            Checkpoint::new(&dynamics, last_step, settings.clone(), mark.clone())
                .write(&dynamics, checkpoint.as_mut())?;
            dynamics.rebalance()?;
        }
    }
    drop(progress);
    if options.json {
        report.print(&dynamics, out)?;
    }
    trajectory.map_or(Ok(()), Trajectory::finish)
}
