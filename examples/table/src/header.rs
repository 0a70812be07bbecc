//! A table's header, and its columns by name.

use crate::cell::unescaped;
use crate::error::quoted;
use crate::{Error, Result, Row};

/// A row's cells as names. NumPy begins a header with `# `, and pandas names an index that it has read back.
pub(crate) fn headings(row: &Row) -> impl Iterator<Item = &str> {
    row.cells().enumerate().map(|(column, name)| match name.strip_prefix("# ") {
        Some(rest) if column == 0 => unescaped(rest.trim()),
        _ if name.strip_prefix("Unnamed: ").is_some_and(|rest| rest.parse::<u32>().is_ok()) => "",
        _ => name,
    })
}

/// A name without what people vary in typing it: capitals, and what parts its words.
fn simplified(name: &str) -> String {
    name.split([' ', '_', '\u{a0}', '\n'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

/// The names of a table's columns.
#[derive(Clone, Debug)]
pub struct Header {
    file: String,
    row: Row,
    names: Vec<String>,
    simplified: Vec<String>,
}

impl Header {
    pub(crate) fn new(file: &str, row: &Row) -> Self {
        let names: Vec<_> = headings(row).map(str::to_owned).collect();
        let simplified = names.iter().map(|name| simplified(name)).collect();
        Self { file: file.to_owned(), row: row.clone(), names, simplified }
    }

    /// The file's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The header's own row, from 1, or 0 if the table has none.
    pub fn row(&self) -> usize {
        self.row.number
    }

    /// A column's heading as it is written, with what [`names`](Self::names) leaves out.
    pub fn cell(&self, column: usize) -> &str {
        self.row.cell(column)
    }

    /// Each column's heading, which may be empty.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The column with this heading, or else with the same in other capitals or spacing.
    ///
    /// # Errors
    /// If there are two.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        for (names, wanted) in [(&self.names, name), (&self.simplified, &simplified(name))] {
            let mut found = (0..names.len()).filter(|&column| names[column] == wanted && !wanted.is_empty());
            match (found.next(), found.next()) {
                (None, _) => {}
                (column, None) => return Ok(column),
                (Some(one), Some(other)) => {
                    let (one, other) = (one + 1, other + 1);
                    return Err(
                        self.error(format!("columns {one} and {other} are both named {}", quoted(name)))
                    );
                }
            }
        }
        Ok(None)
    }

    /// As [`find`](Self::find), for a column that must be there.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| {
            let mut names = self.names.iter().filter(|name| !name.is_empty());
            let listed: Vec<_> = names.by_ref().take(20).map(|name| quoted(name)).collect();
            let more = if names.next().is_some() { ", …" } else { "" };
            let name = quoted(name);
            let row = self.row();
            let listed = listed.join(", ");
            self.error(format!("there is no column {name}: the header in row {row} has {listed}{more}"))
        })
    }

    /// Whether a row is this header again, as where files were joined.
    pub(crate) fn is_repeated_by(&self, row: &Row) -> bool {
        // Most rows differ at once in their first cell, of which the heading is the end.
        let may_be = row.len() == self.names.len()
            && self.names.first().is_some_and(|name| row.cell(0).ends_with(name));
        may_be && headings(row).eq(&self.names)
    }

    /// An error about the table.
    pub fn error(&self, reason: impl ToString) -> Error {
        Error::table(&self.file, reason)
    }

    /// An error about a cell, where `complaint` follows its text, as `is not a number` does.
    pub fn cell_error(&self, row: &Row, column: usize, complaint: &str) -> Error {
        let cell = row.cell(column);
        Error::Cell {
            file: self.file.clone(),
            row: row.number,
            column: column + 1,
            name: self.names.get(column).cloned().unwrap_or_default(),
            reason: if cell.is_empty() {
                "the cell is empty".to_owned()
            } else {
                format!("{} {complaint}", quoted(cell))
            },
        }
    }

    /// Refuses a row that has cells beyond the last column.
    pub fn require_within(&self, row: &Row) -> Result<()> {
        let cells = row.width();
        let names = self.names.len();
        if cells <= names {
            return Ok(());
        }
        let hint =
            if cells == names + 1 { ". If the rows have names, give that column a heading" } else { "" };
        Err(self.error(format!(
            "row {} has {cells} cells, but the header in row {} has {names}{hint}",
            row.number,
            self.row()
        )))
    }
}
