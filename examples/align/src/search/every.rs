//! The scores of all pairs. They are found batch by batch and wanted query by query, so they wait in temporary files.

use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use tempfile::{SpooledTempFile, spooled_tempfile};

use super::{Hit, Score};
use crate::{Error, Result, Sequence, Strand};

/// A smaller file stays in memory.
const IN_MEMORY: usize = 1 << 18;

pub struct Every {
    queries: usize,
    /// The number of targets in each batch.
    batches: Vec<u64>,
    /// Each target's id and letters, after their lengths.
    targets: SpooledTempFile,
    /// By batch, query and target. A score on the minus strand is negated.
    scores: SpooledTempFile,
}

fn read_number(input: &mut impl Read) -> io::Result<i64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes).map(|()| i64::from_le_bytes(bytes))
}

fn read_text(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut text = vec![0; read_number(input)? as usize];
    input.read_exact(&mut text).map(|()| text)
}

impl Every {
    pub fn new(queries: usize) -> Self {
        Self {
            queries,
            batches: Vec::new(),
            targets: spooled_tempfile(IN_MEMORY),
            scores: spooled_tempfile(IN_MEMORY),
        }
    }

    /// Begins a batch, for which each query's scores must follow in turn.
    pub fn begin(&mut self, targets: &[Arc<Sequence>]) -> io::Result<()> {
        self.batches.push(targets.len() as u64);
        let mut file = BufWriter::new(&mut self.targets);
        for text in targets.iter().flat_map(|target| [target.id.as_bytes(), &target.letters]) {
            file.write_all(&(text.len() as i64).to_le_bytes())?;
            file.write_all(text)?;
        }
        file.flush()
    }

    pub fn add(&mut self, scores: impl Iterator<Item = Score>) -> io::Result<()> {
        let mut file = BufWriter::new(&mut self.scores);
        for (score, strand) in scores {
            file.write_all(&if strand == Strand::Minus { -score } else { score }.to_le_bytes())?;
        }
        file.flush()
    }

    pub fn of(&mut self, query: usize) -> Box<dyn Iterator<Item = Result<Hit>> + Send + '_> {
        let queries = self.queries as u64;
        let batches = if query < self.queries { &self.batches[..] } else { &[] };
        let mut targets = BufReader::new(&mut self.targets);
        let mut scores = BufReader::new(&mut self.scores);
        let members = batches.iter().flat_map(|&count| (0..count).map(move |member| (member, count)));
        let hit = move |(place, (member, count)): (u64, (u64, u64))| {
            if place == 0 {
                targets.rewind()?;
            }
            if member == 0 {
                scores.seek(SeekFrom::Start(8 * (place * queries + query as u64 * count)))?;
            }
            let id = String::from_utf8(read_text(&mut targets)?).map_err(io::Error::other)?;
            let target = Arc::new(Sequence::new(id, read_text(&mut targets)?));
            let score = read_number(&mut scores)?;
            Ok(Hit {
                place,
                target,
                score: score.abs(),
                strand: if score < 0 { Strand::Minus } else { Strand::Plus },
            })
        };
        Box::new((0..).zip(members).map(hit).map(|hit| hit.map_err(Error::Spool)))
    }
}
