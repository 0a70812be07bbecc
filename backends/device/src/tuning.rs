//! Switches that let tests force each path.

use std::path::PathBuf;

use einkorn_core::Layout;

/// Overrides for a queue's own choices. The default overrides nothing.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The layout of a new view, in place of the device's.
    pub layout: Option<Layout>,
    /// Whether scans take two launches even where one would do.
    pub fixed_order_scan: bool,
    /// The most blocks in a launch, so that small ranges loop as huge ones do.
    pub max_blocks: Option<usize>,
    /// The disk cache's directory, in place of the one that the environment names.
    pub cache_dir: Option<PathBuf>,
}
