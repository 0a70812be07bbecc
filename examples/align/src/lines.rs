//! Numbered lines of text, for both readers.

use std::io::{BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

const GZIP: &[u8] = b"\x1f\x8b";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Calls `each` with every line, less its ending, and returns how many there were.
///
/// The input may be gzipped. A refusal from `each` becomes an error at that line.
pub(crate) fn for_each_line(
    mut input: impl Read,
    mut each: impl FnMut(&[u8]) -> Result<(), String>,
) -> Result<usize> {
    let mut start = Vec::new();
    input.by_ref().take(GZIP.len() as u64).read_to_end(&mut start)?;
    let input = start.as_slice().chain(input);
    let input: Box<dyn Read> =
        if start == GZIP { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };

    let mut input = BufReader::new(input);
    let (mut buffer, mut number) = (Vec::new(), 0);
    while input.read_until(b'\n', &mut buffer)? > 0 {
        number += 1;
        text(&buffer, number).and_then(&mut each).map_err(|reason| Error::Syntax { line: number, reason })?;
        buffer.clear();
    }
    Ok(number)
}

fn text(mut line: &[u8], number: usize) -> Result<&[u8], String> {
    if number == 1 {
        line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    }
    let line = line.trim_ascii_end();
    if line.contains(&0) {
        return Err("this is UTF-16 or binary data: save the file as UTF-8 text".to_owned());
    }
    // Such a file would otherwise pass as one long header or comment.
    if line.contains(&b'\r') {
        return Err("a line ends in a lone carriage return: save the file with LF or CRLF endings".to_owned());
    }
    Ok(line)
}
