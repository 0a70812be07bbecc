//! Keeping a document and its files in step.

use std::io;
use std::path::Path;
use std::time::Instant;

use super::document::Document;
use super::file::{Lock, SharedFile, Stamp};
use super::journal::Journal;
use crate::{Error, Result};

/// A file of fewer bytes is rewritten for each record.
const SHORT: u64 = 1 << 18;
/// A longer one rests for this many times what its last rewriting took.
const REST: u32 = 20;

#[derive(Clone, Debug)]
pub(super) struct Storage {
    pub file: SharedFile,
    pub journal: Journal,
    /// The file's, when it was last read or written.
    stamp: Option<Stamp>,
    /// The records that only the journal has.
    pub unsaved: usize,
    /// Whether the file should have had them already.
    pub overdue: bool,
    rested: Instant,
}

impl Storage {
    pub fn new(path: &Path) -> Result<Self> {
        let file = SharedFile::new(path)?;
        let journal = Journal::beside(&file);
        Ok(Self { file, journal, stamp: None, unsaved: 0, overdue: false, rested: Instant::now() })
    }

    /// Reads what is new.
    pub fn load(&mut self, document: &mut Document, required: bool) -> Result<()> {
        let stamp = self.file.stamp()?;
        let is_new = required || stamp != self.stamp;
        let mut journal = Journal { end: if is_new { 0 } else { self.journal.end }, ..self.journal.clone() };
        // It is read first, since a writer moves records from it to the file.
        let lines = journal.read()?;
        let bytes = if is_new { self.file.read(required && lines.is_empty())? } else { Vec::new() };
        // If the file has vanished, the next change brings its records back.
        if !bytes.is_empty() {
            let damaged = |reason| Error::History { path: self.file.path.clone(), reason };
            *document = Document::parse(&bytes, document.generation + 1).map_err(damaged)?;
            self.unsaved = 0;
        }
        for line in lines {
            let damaged = |reason| Error::History { path: journal.path.clone(), reason };
            self.unsaved += usize::from(document.recover(line).map_err(damaged)?);
        }
        self.stamp = stamp;
        self.journal = journal;
        Ok(())
    }

    /// Whether rewriting the file now would take only a small share of the run's time.
    pub fn is_due(&self) -> bool {
        self.stamp.is_none_or(|stamp| stamp.bytes < SHORT) || Instant::now() >= self.rested
    }

    /// The document must have been loaded under this lock.
    pub fn write(&mut self, lock: &Lock, document: &Document) -> Result<()> {
        let start = Instant::now();
        self.file.replace(lock, document.render().as_bytes()).map_err(|error| self.with_journal(error))?;
        self.journal.remove(lock);
        self.stamp = self.file.stamp().unwrap_or_default();
        self.unsaved = 0;
        self.overdue = false;
        self.rested = Instant::now() + REST * start.elapsed();
        Ok(())
    }

    fn with_journal(&self, error: Error) -> Error {
        match error {
            Error::File { action, path, reason } if self.unsaved > 0 => {
                let words = format!(
                    "{reason}. What it lacks is kept in {}, and the next run puts it in",
                    self.journal.path.display()
                );
                Error::File { action, path, reason: io::Error::new(reason.kind(), words) }
            }
            other => other,
        }
    }
}
