//! The application: SNAP's energies, forces and trajectories, against LAMMPS'.

use anyhow::{Context, Result};
use einkorn::AnySpace;
use einkorn_snap::{Calculator, Dynamics, Model, Potential, Reader, Structure, Text};
use miniserde::Deserialize;

use crate::{Entry, Workload};
use crate::{Need, Speed};
use crate::{noise, require_near, timed};

const TOLERANCE: f64 = 1e-10;

/// A file of a case, by its name and its text.
macro_rules! data {
    ($case:literal, $($name:literal),*) => {
        (concat!($case, "/", $($name),*), include_str!(concat!("../data/snap/", $case, "/", $($name),*)))
    };
}

/// The cases whose potentials come with LAMMPS.
macro_rules! installed {
    ($($case:literal: $potential:literal,)*) => {
        &[$(($case, &[Need::F64, Need::Potential($potential)], |space, _| {
            check(space, Potential::find($potential)?, data!($case, "atoms.xyz"), data!($case, "expected.json")).map(|_| None)
        })),*]
    };
}

/// Those that are not timed.
pub static CASES: &[Entry<Workload>] = installed! {
    "ta_bcc_54": "Ta06A",
    "ta_cluster_17": "Ta06A",
    "ta_zbl_16": "Ta06A",
    "w_bcc_128": "W_2940_2017_2",
    "w_self_images_2": "W_2940_2017_2",
    "wbe_bcc_54": "WBe_Wood_PRB2019",
    "wbe_zbl_54": "WBe_Wood_PRB2019",
    "ni_triclinic_48": "Ni_Zuo_JPCA2020",
    "cu_quadratic_32": "Cu_Zuo_JPCA2020.quadratic",
    "inp_chem_64": "InP_JCPA2020",
    "mo_nve_54": "Mo_Chen_PRM2017",
};

/// The cases with made-up potentials, which are part of the program and are timed.
macro_rules! built_in {
    ($($(#[$attribute:meta])* $name:ident: $case:literal, $potential:literal;)*) => {$(
        $(#[$attribute])*
        pub(crate) fn $name(space: &AnySpace) -> Result<Option<Speed>> {
            let files = [data!($case, $potential, ".snapcoeff"), data!($case, $potential, ".snapparam")];
            let [coefficients, parameters] = files.map(|(name, text)| Text::new(name, text));
            let potential = Potential::parse(&coefficients, &parameters)?;
            let (model, structure) = check(space, potential, data!($case, "atoms.xyz"), data!($case, "expected.json"))?;
            let evaluate = || Ok(Calculator::new(space, &model, &structure)?.evaluate()?);
            Ok(timed(space, structure.atoms.len() * 1_000_000, "k atoms/s", evaluate)?.1)
        }
    )*};
}

built_in! {
    #[cfg(feature = "suite")]
    inner_switch: "switchinner_36", "switchinner";
    #[cfg(feature = "suite")]
    twojmax_14: "twojmax14_16", "twojmax14";
}

const TUNGSTEN: &str = "W_2940_2017_2";

/// Which potential the command's SNAP has on this machine.
pub fn tungsten_source() -> &'static str {
    match Potential::locate(TUNGSTEN) {
        Ok(_) => "LAMMPS' W_2940_2017_2, on 1,024 atoms of tungsten",
        Err(_) => "made up, with the size of LAMMPS' for tungsten, which is not installed",
    }
}

/// With `twojmax` 8, and so 55 components.
fn made_up_tungsten() -> Result<Model> {
    let numbers: String = (0..56).map(|k| format!("{}e-6\n", (noise(k) % 8000) as i64 - 4000)).collect();
    let coefficients = Text::new("coefficients", format!("1 56\nW 0.5 1\n{numbers}"));
    Ok(Model::new(Potential::parse(&coefficients, &Text::new("parameters", "rcutfac 4.73442\ntwojmax 8\n"))?))
}

/// Times a crystal whose atoms are moved a little.
pub(crate) fn tungsten(space: &AnySpace) -> Result<Option<Speed>> {
    let model = match Potential::locate(TUNGSTEN) {
        Ok(path) => {
            check(
                space,
                Potential::find(path)?,
                data!("w_bcc_128", "atoms.xyz"),
                data!("w_bcc_128", "expected.json"),
            )?
            .0
        }
        Err(_) => made_up_tungsten()?,
    };
    time_crystal(space, &model, 8)
}

/// The forces must be the slopes of the energy.
fn time_crystal(space: &AnySpace, model: &Model, cells: usize) -> Result<Option<Speed>> {
    let direction = |seed: usize, k: usize| (noise(seed + k) % 201) as f64 / 100.0 - 1.0;
    let moved = |distance: f64| -> Result<Structure> {
        let mut crystal = Structure::bcc("W", 3.1803, cells)?;
        for (k, place) in crystal.atoms.iter_mut().flat_map(|atom| &mut atom.position).enumerate() {
            *place += 0.1 * direction(1 << 20, k) + distance * direction(0, k);
        }
        Ok(crystal)
    };
    let evaluate =
        |distance| -> Result<_> { Ok(Calculator::new(space, model, &moved(distance)?)?.evaluate()?) };
    let found = evaluate(0.0)?;
    let mut dynamics = Dynamics::new(space, model, &moved(0.0)?, 1e-4)?;
    let ((), speed) =
        timed(space, found.forces.len() * 1_000_000, "k atom-steps/s", || Ok(dynamics.run(1)?))?;
    let work: f64 =
        found.forces.as_flattened().iter().enumerate().map(|(k, force)| force * direction(0, k)).sum();
    let step = 1e-5;
    let slope = (evaluate(-step)?.energy - evaluate(step)?.energy) / (2.0 * step);
    require_near("work of the forces", &[work], &[slope], 1e-5).map(|()| speed)
}

#[derive(Deserialize)]
struct Expected {
    zbl: Option<Overlay>,
    energy: f64,
    energies: Vec<f64>,
    forces: Vec<Vec<f64>>,
    virial: Vec<f64>,
    bispectrum: Option<Vec<Vec<f64>>>,
    nve: Option<Run>,
}

#[derive(Deserialize)]
struct Overlay {
    inner: f64,
    outer: f64,
}

#[derive(Deserialize)]
struct Run {
    dt: f64,
    steps: Vec<u64>,
    potential_energy: Vec<f64>,
    total_energy: Vec<f64>,
    final_positions: Vec<Vec<f64>>,
    final_velocities: Vec<Vec<f64>>,
}

fn check(
    space: &AnySpace,
    potential: Potential,
    atoms: (&str, &str),
    json: (&str, &str),
) -> Result<(Model, Structure)> {
    let expected: Expected = miniserde::json::from_str(json.1).context(json.0.to_owned())?;
    let structure = Reader::new(&potential).parse(&Text::new(atoms.0, atoms.1))?;
    let mut model = Model::new(potential);
    if let Some(Overlay { inner, outer }) = expected.zbl {
        model = model.with_zbl(inner, outer)?;
    }
    let mut calculator = Calculator::new(space, &model, &structure)?;
    if let Some(bispectrum) = expected.bispectrum {
        require_near("bispectrum", &calculator.bispectrum()?.concat(), &bispectrum.concat(), TOLERANCE)?;
    }
    let found = calculator.evaluate()?;
    require_near("energies", &found.energies, &expected.energies, TOLERANCE)?;
    require_near("energy", &[found.energy], &[expected.energy], TOLERANCE)?;
    require_near("forces", found.forces.as_flattened(), &expected.forces.concat(), TOLERANCE)?;
    require_near("virial", &found.virial, &expected.virial, TOLERANCE)?;
    if let Some(run) = expected.nve {
        follow(Dynamics::new(space, &model, &structure, run.dt)?, &run)?;
    }
    Ok((model, structure))
}

fn follow(mut dynamics: Dynamics, run: &Run) -> Result<()> {
    let mut potential = Vec::new();
    let mut total = Vec::new();
    for &step in &run.steps {
        dynamics.run(step - dynamics.step())?;
        let thermo = dynamics.thermo()?;
        potential.push(thermo.potential_energy);
        total.push(thermo.total_energy());
    }
    require_near("potential_energy", &potential, &run.potential_energy, TOLERANCE)?;
    require_near("total_energy", &total, &run.total_energy, TOLERANCE)?;
    let (positions, velocities): (Vec<_>, Vec<_>) =
        dynamics.structure()?.atoms.iter().map(|atom| (atom.position, atom.velocity)).unzip();
    require_near("final_positions", positions.as_flattened(), &run.final_positions.concat(), TOLERANCE)?;
    require_near("final_velocities", velocities.as_flattened(), &run.final_velocities.concat(), TOLERANCE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_made_up_potential_has_the_real_size_and_passes() {
        assert_eq!(made_up_tungsten().unwrap().potential().components(), 55);
        time_crystal(&einkorn::open("serial").unwrap(), &made_up_tungsten().unwrap(), 3).unwrap().unwrap();
    }
}
