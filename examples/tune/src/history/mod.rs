//! Evaluations, kept in GPTune's JSON.

mod description;
mod document;
mod entry;
mod file;
mod journal;
mod json;
mod setup;
mod storage;

use std::path::{Path, PathBuf};

use self::document::Document;
pub(crate) use self::entry::Measurement;
pub(crate) use self::setup::{CONSTANTS, GPTUNE_FACTS, MACHINE, Provenance, constants_fact};
use self::storage::Storage;
use crate::error::require;
use crate::{Error, Problem, Record, Result, Values};

/// The evaluations of a problem, in memory or in a file that GPTune can share.
///
/// Each change takes the file's lock and reads what others have added. A new record goes to a journal beside the file,
/// which is then replaced whole: at once, unless it is long and the evaluations are quick. A clone shares the file.
#[derive(Clone, Debug, Default)]
pub struct History {
    storage: Option<Storage>,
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
        Ok(Self { storage: None, ..Self::load(path.as_ref(), true)? })
    }

    /// The lock file and the journal that a history in this file keeps beside it.
    pub fn sidecars(path: &Path) -> [PathBuf; 2] {
        file::sidecars(path)
    }

    fn load(path: &Path, required: bool) -> Result<Self> {
        let mut storage = Storage::new(path)?;
        let mut document = Document::default();
        match storage.load(&mut document, required) {
            // GPTune writes in place, so a file that seems damaged may be half written.
            Err(error @ Error::History { .. }) => {
                let _lock = storage.file.lock_if_in_use().ok_or(error)?;
                storage.load(&mut document, required)?;
            }
            outcome => outcome?,
        }
        storage.overdue = storage.unsaved > 0;
        Ok(Self { storage: Some(storage), document })
    }

    /// Reads what other processes have added.
    pub fn refresh(&mut self) -> Result<()> {
        let Some(storage) = &mut self.storage else { return Ok(()) };
        let _lock = storage.file.lock_if_in_use();
        storage.load(&mut self.document, false)
    }

    /// If it fails, both the file and this are as they were.
    fn change(&mut self, edit: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
        let Some(storage) = &mut self.storage else { return edit(&mut self.document) };
        let lock = storage.file.lock()?;
        storage.load(&mut self.document, false)?;
        let mut document = self.document.clone();
        edit(&mut document)?;
        storage.write(&lock, &document)?;
        self.document = document;
        Ok(())
    }

    /// Fails now, if an evaluation would be spent only to find that it cannot be stored.
    pub(crate) fn prepare(&mut self, problem: &Problem, evaluations: usize) -> Result<()> {
        if self.storage.as_ref().is_some_and(|storage| storage.overdue) {
            self.save(problem)?;
        }
        let Some(storage) = &self.storage else { return Ok(()) };
        let lock = storage.file.lock()?;
        storage.file.check_writable(&lock)?;
        // A record may still fit without it.
        _ = storage.journal.reserve(&lock, &storage.file, evaluations);
        Ok(())
    }

    /// Moves the journal's records to the file.
    pub(crate) fn save(&mut self, problem: &Problem) -> Result<()> {
        let Some(storage) = self.storage.as_mut().filter(|own| own.unsaved > 0 || own.journal.path.exists())
        else {
            return Ok(());
        };
        let lock = storage.file.lock()?;
        storage.load(&mut self.document, false)?;
        if storage.unsaved == 0 && storage.journal.end == 0 {
            storage.journal.remove(&lock);
            return Ok(());
        }
        description::store(&mut self.document, problem);
        storage.write(&lock, &self.document)
    }

    /// The record is then the last.
    pub(crate) fn add(&mut self, problem: &Problem, measurement: &Measurement<'_>) -> Result<()> {
        let entry = measurement.entry();
        let line = serde_json::to_string(&entry).expect("its keys are strings");
        let stored = self.store(problem, &line, json::indented(&entry, 2));
        stored.map_err(|reason| match &self.storage {
            Some(Storage { journal, .. }) => Error::Unsaved {
                reason: Box::new(reason),
                journal: journal.path.clone(),
                records: vec![line],
            },
            None => reason,
        })
    }

    fn store(&mut self, problem: &Problem, line: &str, entry: String) -> Result<()> {
        let edit = |document: &mut Document| {
            description::store(document, problem);
            document.push(entry).map_err(Error::Invalid)
        };
        if let Some(storage) = &mut self.storage {
            let lock = storage.file.lock()?;
            storage.load(&mut self.document, false)?;
            if storage.journal.append(&lock, &storage.file, line).is_ok() {
                storage.unsaved += 1;
                edit(&mut self.document)?;
                // The record is safe, so it is the next trial that a failure here prevents.
                storage.overdue |= storage.is_due() && storage.write(&lock, &self.document).is_err();
                return Ok(());
            }
        }
        self.change(edit)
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
            let others: Vec<_> = others.iter().map(|other| &other.document).collect();
            document.absorb(&others).map_err(Error::Invalid)?;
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

    /// What is known of each set of records that can be compared: its machine, constants, software, and what
    /// [`Settings::setup`](crate::Settings::setup) gave. [`Record::setup`] is a place in this list.
    pub fn setups(&self) -> &[Values] {
        &self.document.setups.facts
    }

    /// That of the release that last added a record, unless only GPTune has.
    pub(crate) fn version(&self) -> Option<u32> {
        description::version(&self.document)
    }

    /// While it stays the same, records are only added at the end.
    pub(crate) fn generation(&self) -> u64 {
        self.document.generation
    }

    /// The problem that was last tuned here. For GPTune's files, what their models and records show of it.
    pub fn problem(&self) -> Problem {
        let tuned = |problem: &Problem| self.records().iter().any(|record| problem.describes(record));
        description::stored(&self.document)
            .filter(tuned)
            .unwrap_or_else(|| description::inferred(&self.document))
    }
}
