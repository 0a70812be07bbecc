//! LAMMPS' dump files, of the styles `atom` and `custom`.

use super::reader::{Kind, atom_count};
use super::rows::{Outline, Parsed, Request, Rows, unwrapped};
use crate::text::{Line, Lines, quoted};
use crate::units::{KILOCALORIE, VelocityUnit};
use crate::vector::Vector;
use crate::{Atom, Cell, Reader, Result};

/// The ending of each kind of coordinate's name, whether it is a fraction of the cell, and whether it is unwrapped.
const COORDINATES: [(&str, bool, bool); 4] =
    [("u", false, true), ("", false, false), ("su", true, true), ("s", true, false)];
/// What LAMMPS calls every element that it was not told.
const UNNAMED: &str = "C";

/// What the first frame says for all.
#[derive(Clone, Default)]
pub struct Dump {
    units: Option<String>,
}

/// The items before a frame's atoms.
struct Head {
    line: usize,
    atoms: Option<usize>,
    bounds: Option<Bounds>,
    /// Whether the file goes on to the atoms.
    is_whole: bool,
}

impl Dump {
    /// Reads up to the line that names the columns.
    fn head(&mut self, lines: &mut Lines) -> Result<Option<Head>> {
        if !lines.advance_to_text()? {
            return Ok(None);
        }
        let mut head = Head { line: lines.line().number, atoms: None, bounds: None, is_whole: false };
        loop {
            let line = lines.line();
            match line.words()[..] {
                ["ITEM:", "ATOMS", ..] => return Ok(Some(Head { is_whole: true, ..head })),
                ["ITEM:", "TIMESTEP" | "TIME"] => _ = lines.skip(1)?,
                ["ITEM:", "UNITS"] => self.units = Some(lines.expect("the units")?.text.to_owned()),
                ["ITEM:", "NUMBER", "OF", "ATOMS"] => {
                    let line = lines.expect("the number of atoms")?;
                    head.atoms = Some(atom_count(line, line.text)?);
                }
                ["ITEM:", "BOX", "BOUNDS", ..] => head.bounds = Some(Bounds::parse(lines)?),
                _ => {
                    return Err(line.error(format!(
                        "expected an item of a dump of atoms, but found {}",
                        quoted(line.text)
                    )));
                }
            }
            if !lines.advance_to_text()? {
                return Ok(Some(head));
            }
        }
    }

    pub fn skip(&mut self, lines: &mut Lines) -> Result<Option<Outline>> {
        let Some(head) = self.head(lines)? else { return Ok(None) };
        let atoms = head.atoms.ok_or_else(|| lines.line().error("the frame lacks its `NUMBER OF ATOMS`"))?;
        Ok(Some(Outline {
            line: head.line,
            atoms,
            found: if head.is_whole { lines.skip(atoms)? } else { 0 },
        }))
    }

    pub fn parse(&mut self, request: Request<'_>, lines: &mut Lines) -> Result<Parsed> {
        let Some(Head { atoms: Some(atoms), bounds: Some(bounds), .. }) = self.head(lines)? else {
            return Err(lines.line().error("the frame lacks its `BOX BOUNDS`"));
        };
        let reader = request.reader;
        let cell = bounds.cell(reader, lines.at(bounds.line))?;
        let unit = reader.unit_in(lines.line(), self.units.as_deref())?;
        let energy_unit = if self.units.as_deref() == Some("real") { KILOCALORIE } else { 1.0 };
        let columns = Columns::new(request, lines.line())?;

        let mut rows = Rows::new(request);
        let mut energy = 0.0;
        let mut may_be_unnamed =
            reader.elements.is_none() && reader.known.len() > 1 && reader.spelling(UNNAMED).is_some();
        for place in 0..atoms {
            let line = lines.expect("an atom")?;
            let words = line.words();
            if words.len() != columns.count {
                let wanted = columns.count;
                let found = words.len();
                return Err(line.error(format!("an atom needs {wanted} columns, but this line has {found}")));
            }
            let id =
                columns.id.map_or(Ok(place as u64), |column| line.integer(words[column], "an atom's id"))?;
            let vector = |columns: [usize; 3], what| {
                line.vector(&columns.map(|column| words[column]), what).map(Vector)
            };
            rows.add(line, id, || {
                let mut position = vector(columns.position, "a coordinate")?;
                if columns.is_scaled {
                    let along = |axis: usize| Vector(bounds.vectors[axis]) * position.0[axis];
                    position = Vector(bounds.origin) + along(0) + along(1) + along(2);
                }
                let flags: Vec<_> = columns.images.iter().flatten().map(|&column| words[column]).collect();
                let mass = columns.mass.map(|column| line.positive(words[column], "the mass")).transpose()?;
                let symbol = columns.symbol(reader, line, &words, mass)?;
                let velocity =
                    columns.velocity.map_or(Ok(Vector::ZERO), |columns| vector(columns, "a velocity"))?;
                let velocity = (velocity * unit.map_or(1.0, VelocityUnit::size)).0;
                let force = columns.force.map(|columns| vector(columns, "a force")).transpose()?;
                let atom =
                    Atom { mass, velocity, ..Atom::new(symbol, unwrapped(line, &cell, position.0, &flags)?) };
                Ok((atom, force.map(|force| (force * energy_unit).0)))
            })?;
            energy += columns.energy.map_or(Ok(0.0), |column| line.real(words[column], "an energy"))?;
            may_be_unnamed &= columns.name.is_some_and(|column| words[column] == UNNAMED);
        }
        if may_be_unnamed && columns.kind.is_some() {
            return Err(lines.line().error(
                "every atom is `C`, which LAMMPS also writes if it has no names: name each type's element with `--elements`",
            ));
        }
        let parsed = rows.finish(cell, unit.is_none() && columns.velocity.is_some());
        Ok(Parsed { energy: columns.energy.map(|_| energy * energy_unit), ..parsed })
    }
}

struct Bounds {
    line: usize,
    origin: [f64; 3],
    vectors: [[f64; 3]; 3],
    periodic: Option<[bool; 3]>,
}

impl Bounds {
    /// From the item's line on.
    fn parse(lines: &mut Lines) -> Result<Self> {
        let line = lines.line().number;
        let words = lines.line().words();
        let width = if words.contains(&"abc") { 4 } else { 2 + usize::from(words.contains(&"xy")) };
        let is_flag = |word: &&&str| word.len() == 2 && word.chars().all(|side| "pfsm".contains(side));
        let flags: Vec<_> = words.iter().filter(is_flag).map(|&flag| flag == "pp").collect();
        let mut rows = [[0.0; 4]; 3];
        for row in &mut rows {
            let line = lines.expect("the box's bounds")?;
            if line.words().len() != width {
                return Err(line.error(format!("this box needs {width} numbers on each line")));
            }
            for (number, word) in row.iter_mut().zip(line.words()) {
                *number = line.real(word, "a bound")?;
            }
        }
        let periodic = flags.try_into().ok();
        if width == 4 {
            let vectors = rows.map(|[x, y, z, _]| [x, y, z]);
            return Ok(Self { line, origin: rows.map(|row| row[3]), vectors, periodic });
        }
        // The bounds are those of a box around the tilted cell.
        let [xy, xz, yz] = rows.map(|row| row[2]);
        let overhangs = [[xy, xz], [yz, 0.0], [0.0; 2]];
        let origin = [0, 1, 2].map(|k| rows[k][0] - overhangs[k][0].min(0.0) - overhangs[k][1].min(0.0));
        let [x, y, z] =
            [0, 1, 2].map(|k| rows[k][1] - overhangs[k][0].max(0.0) - overhangs[k][1].max(0.0) - origin[k]);
        if x.min(y).min(z) < 0.0 {
            return Err(lines.at(line).error("the box's upper bounds must be above the lower"));
        }
        Ok(Self { line, origin, vectors: [[x, 0.0, 0.0], [xy, y, 0.0], [xz, yz, z]], periodic })
    }

    fn cell(&self, reader: &Reader, line: Line<'_>) -> Result<Cell> {
        let unknown = || line.error("the box does not say which axes are periodic: give `--pbc`");
        let periodic = reader.periodic.or(self.periodic).ok_or_else(unknown)?;
        Cell::new(self.vectors, periodic).map_err(|error| line.error(error.to_string()))
    }
}

struct Columns {
    count: usize,
    id: Option<usize>,
    kind: Option<usize>,
    name: Option<usize>,
    mass: Option<usize>,
    position: [usize; 3],
    is_scaled: bool,
    images: Option<[usize; 3]>,
    velocity: Option<[usize; 3]>,
    force: Option<[usize; 3]>,
    energy: Option<usize>,
}

impl Columns {
    fn new(request: Request<'_>, line: Line<'_>) -> Result<Self> {
        let names = &line.words()[2..];
        let find = |name: &str| names.iter().position(|&other| other == name);
        let axes = |start: &str, end: &str| ["x", "y", "z"].map(|axis| find(&format!("{start}{axis}{end}")));
        let whole = |[x, y, z]: [Option<usize>; 3]| Some([x?, y?, z?]);
        let coordinates = COORDINATES.into_iter().find_map(|(end, is_scaled, is_unwrapped)| {
            Some((whole(axes("", end))?, is_scaled, is_unwrapped))
        });
        let (position, is_scaled, is_unwrapped) = coordinates.ok_or_else(|| {
            line.error("the columns lack the coordinates: x y z, xu yu zu, xs ys zs or xsu ysu zsu")
        })?;
        let velocity = whole(axes("v", ""));
        if velocity.is_none() && axes("v", "").iter().any(Option::is_some) {
            return Err(line.error("the columns have only some of vx, vy and vz"));
        }
        let named =
            |key: &String| find(key).ok_or_else(|| line.error(format!("there is no column {}", quoted(key))));
        Ok(Self {
            count: names.len(),
            id: find("id"),
            kind: find("type"),
            name: find("element").or_else(|| find("typelabel")),
            mass: find("mass"),
            position,
            is_scaled,
            images: whole(axes("i", "")).filter(|_| !is_unwrapped),
            velocity,
            force: whole(axes("f", "")).filter(|_| request.references),
            energy: request.reader.energy_key.as_ref().map(named).transpose()?,
        })
    }

    fn symbol<'r>(
        &self,
        reader: &'r Reader,
        line: Line<'_>,
        words: &[&str],
        mass: Option<f64>,
    ) -> Result<&'r str> {
        let name = self.name.map(|column| words[column]);
        let Some(kind) = self.kind.map(|column| words[column]) else {
            return match (name, &reader.known[..]) {
                (Some(name), _) => reader.symbol(line, name),
                (None, [_]) => reader.element(line, Kind { number: 1, name, mass, is_sole: true }),
                _ => Err(line.error("the columns have neither `type` nor `element`")),
            };
        };
        // A type may be written as its label.
        let Ok(number) = kind.parse() else { return reader.symbol(line, name.unwrap_or(kind)) };
        let may_be_carbon = reader.elements.is_none() && reader.spelling(UNNAMED).is_some();
        let is_meant = |name: &&str| reader.is_element(name) && (*name != UNNAMED || may_be_carbon);
        reader.element(line, Kind { number, name: name.filter(is_meant), mass, is_sole: number == 1 })
    }
}
