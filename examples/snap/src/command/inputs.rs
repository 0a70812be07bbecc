//! The options that the commands share.

use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use einkorn_snap::{Model, Potential, Reader, Structure, Text};

/// What a structure's file may leave out.
#[derive(Args)]
#[group(id = "format", requires = "atoms")]
pub struct Format {
    /// The element of each atom type in a file from LAMMPS, as in W,Be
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
        Ok(reader.parse(&read(path)?)?)
    }
}

fn warn(message: impl std::fmt::Display) {
    einkorn_cli::tell(format_args!("warning: {message}"));
}

fn read(path: &Path) -> Result<Text> {
    let text = Text::read(path)?;
    if text.may_be_cut() {
        warn(format_args!("the last line of {} has no ending; check that the file is whole", path.display()));
    }
    Ok(text)
}

pub fn model(name: &Path, zbl: Option<[f64; 2]>) -> Result<Model> {
    let stem = Potential::locate(name)?;
    let file = |extension| stem.with_added_extension(extension);
    let model = Model::new(Potential::parse(&read(&file("snapcoeff"))?, &read(&file("snapparam"))?)?);
    if let Some([inner, outer]) = zbl {
        return model.with_zbl(inner, outer).context("--zbl");
    }
    if let Some([inner, outer]) = fitted_overlay(&file("snap")) {
        warn(format_args!(
            "{} has a ZBL overlay, which this run lacks: add --zbl {inner},{outer}",
            file("snap").display()
        ));
    }
    Ok(model)
}

/// The distances in the include file that comes with one of LAMMPS' potentials.
fn fitted_overlay(path: &Path) -> Option<[f64; 2]> {
    let script = path.is_file().then(|| std::fs::read_to_string(path).ok())??;
    let value = |name| {
        script.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["variable", found, _, value, ..] if found == name => value.parse().ok(),
            _ => None,
        })
    };
    Some([value("zblcutinner")?, value("zblcutouter")?])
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
