//! A test aid: `EINKORN_RECORD=DIR` keeps each kernel's source in every dialect, so that one run on any
//! device yields the text for all the compilers.

use std::path::PathBuf;

use einkorn_core::{Error, Result};

use crate::Dialect;
use crate::cache::{fingerprint, write_whole};
use crate::plan::Target;

/// Where sources are kept, if anywhere.
pub(crate) struct Recorder {
    directory: Option<PathBuf>,
    own: Target,
}

impl Recorder {
    pub(crate) fn new(own: Target) -> Self {
        let directory = std::env::var_os("EINKORN_RECORD").filter(|value| !value.is_empty());
        Self { directory: directory.map(PathBuf::from), own }
    }

    /// Writes what `print` gives for each dialect, under the hash of the text.
    pub(crate) fn record(&self, label: &str, print: impl Fn(Target) -> Result<String>) -> Result<()> {
        let Some(directory) = &self.directory else { return Ok(()) };
        for (dialect, extension) in [(Dialect::Cuda, "cu"), (Dialect::Hip, "hip"), (Dialect::OpenCl, "cl")] {
            let text = print(if dialect == self.own.dialect { self.own } else { Target::usual(dialect) })?;
            let path = directory.join(format!("{:016x}.{extension}", fingerprint(text.as_bytes())));
            write_whole(&path, text.as_bytes()).map_err(|error| Error::Launch {
                kernel: label.to_owned(),
                reason: format!("cannot write {}: {error}; change or unset EINKORN_RECORD", path.display()),
            })?;
        }
        Ok(())
    }
}
