//! Output that a kill or a full disk cannot leave half written, and that takes the place of no earlier work.

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use einkorn::distributed::Communicator;
use einkorn_files::AtomicFile;

/// The file that a path means, whether or not it exists yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let within_folder = |_| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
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

/// The option `--overwrite`, and the files that a command may write.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Overwrite {
    /// Replace what an earlier run has saved
    #[arg(long)]
    pub overwrite: bool,
}

impl Overwrite {
    /// Claims a file for work that is costly to repeat, such as a model, a checkpoint or a trajectory. `advice` is
    /// empty, or begins a list of choices, as in `give --resume to go on with it, `.
    pub fn keeping(self, path: &Path, inputs: &[impl AsRef<Path>], advice: &str) -> Result<Output> {
        let resolved = output(path, inputs)?;
        ensure!(
            self.overwrite || !has_content(&resolved),
            "{} exists already: {advice}name another file, or give --overwrite to replace it",
            path.display()
        );
        Ok(Output { path: resolved, is_own: self.overwrite })
    }

    /// Claims a file for a plot, a report or the like, which replaces any file but a stored model or checkpoint.
    pub fn derived(self, path: &Path, inputs: &[impl AsRef<Path>]) -> Result<Output> {
        let resolved = output(path, inputs)?;
        if is_stored(&resolved) { self.keeping(path, inputs, "") } else { Ok(Output::own(resolved)) }
    }
}

/// [`resolve`] for a command's output, which must not take the place of one of its inputs.
pub fn output(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<PathBuf> {
    let resolved = resolve(path)?;
    let is_input =
        inputs.iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == resolved));
    ensure!(!is_input, "cannot write {}: the command reads that file", path.display());
    Ok(resolved)
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

/// Whether a file begins as one of the applications' stored formats does.
fn is_stored(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    ["\"einkorn-", "\"tuning_problem_name\""].iter().any(|mark| start.contains(mark))
        && !start.starts_with('<')
}

/// A file that this run has claimed.
pub struct Output {
    path: PathBuf,
    /// Whether what is there may be replaced.
    is_own: bool,
}

impl Output {
    /// A [resolved](resolve) file that is this run's already, as the checkpoint from which it resumes is.
    pub fn own(path: PathBuf) -> Self {
        Self { path, is_own: true }
    }

    /// Its resolved path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the whole file, and returns it open at its end. If another run has made one since the claim, both are kept.
    pub fn write(&mut self, bytes: &[u8]) -> Result<File> {
        let path = &self.path;
        let failed = || format!("cannot write {}", path.display());
        let mut file = AtomicFile::new(path).with_context(failed)?;
        file.write_all(bytes).and_then(|()| file.as_file().sync_all()).with_context(failed)?;
        let committed = match self.is_own {
            true => file.commit(),
            false => match file.commit_new() {
                Ok(file) => Ok(file),
                Err((error, _)) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                Err((_, file)) if !has_content(path) => file.commit(),
                Err((_, file)) => bail!(
                    "another run has written {} meanwhile, so this one's is {}",
                    path.display(),
                    file.keep().with_context(failed)?.display()
                ),
            },
        };
        let file = committed.with_context(failed)?;
        self.is_own = true;
        Ok(file)
    }
}

/// Puts a whole new file in the place of any old one, and returns it open at its end.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<File> {
    Output::own(path.into()).write(bytes)
}

/// Keeps other runs from a file while it is open. Some file systems have no locks, which is no reason to stop.
pub fn lock(file: &File) -> Result<()> {
    ensure!(!matches!(file.try_lock(), Err(TryLockError::WouldBlock)), "another run is writing it");
    Ok(())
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
