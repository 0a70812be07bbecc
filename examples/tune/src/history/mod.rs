//! Evaluations, kept in GPTune's JSON.

mod description;
mod document;
mod file;
mod json;
mod record;

use std::path::Path;

use self::document::Document;
use self::file::SharedFile;
pub(crate) use self::record::Measurement;
pub use self::record::Record;
use crate::error::require;
use crate::{Error, Problem, Result};

/// The evaluations of a problem, in memory or in a file that GPTune can share.
///
/// Each change takes the file's lock, reads what others have added, and replaces the file whole. A clone shares the file.
#[derive(Clone, Debug, Default)]
pub struct History {
    file: Option<SharedFile>,
    /// The file as it was last seen.
    bytes: Vec<u8>,
    document: Document,
}

impl History {
    /// An empty history that is in memory only.
    pub fn new() -> Self {
        Self::default()
    }

    /// The history in a file, which is made at the first change if there is none.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path.as_ref(), false)
    }

    /// A copy in memory of the history in a file, which must exist and is never written.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { file: None, ..Self::load(path.as_ref(), true)? })
    }

    fn load(path: &Path, required: bool) -> Result<Self> {
        let mut history = Self { file: Some(SharedFile::new(path)?), ..Self::default() };
        // GPTune writes in place, so a file that seems damaged may be half written.
        match (history.reload(required), &history.file) {
            (Err(error @ Error::History { .. }), Some(file)) => {
                let _lock = file.lock_if_in_use().ok_or(error)?;
                history.reload(required)?;
            }
            (outcome, _) => outcome?,
        }
        Ok(history)
    }

    fn reload(&mut self, required: bool) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let bytes = file.read(required)?;
        // If the file has vanished, the next change brings its records back.
        if bytes != self.bytes && !bytes.is_empty() {
            self.document = Document::parse(&bytes)
                .map_err(|reason| Error::History { path: file.path.clone(), reason })?;
        }
        self.bytes = bytes;
        Ok(())
    }

    /// Reads what other processes have added.
    pub fn refresh(&mut self) -> Result<()> {
        let _lock = self.file.as_ref().and_then(SharedFile::lock_if_in_use);
        self.reload(false)
    }

    /// If it fails, both the file and this are as they were.
    fn change(&mut self, edit: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let Some(file) = self.file.clone() else { return edit(&mut self.document) };
        let lock = file.lock()?;
        self.reload(false)?;
        let mut document = self.document.clone();
        edit(&mut document)?;
        let bytes = document.render().into_bytes();
        file.replace(&lock, &bytes)?;
        (self.document, self.bytes) = (document, bytes);
        Ok(())
    }

    /// Fails now, if an evaluation would be spent only to find that it cannot be stored.
    pub(crate) fn require_writable(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| file.rehearse(&file.lock()?))
    }

    pub(crate) fn add(&mut self, problem: &Problem, measurement: &Measurement<'_>) -> Result<&Record> {
        self.change(|document| {
            description::store(document, problem);
            document.push(json::indented(&measurement.entry(), 2)).map_err(Error::Invalid)
        })?;
        Ok(&self.records()[self.records().len() - 1])
    }

    /// Adds the records, the models and the unknown members of other histories that this lacks.
    ///
    /// # Errors
    /// If the problems' names differ.
    pub fn merge(&mut self, others: &[History]) -> Result<()> {
        self.change(|document| {
            let names: Vec<_> =
                document.name().into_iter().chain(others.iter().filter_map(Self::name)).collect();
            for name in &names {
                require!(
                    *name == names[0],
                    "the histories are of different problems, {:.200?} and {name:.200?}",
                    names[0]
                );
            }
            others.iter().for_each(|other| document.absorb(&other.document));
            document.begin("unnamed");
            Ok(())
        })
    }

    /// The problem's name.
    pub fn name(&self) -> Option<String> {
        self.document.name()
    }

    /// The evaluations, oldest first.
    pub fn records(&self) -> &[Record] {
        &self.document.records
    }

    /// The problem that was last tuned here. For GPTune's files, what their models and records show of it.
    pub fn problem(&self) -> Problem {
        let tuned = |problem: &Problem| self.records().iter().any(|record| problem.describes(record));
        description::stored(&self.document)
            .filter(tuned)
            .unwrap_or_else(|| description::inferred(&self.document))
    }
}
