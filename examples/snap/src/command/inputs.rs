//! The options that the commands share.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use einkorn::{AnySpace, ExecutionSpace};
use einkorn_snap::{Model, Potential, Reader, Structure};

#[derive(Args)]
pub struct Backend {
    /// serial, rayon, cuda[:N], hip[:N] or opencl[:N] [default: EINKORN_BACKEND, else a GPU, else rayon]
    #[arg(long, value_name = "NAME")]
    backend: Option<String>,
}

impl Backend {
    pub fn open(&self) -> Result<AnySpace> {
        Ok(self.backend.as_deref().map_or_else(einkorn::auto, einkorn::open)?)
    }
}

pub fn describe(space: &AnySpace) -> String {
    format!("{} ({})", space.info().backend, space.info().name)
}

/// What a structure's file may leave out.
#[derive(Args)]
#[group(id = "format", requires = "atoms")]
pub struct Format {
    /// The element of each atom type in a LAMMPS data file, as in W,Be
    #[arg(long, value_name = "SYMBOLS")]
    elements: Option<String>,
    /// Which cell vectors are periodic, as in T,T,F or ppf [default: the XYZ file's; all for a data file]
    #[arg(long, value_name = "FLAGS", value_parser = periodic)]
    pbc: Option<[bool; 3]>,
    /// The frame of an XYZ file, from 0, or if negative from the end [default: the last]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    frame: Option<i64>,
}

impl Format {
    pub fn read(&self, path: &Path, potential: &Potential) -> Result<Structure> {
        let mut reader = Reader::new(potential);
        reader.elements = self.elements.as_deref().map(|list| items(list).map(str::to_owned).collect());
        (reader.periodic, reader.frame) = (self.pbc, self.frame.unwrap_or(reader.frame));
        Ok(reader.read(path)?)
    }
}

pub fn model(stem: &Path, zbl: Option<[f64; 2]>) -> Result<Model> {
    let model = Model::new(Potential::find(stem)?);
    match zbl {
        Some([inner, outer]) => model.with_zbl(inner, outer).context("--zbl"),
        None => Ok(model),
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ']).filter(|item| !item.is_empty())
}

fn periodic(flags: &str) -> Result<[bool; 3], &'static str> {
    let letters = flags.to_lowercase().replace("true", "t").replace("false", "f");
    let flag =
        |letter| ["f0sm", "t1p"].iter().position(|letters| letters.contains(letter)).map(|place| place == 1);
    match items(&letters).flat_map(str::chars).map(flag).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[all]) => Ok([all; 3]),
        Some(&[a, b, c]) => Ok([a, b, c]),
        _ => Err("give T or F for each cell vector, as in T,T,F"),
    }
}

pub fn distances(pair: &str) -> Result<[f64; 2], &'static str> {
    let numbers: Option<Vec<f64>> = items(pair).map(|item| item.parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("give two distances in Å, as in 4.0,4.8")
}

pub fn positive(word: &str) -> Result<f64, &'static str> {
    word.parse()
        .ok()
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("give a number above 0")
}

pub fn not_negative(word: &str) -> Result<f64, &'static str> {
    word.parse()
        .ok()
        .filter(|&number: &f64| number >= 0.0 && number.is_finite())
        .ok_or("give a number of at least 0")
}
