//! Finds a vendor's library wherever its installers put it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use crate::Library;

/// Where one library may be.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The name for messages, such as `NVRTC`.
    pub title: &'a str,
    /// File names, the most wanted first.
    pub files: &'a [&'a str],
    /// A function that every version has.
    pub symbol: &'static str,
    /// A variable that names the file or its folder. When it is set, nothing else is tried.
    pub variable: Option<&'a str>,
    /// A library whose folder is tried first.
    pub beside: Option<&'a Path>,
    /// Variables that name a toolkit's root.
    pub homes: &'a [&'a str],
    /// The toolkit's usual root.
    pub default_home: &'a str,
    /// The name of a root's folder that holds the toolkit, alone or with a version, as in `core-7.14`.
    pub releases: Option<&'a str>,
    /// Folders under Python's `site-packages`.
    pub wheels: &'a [&'a str],
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

impl Search<'_> {
    /// Loads each copy of the library until `accept` takes one. The error says why each was refused.
    pub fn find<T>(&self, mut accept: impl FnMut(Library) -> Result<T, String>) -> Result<T, String> {
        let environment = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let chosen = self.variable.and_then(|name| Some((name, PathBuf::from(environment(name)?))));
        let candidates = match &chosen {
            Some((_, folder)) if folder.is_dir() => self.files_in([folder.clone()]).collect(),
            Some((_, file)) => vec![file.clone()],
            None => self.candidates(&environment),
        };

        let mut tried = HashSet::new();
        let mut refusals = Vec::new();
        for candidate in candidates {
            match Library::open(&candidate, self.symbol) {
                Ok(library) if !tried.insert(library.fingerprint()) => {}
                Ok(library) => match accept(library) {
                    Ok(accepted) => return Ok(accepted),
                    Err(reason) => refusals.push(reason),
                },
                Err(reason) if chosen.is_none() && is_unknown_name(&candidate, &reason) => {}
                Err(reason) => refusals.push(reason),
            }
        }
        if refusals.is_empty() {
            refusals.push(format!("{} was not found", self.title));
        }
        let reasons = refusals.join("; ");
        Err(match chosen {
            Some((name, path)) => format!("{name} is set to {}, but {reasons}", path.display()),
            None => reasons,
        })
    }

    /// Files that exist, and bare names for the system's loader, in the order to try them.
    fn candidates(&self, environment: Environment<'_>) -> Vec<PathBuf> {
        let path = |name: &str| environment(name).map(PathBuf::from);
        let libraries = |root: PathBuf| {
            let releases = self.releases.map_or_else(Vec::new, |name| releases(&root, name));
            [root].into_iter().chain(releases).flat_map(|root| [root.join("lib64"), root.join("lib")])
        };

        let beside = self.beside.and_then(Path::parent).map(Path::to_owned);
        let homes = self.homes.iter().filter_map(|name| path(name)).flat_map(libraries);

        let prefixes =
            [path("VIRTUAL_ENV"), path("CONDA_PREFIX"), path("HOME").map(|home| home.join(".local"))];
        let prefixes = prefixes.into_iter().flatten().chain(["/usr/local".into(), "/usr".into()]);
        let python_path = environment("PYTHONPATH").unwrap_or_default();
        let wheels = env::split_paths(&python_path)
            // A relative entry would load code from whichever folder the program was started in.
            .filter(|folder| folder.is_absolute())
            .chain(prefixes.flat_map(|prefix| site_packages(&prefix)))
            .flat_map(|site| self.wheels.iter().map(move |wheel| site.join(wheel)));
        let installed =
            path("CONDA_PREFIX").into_iter().chain([self.default_home.into()]).flat_map(libraries);

        self.files_in(beside.into_iter().chain(homes))
            .chain(self.files.iter().map(PathBuf::from))
            .chain(self.files_in(installed.chain(wheels)))
            .collect()
    }

    fn files_in(&self, folders: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
        let files = |folder: PathBuf| self.files.iter().map(move |file| folder.join(file));
        folders.into_iter().flat_map(files).filter(|file| file.is_file())
    }
}

/// Whether the loader found no file for a bare name. Had it found a bad one, or missed one of its
/// dependencies, its message would start with that file.
fn is_unknown_name(candidate: &Path, message: &str) -> bool {
    candidate.components().count() == 1 && message.split(':').next() == candidate.to_str()
}

/// The folder of this name, which links to the chosen release, and then those with a version, the newest first.
fn releases(root: &Path, name: &str) -> Vec<PathBuf> {
    let versioned = |entry: DirEntry| {
        let file = entry.file_name();
        let numbers = file.to_str()?.strip_prefix(name)?.strip_prefix('-')?.split('.');
        let version: Option<Vec<u32>> = numbers.map(|number| number.parse().ok()).collect();
        Some((Reverse(version?), entry.path()))
    };
    let mut found: Vec<_> = root.read_dir().into_iter().flatten().flatten().filter_map(versioned).collect();
    found.sort();
    [root.join(name)].into_iter().chain(found.into_iter().map(|(_, folder)| folder)).collect()
}

/// The package folders of every Python under a prefix.
fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    let entries = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"))
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.path().join(name)))
        .collect();
    folders.sort();
    folders
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn installers_are_tried_in_order() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            "runtime/libx.so.1",
            "toolkit/lib64/libx.so.2",
            "toolkit/lib64/libx.so.1",
            "toolkit/core/lib/libx.so.1",
            "toolkit/core-10.0/lib/libx.so.2",
            "toolkit/core-7.14/lib/libx.so.1",
            "toolkit/core-7.9/lib/libx.so.1",
            "conda/lib/libx.so.2",
            "target/x/lib/libx.so.1",
            "venv/lib/python3.12/site-packages/x/lib/libx.so.2",
            "conda/lib/python3.11/site-packages/x/lib/libx.so.2",
            "home/.local/lib/python3.9/site-packages/x/lib/libx.so.1",
        ]
        .map(|file| root.path().join(file));
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let environment = |name: &str| {
            let folder = match name {
                "X_HOME" => "toolkit",
                "CONDA_PREFIX" => "conda",
                "PYTHONPATH" => "target",
                "VIRTUAL_ENV" => "venv",
                "HOME" => "home",
                _ => return None,
            };
            Some(root.path().join(folder).into())
        };
        let search = Search {
            title: "X",
            files: &["libx.so.2", "libx.so.1"],
            symbol: "x",
            variable: None,
            beside: Some(&root.path().join("runtime/libruntime.so")),
            homes: &["X_UNSET", "X_HOME"],
            default_home: "/nonexistent",
            releases: Some("core"),
            wheels: &["x/lib"],
        };

        let mut expected = files.to_vec();
        expected.splice(7..7, ["libx.so.2".into(), "libx.so.1".into()]);
        assert_eq!(search.candidates(&environment), expected);
    }
}
