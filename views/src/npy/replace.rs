//! Writing a file by renaming another.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) fn replace(path: &Path, parts: [&[u8]; 2]) -> io::Result<()> {
    static FILES: AtomicU64 = AtomicU64::new(0);
    let write = |mut file: &File| parts.iter().try_for_each(|part| file.write_all(part));
    let old = fs::metadata(path).ok();
    // A pipe or a device must stay what it is.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&File::options().write(true).open(path)?);
    }
    // A link goes on pointing to the file.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let (draft, file) = loop {
        let draft = path.with_file_name(format!(
            ".einkorn-{}-{}.tmp",
            std::process::id(),
            FILES.fetch_add(1, Relaxed)
        ));
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => break (draft, file?),
        }
    };
    let written =
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions())).and_then(|()| write(&file));
    let written = written.and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
