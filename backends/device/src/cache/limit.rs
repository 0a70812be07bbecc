//! Keeps the cache's directory within its size, by deleting the entries that were used longest ago.
//!
//! An entry's time of modification is that of its last use. Processes need no lock: a reader has a whole file or
//! none, and an entry that is deleted too early is only compiled again.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::MAGIC;

const VARIABLE: &str = "EINKORN_CACHE_SIZE";
const DEFAULT_BYTES: u64 = 1 << 30;
/// A process lists the directory again once it has written this fraction of the limit, and a trim frees as much.
const STEP: u64 = 16;
/// Uses this close together count as one, so that most hits write nothing.
const RESOLUTION: Duration = Duration::from_secs(3600);
/// The age of a partial file whose writer must have died.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

/// The limit in bytes.
pub(super) static LIMIT: LazyLock<u64> = LazyLock::new(|| {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else { return DEFAULT_BYTES };
    text.to_str().and_then(parse).unwrap_or_else(|| {
        let _ = writeln!(
            io::stderr(),
            "einkorn: {VARIABLE} is {text:?}, and not a size such as 500M; the limit stays 1G"
        );
        DEFAULT_BYTES
    })
});

fn parse(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "K", "M", "G", "T"].iter().position(|known| known.eq_ignore_ascii_case(unit))?;
    number.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

fn is_older(metadata: &Metadata, age: Duration) -> bool {
    metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Notes a hit.
pub(super) fn used(path: &Path) {
    if path.metadata().is_ok_and(|metadata| is_older(&metadata, RESOLUTION)) {
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// Notes a new entry, and trims the directory if that may be due.
pub(super) fn written(directory: &Path, bytes: u64, limit: u64) {
    /// What this process may still write to each directory before it looks again.
    static ROOM: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());
    let mut rooms = ROOM.lock().unwrap_or_else(PoisonError::into_inner);
    let room = rooms.entry(directory.to_owned()).or_default();
    *room = room
        .checked_sub(bytes)
        .unwrap_or_else(|| limit.saturating_sub(trim(directory, limit)).min(limit / STEP));
}

/// Returns the bytes that are left.
fn trim(directory: &Path, limit: u64) -> u64 {
    let mut entries = Vec::new();
    for file in fs::read_dir(directory).into_iter().flatten().flatten() {
        match own(&file) {
            Some((Kind::Entry, metadata)) => {
                entries.push((metadata.modified().ok(), metadata.len(), file.path()))
            }
            Some((Kind::Partial, metadata)) if is_older(&metadata, ABANDONED) => _ = remove(&file.path()),
            _ => {}
        }
    }
    let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
    if total <= limit {
        return total;
    }
    entries.sort();
    for (_, bytes, path) in entries {
        if total <= limit - limit / STEP {
            break;
        }
        // If another process was first, the room is free all the same.
        if remove(&path).err().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) {
            total -= bytes;
        }
    }
    total
}

enum Kind {
    Entry,
    Partial,
}

/// A regular file with a name that the cache gives. A link is not followed.
fn own(file: &DirEntry) -> Option<(Kind, Metadata)> {
    let name = file.file_name();
    let (hash, extension) = name.to_str()?.split_once('.')?;
    if hash.len() != 16 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let kind = match extension {
        "kernel" => Kind::Entry,
        _ if extension.ends_with(".partial") => Kind::Partial,
        _ => return None,
    };
    file.metadata().ok().filter(Metadata::is_file).map(|metadata| (kind, metadata))
}

/// Deletes a file only if it begins as an entry does, since the directory may hold the user's files too.
fn remove(path: &Path) -> io::Result<()> {
    let mut start = [0; MAGIC.len()];
    File::open(path)?.read_exact(&mut start)?;
    if start == MAGIC { fs::remove_file(path) } else { Err(io::ErrorKind::InvalidData.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes 100 bytes that were last used this many hours ago.
    fn file(directory: &Path, name: &str, start: &[u8], hours: u32) -> PathBuf {
        let path = directory.join(name);
        let mut file = File::create(&path).unwrap();
        file.write_all(&[start, &vec![0; 100 - start.len()]].concat()).unwrap();
        file.set_modified(SystemTime::now() - hours * Duration::from_secs(3600)).unwrap();
        path
    }

    fn entry(directory: &Path, number: u32, hours: u32) -> PathBuf {
        file(directory, &format!("{number:016x}.kernel"), MAGIC, hours)
    }

    #[test]
    fn a_size_is_a_number_and_a_binary_unit() {
        assert_eq!(
            ["0", "12", "3k", "500M", "2G"].map(parse),
            [0, 12, 3 << 10, 500 << 20, 2 << 30].map(Some)
        );
        assert_eq!(["", "G", "-1", "1.5G", "1 G", "1é", "99999999999T"].map(parse), [None; 7]);
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let directory = tempfile::tempdir().unwrap();
        let entries = [3, 9, 5, 2, 7].map(|hours| entry(directory.path(), hours, hours));
        assert_eq!(trim(directory.path(), 500), 500);
        used(&entries[1]);
        assert_eq!(trim(directory.path(), 350), 300);
        assert_eq!(entries.map(|path| path.exists()), [true, true, false, true, false]);
    }

    #[test]
    fn only_the_caches_own_files_are_deleted() {
        let directory = tempfile::tempdir().unwrap();
        let directory = directory.path();
        let folder = directory.join("0000000000000001.kernel");
        fs::create_dir(&folder).unwrap();
        let kept = [
            entry(&folder, 2, 99),
            file(directory, "mine.kernel", MAGIC, 99),
            file(directory, "0000000000000003.cu", MAGIC, 99),
            file(directory, "0000000000000004.kernel", b"the user's", 99),
            file(directory, "0000000000000005.7-0.partial", b"the user's", 99),
            file(directory, "0000000000000006.7-1.partial", MAGIC, 1),
        ];
        let deleted = [entry(directory, 7, 0), file(directory, "0000000000000008.7-2.partial", MAGIC, 25)];
        trim(directory, 0);
        assert_eq!(kept.map(|path| path.exists()), [true; 6]);
        assert_eq!(deleted.map(|path| path.exists()), [false; 2]);
    }

    #[test]
    fn one_writer_never_leaves_more_than_the_limit() {
        let directory = tempfile::tempdir().unwrap();
        for number in 1..=200 {
            entry(directory.path(), number, 200 - number);
            written(directory.path(), 100, 6400);
            let count = fs::read_dir(&directory).unwrap().count() as u32;
            assert!((number.min(60)..=64).contains(&count), "{count} of {number}");
        }
    }

    #[test]
    fn trims_at_the_same_time_delete_no_more_than_one_would() {
        let directory = tempfile::tempdir().unwrap();
        let entries: Vec<_> = (0..300).map(|hours| entry(directory.path(), hours, hours)).collect();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| trim(directory.path(), 1600));
            }
        });
        assert!(entries.iter().enumerate().all(|(age, path)| path.exists() == (age < 15)));
    }
}
