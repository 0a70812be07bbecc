//! Atomic writes: a file is written beside its destination and then renamed, so that no reader sees a part of it.
//! None of this is stable.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// A temporary file that replaces its destination when it is committed, and is deleted if it is dropped.
///
/// It has the permissions of any new file. It replaces a link or a pipe as it would a regular file.
pub struct AtomicFile {
    temporary: NamedTempFile,
    destination: PathBuf,
}

impl AtomicFile {
    /// Its temporary name is hidden, and does not grow with the destination's.
    pub fn new(destination: &Path) -> io::Result<Self> {
        Self::create(destination, Builder::new().prefix(".einkorn"))
    }

    /// Its temporary name is `STEM.RANDOM.partial`, so that what a killed process leaves can be found.
    pub fn partial(destination: &Path) -> io::Result<Self> {
        let mut stem = destination.file_stem().unwrap_or_default().to_owned();
        stem.push(".");
        Self::create(destination, Builder::new().prefix(&stem).suffix(".partial"))
    }

    /// For a writer that holds a lock. The temporary name is always `NAME.draft`, so killed processes leave one at most.
    pub fn under_lock(destination: &Path) -> io::Result<Self> {
        let draft = destination.with_added_extension("draft");
        _ = fs::remove_file(&draft);
        let name = draft.file_name().unwrap_or_default();
        Self::create(destination, Builder::new().prefix(name).rand_bytes(0))
    }

    fn create(destination: &Path, name: &Builder<'_, '_>) -> io::Result<Self> {
        let temporary = name.make_in(folder(destination), |path| File::create_new(path))?;
        Ok(Self { temporary, destination: destination.to_owned() })
    }

    /// The open file, for its permissions, its lock or a sync.
    pub fn as_file(&self) -> &File {
        self.temporary.as_file()
    }

    /// Renames the file, and returns it still open. To survive a power cut, it must have been synced.
    pub fn commit(self) -> io::Result<File> {
        Ok(self.temporary.persist(self.destination)?)
    }

    /// As [`commit`](Self::commit), but fails if the destination exists. A failure gives the file back.
    pub fn commit_new(self) -> Result<File, (io::Error, Self)> {
        let Self { temporary, destination } = self;
        temporary
            .persist_noclobber(&destination)
            .map_err(|failed| (failed.error, Self { temporary: failed.file, destination }))
    }

    /// Leaves the file under its temporary name, and returns that.
    pub fn keep(self) -> io::Result<PathBuf> {
        Ok(self.temporary.keep()?.1)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_file().flush()
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a file's folder and writes the file through [`AtomicFile::partial`], without a sync.
pub fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder(path))?;
    let mut file = AtomicFile::partial(path)?;
    file.write_all(contents)?;
    file.commit().map(drop)
}

/// Makes a symbolic link, in the place of any old one.
#[cfg(unix)]
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let temporary = Builder::new().make_in(folder(link), |path| std::os::unix::fs::symlink(target, path))?;
    Ok(temporary.persist(link)?)
}

#[cfg(test)]
mod tests;
