//! LAMMPS' data files.

use std::collections::{BTreeMap, BTreeSet};

use super::reader::atom_count;
use crate::text::{Line, quoted};
use crate::vector::Vector;
use crate::{Atom, Cell, Error, Reader, Result, Structure, Text, elements};

const MAX_TYPES: usize = 10_000;
/// How far a mass in g/mol may be from an element's standard weight and still name it.
const MASS_TOLERANCE: f64 = 0.1;

/// A line that holds more than a comment, and that comment.
type Row<'a> = (Line<'a>, &'a str);

struct Section<'a> {
    title: Row<'a>,
    rows: Vec<Row<'a>>,
}

pub fn parse(reader: &Reader, text: &Text) -> Result<Structure> {
    if !matches!(reader.frame, -1 | 0) {
        return Err(Error::Invalid(format!("{} is a data file, which has only one frame", text.name())));
    }
    let (mut head, mut sections) = (Vec::new(), Vec::<Section<'_>>::new());
    for row in text.lines().skip(1).map(Line::split_comment).filter(|row| !row.0.text.is_empty()) {
        // Only a section's title has words but no number.
        if row
            .0
            .words()
            .iter()
            .all(|word| word.starts_with(|c: char| c.is_ascii_uppercase()) && word.parse::<f64>().is_err())
        {
            sections.push(Section { title: row, rows: Vec::new() });
        } else if let Some(section) = sections.last_mut() {
            section.rows.push(row);
        } else {
            head.push(row.0);
        }
    }
    let head = Head::parse(reader, text, &head)?;
    let section = |name: &str, count: usize| -> Result<Option<&Section<'_>>> {
        let mut named = sections.iter().filter(|section| section.title.0.words().join(" ") == name);
        let (Some(section), second) = (named.next(), named.next()) else { return Ok(None) };
        if let Some(second) = second {
            return Err(second.title.0.error(format!("there is a second section `{name}`")));
        } else if section.rows.len() != count {
            let last = section.rows.get(count).or(section.rows.last()).unwrap_or(&section.title).0;
            return Err(last
                .error(format!("the section `{name}` needs {count} rows, but has {}", section.rows.len())));
        }
        Ok(Some(section))
    };
    if let Some(unknown) = sections.iter().find(|section| !is_known(&section.title.0.words().join(" "))) {
        return Err(unknown.title.0.error(format!("unknown section {}", quoted(unknown.title.0.text))));
    }

    let types = Types::parse(
        reader,
        &head,
        section("Atom Type Labels", head.types)?,
        section("Masses", head.types)?,
    )?;
    let rows = section("Atoms", head.atoms)?
        .ok_or_else(|| text.error_at_end("the file ends without a section `Atoms`"))?;
    let mut atoms = atoms(reader, rows, &head.cell, &types)?;
    let (mut given, speed) = (BTreeSet::new(), unit_of_speed(text)?);
    for &(line, _) in section("Velocities", head.atoms)?.iter().flat_map(|section| &section.rows) {
        let words = line.words();
        let id: u64 = line.integer(words[0], "an atom's id")?;
        let atom = atoms.get_mut(&id).filter(|_| given.insert(id));
        let atom = atom
            .ok_or_else(|| line.error(format!("no atom has the id {id}, or it has its velocity already")))?;
        atom.velocity = line.vector(&words[1..], "a velocity")?.map(|part| part * speed);
    }
    Ok(Structure::new(head.cell, atoms.into_values().collect()))
}

/// In Å/ps. LAMMPS names its units in the title, and they are `lj` if a script never set them.
fn unit_of_speed<'a>(text: &'a Text) -> Result<f64> {
    let named = |title: Line<'a>| {
        let words: Vec<_> = title.text.split([' ', '\t', ',', '=']).filter(|word| !word.is_empty()).collect();
        words.windows(2).find(|pair| pair[0] == "units").map(|pair| (title, pair[1]))
    };
    match text.lines().next().and_then(named) {
        Some((_, "real")) => Ok(1000.0),
        Some((title, units @ ("si" | "cgs" | "electron" | "micro" | "nano"))) => {
            Err(title.error(format!("the units are `{units}`, and must be `metal` or `real`")))
        }
        _ => Ok(1.0),
    }
}

/// The topology and the coefficients of other potentials are passed over.
fn is_known(title: &str) -> bool {
    let read = ["Atoms", "Velocities", "Masses", "Bonds", "Angles", "Dihedrals", "Impropers"];
    read.contains(&title) || title.ends_with(" Coeffs") || title.ends_with(" Type Labels")
}

struct Head<'a> {
    atoms: usize,
    types: usize,
    types_line: Line<'a>,
    cell: Cell,
}

impl<'a> Head<'a> {
    fn parse(reader: &Reader, text: &Text, lines: &[Line<'a>]) -> Result<Self> {
        let (mut atoms, mut types, mut vectors, mut sides) = (None, None, [[0.0; 3]; 3], [None; 3]);
        for &line in lines {
            let words = line.words();
            match words[..] {
                [count, "atoms"] => atoms = Some(atom_count(line, count)?),
                [count, "atom", "types"] => {
                    types = Some((line.integer(count, "the number of atom types")?, line))
                }
                [low, high, name @ ("xlo" | "ylo" | "zlo"), "xhi" | "yhi" | "zhi"] => {
                    let axis = usize::from(name.as_bytes()[0] - b'x');
                    vectors[axis][axis] = line.real(high, "a bound")? - line.real(low, "a bound")?;
                    if vectors[axis][axis] <= 0.0 {
                        return Err(line.error("the cell is flat: its upper bound must be above the lower"));
                    }
                    sides[axis] = Some(line);
                }
                [_, _, _, "xy", "xz", "yz"] => {
                    [vectors[1][0], vectors[2][0], vectors[2][1]] = line.vector(&words, "a tilt")?
                }
                [_, _, _, name @ ("avec" | "bvec" | "cvec")] => {
                    let axis = usize::from(name.as_bytes()[0] - b'a');
                    (vectors[axis], sides[axis]) = (line.vector(&words, "a cell vector")?, Some(line));
                }
                [_, _, _, "abc", "origin"] => _ = line.vector(&words, "the origin")?,
                [_, "bonds" | "angles" | "dihedrals" | "impropers"] | [_, _, "types"] | [_, "extra", ..] => {}
                _ => {
                    return Err(line
                        .error(format!("{} is neither XYZ nor in a data file's header", quoted(line.text))));
                }
            }
        }
        let missing = |what| {
            let reason = format!("it is not XYZ, and as a data file its header lacks {what}");
            lines.last().map_or_else(|| text.error_at_end(&reason), |line| line.error(&reason))
        };
        let atoms = atoms.ok_or_else(|| missing("`atoms`"))?;
        let (types, types_line) = types.ok_or_else(|| missing("`atom types`"))?;
        if !(1..=MAX_TYPES).contains(&types) {
            return Err(
                types_line.error(format!("there must be 1 to {MAX_TYPES} atom types, but there are {types}"))
            );
        }
        let [Some(_), Some(_), Some(last)] = sides else {
            return Err(missing("the cell's bounds on each axis"));
        };
        let cell = Cell::new(vectors, reader.periodic.unwrap_or([true; 3]))
            .map_err(|error| last.error(error.to_string()))?;
        Ok(Self { atoms, types, types_line, cell })
    }
}

/// What the file says of one atom type.
#[derive(Clone, Default)]
struct Kind<'a> {
    label: Option<&'a str>,
    comment: Option<&'a str>,
    mass: Option<f64>,
}

struct Types<'a>(Vec<Kind<'a>>);

impl<'a> Types<'a> {
    fn parse(
        reader: &Reader,
        head: &Head<'_>,
        labels: Option<&Section<'a>>,
        masses: Option<&Section<'a>>,
    ) -> Result<Self> {
        if let Some(given) = reader.elements.as_ref().map(Vec::len).filter(|&given| given != head.types) {
            return Err(head
                .types_line
                .error(format!("there are {} atom types, but `--elements` names {given}", head.types)));
        }
        let mut types = Self(vec![Kind::default(); head.types]);
        for &(line, _) in labels.iter().flat_map(|section| &section.rows) {
            let [number, label] = line.exactly("a type and its label")?;
            let place = types.find(line, number)?;
            types.0[place].label = Some(label);
        }
        for &(line, comment) in masses.iter().flat_map(|section| &section.rows) {
            let [name, mass] = line.exactly("a type and its mass")?;
            let place = types.find(line, name)?;
            types.0[place].comment = comment.split_whitespace().next();
            if types.0[place].mass.replace(line.positive(mass, "the mass")?).is_some() {
                return Err(line.error(format!("the type {} has a mass already", quoted(name))));
            }
        }
        Ok(types)
    }

    /// The place of the type with this number or label.
    fn find(&self, line: Line<'_>, word: &str) -> Result<usize> {
        let numbered = word.parse::<usize>().ok().filter(|number| (1..=self.0.len()).contains(number));
        let place = numbered
            .map(|number| number - 1)
            .or_else(|| self.0.iter().position(|kind| kind.label == Some(word)));
        place.ok_or_else(|| {
            line.error(format!("{} is not one of the {} atom types", quoted(word), self.0.len()))
        })
    }

    /// The element of a type, from the option, the label, the comment, the mass, or as the potential's only one.
    fn symbol<'r>(&self, reader: &'r Reader, line: Line<'_>, place: usize) -> Result<&'r str> {
        let kind = &self.0[place];
        let is_element =
            |name: &&str| reader.spelling(name).is_some() || elements::atomic_number(name).is_some();
        let named = reader.elements.as_ref().map(|names| names[place].as_str());
        let named = named.or(kind.label.filter(is_element)).or(kind.comment.filter(is_element));
        let weighs = |symbol: &&str| {
            kind.mass
                .zip(elements::standard_mass(symbol))
                .is_some_and(|(mass, standard)| (mass - standard).abs() < MASS_TOLERANCE)
        };
        let own = || reader.known.iter().map(String::as_str).find(weighs);
        let weighed = || own().or((1..).map_while(elements::symbol).find(weighs));
        match (named.or_else(weighed), &reader.known[..]) {
            (Some(name), _) if named.is_none() && reader.spelling(name).is_none() => Err(line.error(format!(
                "by its mass the type {} is `{name}`, which the potential lacks: name each type's element with `--elements`",
                place + 1
            ))),
            (Some(name), _) => reader.symbol(line, name),
            (None, [only]) if self.0.len() == 1 => Ok(only),
            _ => Err(line.error(format!(
                "the file does not say which element the type {} is: name each type's with `--elements`, from {}",
                place + 1,
                reader.known.join(", ")
            ))),
        }
    }
}

/// The atoms by id.
fn atoms(
    reader: &Reader,
    section: &Section<'_>,
    cell: &Cell,
    types: &Types<'_>,
) -> Result<BTreeMap<u64, Atom>> {
    let (title, comment) = section.title;
    // The columns of the type and of x.
    let (style, kind, x) = match comment.split(|c: char| c.is_whitespace() || c == '/').next() {
        Some(style @ "charge") => (style, 1, 3),
        Some(style @ ("molecular" | "bond" | "angle")) => (style, 2, 3),
        Some(style @ "full") => (style, 2, 4),
        Some(style @ ("sphere" | "dipole" | "spin" | "hybrid" | "ellipsoid")) => {
            return Err(
                title.error(format!("the atom style `{style}` is not atomic, charge, molecular or full"))
            );
        }
        _ => ("atomic", 1, 2),
    };
    let (mut atoms, mut symbols) = (BTreeMap::new(), vec![None; types.0.len()]);
    for &(line, _) in &section.rows {
        let words = line.words();
        if words.len() != x + 3 && words.len() != x + 6 {
            return Err(line.error(format!(
                "an atom of the style `{style}` has {} columns, or {} with image flags, but this line has {}; \
                 name another style as in `Atoms # charge`",
                x + 3,
                x + 6,
                words.len()
            )));
        }
        let place = types.find(line, words[kind])?;
        let symbol = symbols[place].map_or_else(|| types.symbol(reader, line, place), Ok)?;
        symbols[place] = Some(symbol);
        let mut position = Vector(line.vector(&words[x..], "a coordinate")?);
        // As in LAMMPS, an open axis has no images.
        for (axis, flag) in words[x + 3..].iter().enumerate() {
            let cells =
                f64::from(line.integer::<i32>(flag, "an image flag")?) * f64::from(cell.periodic()[axis]);
            position = position + Vector(cell.vectors()[axis]) * cells;
        }
        let atom = Atom { mass: types.0[place].mass, ..Atom::new(symbol, position.0) };
        atom.check().map_err(|reason| line.error(reason))?;
        let id = line.integer(words[0], "an atom's id")?;
        if atoms.insert(id, atom).is_some() {
            return Err(line.error(format!("the id {id} is given twice")));
        }
    }
    Ok(atoms)
}
