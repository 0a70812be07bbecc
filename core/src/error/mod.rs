//! The one error type of the library.

use std::fmt;

mod mismatch;

use einkorn_ir::FaultKind;
pub use mismatch::Mismatch;

/// The result of every einkorn call that can fail. [`Error`] has an example.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason why a call failed.
///
/// Each error prints as a sentence that names the view or the kernel. The execution space stays usable after any of
/// them, unless its driver says otherwise.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// let too_few = View::from_slice(&space, "x", [3], &[1, 2]);
/// assert!(matches!(too_few, Err(einkorn::Error::Shape { label, .. }) if label == "x"));
/// ```
#[doc(alias = "cudaError_t")]
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel did what would panic in plain Rust. What its written views now hold is unspecified.
    #[error(transparent)]
    Fault(Box<Fault>),

    /// With `EINKORN_CHECK` set, a device and the host disagreed on a launch.
    #[error(transparent)]
    Mismatch(Box<Mismatch>),

    /// The text names no backend.
    #[error("`{name}` is not a backend: use serial, rayon, cuda[:N], hip[:N] or opencl[:N]")]
    UnknownBackend {
        /// The text as it was given.
        name: String,
    },

    /// The backend exists, but not in this build or on this machine.
    #[error("{backend} is not available: {reason}")]
    Unavailable {
        /// The backend, such as `cuda:0`.
        backend: String,
        /// What is missing, and how to get it.
        reason: String,
    },

    /// The space works, but cannot do this.
    #[error("{backend} cannot {request}: {reason}")]
    Unsupported {
        /// The backend, such as `cuda:0`.
        backend: String,
        /// What was asked of it.
        request: String,
        /// Why not, and what to do.
        reason: String,
    },

    /// A device's compiler refused a kernel.
    #[error("{backend} could not compile kernel `{kernel}`: {log}")]
    Compile {
        /// The backend, such as `cuda:0`.
        backend: String,
        /// The kernel's label.
        kernel: String,
        /// The compiler's messages, and what to do.
        log: String,
    },

    /// A view does not fit in its memory space.
    #[error(
        "cannot allocate `{label}` in {memory} memory: {reason}; use smaller extents or drop other views"
    )]
    Allocation {
        /// The view's label.
        label: String,
        /// The memory space, such as `host` or `cuda:0`.
        memory: String,
        /// The size asked for, and the limit that it met.
        reason: String,
    },

    /// Extents, strides or subview bounds do not suit a view.
    #[error("view `{label}`: {reason}")]
    Shape {
        /// The view's label.
        label: String,
        /// What does not fit.
        reason: String,
    },

    /// A view was used where its memory cannot be reached.
    #[error("view `{label}` is in {memory} memory, which {user} cannot reach: copy it there first")]
    Unreachable {
        /// The view's label.
        label: String,
        /// Where the view is.
        memory: String,
        /// The space that tried to use it.
        user: String,
    },

    /// A launch was refused before it ran: a bad policy, or a kernel past a limit of the space.
    #[error("cannot launch kernel `{kernel}`: {reason}")]
    Launch {
        /// The kernel's label.
        kernel: String,
        /// The cause, and what to do.
        reason: String,
    },

    /// A Cholesky factorisation met a pivot that is not positive and finite.
    #[error(
        "matrix `{label}` is not positive definite: pivot {pivot}, counted from 0, is not a positive number"
    )]
    NotPositiveDefinite {
        /// The matrix's label.
        label: String,
        /// The row and column of the first such pivot.
        pivot: usize,
    },

    /// A file could not be read or written, or does not hold what was asked for.
    #[error("{name}: {reason}")]
    File {
        /// The path, or for a stream the view's label.
        name: String,
        /// The system's kind of error, or `InvalidData` for the contents.
        kind: std::io::ErrorKind,
        /// The system's message, or what is wrong with the contents.
        reason: String,
    },

    /// A vendor's library reported a failure.
    #[error("{backend}: {message}")]
    Driver {
        /// The backend, such as `cuda:0`.
        backend: String,
        /// The call that failed and its status.
        message: String,
    },

    /// The ranks disagree on a call, or a message between them is wrong.
    #[error("{reason}")]
    Communication {
        /// What each side did, or what is wrong.
        reason: String,
    },

    /// Another rank has failed.
    #[error("rank {rank}: {message}")]
    Rank {
        /// Its number.
        rank: usize,
        /// What its error said.
        message: String,
    },

    /// Your own code failed, in a closure that einkorn called. See [`Error::foreign`].
    #[error("{message}")]
    #[non_exhaustive]
    Foreign {
        /// What its error said.
        message: String,
    },
}

impl Error {
    /// Another library's error as this one, for `map_err` in the closure of a graph or of `interop`.
    pub fn foreign(error: impl fmt::Display) -> Self {
        Self::Foreign { message: error.to_string() }
    }
}

// `fn main() -> Result<()>` and `unwrap` print this, and their reader wants the sentence.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What stopped a kernel, and where in the source.
///
/// A kernel faults where plain Rust would panic, such as at a subscript that is out of bounds or at a failed `assert!`.
/// The host reports the fault from the launch, and a device from the next call that waits.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// use einkorn::{Error, FaultKind};
///
/// let outcome = space.parallel_reduce("shares", 0..3, Sum, kernel!(|i| 6 / i));
/// let Err(Error::Fault(fault)) = outcome else { panic!("the kernel divides by zero") };
/// assert_eq!(fault.kernel, "shares");
/// assert_eq!(fault.kind, FaultKind::DivisionByZero);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("kernel `{kernel}`: {kind}, at {file}:{line}")]
#[non_exhaustive]
pub struct Fault {
    /// The label of the launch.
    pub kernel: String,
    /// What went wrong.
    pub kind: FaultKind,
    /// The Rust source file.
    pub file: &'static str,
    /// The line in that file.
    pub line: u32,
}

/// [`Error::Shape`] for the view of this label.
#[cold]
pub fn mismatch(label: &str, reason: String) -> Error {
    Error::Shape { label: label.to_owned(), reason }
}

/// [`Error::Fault`] in the launch of this label.
pub fn fault(kernel: &str, kind: FaultKind, file: &'static str, line: u32) -> Error {
    Error::Fault(Box::new(Fault { kernel: kernel.to_owned(), kind, file, line }))
}
