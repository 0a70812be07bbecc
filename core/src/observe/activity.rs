//! What observers are told.

use std::ffi::CString;
use std::fmt;
use std::time::{Duration, Instant};

/// The kinds of [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A stretch of the user's program, from [`region`](super::region).
    Region,
    /// A `parallel_for`.
    For,
    /// A reduction.
    Reduce,
    /// A scan.
    Scan,
    /// A copy into, out of or between views. It has the label of the target, or else of the source.
    Copy,
    /// A fill of a view.
    Fill,
    /// Memory for a view, or for einkorn's own use in a launch or a copy.
    Allocate,
    /// The release of what an observed `Allocate` got, with the same label, space and bytes.
    Free,
    /// A call of `fence`, or a wait for an event.
    Fence,
    /// A device's compiler at work on a kernel, or the disk cache in its place.
    Compile,
    /// A launch's second run under `EINKORN_CHECK`, and the comparison.
    Check,
    /// Another library's work on a space's queue, from `interop::external`; or a call of MPI, whose space is `mpi`.
    External,
}

impl Kind {
    /// Whether this is a launch.
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::For | Self::Reduce | Self::Scan)
    }
}

/// The name in lower case.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One thing that a thread has asked of einkorn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// Distinct for each activity in the process.
    pub id: u64,
    /// What it is.
    pub kind: Kind,
    /// The label of the launch, the view or the region.
    pub label: String,
    /// The backend, such as `rayon` or `cuda:0`; or the memory, such as `host`; or for a copy both
    /// memories, as in `host to cuda:0`. Empty for a region.
    pub space: String,
    /// Whether the work is a device's, so that the time from `begin` to `end` may only be that of queueing it.
    pub on_device: bool,
    /// The bytes that are copied, filled, allocated, freed or sent.
    pub bytes: u64,
    /// The length of each axis of a launch's policy.
    pub extents: Vec<usize>,
    /// The text that is compiled.
    pub source: Option<String>,
    /// When it began.
    pub start: Instant,
    /// For a `Free`, the id of its `Allocate`.
    pub(super) allocation: u64,
}

impl Activity {
    #[doc(hidden)]
    pub fn new(kind: Kind, label: &str, space: &str) -> Self {
        Self {
            id: 0,
            kind,
            label: label.to_owned(),
            space: space.to_owned(),
            on_device: false,
            bytes: 0,
            extents: Vec::new(),
            source: None,
            start: Instant::now(),
            allocation: 0,
        }
    }

    /// The label for a library in C, some of which refuse an empty one.
    pub(super) fn c_label(&self) -> CString {
        let label = if self.label.is_empty() { "unlabelled" } else { &self.label };
        CString::new(label.replace('\0', "\u{fffd}")).unwrap_or_default()
    }

    #[doc(hidden)]
    #[must_use]
    pub fn moving(self, bytes: usize, on_device: bool) -> Self {
        Self { bytes: bytes as u64, on_device, ..self }
    }
}

/// When a device ran something, by its own clock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceTime {
    /// The device, such as `cuda:0`.
    pub backend: String,
    /// Distinct for each queue in the process.
    pub queue: u64,
    /// When the work started, to within some microseconds of the host's clock.
    pub start: Instant,
    /// How long it took. Waiting for earlier work is not counted.
    pub duration: Duration,
}

impl DeviceTime {
    #[doc(hidden)]
    pub fn new(backend: &str, queue: u64, start: Instant, duration: Duration) -> Self {
        Self { backend: backend.to_owned(), queue, start, duration }
    }
}
