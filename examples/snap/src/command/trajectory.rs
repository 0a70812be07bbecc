//! Frames of extended XYZ, added to one file as a run goes.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// How far a trajectory had come at a checkpoint. It knows the file by its text, so the file may move.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    bytes: u64,
    last_line: String,
}

impl Mark {
    fn fits(&self, file: &mut File) -> std::io::Result<bool> {
        let (line, mut found) = (format!("{}\n", self.last_line), Vec::new());
        file.seek(SeekFrom::Start(self.bytes.saturating_sub(line.len() as u64)))?;
        Read::take(&mut *file, line.len() as u64).read_to_end(&mut found)?;
        Ok(found == line.as_bytes() && file.stream_position()? == self.bytes)
    }
}

pub struct Trajectory {
    path: PathBuf,
    /// Any old file stays until the first frame takes its place.
    file: Option<(File, Mark)>,
}

impl Trajectory {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None }
    }

    /// Drops the frames after a checkpoint, which the run will make again. Any other file is left alone.
    pub fn resume(path: PathBuf, mark: Option<&Mark>) -> Result<Self> {
        let open = || {
            let mark = mark.context("the checkpoint's run had no trajectory")?;
            let mut file = File::options().read(true).write(true).open(&path)?;
            ensure!(mark.fits(&mut file)?, "it is not the file that the checkpoint's run wrote");
            file.set_len(mark.bytes)?;
            Ok((file, mark.clone()))
        };
        let file = path.exists().then(open).transpose();
        let file =
            file.with_context(|| format!("cannot go on with {}; name a new trajectory", path.display()))?;
        Ok(Self { path, file })
    }

    pub fn is_new(&self) -> bool {
        self.file.is_none()
    }

    pub fn add(&mut self, frame: &str) -> Result<()> {
        let (file, before) = match self.file.take() {
            Some((mut file, mark)) => {
                file.write_all(frame.as_bytes()).with_context(|| self.unwritable())?;
                (file, mark.bytes)
            }
            None => (einkorn_cli::files::replace(&self.path, frame.as_bytes())?, 0),
        };
        let last_line = frame.lines().next_back().unwrap_or_default().to_owned();
        self.file = Some((file, Mark { bytes: before + frame.len() as u64, last_line }));
        Ok(())
    }

    /// Waits for the disk, so that no checkpoint names frames that a crash has lost.
    pub fn mark(&self) -> Result<Option<Mark>> {
        let synced = |(file, mark): &(File, Mark)| file.sync_all().map(|()| mark.clone());
        self.file.as_ref().map(synced).transpose().with_context(|| self.unwritable())
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
