//! The files of sequences, as each rank reads them.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use einkorn::distributed::Communicator;
use einkorn::{Any, ViewMut};
use einkorn_align::{Fasta, Matrix, Sequence};
use einkorn_cli::{files, tell};
use tempfile::NamedTempFile;

/// The letters of a file by which its kind is judged.
const SAMPLE: usize = 10_000;
const CHUNK: u64 = 1 << 20;

pub struct Input<'a> {
    path: &'a Path,
    name: String,
    /// This rank's copy of a stream, which reaches only the first.
    copy: Option<NamedTempFile>,
}

impl<'a> Input<'a> {
    /// It is collective.
    pub fn new(world: &Communicator, path: &'a Path) -> Result<Self> {
        let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
        let is_copied = world.size() > 1 && world.reduce(world.is_root() && files::is_stream(path), Any)?;
        if world.size() > 1 && !is_copied {
            let len = world.agree(path.metadata().with_context(|| format!("cannot read {name}")))?.len();
            world.require_same("an input's length", &len).context(name.clone())?;
        }
        let copy = is_copied.then(|| spread(world, path)).transpose();
        Ok(Self { path, copy: copy.with_context(|| format!("cannot copy {name} to the ranks"))?, name })
    }

    /// The records of one of several shares. The first few are read at once, to warn of a scoring that does not suit them.
    pub fn open(
        &self,
        share: usize,
        shares: usize,
        matrix: &Matrix,
    ) -> Result<impl Iterator<Item = einkorn_align::Result<Sequence>> + use<>> {
        let name = &self.name;
        let records = match &self.copy {
            Some(copy) => Fasta::open_share(copy, name, share, shares),
            None if self.path == "-" => Fasta::new(name, std::io::stdin()),
            None if shares == 1 => Fasta::open(self.path),
            None => Fasta::open_share(self.path, name, share, shares),
        };
        let (mut records, mut first, mut sample) = (records?.within(matrix), Vec::new(), Vec::new());
        while sample.len().max(first.len()) < SAMPLE
            && let Some(record) = records.next().transpose()?
        {
            sample.extend(record.letters.iter().take(SAMPLE).map(u8::to_ascii_uppercase));
            first.push(Ok(record));
        }
        let share = |letters: &[u8]| {
            sample.iter().filter(|letter| letters.contains(letter)).count() as f64 / sample.len() as f64
        };
        if !matrix.is_dna() && share(b"ACGTUN") > 0.9 {
            tell(format_args!(
                "warning: {name} looks like DNA, but the matrix is for proteins: try --match 2 --mismatch -3"
            ));
        } else if matrix.is_dna() && share(b"EFILPQ") > 0.15 {
            tell(format_args!(
                "warning: {name} looks like protein, but is scored as DNA: try --matrix BLOSUM62"
            ));
        }
        Ok(first.into_iter().chain(records))
    }
}

/// Copies the first rank's stream to a temporary file of each.
fn spread(world: &Communicator, path: &Path) -> Result<NamedTempFile> {
    let mut stream: Box<dyn Read> = match world.is_root() {
        true if path == "-" => Box::new(std::io::stdin()),
        true => Box::new(std::fs::File::open(path)?),
        false => Box::new(std::io::empty()),
    };
    let (mut copy, mut chunk) = (NamedTempFile::new()?, Vec::new());
    loop {
        chunk.clear();
        let len = world.reduce(stream.by_ref().take(CHUNK).read_to_end(&mut chunk)?, einkorn::Max)?;
        if len == 0 {
            return Ok(copy);
        }
        chunk.resize(len, 0);
        world.broadcast(ViewMut::new("text", [len], &mut chunk)?, 0)?;
        copy.write_all(&chunk)?;
    }
}
