//! The file of tuned values. After its heading, each line has a kernel, a device, a size class and some `name=value`,
//! between tabs.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, PoisonError, RwLock};

use einkorn_files::AtomicFile;

use crate::{DeviceInfo, Error, Result};

const HEADING: &str = "einkorn tuned values 1";
const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Key {
    pub kernel: String,
    pub device: String,
    pub size: u64,
}

fn field(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Key {
    pub fn new(kernel: &str, info: &DeviceInfo, size: usize) -> Self {
        // Two devices of one model share their values.
        let backend = info.backend.split(':').next().unwrap_or_default();
        let device =
            format!("{backend}: {} ({}, {} units)", info.name, info.architecture, info.compute_units);
        let class = (size.max(1) as f64).log2().round().min(62.0);
        Self { kernel: field(kernel), device: field(&device), size: 1 << class as u32 }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Key,
    values: Vec<(String, usize)>,
}

impl Entry {
    pub fn new<'a>(key: Key, values: impl Iterator<Item = (&'a str, usize)>) -> Self {
        Self { key, values: values.map(|(name, value)| (field(name), value)).collect() }
    }

    pub fn value(&self, name: &str) -> Option<usize> {
        self.values.iter().find(|own| own.0 == name).map(|own| own.1)
    }

    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\t');
        let kernel = fields.next()?.to_owned();
        let device = fields.next()?.to_owned();
        let size = fields.next()?.parse().ok().filter(|size: &u64| size.is_power_of_two())?;
        let value = |pair: &str| {
            pair.rsplit_once('=').and_then(|(name, value)| Some((name.to_owned(), value.parse().ok()?)))
        };
        Some(Self { key: Key { kernel, device, size }, values: fields.map(value).collect::<Option<_>>()? })
    }

    fn line(&self) -> String {
        let Key { kernel, device, size } = &self.key;
        let values: String = self.values.iter().map(|(name, value)| format!("\t{name}={value}")).collect();
        format!("{kernel}\t{device}\t{size}{values}\n")
    }
}

/// Where tuned values are kept: `EINKORN_TUNED`, or else `einkorn/tuned-1.tsv` in the user's folder of settings. It is
/// read once, at the first lookup. With `EINKORN_TUNED=off` there is none.
pub fn file() -> Option<PathBuf> {
    let path = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(file) = path("EINKORN_TUNED") {
        return (file.as_os_str() != "off").then_some(file);
    }
    let base = path("XDG_CONFIG_HOME").filter(|base| base.is_absolute());
    let base = base.or_else(|| Some(path("HOME")?.join(".config"))).or_else(|| path("APPDATA"))?;
    // A later format gets another file, so that programs of different releases can share a home.
    Some(base.join("einkorn").join("tuned-1.tsv"))
}

fn read(path: &Path) -> io::Result<Vec<Entry>> {
    let damaged = |reason: String| {
        io::Error::new(
            ErrorKind::InvalidData,
            format!("{reason}. Mend it or remove it, or set EINKORN_TUNED=off"),
        )
    };
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        // A job's user may have no home to look in.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied
            ) =>
        {
            return Ok(Vec::new());
        }
        Err(error) => return Err(error),
    };
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(damaged("tuned values must be in a regular file of 4 MiB at most".to_owned()));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = (1..)
        .zip(text.trim_start_matches('\u{feff}').lines().map(str::trim_end))
        .filter(|(_, line)| !line.is_empty());
    if lines.next().is_some_and(|(_, line)| line != HEADING) {
        return Err(damaged(format!("it does not start with `{HEADING}`")));
    }
    let entry = |(number, line)| {
        Entry::parse(line).ok_or_else(|| {
            damaged(format!(
                "line {number} is not a kernel, a device, a power of two and some `name=value`, between tabs"
            ))
        })
    };
    lines.map(entry).collect()
}

/// What others have stored meanwhile is kept.
fn write(path: &Path, entry: &Entry) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let lock = File::create(path.with_added_extension("lock"))?;
    lock.lock()?;
    let others = read(&path)?.into_iter().filter(|own| own.key != entry.key);
    let lines: String = others.map(|own| own.line()).chain([entry.line()]).collect();
    let mut file = AtomicFile::under_lock(&path)?;
    file.write_all(format!("{HEADING}\n{lines}").as_bytes())?;
    file.as_file().sync_all()?;
    file.commit().map(drop)
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::File { name: path.display().to_string(), kind: error.kind(), reason: error.to_string() }
}

static ENTRIES: LazyLock<Result<RwLock<Vec<Entry>>>> = LazyLock::new(|| {
    file().map_or(Ok(Vec::new()), |path| read(&path).map_err(|error| failure(&path, &error))).map(RwLock::new)
});

/// Visits the entry of a key, or else that of the next size class up or down.
pub(super) fn find(kernel: &str, key: impl FnOnce() -> Key, visit: impl FnOnce(&Entry)) -> Result<()> {
    let entries = ENTRIES.as_ref().map_err(Error::clone)?.read().unwrap_or_else(PoisonError::into_inner);
    if entries.iter().any(|entry| entry.key.kernel == kernel) {
        let key = key();
        let of_size = |size| {
            entries.iter().rfind(|Entry { key: own, .. }| {
                (own.size, &own.kernel, &own.device) == (size, &key.kernel, &key.device)
            })
        };
        [key.size, key.size * 2, key.size / 2].into_iter().find_map(of_size).map(visit);
    }
    Ok(())
}

pub(super) fn insert(entry: Entry) -> Result<()> {
    let entries = ENTRIES.as_ref().map_err(Error::clone)?;
    file().map_or(Ok(()), |path| write(&path, &entry).map_err(|error| failure(&path, &error)))?;
    let mut entries = entries.write().unwrap_or_else(PoisonError::into_inner);
    entries.retain(|own| own.key != entry.key);
    entries.push(entry);
    Ok(())
}
