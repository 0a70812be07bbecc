//! The rows of a file of delimited text.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::quoted;
use crate::{Error, Result};

const MISSING: [&str; 4] = ["", "nan", "na", "-"];
const MAX_ROW_BYTES: u64 = 64 << 20;

pub struct Sheet {
    path: PathBuf,
    reader: csv::Reader<std::io::Take<Box<dyn Read>>>,
    pub heading: Vec<String>,
    pub row: StringRecord,
}

impl Sheet {
    /// Reads the first line as the heading. It also shows whether tabs, semicolons or commas divide the cells.
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::file(path, None, format_args!("cannot read it: {error}"));
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(path).map_err(unreadable)?);
        let (mut text, mut start) = (BufReader::new(text), Vec::new());
        text.by_ref().take(1 << 16).read_to_end(&mut start).map_err(unreadable)?;
        if start.contains(&0) {
            return Err(Error::file(path, None, "it is not text; if it is compressed, unpack it first"));
        }
        // A fingerprint file's first line may be a bare title.
        let lines = start.trim_ascii_start().split(|&byte| byte == b'\n').take(2);
        let delimiter = lines
            .into_iter()
            .find_map(|line| b"\t;,".iter().copied().find(|byte| line.contains(byte)))
            .unwrap_or(b'\t');
        let text: Box<dyn Read> = Box::new(std::io::Cursor::new(start).chain(text));
        let mut builder = ReaderBuilder::new();
        let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.take(0));
        let mut sheet = Self { path: path.into(), reader, heading: Vec::new(), row: StringRecord::new() };
        if !sheet.advance_loosely()? {
            return Err(Error::file(path, None, "it is empty"));
        }
        sheet.heading = sheet.row.iter().map(|name| name.trim().to_owned()).collect();
        Ok(sheet)
    }

    /// Moves to the next row that is not blank, of any length.
    pub fn advance_loosely(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let found = self.reader.read_record(&mut self.row).map_err(|error| match error.kind() {
                csv::ErrorKind::Utf8 { pos, .. } => {
                    Error::file(&self.path, pos.as_ref().map(csv::Position::line), "it is not UTF-8")
                }
                _ => Error::file(&self.path, None, format_args!("cannot read it: {error}")),
            })?;
            if self.reader.get_ref().limit() == 0 {
                return Err(self.error("the row has more than 64 MiB; is a quote left open?"));
            } else if !found || self.row.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(found);
            }
        }
    }

    /// Moves to the next row, which must be as long as the heading.
    pub fn advance(&mut self) -> Result<bool> {
        let found = self.advance_loosely()?;
        if found { self.require_cells(self.heading.len()).map(|()| true) } else { Ok(false) }
    }

    pub fn require_cells(&self, cells: usize) -> Result<()> {
        let found = self.row.len();
        if found == cells {
            Ok(())
        } else {
            Err(self.error(format_args!("it has {found} cells, and should have {cells}")))
        }
    }

    /// The first column that has one of these names, in any case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.heading.iter().position(|found| found.eq_ignore_ascii_case(name)))
    }

    pub fn column(&self, names: &[&str]) -> Result<usize> {
        self.find(names).ok_or_else(|| {
            Error::file(&self.path, None, format_args!("its heading has no column {}", names.join(" or ")))
        })
    }

    pub fn columns<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        let found = names.iter().map(|name| self.column(&[name])).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|place| found[place]))
    }

    /// A cell, unless it is missing.
    pub fn text(&self, column: usize) -> Option<&str> {
        Some(self.row[column].trim())
            .filter(|cell| !MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)))
    }

    /// A cell, which may be infinite.
    pub fn unbounded(&self, column: usize) -> Result<Option<f32>> {
        let parse = |cell: &str| {
            cell.parse().map_err(|_| {
                self.error(format_args!("{} in column {} is not a number", quoted(cell), column + 1))
            })
        };
        self.text(column).map(parse).transpose()
    }

    pub fn number(&self, column: usize) -> Result<Option<f32>> {
        match self.unbounded(column)? {
            Some(number) if !number.is_finite() => Err(self.error(format_args!(
                "{} in column {} is not finite in single precision",
                quoted(&self.row[column]),
                column + 1
            ))),
            number => Ok(number),
        }
    }

    pub fn line(&self) -> Option<u64> {
        self.row.position().map(csv::Position::line)
    }

    pub fn error(&self, reason: impl ToString) -> Error {
        Error::file(&self.path, self.line(), reason)
    }
}
