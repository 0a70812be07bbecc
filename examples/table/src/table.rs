//! A whole table, column by column.

use std::io::Read;
use std::path::Path;

use crate::cell::is_missing;
use crate::date::{CENTURY_PIVOT, Written};
use crate::decimals::{Decimals, Verdict};
use crate::error::quoted;
use crate::number::Reading;
use crate::{DateOrder, Error, Header, Options, Reader, Result, Row, totals};

const MAX_BYTES: u64 = 256 << 20;

/// What most of a column's cells hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, or nothing at all.
    Number,
    /// Dates, times of day, or both.
    Date,
    /// Anything else.
    Text,
}

/// A table in memory, without what a [`Reader`] passes over, and without the totals and footnotes at its end.
#[derive(Debug)]
pub struct Table {
    header: Header,
    units: Row,
    rows: Vec<Row>,
    decimals: Decimals,
    notes: Vec<String>,
}

impl Table {
    /// Reads a file of up to 256 MiB.
    pub fn read(path: &Path, options: Options<'_>) -> Result<Self> {
        let file = path.display().to_string();
        let mut bytes = Vec::new();
        match std::fs::File::open(path).and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        {
            Ok(_) => Self::parse(&file, &bytes, options),
            Err(reason) => Err(Error::Unreadable { file, reason }),
        }
    }

    /// Reads the bytes of a file that has this name.
    pub fn parse(file: &str, bytes: &[u8], options: Options<'_>) -> Result<Self> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::table(file, "it has more than 256 MiB"));
        }
        let mut reader = Reader::new(file, bytes, u64::MAX, options)?;
        let mut rows = Vec::new();
        let mut commented_out = None;
        while reader.advance_with_comments()? {
            if !reader.is_at_comment() {
                rows.push(reader.row().clone());
            } else if reader.row().values() > 0 {
                commented_out.get_or_insert(reader.row().number);
            }
        }
        let Reader { header, units, mut notes, rows: source, .. } = reader;
        notes.extend(
            commented_out
                .map(|row| format!("{file}: rows that begin with `# ` are left out, such as row {row}")),
        );
        let width = header.names().iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if let Some(first) = totals::remove(&mut rows, width) {
            let label = quoted(first.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
            let row = first.number;
            notes.push(format!(
                "{file}: totals and notes are left out: the first is row {row}, which has {label}"
            ));
        }
        rows.iter().try_for_each(|row| header.require_within(row))?;
        let decimals = Decimals::of(&rows, source.separator, options);
        Ok(Self { header, units, rows, decimals, notes })
    }

    /// Settles numbers like `1.234` and `1,234`: this mark begins their decimals, and any other parts their thousands.
    pub fn set_decimal_mark(&mut self, mark: char) {
        self.decimals.named = Some(mark);
    }

    /// The names of the columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The rows of data.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Keeps only some rows.
    pub fn retain(&mut self, keep: impl FnMut(&Row) -> bool) {
        self.rows.retain(keep);
    }

    /// A column's cells.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row.cell(column))
    }

    /// What was passed over, and what was guessed in reading these columns of numbers, for the user to check.
    pub fn notes(&self, columns: impl IntoIterator<Item = usize>) -> Vec<String> {
        let guess = |column: usize| {
            let ambiguous =
                |cell| Some((cell, Reading::of(cell).filter(|own| matches!(own, Reading::Either { .. }))?));
            let (cell, reading) = self.cells(column).find_map(ambiguous)?;
            let verdict @ Verdict::Guessed(_) = self.decimals.verdict(column, reading) else { return None };
            Some(format!(
                "{}: in column {}, {} is read as {}; if that is wrong, name the decimal mark (--decimal-mark)",
                self.header.file(),
                quoted(&self.header.names()[column]),
                quoted(cell),
                verdict.read(reading).ok()?
            ))
        };
        self.notes.iter().cloned().chain(columns.into_iter().filter_map(guess)).collect()
    }

    /// What a column holds. A few other cells among numbers or dates are mistakes, and do not make it text.
    pub fn kind(&self, column: usize) -> Kind {
        let present = || self.cells(column).filter(|cell| !is_missing(cell));
        let is_most =
            |holds: fn(&str) -> bool| 2 * present().filter(|cell| holds(cell)).count() >= present().count();
        let name = self.header.names()[column].to_lowercase();
        let names_dates = ["date", "day", "datum", "time", "yyyymmdd"].iter().any(|word| name.contains(word));
        if names_dates && present().next().is_some() && present().all(|cell| Written::compact(cell).is_some())
        {
            Kind::Date
        } else if is_most(|cell| Reading::of(cell).is_some()) {
            Kind::Number
        } else if is_most(|cell| Written::of(cell).is_some()) {
            Kind::Date
        } else {
            Kind::Text
        }
    }

    /// A column, each of whose cells gives a value or else a complaint about it.
    pub fn column<'t, T, C: AsRef<str>>(
        &'t self,
        column: usize,
        mut read: impl FnMut(&'t str) -> Result<T, C>,
    ) -> Result<Vec<T>> {
        let value = |row: &'t Row| {
            read(row.cell(column))
                .map_err(|complaint| self.header.cell_error(row, column, complaint.as_ref()))
        };
        self.rows.iter().map(value).collect()
    }

    /// A column of numbers, each of which `convert` takes or complains of.
    pub fn numbers<T>(&self, column: usize, convert: impl Fn(f64) -> Result<T, String>) -> Result<Vec<T>> {
        self.column(column, |cell| {
            let reading = Reading::of(cell).ok_or("is not a number")?;
            convert(self.decimals.verdict(column, reading).read(reading)?)
        })
    }

    /// A column's cell in a row of units.
    pub fn unit(&self, column: usize) -> Option<&str> {
        Some(self.units.cell(column).trim_matches(['(', ')', '[', ']'])).filter(|unit| !is_missing(unit))
    }

    /// The decimal mark, if a column has numbers like `1.234` that are read as thousands.
    pub fn mark_beside_thousands(&self, column: usize) -> Option<char> {
        self.cells(column).find_map(|cell| match Reading::of(cell)? {
            own @ Reading::Either { mark, thousands, .. } => {
                let is_grouped = self.decimals.verdict(column, own).read(own) == Ok(thousands);
                Some(is_grouped.then_some(if mark == '.' { ',' } else { '.' }))
            }
            Reading::Sure(..) => None,
        })?
    }

    /// Whether a column's times name their zone.
    pub fn is_zoned(&self, column: usize) -> bool {
        // A column of numbers is spared the search for a date.
        self.cells(column).any(|cell| cell.contains(':'))
            && self.cells(column).find_map(Written::of).is_some_and(|date| date.is_zoned)
    }

    /// Whether all of a column's dates are like `23-06-15`, and could begin with their year.
    pub fn may_be_year_first(&self, column: usize) -> bool {
        let is_short =
            |cell: &str| cell.split([' ', 'T']).next().is_some_and(|day| day.len() == 8 && day.contains('-'));
        let mut cells = self.cells(column).filter(|cell| !is_missing(cell));
        cells.all(|cell| is_short(cell) && Written::of(&format!("20{cell}")).is_some())
    }

    /// The order that a column's dates show, as `31/01/2024` does.
    pub fn date_order(&self, column: usize) -> Option<DateOrder> {
        self.cells(column).find_map(|cell| Written::of(cell)?.order())
    }

    /// A column of dates, as days since the start of 1970. `order` is for those like `01/02/2024`.
    pub fn dates(&self, column: usize, order: Option<DateOrder>) -> Result<Vec<f64>> {
        let mut is_zoned = None;
        let mut near_pivot = None;
        self.column(column, |cell| {
            let date = Written::compact(cell).or_else(|| Written::of(cell)).ok_or("is not a date")?;
            if *is_zoned.get_or_insert(date.is_zoned) != date.is_zoned {
                return Err(
                    "differs from the cells above in whether it names a time zone: give all one, or none",
                );
            }
            if let Some(year) =
                date.short_year.filter(|year| (CENTURY_PIVOT - 10..CENTURY_PIVOT + 10).contains(year))
                && *near_pivot.get_or_insert(year < CENTURY_PIVOT) != (year < CENTURY_PIVOT)
            {
                return Err("leaves its century in doubt: write the years with four digits");
            }
            date.days(order)
        })
    }
}
