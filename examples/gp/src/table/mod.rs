//! Tables of numbers, as spreadsheets save them.

mod layout;
mod number;
mod rows;

use std::io::Read;
use std::path::Path;

use self::layout::Layout;
use self::number::{Marks, Reading};
use self::rows::Row;
use crate::error::quoted;
use crate::observations::{MAX_MAGNITUDE, MAX_TASKS};
use crate::{Error, Points, Result};

const MAX_BYTES: u64 = 256 << 20;

/// A CSV file with a header. Only the columns that are asked for must hold numbers.
///
/// ```
/// let text = "Oven, second run\n\nminutes;°C\n1,5;\"1.020,5\"\n;\n2;980\n";
/// let table = einkorn_gp::Table::parse("oven.csv", text.as_bytes(), &[])?;
/// assert_eq!(table.numbers("°C")?, [1020.5, 980.0]);
/// # Ok::<(), einkorn_gp::Error>(())
/// ```
#[derive(Debug)]
pub struct Table {
    file: String,
    header: Row,
    has_title: bool,
    rows: Vec<Row>,
    marks: Marks,
}

impl Table {
    /// Reads a file of up to 256 MiB. See [`parse`](Self::parse).
    pub fn read(path: impl AsRef<Path>, expected: &[&str]) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read =
            std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|reason| Error::Unreadable { path: path.into(), reason })?;
        Self::parse(&path.display().to_string(), &bytes, expected)
    }

    /// Finds the encoding, the separator, the header and the decimal mark. Of several rows that could be the header,
    /// one with an `expected` name is.
    pub fn parse(file: &str, bytes: &[u8], expected: &[&str]) -> Result<Self> {
        let refuse = |reason: String| Error::Table { file: file.to_owned(), reason };
        if bytes.len() as u64 > MAX_BYTES {
            return Err(refuse("it has more than 256 MiB".to_owned()));
        }
        let text = rows::decode(bytes).map_err(refuse)?;
        let Layout { separator, header } = Layout::find(&text, expected).map_err(refuse)?;
        let mut rows =
            rows::split(&text, separator).skip(header).collect::<Result<Vec<_>, _>>().map_err(refuse)?;
        let (has_title, header) = (header > 0, rows.remove(0));
        if let Some(long) = rows.iter().find(|row| row.width() > header.len()) {
            let (row, cells, names) = (long.number, long.width(), header.len());
            return Err(refuse(format!(
                "row {row} has {cells} cells, but the header in row {} has {names}",
                header.number
            )));
        }
        let marks = Marks::of(rows.iter().flat_map(Row::cells), separator);
        Ok(Self { file: file.to_owned(), header, has_title, rows, marks })
    }

    /// The headings that are not empty, from left to right.
    pub fn names(&self) -> Vec<&str> {
        self.header.cells().filter(|name| !name.is_empty()).collect()
    }

    /// The columns, from 1, that have values but no heading, as an index does.
    pub fn unnamed_columns(&self) -> Vec<usize> {
        let filled = |&column: &usize| self.rows.iter().any(|row| !row.cell(column).is_empty());
        let unnamed = (0..self.header.len()).filter(|&column| self.header.cell(column).is_empty());
        unnamed.filter(filled).map(|column| column + 1).collect()
    }

    /// The header's row, from 1, if there is text above it.
    pub fn header_below_title(&self) -> Option<usize> {
        self.has_title.then_some(self.header.number)
    }

    /// The row, as a spreadsheet counts it, of each row of values.
    pub fn row_numbers(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|row| row.number)
    }

    /// The column with this heading.
    ///
    /// # Errors
    /// Unless there is just one, and each of its cells is a number within ±1e100.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.column(name, |number| {
            (number.abs() <= MAX_MAGNITUDE).then_some(number).ok_or("is beyond ±1e100".to_owned())
        })
    }

    /// The points whose inputs, and perhaps tasks, have these headings.
    pub fn points(&self, inputs: &[impl AsRef<str>], task: Option<&str>) -> Result<Points> {
        Points::new(inputs.len(), Vec::new()).map_err(|error| self.error(error.to_string()))?;
        let columns = inputs.iter().map(|name| self.numbers(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let coordinates = (0..self.rows.len()).flat_map(|row| columns.iter().map(move |column| column[row]));
        let points = Points::new(inputs.len(), coordinates.collect())?;
        let Some(task) = task else { return Ok(points) };
        points.with_tasks(self.column(task, |number| {
            let whole = number.fract() == 0.0 && (0.0..MAX_TASKS as f64).contains(&number);
            whole
                .then_some(number as usize)
                .ok_or(format!("is not a task: those are whole numbers from 0 to {}", MAX_TASKS - 1))
        })?)
    }

    fn error(&self, reason: String) -> Error {
        Error::Table { file: self.file.clone(), reason }
    }

    fn position(&self, name: &str) -> Result<usize> {
        let mut found =
            self.header.cells().enumerate().filter(|&(_, own)| own == name).map(|(column, _)| column);
        match (found.next(), found.next()) {
            (Some(column), None) => Ok(column),
            (Some(one), Some(other)) => Err(self.error(format!(
                "columns {} and {} are both named {}",
                one + 1,
                other + 1,
                quoted(name)
            ))),
            (None, _) => {
                let names: Vec<_> = self.names().into_iter().take(20).map(quoted).collect();
                let more = if self.names().len() > names.len() { ", …" } else { "" };
                let row = self.header.number;
                Err(self.error(format!(
                    "there is no column {}: the header in row {row} has {}{more}",
                    quoted(name),
                    names.join(", ")
                )))
            }
        }
    }

    fn column<T>(&self, name: &str, convert: impl Fn(f64) -> Result<T, String>) -> Result<Vec<T>> {
        let column = self.position(name)?;
        let value = |row: &Row| {
            let cell = row.cell(column);
            let number =
                Reading::of(cell).ok_or("is not a number").and_then(|reading| self.marks.resolve(reading));
            number.map_err(str::to_owned).and_then(&convert).map_err(|complaint| Error::Cell {
                file: self.file.clone(),
                row: row.number,
                column: column + 1,
                name: name.to_owned(),
                reason: if cell.is_empty() {
                    "the cell is empty".to_owned()
                } else {
                    format!("{} {complaint}", quoted(cell))
                },
            })
        };
        self.rows.iter().map(value).collect()
    }
}
