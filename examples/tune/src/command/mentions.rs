//! The files, programs and variables that a command reaches: each word is looked for in each folder that a word
//! names, and each script that is found adds its own words.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use crate::pattern::{HOLE, expand};
use crate::words::{Words, tokens};

/// The bytes of a text that is searched.
const MAX_TEXT: u64 = 1 << 18;
const MAX_TEXTS: usize = 1024;
const MAX_FOLDERS: usize = 64;
/// The endings of scripts and sources.
const CODE: &str = "sh bash zsh py R jl pl pm rb js lua m tcl awk mk c cc cpp cxx cu h hpp cuh f f90 F90";
/// The endings of texts for people, which name files that no program reads.
const PROSE: &str = "md rst tex html log";

#[derive(Default)]
pub struct Mentions {
    /// Files and folders that are named in full.
    pub paths: IndexSet<String>,
    /// The files that fit each pattern.
    pub families: IndexMap<String, Vec<String>>,
    /// Those on the `PATH`.
    pub programs: IndexSet<String>,
    pub variables: IndexSet<String>,
}

#[derive(Default)]
struct Search {
    words: Words,
    /// By their canonical paths, since links may lead in circles.
    folders: IndexMap<PathBuf, PathBuf>,
    texts: HashSet<PathBuf>,
    found: Mentions,
}

impl Mentions {
    /// `program` is the file of the first word. Only the texts that are `searched` add their words.
    pub fn of(program: &Path, command: &[String], searched: impl Fn(&str) -> bool) -> Self {
        let mut search = Search::default();
        // `python folder` runs this.
        search.words.names.insert("__main__.py".to_owned());
        search.words.read_line(&command.join(" "));
        command.iter().for_each(|word| search.words.read_script(word));
        // A script's words are too many to take a whole folder, or a tool of the system, for an input.
        let arguments = command[1..].iter().flat_map(|word| [word.as_str()].into_iter().chain(tokens(word)));
        // A Python package counts by the modules that are imported.
        let is_whole = |path: &&Path| path.exists() && !is_common(path) && !path.join("__main__.py").exists();
        let arguments = arguments.map(Path::new).filter(is_whole);
        search.found.paths.extend(arguments.map(name_of));
        search.found.programs.extend(command[1..].iter().filter(|word| on_path(word).is_some()).cloned());
        let libraries = std::env::var_os("PYTHONPATH").unwrap_or_default();
        std::env::split_paths(&libraries).for_each(|folder| search.enter(&folder));
        search.read(program);

        let mut tried = HashSet::new();
        loop {
            let known = (search.texts.len(), search.folders.len());
            search.look_up(&mut tried);
            search.expand_patterns();
            let files = search.found.paths.iter().chain(search.found.families.values().flatten());
            let files = files.filter(|name| searched(name)).map(PathBuf::from);
            let programs = search.found.programs.iter().filter(|name| searched(name));
            let programs = programs.filter_map(|name| on_path(name));
            Vec::from_iter(files.chain(programs)).iter().for_each(|path| search.read(path));
            if known == (search.texts.len(), search.folders.len()) {
                return Self { variables: search.words.variables, ..search.found };
            }
        }
    }
}

impl Search {
    /// `tried` has the numbers of the folders and the names that were put together before.
    fn look_up(&mut self, tried: &mut HashSet<(usize, usize)>) {
        let mut entered = Vec::new();
        for (place, folder) in self.places().iter().enumerate() {
            for (_, name) in self.words.names.iter().enumerate().filter(|own| tried.insert((place, own.0))) {
                let path = folder.join(name);
                if path.is_file() {
                    self.found.paths.insert(name_of(&path));
                } else if path.is_dir() {
                    entered.push(path);
                } else if place == 0 && on_path(name).is_some_and(|file| !is_system(&file)) {
                    self.found.programs.insert(name.clone());
                }
            }
        }
        entered.iter().for_each(|folder| self.enter(folder));
    }

    /// The current folder, and then those that words name.
    fn places(&self) -> Vec<PathBuf> {
        [PathBuf::new()].into_iter().chain(self.folders.values().cloned()).collect()
    }

    fn expand_patterns(&mut self) {
        let folders = self.places();
        let names = &self.words.names;
        let mut entered = Vec::new();
        for (place, folder) in folders.iter().enumerate() {
            let is_number = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite);
            let fills = |text: &str| names.contains(text) || is_number(text);
            let applies = |own: &&(String, bool)| place > 0 || !own.1 || folders.len() == 1;
            for (pattern, _) in self.words.patterns.iter().filter(applies) {
                let pattern = folder.join(pattern);
                let (files, others) =
                    expand(&pattern, &fills).into_iter().partition::<Vec<_>, _>(|own| own.is_file());
                entered.extend(others.into_iter().filter(|_| name_of(&pattern).contains(HOLE)));
                if !files.is_empty() {
                    self.found
                        .families
                        .insert(name_of(&pattern), files.iter().map(|own| name_of(own)).collect());
                }
            }
        }
        entered.iter().for_each(|folder| self.enter(folder));
    }

    fn enter(&mut self, folder: &Path) {
        let is_own = |own: &PathBuf| !is_common(own) && !is_system(own) && self.folders.len() < MAX_FOLDERS;
        if let Some(canonical) = folder.canonicalize().ok().filter(is_own) {
            self.folders.entry(canonical).or_insert_with(|| folder.to_owned());
        }
    }

    /// Adds the words of a file, if it is a text of the user's.
    fn read(&mut self, path: &Path) {
        let has_ending =
            |list: &str| path.extension().is_some_and(|own| list.split(' ').any(|end| own == end));
        let is_small = path.metadata().is_ok_and(|own| own.is_file() && (1..=MAX_TEXT).contains(&own.len()));
        let is_wanted = is_small && !has_ending(PROSE) && !is_system(path) && self.texts.len() < MAX_TEXTS;
        if !is_wanted || !path.canonicalize().is_ok_and(|own| self.texts.insert(own)) {
            return;
        }
        let Ok(text) = std::fs::read_to_string(path) else { return };
        if text.starts_with("#!") || has_ending(CODE) || name_of(path).to_lowercase().ends_with("makefile") {
            self.words.read_script(&text);
        } else {
            // Such as a simulation's input, which names its data.
            let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            let names = lines
                .flat_map(tokens)
                .filter(|word| word.contains(['.', '/']) && word.parse::<f64>().is_err());
            self.words.names.extend(names.map(str::to_owned));
        }
        let folder = path.parent().unwrap_or(path);
        if let Some(canonical) = folder.canonicalize().ok().filter(|own| Some(own) != current().as_ref()) {
            self.folders.entry(canonical).or_insert_with(|| folder.to_owned());
        }
    }
}

/// The same for `a`, `./a` and `b/../a`.
pub fn name_of(path: &Path) -> String {
    let mut name = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if name.file_name().is_some() && !name.is_symlink() => _ = name.pop(),
            _ => name.push(part),
        }
    }
    name.to_string_lossy().into_owned()
}

/// The file of a program with a bare name.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").filter(|_| !name.contains(std::path::is_separator))?;
    std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|file| file.is_file())
}

fn current() -> Option<PathBuf> {
    Path::new(".").canonicalize().ok()
}

fn is_system(path: &Path) -> bool {
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/dev", "/proc", "/sys"]
        .iter()
        .any(|own| path.starts_with(own))
        && !path.starts_with("/dev/shm")
}

/// Whether it is a folder that holds more than this program's work.
fn is_common(path: &Path) -> bool {
    let Ok(folder) = path.canonicalize() else { return false };
    let shared =
        [".", "/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into_iter().chain([std::env::temp_dir()]);
    shared.filter_map(|own| own.canonicalize().ok()).any(|own| own.starts_with(&folder))
}
