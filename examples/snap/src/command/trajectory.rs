//! Frames of extended XYZ, added to one file as a run goes.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// How far a trajectory had come at a checkpoint.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    pub path: PathBuf,
    bytes: u64,
}

pub struct Trajectory {
    path: PathBuf,
    /// Any old file stays until the first frame takes its place.
    file: Option<File>,
}

impl Trajectory {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None }
    }

    /// Drops the frames after a checkpoint, which the run will make again.
    pub fn resume(mark: &Mark) -> Result<Self> {
        let open = || {
            let mut file = File::options().write(true).open(&mark.path)?;
            ensure!(file.metadata()?.len() >= mark.bytes, "it is shorter than it was at the checkpoint");
            file.set_len(mark.bytes)?;
            file.seek(std::io::SeekFrom::End(0))?;
            Ok(Self { path: mark.path.clone(), file: Some(file) })
        };
        open().with_context(|| format!("cannot go on with {}; name a new trajectory", mark.path.display()))
    }

    pub fn is_new(&self) -> bool {
        self.file.is_none()
    }

    pub fn add(&mut self, frame: &str) -> Result<()> {
        match &mut self.file {
            Some(file) => file
                .write_all(frame.as_bytes())
                .with_context(|| format!("cannot write {}", self.path.display()))?,
            None => self.file = Some(crate::files::replace(&self.path, frame.as_bytes())?),
        }
        Ok(())
    }

    /// Waits for the disk, so that no checkpoint names frames that a crash has lost.
    pub fn mark(&mut self) -> Result<Mark> {
        let bytes =
            self.file.as_mut().map_or(Ok(0), |file| file.sync_all().and_then(|()| file.stream_position()));
        Ok(Mark {
            path: self.path.clone(),
            bytes: bytes.with_context(|| format!("cannot write {}", self.path.display()))?,
        })
    }
}
