//! Extended XYZ, as ASE reads and writes it.

use super::header::Header;
use super::reader::{Kind, atom_count};
use super::rows::{Outline, Parsed, Request, Rows};
use crate::text::{Line, Lines, quoted};
use crate::units::{ASE_VELOCITY, VelocityUnit};
use crate::{Atom, Cell, Reader, Result, elements};

const MAX_COLUMNS: usize = 1_000_000;
/// It allows for rounded digits, and for other tables of masses.
const VELOCITY_TOLERANCE: f64 = 1e-3;
/// What training sets call their energies and forces, in any case.
const ENERGY_KEYS: [&str; 6] =
    ["energy", "REF_energy", "dft_energy", "potential_energy", "total_energy", "TotEnergy"];
const FORCES_KEYS: [&str; 6] = ["forces", "force", "REF_forces", "REF_force", "dft_forces", "dft_force"];
/// The properties that hold atoms still, each with the flag that means fixed.
const MASKS: [(&str, bool); 8] = [
    ("move_mask", false),
    ("move_mask_3", false),
    ("selective_dynamics", false),
    ("fixed", true),
    ("fix", true),
    ("is_fixed", true),
    ("frozen", true),
    ("freeze", true),
];

pub fn skip(lines: &mut Lines, before: Option<usize>) -> Result<Option<Outline>> {
    if !lines.advance_to_text()? {
        return Ok(None);
    }
    let what = before.map_or("the number of atoms".to_owned(), |count| {
        format!("the end of the file or a new frame after {count} atoms")
    });
    let line = lines.line().number;
    let atoms = atom_count(lines.line(), lines.line().exactly::<1>(&what)?[0])?;
    lines.advance()?;
    Ok(Some(Outline { line, atoms, found: lines.skip(atoms)? }))
}

pub fn parse(request: Request<'_>, lines: &mut Lines) -> Result<Parsed> {
    let first = lines.expect("the number of atoms")?;
    let count = atom_count(first, first.text)?;
    lines.advance()?;
    let reader = request.reader;
    let second = lines.line();
    let header = Header::parse(second)?;
    let cell = cell(reader, second, &header)?;
    let columns = Columns::new(request, second, &header)?;
    let energy = if request.references { energy(reader, second, &header)? } else { None };
    let mut rows = Rows::new(request);
    // In a column of species, 1 and 2 are hydrogen and helium to ASE, and any two types to LAMMPS.
    let kinds = reader.known.len();
    let mut may_be_types = columns.numbers == Numbers::Unknown && reader.elements.is_none() && kinds > 1;
    for place in 0..count {
        let line = lines.expect("an atom")?;
        rows.add(line, place as u64, || columns.row(reader, line))?;
        let is_type = |word: &str| word.parse().is_ok_and(|number: usize| number <= kinds);
        may_be_types = may_be_types && line.text.split_whitespace().nth(columns.species).is_some_and(is_type);
    }
    if may_be_types {
        return Err(lines.line().error(
            "the frame's species may be types or atomic numbers: name each number's element with `--elements`",
        ));
    }
    let is_unit_assumed =
        columns.velocity.is_some() && columns.momentum.is_none() && reader.velocity_unit.is_none();
    Ok(Parsed { energy, ..rows.finish(cell, is_unit_assumed) })
}

/// The entry that the user has named with `option`, or else the only one with a usual name.
fn reference<'a, T: PartialEq>(
    line: Line<'_>,
    entries: impl Iterator<Item = (&'a str, T)>,
    named: Option<&str>,
    usual: &[&str],
    option: &str,
) -> Result<Option<T>> {
    let is_usual = |name: &str| usual.iter().any(|key| key.eq_ignore_ascii_case(name));
    let mut found: Vec<_> =
        entries.filter(|(name, _)| named.map_or(is_usual(name), |key| key == *name)).collect();
    found.dedup_by(|a, b| a.1 == b.1);
    match (&found[..], named) {
        ([], Some(key)) => Err(line.error(format!("the frame has no {} for `{option}`", quoted(key)))),
        ([(a, _), (b, _), ..], _) => Err(line
            .error(format!("the frame has both `{a}` and `{b}`: name the one to compare with `{option}`"))),
        _ => Ok(found.pop().map(|entry| entry.1)),
    }
}

fn energy(reader: &Reader, line: Line<'_>, header: &Header) -> Result<Option<f64>> {
    // A title in free text may have the key with something else.
    let is_extended = header.get("Lattice").or(header.get("Properties")).is_some();
    let is_meant = |value: &str| {
        value.parse::<f64>().is_ok() || (is_extended && value.contains(|sign: char| sign.is_ascii_digit()))
    };
    let values = header.pairs().map(|(key, value)| (key, value.trim())).filter(|pair| is_meant(pair.1));
    let values = values.map(|(key, value)| (key, value.parse::<f64>().map_err(|_| value)));
    match reference(line, values, reader.energy_key.as_deref(), &ENERGY_KEYS, "--energy-key")? {
        Some(Err(word)) => line.real(word, "the frame's energy").map(Some),
        Some(Ok(energy)) if !energy.is_finite() => Err(line.error("the frame's energy is not finite")),
        energy => Ok(energy.and_then(Result::ok)),
    }
}

fn flag(line: Line<'_>, word: &str, what: &str) -> Result<bool> {
    match word.to_lowercase().as_str() {
        "t" | "true" | "1" => Ok(true),
        "f" | "false" | "0" => Ok(false),
        _ => Err(line.error(format!("`{what}` takes T or F, but has {}", quoted(word)))),
    }
}

fn cell(reader: &Reader, line: Line<'_>, header: &Header) -> Result<Cell> {
    let lattice = header.list("Lattice");
    let mut vectors = [[0.0; 3]; 3];
    if let Some(words) = &lattice {
        if words.len() != 9 {
            return Err(line.error(format!("`Lattice` needs 9 numbers in quotes, but has {}", words.len())));
        }
        for (vector, words) in vectors.iter_mut().zip(words.chunks(3)) {
            *vector = line.vector(words, "each part of `Lattice`")?;
        }
    }
    let flag = |word| flag(line, word, "pbc");
    let periodic = match header.list("pbc").as_deref() {
        None => lattice.as_ref().map(|_| [true; 3]),
        Some([all]) => Some([flag(all)?; 3]),
        Some([a, b, c]) => Some([flag(a)?, flag(b)?, flag(c)?]),
        Some(_) => return Err(line.error("`pbc` needs three flags, as in pbc=\"T T F\"")),
    };
    let periodic = reader.periodic.or(periodic).ok_or_else(|| {
        line.error(
            "the frame has no cell, and does not say whether it is periodic: give `--pbc F,F,F` for a cluster, \
             or add Lattice=\"ax ay az bx by bz cx cy cz\" to this line",
        )
    })?;
    if lattice.is_none() && periodic.contains(&true) {
        return Err(line.error("a periodic structure needs `Lattice`"));
    }
    Cell::new(vectors, periodic).map_err(|error| line.error(error.to_string()))
}

/// What a number in the place of an element is.
#[derive(PartialEq)]
enum Numbers {
    Types,
    Atomic,
    Unknown,
}

/// Where each property begins among a line's words.
struct Columns {
    species: usize,
    /// `--elements` makes them types in any case.
    numbers: Numbers,
    position: usize,
    velocity: Option<usize>,
    momentum: Option<usize>,
    mass: Option<usize>,
    force: Option<usize>,
    masks: Vec<Mask>,
    count: usize,
}

struct Mask {
    name: &'static str,
    /// For each axis.
    columns: [usize; 3],
    fixes: bool,
}

impl Columns {
    fn new(request: Request<'_>, line: Line<'_>, header: &Header) -> Result<Self> {
        let parts: Vec<_> =
            header.get("Properties").unwrap_or("species:S:1:pos:R:3").split(':').map(str::trim).collect();
        let (triples, []) = parts.as_chunks::<3>() else {
            return Err(line.error("`Properties` must be triples of name:type:count"));
        };
        let mut properties = Vec::new();
        let mut count = 0;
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
        let mut masks = Vec::new();
        for (name, fixes) in MASKS {
            let for_each_axis =
                find(&[name], 3).map(|first| first.map(|first| [first, first + 1, first + 2]));
            let columns =
                for_each_axis.or_else(|_| find(&[name], 1).map(|only| only.map(|only| [only; 3])))?;
            masks.extend(columns.map(|columns| Mask { name, columns, fixes }));
        }
        let vectors =
            properties.iter().filter(|property| property.2 == 3).map(|&(name, first, _)| (name, first));
        let named = request.reader.forces_key.as_deref();
        let force = if request.references {
            reference(line, vectors, named, &FORCES_KEYS, "--forces-key")?
        } else {
            None
        };
        let species = required(&["species", "symbols", "element", "Z", "numbers", "type"], 1)?;
        let is_named = |names: &[&str]| find(names, 1).ok() == Some(Some(species));
        // That is the title of LAMMPS' `dump xyz`.
        let numbers = if line.text.starts_with("Atoms. Timestep") || is_named(&["type"]) {
            Numbers::Types
        } else if is_named(&["Z", "numbers"]) {
            Numbers::Atomic
        } else {
            Numbers::Unknown
        };
        Ok(Self {
            species,
            numbers,
            force,
            masks,
            position: required(&["pos", "positions"], 3)?,
            velocity: find(&["vel", "velo", "velocities", "velocity"], 3)?,
            momentum: find(&["momenta"], 3)?,
            mass: find(&["masses", "mass"], 1)?,
            count,
        })
    }

    fn symbol<'r>(
        &self,
        reader: &'r Reader,
        line: Line<'_>,
        word: &str,
        mass: Option<f64>,
    ) -> Result<&'r str> {
        match word.parse::<usize>() {
            Ok(number) if self.numbers == Numbers::Types || reader.elements.is_some() => {
                reader.element(line, Kind { number, name: None, mass, is_sole: number == 1 })
            }
            Ok(number) => elements::symbol(number).and_then(|name| reader.spelling(name)).ok_or_else(|| {
                let known = reader.known.join(", ");
                line.error(format!(
                    "{number} is the atomic number of none of {known}; if it is a type, give `--elements`"
                ))
            }),
            Err(_) if reader.elements.as_ref().is_some_and(|list| !list.iter().any(|own| own == word)) => {
                Err(line.error("this file names its own elements, so leave out `--elements`"))
            }
            Err(_) => reader.symbol(line, word),
        }
    }

    /// An atom, and any force on it.
    fn row(&self, reader: &Reader, line: Line<'_>) -> Result<(Atom, Option<[f64; 3]>)> {
        let words = line.words();
        if words.len() < self.count {
            return Err(line.error(format!(
                "an atom needs {} columns, but this line has {}",
                self.count,
                words.len()
            )));
        }
        if words.len() > self.count && words[self.count..].iter().all(|word| matches!(*word, "T" | "F")) {
            return Err(line.error(
                "these flags may fix atoms, but have no name: add them to `Properties`, as in `:move_mask:L:3`",
            ));
        }
        let mass = self.mass.map(|column| line.positive(words[column], "the mass")).transpose()?;
        let symbol = self.symbol(reader, line, words[self.species], mass)?;
        let mut atom =
            Atom { mass, ..Atom::new(symbol, line.vector(&words[self.position..], "a coordinate")?) };
        for mask in &self.masks {
            for (fixed, column) in atom.fixed.iter_mut().zip(mask.columns) {
                *fixed |= flag(line, words[column], mask.name)? == mask.fixes;
            }
        }
        let unit = reader.velocity_unit.map_or(1.0, VelocityUnit::size);
        let given = self.velocity.map(|column| line.vector(&words[column..], "a velocity")).transpose()?;
        let given = given.map(|velocity| velocity.map(|part| part * unit));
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
        Ok((atom, self.force.map(|column| line.vector(&words[column..], "a force")).transpose()?))
    }
}
