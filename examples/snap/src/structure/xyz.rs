//! Extended XYZ, as ASE reads and writes it.

use std::fmt::Write;

use super::header::Header;
use super::reader::atom_count;
use crate::text::{Line, quoted};
use crate::units::ASE_VELOCITY;
use crate::{Atom, Cell, Error, Reader, Result, Structure, Text, elements};

const MAX_COLUMNS: usize = 1_000_000;

pub fn parse(reader: &Reader, text: &Text) -> Result<Structure> {
    if reader.elements.is_some() {
        return Err(Error::Invalid(format!("{} is an XYZ file, which names its own elements", text.name())));
    }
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
            velocity: find(&["vel"], 3)?,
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
        let name = words[self.species];
        let symbol = reader.symbol(line, name.parse().ok().and_then(elements::symbol).unwrap_or(name))?;
        let mut atom = Atom::new(symbol, line.vector(&words[self.position..], "a coordinate")?);
        atom.mass = self.mass.map(|column| line.positive(words[column], "the mass")).transpose()?;
        if let Some(column) = self.velocity {
            atom.velocity = line.vector(&words[column..], "a velocity")?;
        } else if let Some(column) = self.momentum {
            let mass = atom.known_mass().map_err(|reason| line.error(reason))?;
            atom.velocity =
                line.vector(&words[column..], "a momentum")?.map(|part| ASE_VELOCITY * part / mass);
        }
        atom.check().map_err(|reason| line.error(reason))?;
        Ok(atom)
    }
}

impl Structure {
    /// One frame of extended XYZ, with these forces and, in its header, these numbers.
    ///
    /// It has the velocities twice: as `vel`, and as the `momenta` that ASE takes.
    pub fn to_xyz(&self, forces: &[[f64; 3]], numbers: &[(&str, &dyn std::fmt::Display)]) -> Result<String> {
        crate::error::require!(forces.len() == self.atoms.len(), "there must be one force for each atom");
        let joined = |numbers: &[f64]| {
            numbers.iter().map(|number| format!("{number:?}")).collect::<Vec<_>>().join(" ")
        };
        let mut frame = format!("{}\n", self.atoms.len());
        if self.cell != Cell::OPEN {
            _ = write!(frame, "Lattice=\"{}\" ", joined(self.cell.vectors().as_flattened()));
        }
        let [a, b, c] = self.cell.periodic().map(|periodic| if periodic { 'T' } else { 'F' });
        _ = write!(
            frame,
            "Properties=species:S:1:pos:R:3:vel:R:3:masses:R:1:momenta:R:3:forces:R:3 pbc=\"{a} {b} {c}\""
        );
        for (key, number) in numbers {
            _ = write!(frame, " {key}={number}");
        }
        for ((atom, mass), force) in self.atoms.iter().zip(self.masses()?).zip(forces) {
            let momentum = atom.velocity.map(|part| part * mass / ASE_VELOCITY);
            let numbers = [&atom.position[..], &atom.velocity, &[mass], &momentum, force].concat();
            _ = write!(frame, "\n{} {}", atom.symbol, joined(&numbers));
        }
        Ok(frame + "\n")
    }
}
