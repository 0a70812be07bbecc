//! Output that a kill or a full disk cannot leave half written.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use einkorn::distributed::Communicator;

/// The file that a path means, whether or not it exists yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let within_folder = |_| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(std::io::ErrorKind::InvalidInput)?;
        std::io::Result::Ok(folder.canonicalize()?.join(name))
    };
    let resolved = path
        .canonicalize()
        .or_else(within_folder)
        .with_context(|| format!("cannot write {}", path.display()))?;
    ensure!(
        !resolved.exists() || resolved.is_file(),
        "cannot write {}: it is not a regular file",
        path.display()
    );
    Ok(resolved)
}

/// [`resolve`] for a command's output, which must not take the place of one of its inputs.
pub fn output(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<PathBuf> {
    let resolved = resolve(path)?;
    let is_input =
        inputs.iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == resolved));
    ensure!(!is_input, "cannot write {}: the command reads that file", path.display());
    Ok(resolved)
}

/// Puts a whole new file in the place of any old one, and returns it open at its end.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<File> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.prefix(".einkorn").tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        std::io::Result::Ok(file.persist(path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether a path is a pipe or the like, which only one of several ranks can read.
pub fn is_stream(path: &Path) -> bool {
    let is_own =
        path == "-" || ["/dev/stdin", "/dev/fd", "/proc/self"].iter().any(|own| path.starts_with(own));
    is_own || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// Refuses a stream where every rank has to read the input.
pub fn require_shared(world: &Communicator, path: &Path) -> Result<()> {
    ensure!(
        world.size() == 1 || !is_stream(path),
        "{} is a stream, and several ranks need a regular file",
        path.display()
    );
    Ok(())
}
