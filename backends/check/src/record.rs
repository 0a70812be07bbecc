//! A folder of recorded kernels.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct Unit {
    pub path: PathBuf,
    pub text: String,
}

/// Reads every file of one dialect. A folder with none is an error, since a check of it could not fail.
pub fn read(folder: &Path, extension: &str) -> Result<Vec<Unit>, String> {
    let unreadable = |path: &Path, error: io::Error| format!("cannot read {}: {error}", path.display());
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| unreadable(folder, error))?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    if paths.is_empty() {
        let folder = folder.display();
        return Err(format!(
            "{folder} holds no .{extension} file; run the tests with EINKORN_RECORD={folder}"
        ));
    }
    let unit =
        |path: PathBuf| Ok(Unit { text: fs::read_to_string(&path).map_err(|e| unreadable(&path, e))?, path });
    paths.into_iter().map(unit).collect()
}
