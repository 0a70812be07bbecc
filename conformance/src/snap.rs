//! The application: SNAP's energies, forces and trajectories, against LAMMPS'.

use anyhow::{Context, Result};
use einkorn::AnySpace;
use einkorn_snap::{Calculator, Dynamics, Model, Potential, Reader, Structure, Text};
use miniserde::Deserialize;

use crate::case::{Entry, Workload};
use crate::workloads::{require_near, timed};
use crate::{Need, Speed};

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

pub(crate) static CASES: &[Entry<Workload>] = installed! {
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
    ($($name:ident: $case:literal, $potential:literal;)*) => {$(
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
    inner_switch: "switchinner_36", "switchinner";
    twojmax_14: "twojmax14_16", "twojmax14";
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
    let (mut potential, mut total) = (Vec::new(), Vec::new());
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
