//! From bytes to rows of cells.

use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{ReaderBuilder, StringRecord, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::cell::unescaped;
use crate::{Error, Result, separator};

const MAX_COLUMNS: usize = 1 << 20;
const MAX_ROW_BYTES: u64 = 64 << 20;
/// The text from which the separator is found.
const SNIFFED_BYTES: u64 = 1 << 20;

/// The cells of one row.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// From 1, as a spreadsheet counts, with the blank rows.
    pub number: usize,
    record: StringRecord,
}

impl Row {
    /// The number of cells, with the empty ones.
    #[allow(clippy::len_without_is_empty, reason = "blank rows are passed over")]
    #[inline]
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// A cell's text, without the space around it. It is empty past the row's end.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.raw(column);
        let is_bare = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\'');
        let are_ends_bare =
            cell.bytes().next().is_some_and(is_bare) && cell.bytes().next_back().is_some_and(is_bare);
        if are_ends_bare { cell } else { unwrapped(cell) }
    }

    /// The same as it stands in the file.
    #[inline]
    fn raw(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or_default()
    }

    /// Each cell's text.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether each separator has a space after it, as in a sentence.
    pub(crate) fn is_spaced(&self) -> bool {
        self.record.iter().skip(1).all(|cell| cell.starts_with(' '))
    }
}

/// A cell without the space, the quotes or the apostrophe around it.
fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim();
    // After a space, a quote is plain text to the CSV reader.
    unescaped(cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(cell, str::trim))
}

/// Text in which each line ends in a line feed.
struct LineFeeds<'a> {
    text: Box<dyn Read + 'a>,
    after_return: bool,
}

impl Read for LineFeeds<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            let mut kept = 0;
            if read == 0 || !(self.after_return || buffer[..read].contains(&b'\r')) {
                return Ok(read);
            }
            for at in 0..read {
                let byte = buffer[at];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Reads so many bytes, and puts them back in front of the rest.
fn peek<'a>(mut source: impl Read + 'a, bytes: u64) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut start = Vec::new();
    source.by_ref().take(bytes).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(source)))
}

/// Decodes by a byte-order mark, or else by what so many bytes show.
fn decoded<'a>(source: impl Read + 'a, evidence: u64) -> io::Result<LineFeeds<'a>> {
    let (start, source) = peek(source, evidence)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is slow, and learns nothing from ASCII.
    for line in start.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
        detector.feed(line, false);
    }
    detector.feed(&[], (start.len() as u64) < evidence);
    let encoding = detector.guess(Some(b"de"), Utf8Detection::Allow);
    let mut builder = DecodeReaderBytesBuilder::new();
    let text = builder.encoding(Some(encoding)).bom_override(true).strip_bom(true).build(source);
    Ok(LineFeeds { text: Box::new(text), after_return: false })
}

/// Cells that runs of spaces part. A `#` before them stays with the first.
fn without_gaps(record: &StringRecord) -> StringRecord {
    let mut cells = record.iter().filter(|cell| !cell.is_empty());
    let first = cells.next().map(|first| match first {
        "#" => format!("# {}", cells.next().unwrap_or_default()),
        _ => first.to_owned(),
    });
    first.as_deref().into_iter().chain(cells).collect()
}

/// The rows of a file that are not blank.
pub(crate) struct Rows<'a> {
    file: String,
    reader: csv::Reader<io::Take<Box<dyn Read + 'a>>>,
    pub separator: u8,
    /// The rows so far, with the blank ones.
    count: usize,
}

/// Follows the text, so that a quote which is left open takes it in.
const END: &str = "\n\u{1a}\n";

impl<'a> Rows<'a> {
    /// `evidence` is the bytes from which the encoding is found. The header may have some of `names`.
    pub fn new(file: &str, source: impl Read + 'a, evidence: u64, names: &[&str]) -> Result<Self> {
        let unreadable = |reason| Error::Unreadable { file: file.to_owned(), reason };
        let text = decoded(source, evidence).map_err(unreadable)?;
        let (start, text) = peek(text, SNIFFED_BYTES).map_err(unreadable)?;
        if start.contains(&0) {
            return Err(Error::table(file, "it is not text: save it as CSV, in UTF-8 and not compressed"));
        }
        let separator = separator::find(&String::from_utf8_lossy(&start), names);

        let text: Box<dyn Read + 'a> = Box::new(text.chain(END.as_bytes()));
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator).terminator(Terminator::Any(b'\n'));
        Ok(Self { file: file.to_owned(), reader: builder.from_reader(text.take(0)), separator, count: 0 })
    }

    /// The bytes of text that have been read.
    pub fn position(&self) -> u64 {
        self.reader.position().byte()
    }

    /// Reads the next row into this one, and says whether there was any.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let line = self.reader.position().line();
            let found =
                self.reader.read_record(&mut row.record).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(reason) => Error::Unreadable { file: self.file.clone(), reason },
                    _ => Error::table(&self.file, "it is not text"),
                })?;
            if self.separator == b' ' {
                row.record = without_gaps(&row.record);
            }
            let text = row.record.as_slice();
            if !found || text == END.trim() {
                return Ok(false);
            }
            // The CSV reader passes over empty lines, and a cell may have several.
            let lines = (self.reader.position().line() - line) as usize;
            self.count +=
                if lines == 1 { 1 } else { lines.saturating_sub(text.matches('\n').count()).max(1) };
            row.number = self.count;
            let complaint = if text.ends_with(END) {
                format!("a quote in row {} is not closed", row.number)
            } else if self.reader.get_ref().limit() == 0 {
                format!("row {} has more than 64 MiB; is a quote left open?", row.number)
            } else if row.len() > MAX_COLUMNS {
                format!("row {} has more than {MAX_COLUMNS} cells", row.number)
            } else if row.cells().all(str::is_empty) {
                continue;
            } else {
                return Ok(true);
            };
            return Err(Error::table(&self.file, complaint));
        }
    }
}
