//! Replaces a file atomically, and keeps its permissions and the links to it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use einkorn_files::AtomicFile;

pub(super) fn replace(path: &Path, parts: [&[u8]; 2]) -> io::Result<()> {
    let write = |mut file: &File| parts.iter().try_for_each(|part| file.write_all(part));
    let old = fs::metadata(path).ok();
    // A pipe or a device must stay what it is.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&File::options().write(true).open(path)?);
    }
    // A link goes on pointing to the file.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let file = AtomicFile::new(&path)?;
    old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
    write(file.as_file())?;
    file.as_file().sync_all()?;
    file.commit().map(drop)
}
