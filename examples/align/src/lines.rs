//! Numbered lines of text, for both readers.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::sequence::MAX_LETTERS;
use crate::{Error, Result};

const GZIP: &[u8] = b"\x1f\x8b";
/// bzip2, xz, Zstandard and ZIP.
const OTHER_ARCHIVES: [&[u8]; 4] = [b"BZh", b"\xfd7zX", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];
const BUFFER_BYTES: usize = 1 << 16;

pub(crate) struct Lines<'a> {
    name: String,
    input: BufReader<Box<dyn Read + Send + 'a>>,
    line: Vec<u8>,
    number: u64,
    after_return: bool,
}

impl<'a> Lines<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |reason| Error::Unreadable { path: path.into(), reason };
        Self::new(path.display().to_string(), File::open(path).map_err(unreadable)?)
    }

    /// Text in UTF-8, or in UTF-16 with its byte-order mark. It may be gzipped.
    pub fn new(name: String, mut input: impl Read + Send + 'a) -> Result<Self> {
        let (unreadable, mut start) =
            (|reason| Error::Unreadable { path: name.clone().into(), reason }, Vec::new());
        input.by_ref().take(4).read_to_end(&mut start).map_err(unreadable)?;
        if OTHER_ARCHIVES.iter().any(|magic| start.starts_with(magic)) {
            return Err(unreadable(std::io::Error::other(
                "it is compressed, but not by gzip: unpack it first",
            )));
        }
        let (gzipped, input) = (start.starts_with(GZIP), Cursor::new(start).chain(input));
        let bytes: Box<dyn Read + Send> =
            if gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        let text = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes));
        let input = BufReader::with_capacity(BUFFER_BYTES, text as _);
        Ok(Self { name, input, line: Vec::new(), number: 0, after_return: false })
    }

    /// Moves to the next line, if there is one. A line ends in LF, CRLF or CR.
    pub fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        self.line.shrink_to(BUFFER_BYTES);
        self.number += 1;
        loop {
            let bytes = match self.input.fill_buf() {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    return Err(self.error("the gzip data is truncated: copy the file again"));
                }
                Err(error) => return Err(self.error(format!("cannot read on: {error}"))),
            };
            if bytes.is_empty() {
                self.number -= u64::from(self.line.is_empty());
                return Ok(!self.line.is_empty());
            }
            if std::mem::take(&mut self.after_return) && bytes[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let length = memchr::memchr3(b'\n', b'\r', 0, bytes).unwrap_or(bytes.len());
            let ending = bytes.get(length).copied();
            self.line.extend_from_slice(&bytes[..length]);
            self.input.consume(length + usize::from(ending.is_some()));
            self.after_return = ending == Some(b'\r');
            match ending {
                Some(0) => return Err(self.error("this is not text: it has a zero byte")),
                Some(_) => return Ok(true),
                None if self.line.len() > MAX_LETTERS => {
                    return Err(self.error("the line has more than 2 GiB"));
                }
                None => {}
            }
        }
    }

    /// Files that were joined may have a byte-order mark on any line.
    pub fn text(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line)
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::Syntax { file: self.name.clone(), line: self.number.max(1), reason: reason.into() }
    }
}
