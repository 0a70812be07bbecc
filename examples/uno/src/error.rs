//! What can go wrong.

use std::path::Path;

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why reading, training or predicting failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read, or does not hold what it should.
    #[error("{name}{}: {reason}", line.map_or(String::new(), |line| format!(", line {line}")))]
    #[non_exhaustive]
    File {
        /// The file's name.
        name: String,
        /// The line, counted from 1, if the fault is in one.
        line: Option<u64>,
        /// What is wrong.
        reason: String,
    },

    /// A setting, a query or some data that cannot be computed with.
    #[error("{0}")]
    Invalid(String),

    /// The backend or another rank failed.
    #[error(transparent)]
    Backend(#[from] einkorn::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, line: Option<u64>, reason: impl ToString) -> Self {
        Self::File { name: path.display().to_string(), line, reason: reason.to_string() }
    }
}

pub(crate) fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(reason())) }
}

/// A user's text in a message: escaped, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    format!(
        "{:?}{}",
        text.chars().take(60).collect::<String>(),
        if text.chars().nth(60).is_some() { "…" } else { "" }
    )
}
