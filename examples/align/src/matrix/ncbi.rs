//! NCBI's format for a matrix.

use super::{MAX_VALUE, Matrix, is_letter};
use crate::Result;
use crate::error::quoted;
use crate::lines::Lines;

pub fn parse(mut lines: Lines<'_>) -> Result<Matrix> {
    let mut table = Table::default();
    while lines.advance()? {
        table.push(&String::from_utf8_lossy(lines.text())).map_err(|reason| lines.error(reason))?;
    }
    table.finish().map_err(|reason| lines.error(reason))
}

/// A matrix as far as it has been read. Rows may come in any order.
#[derive(Default)]
struct Table {
    letters: Vec<u8>,
    rows: Vec<Option<Vec<i32>>>,
}

impl Table {
    fn push(&mut self, line: &str) -> Result<(), String> {
        let mut fields = line.split_once('#').map_or(line, |parts| parts.0).split_whitespace().peekable();
        let Some(&first) = fields.peek() else { return Ok(()) };
        if self.letters.is_empty() {
            return fields.try_for_each(|field| self.push_column(letter(field)?));
        }
        let row = letter(first)?;
        let name = char::from(row);
        let place = self.letters.iter().position(|&column| column == row);
        let place = place.ok_or_else(|| format!("there is a row for {name}, but no column"))?;
        let scores = fields.skip(1).map(score).collect::<Result<Vec<_>, _>>()?;
        if scores.len() != self.letters.len() {
            return Err(format!(
                "row {name} has {} scores, but there are {} columns",
                scores.len(),
                self.letters.len()
            ));
        }
        self.rows[place].replace(scores).map_or(Ok(()), |_| Err(format!("there is a second row for {name}")))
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
        let present = |(row, &letter): (Option<_>, &u8)| {
            row.ok_or_else(|| format!("the file ends without a row for {}", char::from(letter)))
        };
        let rows: Vec<Vec<i32>> =
            self.rows.into_iter().zip(&self.letters).map(present).collect::<Result<_, _>>()?;
        Ok(Matrix::new(&self.letters, |query, target| rows[query][target]))
    }
}

fn score(field: &str) -> Result<i32, String> {
    let score = field.parse().ok().filter(|&score| i64::from(score).abs() <= MAX_VALUE);
    score.ok_or_else(|| format!("{} is not a whole number from -{MAX_VALUE} to {MAX_VALUE}", quoted(field)))
}

fn letter(field: &str) -> Result<u8, String> {
    match *field.as_bytes() {
        [byte] if is_letter(byte) => Ok(byte.to_ascii_uppercase()),
        _ => Err(format!("{} should be one letter or `*`, which names a row or a column", quoted(field))),
    }
}
