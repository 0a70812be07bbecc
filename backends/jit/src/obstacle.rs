//! Why a kernel cannot be vectorised.

use std::fmt;

use einkorn_core::internal::CORE_SOURCE;

/// What keeps a kernel scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// The Rust source file.
    pub file: &'static str,
    /// The line in that file.
    pub line: u32,
    /// What the kernel does there.
    pub reason: &'static str,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at {}:{}, {}", self.file, self.line, self.reason)
    }
}

impl Obstacle {
    /// The library's own source is no help to a user, so the call that leads there stands for it.
    pub(crate) fn or_at_call(self, file: &'static str, line: u32) -> Self {
        // The views' folder is beside the core's, in a checkout and among packages alike.
        let (before, after) = CORE_SOURCE.rsplit_once("core").unwrap_or_default();
        let folders = ["core", "views"].map(|name| [before, name, after.trim_end_matches("lib.rs")].concat());
        let is_built_in = folders.iter().any(|folder| self.file.starts_with(folder));
        if is_built_in { Self { file, line, ..self } } else { self }
    }
}
