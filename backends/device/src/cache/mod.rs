//! Compiled kernels on disk, shared between runs and between processes.
//!
//! An entry of format 1 is the magic, the key's length, the key, the image, and a checksum of all that.
//! Both numbers are little-endian `u64`s. The cache only ever saves time, so its failures are not errors.

mod limit;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use einkorn_core::Result;
use einkorn_core::observe::internal::watch;
use einkorn_core::observe::{Activity, Kind};
use einkorn_files::write_whole;

use crate::{Driver, Handle, Source};

const MAGIC: &[u8] = b"einkorn kernel 1\n";

/// A directory of compiled kernels, or none.
pub(crate) struct DiskCache {
    directory: Option<PathBuf>,
}

impl DiskCache {
    /// Without a directory, uses the one that the environment names.
    pub(crate) fn new(directory: Option<PathBuf>) -> Self {
        Self { directory: directory.or_else(|| default_directory(|name| std::env::var_os(name))) }
    }

    /// Loads the source's kernels, and compiles it only if there is no sound entry.
    pub(crate) fn load(
        &self,
        driver: &dyn Driver,
        source: &Source<'_>,
        kernels: &[&str],
    ) -> Result<Vec<Handle>> {
        let describe = || {
            let mut activity = Activity::new(Kind::Compile, source.label, &driver.info().backend);
            activity.source = Some(source.text.to_owned());
            activity
        };
        watch(describe, || self.find_or_compile(driver, source, kernels))
    }

    fn find_or_compile(
        &self,
        driver: &dyn Driver,
        source: &Source<'_>,
        kernels: &[&str],
    ) -> Result<Vec<Handle>> {
        let compiler = driver.compiler();
        let key = format!("{}:{compiler}\nfuse={}\n{}", compiler.len(), source.fuse, source.text);
        let name = format!("{:016x}.kernel", fingerprint(key.as_bytes()));
        let path =
            self.directory.as_ref().filter(|_| !compiler.is_empty()).map(|directory| directory.join(name));

        let entry = path.as_ref().filter(|path| path.is_file()).and_then(|path| fs::read(path).ok());
        if let Some(image) = entry.as_ref().and_then(|entry| decode(entry, key.as_bytes()))
            // SAFETY: the checksum shows that the image is whole, and the key that this compiler made it.
            && let Ok(handles) = unsafe { driver.load(image, kernels) }
        {
            path.iter().for_each(|path| limit::used(path));
            return Ok(handles);
        }
        let image = driver.compile(source)?;
        // SAFETY: the image comes straight from the compiler.
        let handles = unsafe { driver.load(&image, kernels) }?;
        if let Some(path) = path {
            store(&path, &encode(key.as_bytes(), &image));
        }
        Ok(handles)
    }
}

fn store(path: &Path, entry: &[u8]) {
    let bytes = entry.len() as u64;
    // An entry above the limit would push out all others, and then go itself.
    if bytes <= *limit::LIMIT
        && write_whole(path, entry).is_ok()
        && let Some(directory) = path.parent()
    {
        limit::written(directory, bytes, *limit::LIMIT);
    }
}

fn default_directory(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let path = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(directory) = path("EINKORN_CACHE_DIR") {
        return (directory.as_os_str() != "off").then_some(directory);
    }
    let base = path("XDG_CACHE_HOME").filter(|base| base.is_absolute());
    let base = base.or_else(|| Some(path("HOME")?.join(".cache"))).or_else(|| path("LOCALAPPDATA"))?;
    Some(base.join("einkorn").join("kernels"))
}

fn encode(key: &[u8], image: &[u8]) -> Vec<u8> {
    let mut entry = [MAGIC, &(key.len() as u64).to_le_bytes(), key, image].concat();
    entry.extend(fingerprint(&entry).to_le_bytes());
    entry
}

/// The image, if the entry is whole and has this key.
fn decode<'a>(entry: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let (contents, checksum) = entry.split_last_chunk()?;
    let keyed = contents.strip_prefix(MAGIC)?.strip_prefix(&(key.len() as u64).to_le_bytes())?;
    keyed.strip_prefix(key).filter(|_| fingerprint(contents) == u64::from_le_bytes(*checksum))
}

/// The 64-bit FNV-1a hash. Unlike the standard library's, it is the same in every build.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_names_the_directory() {
        let directory = |set: &[(&str, &str)]| {
            default_directory(|name| set.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into()))
        };
        let (home, xdg) = (("HOME", "/h"), ("XDG_CACHE_HOME", "/x"));
        assert_eq!(directory(&[]), None);
        assert_eq!(directory(&[home]), Some("/h/.cache/einkorn/kernels".into()));
        assert_eq!(directory(&[home, xdg]), Some("/x/einkorn/kernels".into()));
        assert_eq!(directory(&[home, ("XDG_CACHE_HOME", "x")]), directory(&[home]));
        assert_eq!(directory(&[home, ("EINKORN_CACHE_DIR", "")]), directory(&[home]));
        assert_eq!(directory(&[home, xdg, ("EINKORN_CACHE_DIR", "here")]), Some("here".into()));
        assert_eq!(directory(&[home, xdg, ("EINKORN_CACHE_DIR", "off")]), None);
    }

    #[test]
    fn an_entry_of_format_1_is_still_read_and_written() {
        let sample = include_bytes!("../../tests/format-1.kernel");
        let key = b"4:mock\nfuse=false\nsource";
        assert_eq!(decode(sample, key), Some(&b"image"[..]));
        assert_eq!(encode(key, b"image"), sample);
    }

    #[test]
    fn no_cut_or_flipped_bit_goes_unnoticed() {
        let entry = encode(b"key", b"image");
        assert_eq!(decode(&entry, b"ke"), None);
        assert_eq!(decode(&entry, b"kez"), None);
        for at in 0..entry.len() {
            assert_eq!(decode(&entry[..at], b"key"), None);
            for bit in 0..8 {
                let mut damaged = entry.clone();
                damaged[at] ^= 1 << bit;
                assert_eq!(decode(&damaged, b"key"), None);
            }
        }
    }
}
