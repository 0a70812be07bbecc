//! What can go wrong.

use std::path::PathBuf;

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why tuning stopped. An evaluation that [fails](crate::Outcome::failure) is no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A problem, a setting or a question that makes no sense.
    #[error("{0}")]
    Invalid(String),

    /// A file could not be read, locked or written. It is as it was.
    #[error("cannot {action} {}: {reason}", path.display())]
    #[non_exhaustive]
    File {
        /// What was tried.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's error.
        reason: std::io::Error,
    },

    /// A file is not a history.
    #[error("{} is not a tuning history: {reason}", path.display())]
    #[non_exhaustive]
    History {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },

    /// An objective's own error, with which it ends the run.
    #[error(transparent)]
    Objective(Box<dyn std::error::Error + Send + Sync>),

    /// A Gaussian process could not be computed.
    #[error(transparent)]
    Model(#[from] einkorn_gp::Error),

    /// A backend failed.
    #[error(transparent)]
    Backend(#[from] einkorn::Error),
}

macro_rules! invalid {
    ($($reason:tt)*) => { $crate::Error::Invalid(format!($($reason)*)) };
}

macro_rules! require {
    ($holds:expr, $($reason:tt)*) => {
        bool::then_some($holds, ()).ok_or_else(|| $crate::error::invalid!($($reason)*))?
    };
}
pub(crate) use {invalid, require};
