//! What both formats' readers share.

use std::path::Path;

use super::{MAX_ATOMS, data, xyz};
use crate::text::{Line, quoted};
use crate::{Potential, Result, Structure, Text};

/// Reads a structure from extended XYZ or from a LAMMPS data file, and holds what such a file may leave out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reader {
    /// The element of each of a file's numbered atom types, in their order. It overrides a data file's own hints.
    pub elements: Option<Vec<String>>,
    /// Which cell vectors are periodic. It overrides an XYZ file's `pbc`. A data file's default is all.
    pub periodic: Option<[bool; 3]>,
    /// The frame of an XYZ file, from 0, or if negative from the end. The default is -1.
    pub frame: i64,
    pub(super) known: Vec<String>,
}

impl Reader {
    /// A reader of atoms of this potential's elements.
    pub fn new(potential: &Potential) -> Self {
        let known = potential.symbols().into_iter().map(str::to_owned).collect();
        Self { elements: None, periodic: None, frame: -1, known }
    }

    /// Reads a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Structure> {
        self.parse(&Text::read(path)?)
    }

    /// Reads either format, which it tells from the text. A data file's atoms come in the order of their ids.
    pub fn parse(&self, text: &Text) -> Result<Structure> {
        let first = text.lines().find(|line| !line.text.is_empty());
        let first = first.ok_or_else(|| text.error_at_end("the file is empty"))?;
        let counts_types =
            |line: Line<'_>| matches!(line.split_comment().0.words()[..], [_, "atom", "types"]);
        let named_xyz = text.name().to_lowercase().ends_with("xyz");
        if text.lines().skip(1).take(100).any(counts_types)
            || !(named_xyz || first.text.parse::<u64>().is_ok())
        {
            data::parse(self, text)
        } else {
            xyz::parse(self, text)
        }
    }

    /// The potential's spelling of a symbol, whatever its case.
    pub(super) fn spelling(&self, symbol: &str) -> Option<&str> {
        let exact = self.known.iter().find(|known| *known == symbol);
        exact
            .or_else(|| self.known.iter().find(|known| known.eq_ignore_ascii_case(symbol)))
            .map(String::as_str)
    }

    pub(super) fn symbol(&self, line: Line<'_>, symbol: &str) -> Result<&str> {
        let unknown =
            || format!("unknown element {}: the potential has {}", quoted(symbol), self.known.join(", "));
        self.spelling(symbol).ok_or_else(|| line.error(unknown()))
    }
}

pub(super) fn atom_count(line: Line<'_>, word: &str) -> Result<usize> {
    let count = line.integer(word, "the number of atoms")?;
    if !(1..=MAX_ATOMS).contains(&count) {
        return Err(line.error(format!("there must be 1 to {MAX_ATOMS} atoms, but there are {count}")));
    }
    Ok(count)
}
