//! How tables are read, and which of their rows are data.

use std::fmt::Display;
use std::path::Path;

use einkorn_table::{Options, Reader, Row, is_missing, quoted};

use crate::{Error, Result};

/// The bytes between two reports of progress.
const STRIDE: u64 = 1 << 20;

/// What happens while tables are read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something has been passed over, which the user should check.
    Note(&'a str),
    /// So many of a file's bytes have been read.
    Progress {
        /// The file's name.
        file: &'a str,
        /// The bytes so far.
        done: u64,
        /// All of them.
        total: u64,
    },
}

/// The options of reading tables.
#[derive(Clone, Copy, Default)]
pub struct Reading<'a> {
    /// For numbers like `1.234` and `1,234`, where the other cells do not tell.
    pub decimal_mark: Option<char>,
    /// Hears of notes and progress.
    pub listener: Option<&'a dyn Fn(Event<'_>)>,
    /// Whether the data are those of a checkpoint of version 1, which must be taken as that run took them.
    pub(crate) is_version_1: bool,
}

impl std::fmt::Debug for Reading<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Reading").field("decimal_mark", &self.decimal_mark).finish_non_exhaustive()
    }
}

impl<'a> Reading<'a> {
    fn report(self, event: Event<'_>) {
        self.listener.inspect(|listener| listener(event));
    }

    pub(super) fn note(self, text: impl Display) {
        self.report(Event::Note(&text.to_string()));
    }

    /// Opens a table whose header has some of these names. With none, its first rows are left to the caller.
    pub(super) fn open(self, path: &Path, expected: &[&str]) -> Result<Records<'a>> {
        let header_row = expected.is_empty().then_some(0);
        let options = Options {
            expected,
            header_row,
            decimal_mark: self.decimal_mark,
            usual_mark: Some('.'),
            earlier_mark: None,
        };
        let reader = Reader::open(path, options)?;
        reader.notes().iter().for_each(|note| self.note(note));
        let cells =
            reader.header().names().iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let bytes = path.metadata().map_or(0, |file| file.len());
        Ok(Records { reader, reading: self, cells, last_remark: None, bytes, reported: 0 })
    }
}

/// A heading or a file's name in small letters, without its signs and digits.
pub(super) fn letters(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "")
}

/// The rows of a table that are about a cell line or a drug.
pub(super) struct Records<'a> {
    pub reader: Reader<'static>,
    pub reading: Reading<'a>,
    /// The cells that a whole row has.
    pub cells: usize,
    /// The last row of totals or notes that has been passed over.
    pub last_remark: Option<usize>,
    bytes: u64,
    reported: u64,
}

impl Records<'_> {
    pub fn row(&self) -> &Row {
        self.reader.row()
    }

    pub fn file(&self) -> &str {
        self.reader.header().file()
    }

    pub fn columns<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        let found =
            names.iter().map(|name| Ok(self.reader.header().column(name)?)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|place| found[place]))
    }

    /// Moves to the next row, of any length. One that has all its cells and `ids` is data, whatever its words.
    pub fn advance_loosely(&mut self, ids: &[usize]) -> Result<bool> {
        while self.reader.advance_with_comments()? {
            self.report_progress();
            let row = self.row();
            // Version 1 took a sentence that a spreadsheet had padded with empty cells for an id.
            let is_sentence = || row.is_sentence() && (row.width() == 1 || row.is_comment());
            let has_ids = row.len() >= self.cells && ids.iter().all(|&id| self.text(id).is_some());
            if has_ids && (self.reading.is_version_1 || !is_sentence()) {
                return Ok(true);
            } else if row.is_comment() || row.cells().all(is_missing) {
                continue;
            } else if !row.is_summary() && !row.is_sentence() {
                return Ok(true);
            }
            self.pass_over();
        }
        Ok(false)
    }

    /// The same for a table whose rows must be as long as its header, since a lost cell would shift the others.
    pub fn advance(&mut self, ids: &[usize]) -> Result<bool> {
        if !self.advance_loosely(ids)? {
            return Ok(false);
        }
        let found = self.row().len();
        let cells = self.cells;
        let most = cells.max(self.reader.header().names().len());
        if found < cells || (found > most && self.row().width() > most) {
            return Err(self.error(format_args!("it has {found} cells, and should have {cells}")));
        }
        Ok(true)
    }

    /// Leaves the row out as totals or a note.
    pub fn pass_over(&mut self) {
        let (file, row) = (self.file(), self.row());
        if self.last_remark.is_none() {
            let label = quoted(row.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
            self.reading.note(format_args!(
                "{file}: totals and notes are left out, such as {label} in row {}",
                row.number
            ));
        }
        self.last_remark = Some(row.number);
    }

    fn report_progress(&mut self) {
        let done = self.reader.position();
        if done >= self.reported + STRIDE {
            self.reported = done;
            self.reading.report(Event::Progress { file: self.file(), done, total: self.bytes });
        }
    }

    /// A cell, unless it is missing.
    pub fn text(&self, column: usize) -> Option<&str> {
        self.reader.text(column)
    }

    /// A number that is an id. pandas writes it as `77.0` if its column has gaps.
    pub fn serial(&self, column: usize) -> Option<&str> {
        let cell = self.text(column)?;
        Some(cell.strip_suffix(".0").filter(|_| !self.reading.is_version_1).unwrap_or(cell))
    }

    /// A finite number, unless it is missing.
    #[inline]
    pub fn number(&self, column: usize) -> Result<Option<f32>> {
        match self.reader.number_f32(column)? {
            Some(number) if number.is_infinite() => {
                Err(self.cell_error(column, "is not finite in single precision"))
            }
            number => Ok(number),
        }
    }

    pub fn cell_error(&self, column: usize, complaint: &str) -> Error {
        self.reader.header().cell_error(self.row(), column, complaint).into()
    }

    /// An error in the row.
    pub fn error(&self, reason: impl ToString) -> Error {
        Error::file(Path::new(self.file()), Some(self.row().number as u64), reason)
    }

    /// One in the whole table.
    pub fn table_error(&self, reason: impl ToString) -> Error {
        self.reader.header().error(reason).into()
    }
}
