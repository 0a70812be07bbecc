//! What can go wrong.

use std::path::PathBuf;

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why reading or aligning failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be opened.
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's error.
        reason: std::io::Error,
    },

    /// A file does not hold what it should, or ends too soon.
    #[error("{file}, line {line}: {reason}")]
    #[non_exhaustive]
    Syntax {
        /// The file's name.
        file: String,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },

    /// A sequence or a setting that cannot be computed with.
    #[error("{0}")]
    Invalid(String),

    /// The scores of all pairs could not be kept.
    #[error("cannot keep the scores in a temporary file, whose folder TMPDIR sets: {0}")]
    Spool(std::io::Error),

    /// The backend failed.
    #[error(transparent)]
    Backend(#[from] einkorn::Error),
}

/// A user's word in an error, short and on one line.
pub(crate) fn quoted(word: &str) -> String {
    const MOST: usize = 40;
    let shown: String = word.chars().take(MOST).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if word.chars().nth(MOST).is_some() { "…" } else { "" })
}
