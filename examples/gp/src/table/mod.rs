//! Tables of numbers, as spreadsheets save them.

mod layout;
mod number;
mod rows;

use std::io::Read;
use std::path::Path;

use self::layout::Layout;
use self::number::{Marks, Reading, Verdict};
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
    separator: u8,
    marks: Marks,
    decimal_mark: Option<char>,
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
            let hint = if rows.iter().all(|row| row.width() == names + 1) {
                ". If the rows have names, give that column a heading"
            } else {
                ""
            };
            return Err(refuse(format!(
                "row {row} has {cells} cells, but the header in row {} has {names}{hint}",
                header.number
            )));
        }
        let marks = Marks::of(rows.iter().flat_map(Row::cells));
        Ok(Self { file: file.to_owned(), header, has_title, rows, separator, marks, decimal_mark: None })
    }

    /// The same table, where this mark begins the decimals of numbers like `1.234` and `1,234`, and any other parts their thousands.
    pub fn with_decimal_mark(self, mark: char) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// The headings, from left to right, of the columns that have one.
    pub fn names(&self) -> Vec<&str> {
        self.header.headings().filter(|name| !name.is_empty()).collect()
    }

    /// What was passed over or guessed in reading these columns, for the user to check.
    pub fn notes(&self, names: &[impl AsRef<str>]) -> Vec<String> {
        let (file, row) = (&self.file, self.header.number);
        let title = format!("{file}: row {row} is taken as the header, and what is above it as a title");
        let mut notes = Vec::from_iter(self.has_title.then_some(title));
        for (column, name) in self.header.headings().enumerate() {
            if name.is_empty() && self.cells(column).any(|cell| !cell.is_empty()) {
                notes.push(format!("{file}: column {} has no heading, and is left out", column + 1));
            } else if names.iter().any(|used| used.as_ref() == name)
                && let verdict @ Verdict::Guessed(_) = self.verdict(column)
                && let Some((cell, reading)) = self.cells(column).find_map(|cell| {
                    Some((
                        cell,
                        Reading::of(cell).filter(|reading| matches!(reading, Reading::Either { .. }))?,
                    ))
                })
                && let Ok(value) = verdict.read(reading)
            {
                notes.push(format!("{file}: in column {}, {} is read as {value}; if that is wrong, name the decimal mark (--decimal-mark)", quoted(name), quoted(cell)));
            }
        }
        notes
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

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.cell(column))
    }

    fn verdict(&self, column: usize) -> Verdict {
        self.decimal_mark
            .map_or_else(|| Marks::of(self.cells(column)).verdict(self.marks, self.separator), Verdict::Known)
    }

    fn error(&self, reason: String) -> Error {
        Error::Table { file: self.file.clone(), reason }
    }

    fn position(&self, name: &str) -> Result<usize> {
        let mut found =
            self.header.headings().enumerate().filter(|&(_, own)| own == name).map(|(column, _)| column);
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
        let verdict = self.verdict(column);
        let value = |row: &Row| {
            let cell = row.cell(column);
            let number = Reading::of(cell).ok_or("is not a number").and_then(|reading| verdict.read(reading));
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
