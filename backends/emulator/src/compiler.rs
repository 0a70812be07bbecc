//! Compiles kernels with g++, into a cache of shared libraries.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Vendor;
use crate::settings::{Lanes, MAX_THREADS, SETTINGS};
use crate::unit::{batch, entries};

const HEADER: &str = concat!(
    include_str!("../include/sanitizer.h"),
    include_str!("../include/device.h"),
    include_str!("../include/math.h")
);

const FLAGS: &[&str] = &[
    "-std=c++17",
    "-w",
    "-pipe",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-exceptions",
    "-fno-asynchronous-unwind-tables",
    "-fno-threadsafe-statics",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-finite-loops",
    "-fno-zero-initialized-in-bss",
    "-fstack-clash-protection",
    "-ftrivial-auto-var-init=pattern",
    "-fsanitize=alignment,bounds,signed-integer-overflow,integer-divide-by-zero,shift-exponent",
    "-fsanitize=float-cast-overflow,unreachable,return",
    "-fno-sanitize-recover=all",
    "-nostdlib",
    "-Wl,--no-undefined",
];

/// What decides a unit's code besides its text.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Options {
    /// Whose dialect it is.
    pub vendor: Vendor,
    /// The value of `EK_WAVE`.
    pub wave: u32,
    /// Whether to fuse multiplies and adds, where the host can.
    pub fuse: bool,
}

impl Options {
    fn flags(self) -> Vec<String> {
        let mut flags: Vec<_> = FLAGS.iter().map(|&flag| flag.to_owned()).collect();
        flags.push(format!("-DEK_WAVE={}", self.wave));
        if self.vendor == Vendor::Hip {
            flags.push("-DEK_EMULATOR_HIP".to_owned());
        }
        let arithmetic: &[&str] = match self.fuse {
            true => &["-O2", "-march=native", "-ffp-contract=fast"],
            false => &["-O1", "-ffp-contract=off"],
        };
        flags.extend(arithmetic.iter().map(|&flag| flag.to_owned()));
        if SETTINGS.lanes == Lanes::Sanitized {
            flags.extend(["-fsanitize=thread", "-g1"].map(str::to_owned));
        }
        flags
    }

    /// Names a unit's file in the cache, and its symbols.
    pub(crate) fn key(self, text: &str) -> String {
        let mut hasher = DefaultHasher::new();
        (HEADER, self.flags(), text).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

/// The symbol of a kernel's description.
pub fn symbol(key: &str, kernel: &str) -> String {
    format!("ek_emulator_{kernel}_{key}")
}

/// The library that holds a unit, which is compiled if the cache lacks it. An error is g++'s log.
pub fn library(options: Options, text: &str) -> Result<PathBuf, String> {
    let cache = SETTINGS.cache.as_deref().ok_or("set EINKORN_SHIM_CACHE to a folder for compiled kernels")?;
    precompile(cache, options, &[text])?;
    Ok(file(cache, &options.key(text)))
}

/// Compiles the units that the cache lacks into one library, which gets a name for each of them.
pub fn precompile(cache: &Path, options: Options, texts: &[&str]) -> Result<(), String> {
    let mut units: Vec<_> = texts.iter().map(|&text| (options.key(text), text)).collect();
    units.retain(|(key, _)| !file(cache, key).exists());
    units.sort();
    units.dedup();
    if units.is_empty() {
        return Ok(());
    }

    let described: Vec<_> = units.iter().map(|(key, text)| (key.as_str(), describe(key, text))).collect();
    let source = HEADER.to_owned() + &batch(described.iter().map(|(key, text)| (*key, text.as_str())));
    let in_cache = |error: io::Error| format!("cannot write to {}: {error}", cache.display());
    let work = fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache)).map_err(in_cache)?;
    fs::write(work.path().join("batch.cc"), source).map_err(in_cache)?;
    let output = Command::new("g++")
        .args(options.flags())
        .args(["batch.cc", "-o", "batch.so", "-lm", "-lc", "-lgcc"])
        .args((SETTINGS.lanes == Lanes::Sanitized).then_some("-ltsan"))
        .env_remove("LD_PRELOAD")
        .current_dir(work.path())
        .output()
        .map_err(|error| format!("cannot run g++: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    units.iter().try_for_each(|(key, _)| {
        match fs::hard_link(work.path().join("batch.so"), file(cache, key)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(in_cache(error)),
            _ => Ok(()),
        }
    })
}

fn file(cache: &Path, key: &str) -> PathBuf {
    cache.join(format!("{key}.so"))
}

/// The text, followed by a description of each kernel for the launcher.
fn describe(key: &str, text: &str) -> String {
    entries(text).into_iter().fold(text.to_owned(), |text, entry| {
        let max_threads = entry.max_threads.unwrap_or_else(|| MAX_THREADS.to_string());
        text + &format!("\nEK_EMULATOR_ENTRY({}, {}, {max_threads})", symbol(key, entry.name), entry.name)
    })
}
