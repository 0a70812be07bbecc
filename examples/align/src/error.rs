//! What can go wrong.

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why reading or aligning failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input could not be read or decompressed.
    #[error("cannot read the input: {0}")]
    Io(#[from] std::io::Error),

    /// The text is not FASTA, or not a substitution matrix.
    #[error("line {line}: {reason}")]
    Syntax {
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },

    /// A sequence cannot be scored.
    #[error("sequence `{id}`: {reason}")]
    Sequence {
        /// The sequence's id.
        id: String,
        /// What is wrong with it.
        reason: String,
    },

    /// Extending a gap would cost nothing.
    #[error("the cost of extending a gap must be at least 1")]
    FreeGaps,

    /// The backend failed.
    #[error(transparent)]
    Backend(#[from] einkorn::Error),
}
