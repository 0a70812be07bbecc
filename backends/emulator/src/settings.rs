//! The emulated machine, as the environment describes it.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use crate::Vendor;

/// The most threads in a block.
pub const MAX_THREADS: u32 = 1024;
pub const MULTIPROCESSORS: usize = 2;

/// What lanes run on.
#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    Fibers,
    Threads,
    /// Fibers, under ThreadSanitizer.
    Sanitized,
}

pub struct Settings {
    pub devices: usize,
    /// Bytes on each device.
    pub memory: usize,
    hip_wave: u32,
    architecture: Option<String>,
    /// The major version of the CUDA driver.
    pub version: i32,
    /// What initialisation returns.
    pub start_status: u32,
    pub lanes: Lanes,
    /// Whether an event may be recorded twice, or waited for before that. cudarc does both, and einkorn neither.
    pub reusable_events: bool,
    pub seed: u64,
    pub timeout: Duration,
    pub cache: Option<PathBuf>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    devices: read("EINKORN_SHIM_DEVICES").unwrap_or(1),
    memory: read("EINKORN_SHIM_MEMORY").unwrap_or(2 << 30),
    hip_wave: choose("EINKORN_SHIM_WAVE", &[("64", 64), ("32", 32)]),
    architecture: read("EINKORN_SHIM_ARCHITECTURE"),
    version: read("EINKORN_SHIM_VERSION").unwrap_or(13),
    start_status: read("EINKORN_SHIM_START_STATUS").unwrap_or(0),
    lanes: choose(
        "EINKORN_SHIM_LANES",
        &[("fibers", Lanes::Fibers), ("threads", Lanes::Threads), ("sanitized", Lanes::Sanitized)],
    ),
    reusable_events: choose("EINKORN_SHIM_EVENTS", &[("once", false), ("reusable", true)]),
    seed: read("EINKORN_SHIM_SEED").unwrap_or(0),
    timeout: Duration::from_secs(read("EINKORN_SHIM_TIMEOUT").unwrap_or(300)),
    cache: read("EINKORN_SHIM_CACHE"),
});

impl Settings {
    pub fn wave(&self, vendor: Vendor) -> u32 {
        match vendor {
            Vendor::Cuda => 32,
            Vendor::Hip => self.hip_wave,
        }
    }

    pub fn architecture(&self, vendor: Vendor) -> &str {
        self.architecture.as_deref().unwrap_or(match (vendor, self.hip_wave) {
            (Vendor::Cuda, _) => "sm_90",
            (Vendor::Hip, 64) => "gfx90a",
            (Vendor::Hip, _) => "gfx1100",
        })
    }
}

fn read<T: FromStr>(name: &str) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| refuse(name, &text, "a whole number")))
}

/// The first choice is the default.
fn choose<T: Copy>(name: &str, choices: &[(&str, T)]) -> T {
    let Some(text) = read::<String>(name) else { return choices[0].1 };
    let words = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(" or ");
    choices.iter().find(|choice| choice.0 == text).unwrap_or_else(|| refuse(name, &text, &words())).1
}

/// A test that ran on another machine than it asked for would prove nothing.
pub fn refuse(name: &str, text: &str, wanted: &str) -> ! {
    eprintln!("einkorn-emulator: {name} is `{text}`, and must be {wanted}");
    std::process::exit(2)
}
