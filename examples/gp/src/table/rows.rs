//! From bytes to rows of cells.

use csv::{ReaderBuilder, StringRecord};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The most columns, as in a spreadsheet.
const MAX_COLUMNS: usize = 16_384;

/// The text, with each line ended by a line feed.
pub(super) fn decode(bytes: &[u8]) -> Result<String, String> {
    let unmarked = if std::str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, ..) = Encoding::for_bom(bytes).map_or(unmarked, |(marked, _)| marked).decode(bytes);
    if text.contains('\0') {
        return Err("it is not text: save it as CSV, in UTF-8 and not compressed".to_owned());
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

#[derive(Debug)]
pub(super) struct Row {
    /// From 1, with blank rows counted.
    pub number: usize,
    record: StringRecord,
}

impl Row {
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// It is empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.record.get(column).unwrap_or_default().trim();
        // After a space, a quote is plain text to the reader.
        cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The cells as names. NumPy begins a header with `# `, and pandas names an index that it has read back.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.cells().enumerate().map(|(column, name)| match name.strip_prefix("# ") {
            Some(rest) if column == 0 => rest.trim(),
            _ if name.strip_prefix("Unnamed: ").is_some_and(|rest| rest.parse::<u32>().is_ok()) => "",
            _ => name,
        })
    }

    /// The cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }
}

/// The rows that are not blank.
pub(super) fn split(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, String>> {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let (mut record, mut number) = (StringRecord::new(), 0);
    let rows = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        match reader.read_record(&mut record) {
            Ok(false) => return None,
            Ok(true) => {}
            Err(error) => return Some(Err(error.to_string())),
        }
        // The reader passes over empty lines, and takes the end of the text for a closing quote.
        let source = &text[start..reader.position().byte() as usize];
        number += 1 + source.len() - source.trim_start_matches('\n').len();
        Some(if source.trim_matches('\n').contains('\n') && source.matches('"').count() % 2 == 1 {
            Err(format!("a quote in row {number} is not closed"))
        } else if record.len() > MAX_COLUMNS {
            Err(format!("row {number} has more than {MAX_COLUMNS} cells"))
        } else {
            Ok(Row { number, record: record.iter().collect() })
        })
    });
    rows.filter(|row| !row.as_ref().is_ok_and(|row| row.width() == 0))
}
