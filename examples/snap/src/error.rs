//! What can go wrong.

use std::path::PathBuf;

/// The result of every call in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why reading or computing failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's error.
        reason: std::io::Error,
    },

    /// A file does not hold what it should.
    #[error("{file}, line {line}: {reason}")]
    #[non_exhaustive]
    Syntax {
        /// The file's name.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },

    /// No folder has a potential of this name.
    #[error(
        "there is no potential `{name}`: neither here nor in {} is there a `{name}.snapcoeff`. \
         Install Debian's package `lammps-data`, or set LAMMPS_POTENTIALS to LAMMPS' folder `potentials`",
        searched.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(" or ")
    )]
    #[non_exhaustive]
    NoPotential {
        /// The name that was asked for.
        name: String,
        /// The folders that were tried.
        searched: Vec<PathBuf>,
    },

    /// A structure or a setting that cannot be computed with.
    #[error("{0}")]
    Invalid(String),

    /// The dynamics have become unstable.
    #[error("the run blew up at step {step}: {reason}. Try a smaller time step, or a ZBL overlay")]
    #[non_exhaustive]
    BlownUp {
        /// The step that could not be finished.
        step: u64,
        /// How it showed.
        reason: String,
    },

    /// The backend failed.
    #[error(transparent)]
    Backend(#[from] einkorn::Error),
}

/// Returns [`Error::Invalid`] unless a condition holds.
macro_rules! require {
    ($holds:expr, $($reason:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::Invalid(format!($($reason)*)));
        }
    };
}
pub(crate) use require;
