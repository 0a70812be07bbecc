//! `EINKORN_DUMP`: each kernel's IR, and its source in every dialect, with what the vendors' compilers make of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};

use einkorn_core::internal::Launch;
use einkorn_core::{DeviceInfo, Error, Result};
use einkorn_device::{Dialect, Source, Specialisation, fingerprint};
use einkorn_files::write_whole;

/// The most characters of a label that go into a file's name.
const NAME_LENGTH: usize = 48;

/// False once it is known that the variable is not set.
static WANTED: AtomicBool = AtomicBool::new(true);

#[inline(always)]
pub fn is_wanted() -> bool {
    WANTED.load(Relaxed)
}

/// Writes the launch's kernel, unless this process already has. `dialect` is the device's own.
#[cold]
pub fn launch((info, dialect): (&DeviceInfo, Option<Dialect>), launch: &Launch<'_>) -> Result<()> {
    static DIRECTORY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        std::env::var_os("EINKORN_DUMP").filter(|value| !value.is_empty()).map(PathBuf::from)
    });
    static WRITTEN: LazyLock<Mutex<HashSet<Specialisation>>> = LazyLock::new(Mutex::default);

    let Some(directory) = &*DIRECTORY else {
        WANTED.store(false, Relaxed);
        return Ok(());
    };
    let specialisation = Specialisation::of(launch, info, dialect);
    let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
    if !written.contains(&specialisation) {
        write(directory, (info, dialect), launch, &specialisation)?;
        written.insert(specialisation);
    }
    Ok(())
}

fn write(
    directory: &Path,
    (info, own): (&DeviceInfo, Option<Dialect>),
    launch: &Launch<'_>,
    specialisation: &Specialisation,
) -> Result<()> {
    let sources = specialisation.sources(launch, info, own);
    let function = &launch.program.functions[launch.program.body];
    // The hash keeps apart the kernels that share a label, and is the same in each run.
    let hash = fingerprint(format!("{sources:?}{}{}", function.file, function.line).as_bytes());
    let title = comment(&format!("Kernel {:?}, from {}:{}.", launch.label, function.file, function.line));
    let sources = sources.into_iter().map(|(dialect, extension, text)| match text {
        Ok(text) => {
            let mut source = Source::new(launch.label, &text);
            source.fuse = launch.program.fuse;
            (extension, format!("{}\n{text}", comment(&resources(dialect, info, &source))))
        }
        Err(reason) => (extension, comment(&format!("A device cannot run it: {reason}."))),
    });
    sources.chain([("ir", specialisation.listing(launch, info, own))]).try_for_each(|(extension, text)| {
        let path = directory.join(format!("{}-{:012x}.{extension}", file_name(launch.label), hash >> 16));
        write_whole(&path, format!("{title}{text}").as_bytes()).map_err(|error| Error::Launch {
            kernel: launch.label.to_owned(),
            reason: format!("cannot write {}: {error}; change or unset EINKORN_DUMP", path.display()),
        })
    })
}

/// What the kernel needs of this device, or else of the vendor's usual one.
fn resources(dialect: Dialect, info: &DeviceInfo, source: &Source<'_>) -> String {
    let architecture =
        |prefix, usual| if info.architecture.starts_with(prefix) { &info.architecture[..] } else { usual };
    let (architecture, found) = match dialect {
        Dialect::Hip => {
            (architecture("gfx", "gfx90a"), einkorn_hip::resources as fn(&Source<'_>, &str) -> Result<_>)
        }
        #[cfg(feature = "cuda")]
        Dialect::Cuda => (architecture("sm_", "sm_90"), einkorn_cuda::resources as _),
        #[cfg(not(feature = "cuda"))]
        Dialect::Cuda => return "Resources are not known without einkorn's `cuda` feature.".to_owned(),
        _ => return "OpenCL has no common way to report resources.".to_owned(),
    };
    match found(source, architecture) {
        Ok(resources) => format!("On {architecture}: {resources}."),
        Err(error) => format!("Resources are not known: {error}."),
    }
}

/// Any text as C comments. A line that ended in a backslash, or in its trigraph, would swallow the next.
fn comment(text: &str) -> String {
    let line = |line: &str| {
        let stop = if line.trim_end().ends_with(['\\', '/']) { "." } else { "" };
        format!("// {}{stop}\n", line.replace(char::is_control, " "))
    };
    text.lines().map(line).collect()
}

/// A name that is harmless on any file system, and in a shell.
fn file_name(label: &str) -> String {
    let kept = |c: char| if c.is_alphanumeric() { c } else { '_' };
    if label.is_empty() { "kernel".to_owned() } else { label.chars().take(NAME_LENGTH).map(kept).collect() }
}
