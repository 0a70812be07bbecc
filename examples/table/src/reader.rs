//! A table of any length, row by row.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use crate::cell::is_missing;
use crate::decimals::Decimals;
use crate::layout::{find_header, has_units_for};
use crate::number::Reading;
use crate::rows::Rows;
use crate::{Error, Header, Options, Result, Row};

/// The most rows, and about the most bytes, from which the layout and the decimal marks are found.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: u64 = 1 << 20;
/// The bytes from which a file's encoding is found.
const EVIDENCE_BYTES: u64 = 4 << 20;

/// A table that is read row by row. Blank rows, comments, a title, a row of units and repeats of the header are passed over.
pub struct Reader<'a> {
    pub(crate) header: Header,
    pub(crate) notes: Vec<String>,
    pub(crate) rows: Rows<'a>,
    /// The rows that have been looked at, and not yet given.
    sample: std::vec::IntoIter<Row>,
    /// The row of units below the header, or an empty one.
    pub(crate) units: Row,
    decimals: Decimals,
    /// By column, whether `1.234` has decimals.
    has_point: Vec<bool>,
    /// Whether the first column has no numbers, so that `# 12` is an id there, and not a row that is commented out.
    has_ids_first: bool,
    row: Row,
}

impl<'a> Reader<'a> {
    /// Opens a file, and reads up to its header.
    pub fn open(path: &Path, options: Options<'_>) -> Result<Self> {
        let file = path.display().to_string();
        match File::open(path) {
            Ok(source) => Self::new(&file, source, EVIDENCE_BYTES, options),
            Err(reason) => Err(Error::Unreadable { file, reason }),
        }
    }

    /// `evidence` is the bytes from which the encoding is found.
    pub(crate) fn new(
        file: &str,
        source: impl Read + 'a,
        evidence: u64,
        options: Options<'_>,
    ) -> Result<Self> {
        let mut rows = Rows::new(file, source, evidence, options.expected)?;
        let mut sample = Vec::new();
        let mut row = Row::default();
        let wanted = SAMPLE_ROWS.saturating_add(options.header_row.unwrap_or(0));
        while sample.len() < wanted
            && (sample.len() < 8 || rows.position() < SAMPLE_BYTES)
            && rows.read(&mut row)?
        {
            sample.push(row.clone());
        }

        let place = match options.header_row {
            Some(0) => None,
            Some(number) => Some((sample.iter().position(|row| row.number == number)).ok_or_else(|| {
                Error::table(file, format!("row {number} is empty, and cannot be the header"))
            })?),
            None => {
                Some(find_header(&sample, options.expected).map_err(|reason| Error::table(file, reason))?)
            }
        };
        let header = Header::new(file, place.map_or(&Row::default(), |place| &sample[place]));
        let mut notes = Vec::new();
        let mut units = Row::default();
        if let Some(place) = place {
            sample.drain(..=place);
            if place > 0 && options.header_row.is_none() {
                notes.push(format!(
                    "{file}: row {} is taken as the header, and what is above it as a title",
                    header.row()
                ));
            }
            // Among rows of numbers, one of words that follows a header which the user has named can only have units.
            let is_number = |cell: &str| Reading::of(cell).is_some();
            let has_words = |row: &Row| row.cells().all(|cell| cell == "1" || !is_number(cell));
            if let [first, second, ..] = &sample[..]
                && second.cells().any(is_number)
                && (has_units_for(first, second)
                    || (options.header_row.is_some() && has_words(first) && !has_words(second)))
            {
                notes.push(format!("{file}: row {} is taken as units, and left out", first.number));
                units = sample.remove(0);
            }
        }
        let decimals = Decimals::of(&sample, rows.separator, options);
        let ambiguous = Reading::Either { mark: '.', fraction: 0.0, thousands: 1.0 };
        let width = sample.iter().map(Row::len).max().unwrap_or(0);
        let has_point =
            (0..width).map(|column| decimals.verdict(column, ambiguous).read(ambiguous) == Ok(0.0)).collect();
        let has_ids_first = !sample.iter().any(|row| row.has_value(0));
        Ok(Self {
            header,
            units,
            notes,
            rows,
            sample: sample.into_iter(),
            decimals,
            has_point,
            has_ids_first,
            row,
        })
    }

    /// The names of the columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What has been passed over, for the user to check.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The bytes of text that have been read, for a progress bar.
    pub fn position(&self) -> u64 {
        self.rows.position()
    }

    /// The next rows, as far as they have been looked at. A format with headings of its own kind finds them here.
    pub fn ahead(&self) -> &[Row] {
        self.sample.as_slice()
    }

    /// Passes over so many of the rows [`ahead`](Self::ahead), of which the one at the place `header` names the columns.
    pub fn skip(&mut self, rows: usize, header: Option<usize>) {
        if let Some(row) = header.and_then(|place| self.ahead().get(place)) {
            self.header = Header::new(self.header.file(), row);
        }
        self.sample.by_ref().take(rows).for_each(drop);
    }

    /// Moves to the next row, which may have any length, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        while self.advance_with_comments()? {
            if !self.is_at_comment() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same for a table whose first column may hold any text: it stops at a comment too.
    pub fn advance_with_comments(&mut self) -> Result<bool> {
        loop {
            match self.sample.next() {
                Some(row) => self.row = row,
                None if self.rows.read(&mut self.row)? => {}
                None => return Ok(false),
            }
            if !self.header.is_repeated_by(&self.row) {
                return Ok(true);
            }
        }
    }

    /// The row of units below the header, or else an empty row.
    pub fn units(&self) -> &Row {
        &self.units
    }

    /// Whether the row that has been reached is a comment.
    pub fn is_at_comment(&self) -> bool {
        self.row.is_comment() && !(self.has_ids_first && self.row.is_numbered())
    }

    /// The row that [`advance`](Self::advance) has reached.
    pub fn row(&self) -> &Row {
        &self.row
    }

    /// One of its cells, unless that is missing.
    #[inline]
    pub fn text(&self, column: usize) -> Option<&str> {
        Some(self.row.cell(column)).filter(|cell| !is_missing(cell))
    }

    /// The same as a number, which may be infinite.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        match self.plain::<f64>(column) {
            Some(number) => Ok(Some(number).filter(|number| !number.is_nan())),
            None => self.formatted(column),
        }
    }

    /// The same in single precision, to which a plain number is rounded only once.
    #[inline]
    pub fn number_f32(&self, column: usize) -> Result<Option<f32>> {
        match self.plain::<f32>(column) {
            Some(number) => Ok(Some(number).filter(|number| !number.is_nan())),
            None => Ok(self.formatted(column)?.map(|number| number as f32)),
        }
    }

    /// A number as programs write it, unless its point could part thousands.
    #[inline]
    fn plain<T: FromStr>(&self, column: usize) -> Option<T> {
        let cell = self.row.cell(column);
        let is_sure = self.has_point.get(column) == Some(&true) || cell.bytes().nth_back(3) != Some(b'.');
        if is_sure { cell.parse().ok() } else { None }
    }

    fn formatted(&self, column: usize) -> Result<Option<f64>> {
        let Some(cell) = self.text(column) else { return Ok(None) };
        let reading = Reading::of(cell).ok_or("is not a number");
        let number = reading.and_then(|reading| self.decimals.verdict(column, reading).read(reading));
        number.map(Some).map_err(|complaint| self.header.cell_error(&self.row, column, complaint))
    }
}
