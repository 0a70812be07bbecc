//! The FASTA format.

use std::io::Read;
use std::path::Path;

use crate::lines::Lines;
use crate::matrix::is_letter;
use crate::sequence::MAX_LETTERS;
use crate::{Error, Matrix, Result, Sequence};

/// The records of a FASTA file, read one at a time. It ends after its first error, and a file without records is one.
///
/// The file may be gzipped. Blank lines, lines that start with `;`, white space among the letters and all of a header
/// but its first word are skipped. `*` counts as a letter.
pub struct Fasta<'a> {
    lines: Lines<'a>,
    allowed: [bool; 256],
    /// The record whose header has been read.
    begun: Option<Sequence>,
    /// It ends at the first header that begins here or later.
    end: u64,
    /// Whether the lines before the first header are another share's.
    is_later: bool,
    ended: bool,
}

impl<'a> Fasta<'a> {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Lines::open(path.as_ref()).map(Self::over)
    }

    /// Opens one of several shares of a regular file, counted from 0, which errors call by this name.
    ///
    /// The shares are about equally long, and in their order hold each record once. One may hold none. A gzipped file is
    /// unpacked twice for each.
    pub fn open_share(path: impl AsRef<Path>, name: &str, share: usize, shares: usize) -> Result<Self> {
        if share >= shares {
            return Err(Error::Invalid(format!("there is no share {share} of {shares}, counted from 0")));
        }
        let (lines, range) = Lines::open_share(path.as_ref(), name, share, shares)?;
        Ok(Self { end: range.end, is_later: share > 0, ..Self::over(lines) })
    }

    /// Reads any stream, which errors call by this name.
    pub fn new(name: impl Into<String>, input: impl Read + Send + 'a) -> Result<Self> {
        Lines::new(name.into(), input).map(Self::over)
    }

    fn over(lines: Lines<'a>) -> Self {
        let allowed = std::array::from_fn(|byte| is_letter(byte as u8));
        Self { lines, allowed, begun: None, end: u64::MAX, is_later: false, ended: false }
    }

    /// Also refuses, at their lines, the letters that this matrix lacks.
    pub fn within(self, matrix: &Matrix) -> Self {
        Self { allowed: std::array::from_fn(|byte| matrix.score(byte as u8, byte as u8).is_some()), ..self }
    }

    fn record(&mut self) -> Result<Option<Sequence>> {
        while self.lines.advance()? {
            let line = self.lines.text();
            match (line.trim_ascii(), &mut self.begun) {
                ([] | [b';', ..], _) => {}
                ([b'>', ..], begun) if self.lines.start() >= self.end => {
                    self.ended = true;
                    return Ok(begun.take());
                }
                ([b'>', header @ ..], begun) => {
                    let header = String::from_utf8_lossy(header);
                    let next = Sequence::new(header.split_whitespace().next().unwrap_or(""), []);
                    if let Some(record) = begun.replace(next) {
                        return Ok(Some(record));
                    }
                }
                (_, None) if self.is_later => {}
                ([b'@', ..], None) => {
                    return Err(self.lines.error("this looks like FASTQ: convert it to FASTA"));
                }
                (_, None) => {
                    return Err(self.lines.error("a FASTA file starts with a header, such as `>name`"));
                }
                (_, Some(record)) => {
                    push_letters(line, &self.allowed, &mut record.letters)
                        .map_err(|reason| self.lines.error(reason))?;
                }
            }
        }
        self.ended = true;
        match self.begun.take() {
            None if !self.is_later => Err(self.lines.error("the file is empty: it has no sequence")),
            last => Ok(last),
        }
    }
}

impl std::fmt::Debug for Fasta<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Fasta").field("ended", &self.ended).finish_non_exhaustive()
    }
}

impl Iterator for Fasta<'_> {
    type Item = Result<Sequence>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut record = (!self.ended).then(|| self.record())?.transpose()?;
        match &mut record {
            Ok(record) => record.letters.shrink_to_fit(),
            Err(_) => self.ended = true,
        }
        Some(record)
    }
}

fn push_letters(line: &[u8], allowed: &[bool; 256], letters: &mut Vec<u8>) -> Result<(), String> {
    if line.iter().all(|&byte| allowed[usize::from(byte)]) {
        letters.extend_from_slice(line);
    } else {
        for (column, symbol) in (1_u64..).zip(String::from_utf8_lossy(line).chars()) {
            match u8::try_from(symbol) {
                Ok(byte) if allowed[usize::from(byte)] => letters.push(byte),
                Ok(byte) if is_letter(byte) => {
                    return Err(format!("the matrix has no {symbol:?}, in column {column}"));
                }
                _ if symbol.is_whitespace() => {}
                _ => return Err(format!("{symbol:?} in column {column} is not a letter or `*`: remove it")),
            }
        }
    }
    if letters.len() > MAX_LETTERS {
        Err(format!("the sequence has more than {MAX_LETTERS} letters"))
    } else {
        Ok(())
    }
}
