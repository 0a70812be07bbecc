//! Numbered lines of text, for both readers.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    /// Whether the next move stays on this line.
    is_held: bool,
    /// The bytes of text before the line, and before what has not been read.
    start: u64,
    offset: u64,
    /// The file and the place in it from which `number` counts, after a seek.
    sought: Option<(PathBuf, u64)>,
}

impl<'a> Lines<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |reason| Error::Unreadable { path: path.into(), reason };
        Self::new(path.display().to_string(), File::open(path).map_err(unreadable)?)
    }

    /// One of several equal ranges of a file's text, and the lines from the first that begins in it.
    ///
    /// Plain text is entered there. Any other is first decoded once, to find its length.
    pub fn open_share(path: &Path, name: &str, share: usize, shares: usize) -> Result<(Self, Range<u64>)> {
        let unreadable = |reason| Error::Unreadable { path: name.into(), reason };
        let whole = || Self::new(name.to_owned(), File::open(path).map_err(unreadable)?);
        let (mut file, mut first) = (File::open(path).map_err(unreadable)?, [0]);
        let is_plain = file.read(&mut first).map_err(unreadable)? == 0
            || matches!(first[0], b'>' | b';' | b'\n' | b'\r');
        let len = if is_plain {
            file.metadata().map_err(unreadable)?.len()
        } else {
            let mut lines = whole()?;
            while lines.advance()? {}
            lines.offset
        };
        let [start, end] =
            [share, share + 1].map(|share| (u128::from(len) * share as u128 / shares as u128) as u64);
        let mut lines = if is_plain && start > 0 {
            let offset = file.seek(SeekFrom::Start(start - 1)).map_err(unreadable)?;
            Self {
                offset,
                sought: Some((path.into(), offset)),
                ..Self::over(name.to_owned(), Box::new(file))
            }
        } else {
            whole()?
        };
        while !lines.is_held && lines.advance()? {
            lines.is_held = lines.start >= start;
        }
        Ok((lines, start..if share + 1 == shares { u64::MAX } else { end }))
    }

    fn over(name: String, text: Box<dyn Read + Send + 'a>) -> Self {
        let input = BufReader::with_capacity(BUFFER_BYTES, text);
        Self {
            name,
            input,
            line: Vec::new(),
            number: 0,
            after_return: false,
            is_held: false,
            start: 0,
            offset: 0,
            sought: None,
        }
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
        Ok(Self::over(name, Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes))))
    }

    /// Moves to the next line, if there is one. A line ends in LF, CRLF or CR.
    pub fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.is_held) {
            return Ok(true);
        }
        self.line.clear();
        self.line.shrink_to(BUFFER_BYTES);
        (self.number, self.start) = (self.number + 1, self.offset);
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
                (self.start, self.offset) = (self.start + 1, self.offset + 1);
                continue;
            }
            let length = memchr::memchr3(b'\n', b'\r', 0, bytes).unwrap_or(bytes.len());
            let ending = bytes.get(length).copied();
            self.line.extend_from_slice(&bytes[..length]);
            self.input.consume(length + usize::from(ending.is_some()));
            self.offset += (length + usize::from(ending.is_some())) as u64;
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

    /// Where the line begins in the text.
    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        let skipped = self.sought.as_ref().map_or(0, |(path, offset)| lines_before(path, *offset));
        Error::Syntax { file: self.name.clone(), line: skipped + self.number.max(1), reason: reason.into() }
    }
}

/// The lines that come before the one with this byte, as far as they can be read.
fn lines_before(path: &Path, offset: u64) -> u64 {
    let Ok(mut lines) = Lines::open(path) else { return 0 };
    while lines.advance().unwrap_or(false) && lines.start <= offset {}
    (lines.number - u64::from(lines.start > offset)).saturating_sub(1)
}
