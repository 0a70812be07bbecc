//! Substitution scores.

use std::io::Read;

use crate::fasta::is_letter;
use crate::lines::for_each_line;
use crate::{Error, Result, Sequence};

/// The score of each letter of a query against each letter of a target. Case never matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// The row and column of each upper-case byte.
    codes: [Option<u8>; 256],
    /// Indexed by the query's code, then the target's.
    rows: Vec<Vec<i16>>,
}

impl Matrix {
    /// Reads a protein matrix in NCBI's format: `#` comments, a line of letters, and for each of
    /// them a line with the letter and its scores. U and O are scored as X.
    ///
    /// # Errors
    /// Unless the table is square, and its scores are whole numbers of 16 bits.
    pub fn read_ncbi(input: impl Read) -> Result<Self> {
        let mut table = Table::default();
        let lines = for_each_line(input, |line| table.push(&String::from_utf8_lossy(line)))?;
        table.finish().map_err(|reason| Error::Syntax { line: lines.max(1), reason })
    }

    /// Scores A, C, G and T against themselves as `matched`, and all other pairs as `mismatched`,
    /// even N against N. U is read as T.
    pub fn dna(matched: i16, mismatched: i16) -> Self {
        const OTHER: u8 = 4;
        let codes = std::array::from_fn(|letter| match letter as u8 {
            b'A' => Some(0),
            b'C' => Some(1),
            b'G' => Some(2),
            b'T' | b'U' => Some(3),
            letter => is_letter(letter).then_some(OTHER),
        });
        let row = |a| (0..=OTHER).map(|b| if a == b && a != OTHER { matched } else { mismatched }).collect();
        Self { codes, rows: (0..=OTHER).map(row).collect() }
    }

    /// The score of a pair of letters, if the matrix has both.
    pub fn score(&self, query: u8, target: u8) -> Option<i16> {
        Some(self.rows[usize::from(self.code(query)?)][usize::from(self.code(target)?)])
    }

    fn code(&self, letter: u8) -> Option<u8> {
        self.codes[usize::from(letter.to_ascii_uppercase())]
    }

    pub(crate) fn rows(&self) -> &[Vec<i16>] {
        &self.rows
    }

    /// The row or column of each letter.
    pub(crate) fn encode(&self, sequence: &Sequence) -> Result<Vec<u8>> {
        let unknown = |position: usize, letter: u8| Error::Sequence {
            id: sequence.id.clone(),
            reason: format!(
                "the matrix has no scores for {:?} at position {}: use a matrix that has, or replace the letter",
                char::from(letter),
                position + 1
            ),
        };
        let letters = sequence.letters.iter().enumerate();
        letters
            .map(|(position, &letter)| self.code(letter).ok_or_else(|| unknown(position, letter)))
            .collect()
    }
}

/// A matrix as far as it has been read. Rows may come in any order.
#[derive(Default)]
struct Table {
    letters: Vec<u8>,
    rows: Vec<Option<Vec<i16>>>,
}

impl Table {
    fn push(&mut self, line: &str) -> Result<(), String> {
        let mut fields = line.split_whitespace().peekable();
        let Some(&first) = fields.peek().filter(|first| !first.starts_with('#')) else { return Ok(()) };
        if self.letters.is_empty() {
            return fields.try_for_each(|field| self.push_column(letter(field)?));
        }
        let row = letter(first)?;
        let name = char::from(row);
        let place = self.letters.iter().position(|&column| column == row);
        let place = place.ok_or_else(|| format!("there is a row for {name}, but no column"))?;
        let score = |field: &str| {
            field.parse().map_err(|_| format!("`{field}` is not a whole number from -32768 to 32767"))
        };
        let scores = fields.skip(1).map(score).collect::<Result<Vec<i16>, _>>()?;
        if scores.len() != self.letters.len() {
            return Err(format!(
                "row {name} has {} scores, but there are {} columns",
                scores.len(),
                self.letters.len()
            ));
        }
        match self.rows[place].replace(scores) {
            Some(_) => Err(format!("there is a second row for {name}")),
            None => Ok(()),
        }
    }

    fn push_column(&mut self, letter: u8) -> Result<(), String> {
        if self.letters.contains(&letter) {
            return Err(format!("there is a second column for {}", char::from(letter)));
        }
        self.letters.push(letter);
        self.rows.push(None);
        Ok(())
    }

    fn finish(self) -> Result<Matrix, String> {
        if self.letters.is_empty() {
            return Err("the file ends before the line of letters that starts a matrix".to_owned());
        }
        let mut codes = [None; 256];
        let mut rows = Vec::new();
        for ((code, &letter), row) in (0..).zip(&self.letters).zip(self.rows) {
            codes[usize::from(letter)] = Some(code);
            rows.push(row.ok_or_else(|| format!("the file ends without a row for {}", char::from(letter)))?);
        }
        for rare in [b'U', b'O'] {
            codes[usize::from(rare)] = codes[usize::from(b'X')];
        }
        Ok(Matrix { codes, rows })
    }
}

fn letter(field: &str) -> Result<u8, String> {
    match *field.as_bytes() {
        [byte] if is_letter(byte) => Ok(byte.to_ascii_uppercase()),
        _ => Err(format!("`{field}` should be one letter or `*`, which names a row or a column")),
    }
}
