//! Extended XYZ, as ASE reads and writes it.

use std::fmt::Write;

use super::header::Header;
use super::reader::atom_count;
use crate::error::require;
use crate::text::{Line, quoted};
use crate::units::ASE_VELOCITY;
use crate::{Atom, Cell, Reader, Result, Structure, Text, elements};

const MAX_COLUMNS: usize = 1_000_000;
/// It allows for rounded digits, and for other tables of masses.
const VELOCITY_TOLERANCE: f64 = 1e-3;

pub fn parse(reader: &Reader, text: &Text) -> Result<Structure> {
    let (mut lines, mut frames) = (text.lines(), Vec::new());
    while let Some(first) = lines.find(|line| !line.text.is_empty()) {
        let what = frames.last().map_or("the number of atoms".to_owned(), |(_, count)| {
            format!("the end of the file or a new frame after {count} atoms")
        });
        let count = atom_count(first, first.exactly::<1>(&what)?[0])?;
        frames.push((lines.clone(), count));
        let found = lines.by_ref().skip(1).filter(|line| !line.text.is_empty()).take(count).count();
        // The frames before the one that a killed run left unfinished can still be asked for.
        if found < count && !(0..frames.len() as i64 - 1).contains(&reader.frame) {
            let (start, number) = (first.number, frames.len() - 1);
            return Err(text.error_at_end(format!(
                "the file ends after {found} of the {count} atoms of frame {number}, which begins on line {start}"
            )));
        }
    }
    let (total, wanted) = (frames.len(), reader.frame);
    let place = usize::try_from(if wanted < 0 { wanted + total as i64 } else { wanted }).ok();
    let missing =
        || text.error_at_end(format!("there is no frame {wanted}: the file has {total}, counted from 0"));
    let (mut lines, count) = place.and_then(|place| frames.into_iter().nth(place)).ok_or_else(missing)?;

    let second = lines.next().ok_or_else(|| text.error_at_end("the file ends after the number of atoms"))?;
    let header = Header::parse(second)?;
    let (cell, columns) = (cell(reader, second, &header)?, Columns::new(second, &header)?);
    let atoms = lines.filter(|line| !line.text.is_empty()).take(count).map(|line| columns.atom(reader, line));
    Ok(Structure::new(cell, atoms.collect::<Result<_>>()?))
}

fn cell(reader: &Reader, line: Line<'_>, header: &Header) -> Result<Cell> {
    let (lattice, mut vectors) = (header.list("Lattice"), [[0.0; 3]; 3]);
    if let Some(words) = &lattice {
        if words.len() != 9 {
            return Err(line.error(format!("`Lattice` needs 9 numbers in quotes, but has {}", words.len())));
        }
        for (vector, words) in vectors.iter_mut().zip(words.chunks(3)) {
            *vector = line.vector(words, "each part of `Lattice`")?;
        }
    }
    let flag = |word: &str| match word.to_lowercase().as_str() {
        "t" | "true" | "1" => Ok(true),
        "f" | "false" | "0" => Ok(false),
        _ => Err(line.error(format!("`pbc` takes T or F, but has {}", quoted(word)))),
    };
    let periodic = match header.list("pbc").as_deref() {
        None => [lattice.is_some(); 3],
        Some([all]) => [flag(all)?; 3],
        Some([a, b, c]) => [flag(a)?, flag(b)?, flag(c)?],
        Some(_) => return Err(line.error("`pbc` needs three flags, as in pbc=\"T T F\"")),
    };
    let periodic = reader.periodic.unwrap_or(periodic);
    if lattice.is_none() && periodic.contains(&true) {
        return Err(line.error("a periodic structure needs `Lattice`"));
    }
    Cell::new(vectors, periodic).map_err(|error| line.error(error.to_string()))
}

/// A number is an atom type if the elements are given, as for LAMMPS' dumps, and else an atomic number.
fn symbol<'a>(reader: &'a Reader, line: Line<'_>, word: &str) -> Result<&'a str> {
    match (word.parse::<usize>(), &reader.elements) {
        (Ok(number), Some(names)) => {
            let unnamed =
                || line.error(format!("the type is {number}, but `--elements` names {}", names.len()));
            reader.symbol(line, names.get(number.wrapping_sub(1)).ok_or_else(unnamed)?)
        }
        (Ok(number), None) => {
            elements::symbol(number).and_then(|name| reader.spelling(name)).ok_or_else(|| {
                let known = reader.known.join(", ");
                line.error(format!(
                    "{number} is the atomic number of none of {known}; if it is a type, give `--elements`"
                ))
            })
        }
        (Err(_), Some(_)) => Err(line.error("this file names its own elements, so leave out `--elements`")),
        (Err(_), None) => reader.symbol(line, word),
    }
}

/// Where each property begins among a line's words.
struct Columns {
    species: usize,
    position: usize,
    velocity: Option<usize>,
    momentum: Option<usize>,
    mass: Option<usize>,
    count: usize,
}

impl Columns {
    fn new(line: Line<'_>, header: &Header) -> Result<Self> {
        let parts: Vec<_> =
            header.get("Properties").unwrap_or("species:S:1:pos:R:3").split(':').map(str::trim).collect();
        let (triples, []) = parts.as_chunks::<3>() else {
            return Err(line.error("`Properties` must be triples of name:type:count"));
        };
        let (mut properties, mut count) = (Vec::new(), 0);
        for &[name, kind, width] in triples {
            let width: usize = line.integer(width, "a count in `Properties`")?;
            if !matches!(kind, "S" | "I" | "R" | "L") || width > MAX_COLUMNS {
                return Err(line.error(format!(
                    "the property {} needs a type of S, I, R or L, and a count of up to {MAX_COLUMNS}",
                    quoted(name)
                )));
            }
            properties.push((name, count, width));
            count += width;
        }
        let find = |names: &[&str], wanted| match names
            .iter()
            .find_map(|name| properties.iter().find(|property| property.0.eq_ignore_ascii_case(name)))
        {
            Some(&(name, _, width)) if width != wanted => {
                Err(line.error(format!("the property `{name}` needs {wanted} column(s), but has {width}")))
            }
            found => Ok(found.map(|property| property.1)),
        };
        let required = |names: &[&str], width| {
            find(names, width)?.ok_or_else(|| line.error(format!("`Properties` has no `{}`", names[0])))
        };
        Ok(Self {
            species: required(&["species", "symbols", "element", "Z", "numbers"], 1)?,
            position: required(&["pos", "positions"], 3)?,
            velocity: find(&["vel", "velo", "velocities", "velocity"], 3)?,
            momentum: find(&["momenta"], 3)?,
            mass: find(&["masses", "mass"], 1)?,
            count,
        })
    }

    fn atom(&self, reader: &Reader, line: Line<'_>) -> Result<Atom> {
        let words = line.words();
        if words.len() < self.count {
            return Err(line.error(format!(
                "an atom needs {} columns, but this line has {}",
                self.count,
                words.len()
            )));
        }
        let symbol = symbol(reader, line, words[self.species])?;
        let mut atom = Atom::new(symbol, line.vector(&words[self.position..], "a coordinate")?);
        atom.mass = self.mass.map(|column| line.positive(words[column], "the mass")).transpose()?;
        let given = self.velocity.map(|column| line.vector(&words[column..], "a velocity")).transpose()?;
        if let Some(column) = self.momentum {
            let mass = atom.known_mass().map_err(|reason| line.error(reason))?;
            atom.velocity =
                line.vector(&words[column..], "a momentum")?.map(|part| ASE_VELOCITY * part / mass);
            // ASE changes the momenta, and carries a column of velocities along as it was.
            let differ = |(a, b): (&f64, f64)| (a - b).abs() > VELOCITY_TOLERANCE * a.abs().max(1.0);
            if given.is_some_and(|given| atom.velocity.iter().zip(given).any(differ)) {
                return Err(line.error(
                    "the velocity and the momentum disagree: remove the stale column, in ASE by `del atoms.arrays['vel']`",
                ));
            }
        }
        atom.velocity = given.unwrap_or(atom.velocity);
        atom.check().map_err(|reason| line.error(reason))?;
        Ok(atom)
    }
}

impl Structure {
    /// One frame of extended XYZ, with any forces, and in its header these numbers under names of letters, digits and `_`.
    ///
    /// It has the velocities twice: as `vel`, and as the `momenta` that ASE takes.
    pub fn to_xyz(&self, forces: Option<&[[f64; 3]]>, numbers: &[(&str, f64)]) -> Result<String> {
        require!(
            forces.is_none_or(|forces| forces.len() == self.atoms.len()),
            "there must be one force for each atom"
        );
        let joined = |numbers: &[f64]| {
            numbers.iter().map(|number| format!("{number:?}")).collect::<Vec<_>>().join(" ")
        };
        let mut frame = format!("{}\n", self.atoms.len());
        if self.cell != Cell::OPEN {
            _ = write!(frame, "Lattice=\"{}\" ", joined(self.cell.vectors().as_flattened()));
        }
        let [a, b, c] = self.cell.periodic().map(|periodic| if periodic { 'T' } else { 'F' });
        let last = forces.map_or("", |_| ":forces:R:3");
        _ = write!(
            frame,
            "Properties=species:S:1:pos:R:3:vel:R:3:masses:R:1:momenta:R:3{last} pbc=\"{a} {b} {c}\""
        );
        for &(key, number) in numbers {
            let plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            require!(plain, "{} cannot be a key of extended XYZ", quoted(key));
            // A number without a point is an integer to ASE.
            _ = if key == "step" {
                write!(frame, " {key}={number}")
            } else {
                write!(frame, " {key}={number:?}")
            };
        }
        for (place, (atom, mass)) in self.atoms.iter().zip(self.masses()?).enumerate() {
            let force = forces.map_or(&[][..], |forces| &forces[place]);
            let momentum = atom.velocity.map(|part| part * mass / ASE_VELOCITY);
            let numbers = [&atom.position[..], &atom.velocity, &[mass], &momentum, force].concat();
            _ = write!(frame, "\n{} {}", atom.symbol, joined(&numbers));
        }
        Ok(frame + "\n")
    }
}
