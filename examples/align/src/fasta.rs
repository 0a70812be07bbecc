//! The FASTA format.

use std::io::Read;

use crate::Result;
use crate::lines::for_each_line;

/// One record of a FASTA file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// The header up to its first white space.
    pub id: String,
    /// The letters, in either case. There may be none.
    pub letters: Vec<u8>,
}

/// Reads every record of a FASTA file, which may be gzipped.
///
/// Lines end in LF or CRLF. A byte-order mark, blank lines, lines that start with `;`, white space
/// among the letters and the rest of each header are skipped. `*` counts as a letter.
///
/// # Errors
/// At the first line with a digit or another symbol among the letters, or with letters before any header.
pub fn read_fasta(input: impl Read) -> Result<Vec<Sequence>> {
    let mut sequences = Vec::<Sequence>::new();
    for_each_line(input, |line| {
        match line {
            [] | [b';', ..] => {}
            [b'>', header @ ..] => sequences.push(Sequence { id: id(header)?, letters: Vec::new() }),
            _ => {
                let sequence =
                    sequences.last_mut().ok_or("a FASTA file starts with a header line such as `>name`")?;
                push_letters(line, &mut sequence.letters)?;
            }
        }
        Ok(())
    })?;
    Ok(sequences)
}

/// Only the id has to be UTF-8, since the rest of the header is dropped.
fn id(header: &[u8]) -> Result<String, String> {
    let Some(start) = header.utf8_chunks().next() else { return Ok(String::new()) };
    match start.valid().split_once(char::is_whitespace) {
        Some((id, _)) => Ok(id.to_owned()),
        None if start.invalid().is_empty() => Ok(start.valid().to_owned()),
        None => Err("the id is not UTF-8: save the file as UTF-8 text".to_owned()),
    }
}

fn push_letters(line: &[u8], letters: &mut Vec<u8>) -> Result<(), String> {
    for (column, symbol) in (1_usize..).zip(String::from_utf8_lossy(line).chars()) {
        match u8::try_from(symbol) {
            Ok(byte) if is_letter(byte) => letters.push(byte),
            _ if symbol.is_whitespace() => {}
            _ => {
                return Err(format!(
                    "{symbol:?} in column {column} is not a letter or `*`: remove it from the sequence"
                ));
            }
        }
    }
    Ok(())
}

pub(crate) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'*'
}
