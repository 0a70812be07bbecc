//! A file that several processes rewrite, and that a kill or a full disk leaves whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use einkorn_files::AtomicFile;

use crate::{Error, Result};

const MAX_BYTES: u64 = 256 << 20;
/// No writer holds the lock for this long.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct SharedFile {
    /// As the user gave it.
    pub path: PathBuf,
    /// Where its links lead, so that all names of a file share one lock, and a link stays a link.
    target: PathBuf,
}

/// Proof that the lock is held.
pub(super) struct Lock(#[expect(dead_code, reason = "closing it frees the lock")] File);

/// What tells that a file has changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stamp {
    pub bytes: u64,
    modified: SystemTime,
}

impl SharedFile {
    pub fn new(path: &Path) -> Result<Self> {
        let mut file = Self { path: path.to_owned(), target: PathBuf::new() };
        file.target = std::path::absolute(path).map_err(file.failed("read"))?;
        for _ in 0..MAX_LINKS {
            let Ok(next) = file.target.read_link() else { break };
            file.target.pop();
            file.target.push(next);
        }
        Ok(file)
    }

    fn failed(&self, action: &'static str) -> impl Fn(io::Error) -> Error {
        move |reason| Error::File { action, path: self.path.clone(), reason }
    }

    fn lock_path(&self) -> PathBuf {
        let [lock, _] = sidecars(&self.target);
        lock
    }

    pub fn journal_path(&self) -> PathBuf {
        let [_, journal] = sidecars(&self.target);
        journal
    }

    /// Its bytes. A missing file has none, unless it is `required`.
    pub fn read(&self, required: bool) -> Result<Vec<u8>> {
        read_from(&self.target, 0, required).map_err(self.failed("read"))
    }

    /// A missing file has none.
    pub fn stamp(&self) -> Result<Option<Stamp>> {
        match fs::metadata(&self.target)
            .and_then(|own| Ok(Stamp { bytes: own.len(), modified: own.modified()? }))
        {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            outcome => outcome.map(Some).map_err(self.failed("read")),
        }
    }

    pub fn permissions(&self) -> Option<fs::Permissions> {
        fs::metadata(&self.target).ok().map(|own| own.permissions())
    }

    /// Takes the lock that GPTune takes. The system frees it if the process dies.
    pub fn lock(&self) -> Result<Lock> {
        let lock = || {
            self.target.parent().map_or(Ok(()), fs::create_dir_all)?;
            let path = self.lock_path();
            let start = Instant::now();
            // Another user's lock can be held without leave to write it.
            let file = File::options()
                .append(true)
                .create(true)
                .open(&path)
                .or_else(|error| File::open(&path).or(Err(error)))?;
            loop {
                match file.try_lock() {
                    Ok(()) => return Ok(Lock(file)),
                    Err(TryLockError::Error(error)) => return Err(error),
                    Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => {
                        return Err(io::Error::other(format!(
                            "another process has held {} for {PATIENCE:?}",
                            path.display()
                        )));
                    }
                    Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
                }
            }
        };
        lock().map_err(self.failed("lock"))
    }

    /// For a reader, which should leave no lock behind, and may not be able to make one.
    pub fn lock_if_in_use(&self) -> Option<Lock> {
        self.lock_path().is_file().then(|| self.lock().ok())?
    }

    /// Replaces the file atomically and durably.
    pub fn replace(&self, lock: &Lock, bytes: &[u8]) -> Result<()> {
        let replace = || {
            let file = self.draft(lock, bytes)?;
            file.as_file().sync_all()?;
            file.commit()
        };
        replace().map_err(self.failed("write"))?;
        // Not every system can open a folder, and the file is whole either way.
        _ = self.target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }

    /// Fails if the file could not be replaced.
    pub fn check_writable(&self, lock: &Lock) -> Result<()> {
        self.draft(lock, b"{}").map(drop).map_err(self.failed("write"))
    }

    fn draft(&self, _: &Lock, bytes: &[u8]) -> io::Result<AtomicFile> {
        check_size(bytes.len() as u64)?;
        let permissions = self.permissions();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        let mut file = AtomicFile::under_lock(&self.target)?;
        permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
        file.write_all(bytes)?;
        Ok(file)
    }
}

/// The lock file and the journal.
pub(super) fn sidecars(path: &Path) -> [PathBuf; 2] {
    ["lock", "journal"].map(|extension| path.with_added_extension(extension))
}

/// A regular file's bytes from an offset on. A missing file has none, unless it is `required`.
pub(super) fn read_from(path: &Path, offset: u64, required: bool) -> io::Result<Vec<u8>> {
    let read = || {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        check_size(metadata.len())?;
        let mut file = File::open(path)?;
        let mut bytes = Vec::with_capacity(metadata.len().saturating_sub(offset) as usize);
        file.seek(SeekFrom::Start(offset))?;
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    match read() {
        Err(error) if error.kind() == ErrorKind::NotFound && !required => Ok(Vec::new()),
        outcome => outcome,
    }
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_BYTES {
        Err(io::Error::other(format!("a history can have {} MiB at most", MAX_BYTES >> 20)))
    } else {
        Ok(())
    }
}
