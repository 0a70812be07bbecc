//! The records that a history's file does not have yet, one on each line of a file beside it.
//!
//! A line costs the same however long the history is. Blanks at the end hold room for the next, in case the disk fills.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::file::{Lock, SharedFile, read_from};
use crate::{Error, Result};

/// The bytes that are held for each evaluation under way.
const ROOM: u64 = 4096;

#[derive(Clone, Debug)]
pub(super) struct Journal {
    pub path: PathBuf,
    /// The end of the last whole line that was read or written.
    pub end: u64,
}

impl Journal {
    pub fn beside(file: &SharedFile) -> Self {
        Self { path: file.journal_path(), end: 0 }
    }

    /// The lines since the last call. One that a crash cut short is left out, and the next takes its place.
    pub fn read(&mut self) -> Result<Vec<String>> {
        if !self.path.metadata().is_ok_and(|own| own.len() >= self.end) {
            self.end = 0;
        }
        let failed = |reason| Error::File { action: "read", path: self.path.clone(), reason };
        let bytes = read_from(&self.path, self.end, false).map_err(failed)?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        self.end += whole as u64;
        let text = String::from_utf8_lossy(&bytes[..whole]);
        Ok(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    fn open(&self, history: &SharedFile) -> io::Result<File> {
        let is_new = !self.path.exists();
        let file = File::options().write(true).create(true).truncate(false).open(&self.path)?;
        history.permissions().filter(|_| is_new).map_or(Ok(()), |own| file.set_permissions(own))?;
        Ok(file)
    }

    pub fn reserve(&self, _: &Lock, history: &SharedFile, evaluations: usize) -> io::Result<()> {
        let mut file = self.open(history)?;
        let lacking = (self.end + ROOM * evaluations as u64).saturating_sub(file.seek(SeekFrom::End(0))?);
        file.write_all(&vec![b' '; lacking as usize])
    }

    /// The journal must have been read under this lock.
    pub fn append(&mut self, _: &Lock, history: &SharedFile, line: &str) -> io::Result<()> {
        let mut file = self.open(history)?;
        file.seek(SeekFrom::Start(self.end))?;
        let written = file.write_all(format!("{line}\n").as_bytes()).and_then(|()| file.sync_data());
        written.inspect_err(|_| _ = file.set_len(self.end))?;
        self.end += line.len() as u64 + 1;
        Ok(())
    }

    /// If it stays, its records are known by their ids.
    pub fn remove(&mut self, _: &Lock) {
        _ = fs::remove_file(&self.path);
        self.end = 0;
    }
}
