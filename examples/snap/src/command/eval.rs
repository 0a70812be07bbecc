//! `einkorn-snap eval`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use einkorn_cli::{Backend, print_json};
use einkorn_snap::{Calculator, Evaluation};
use serde::Serialize;

use crate::inputs::{self, Format};

#[derive(Args)]
pub struct Options {
    /// The structure, in extended XYZ or as a LAMMPS data file
    atoms: PathBuf,
    /// The .snapcoeff and .snapparam files without their extension, or the name of one of LAMMPS' potentials
    #[arg(long, value_name = "STEM")]
    potential: PathBuf,
    /// Add the ZBL repulsion, fading out between these distances
    #[arg(long, value_name = "INNER,OUTER", value_parser = inputs::distances, allow_hyphen_values = true)]
    zbl: Option<[f64; 2]>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    backend: Backend,
    /// Also give each atom's bispectrum components
    #[arg(long)]
    bispectrum: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    energy: f64,
    energies: Vec<f64>,
    forces: Vec<[f64; 3]>,
    virial: [f64; 6],
    #[serde(skip_serializing_if = "Option::is_none")]
    bispectrum: Option<Vec<Vec<f64>>>,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    // The atoms do not move.
    let model = inputs::model(&options.potential, options.zbl)?.with_skin(0.0)?;
    let (structure, space) =
        (options.format.read(&options.atoms, model.potential())?, options.backend.open()?);
    let mut calculator = Calculator::new(&space, &model, &structure)?;
    let Evaluation { energy, energies, forces, virial, .. } = calculator.evaluate()?;
    let bispectrum = options.bispectrum.then(|| calculator.bispectrum()).transpose()?;
    if options.json {
        return print_json(out, &Report { energy, energies, forces, virial, bispectrum });
    }

    let columns =
        |numbers: &[f64]| numbers.iter().map(|number| format!(" {number:17.10}")).collect::<String>();
    writeln!(out, "# {} atoms on {}", forces.len(), einkorn_cli::describe(&space))?;
    writeln!(out, "# energy (eV): {energy:.10}")?;
    writeln!(out, "# virial (eV; xx yy zz xy xz yz):{}", virial.map(|part| format!(" {part:.10}")).concat())?;
    let names = ["energy (eV)", "fx (eV/Å)", "fy", "fz"].map(|name| format!(" {name:>17}")).concat();
    writeln!(out, "#  atom element{names}{}", if options.bispectrum { "        bispectrum" } else { "" })?;
    for (k, atom) in structure.atoms.iter().enumerate() {
        let numbers = [&energies[k..=k], &forces[k], bispectrum.as_ref().map_or(&[], |all| &all[k])].concat();
        writeln!(out, "{:7} {:7}{}", k + 1, atom.symbol, columns(&numbers))?;
    }
    Ok(())
}
