//! The files and the variables that a program's results depend on, as facts for the history to keep.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use einkorn_tune::{History, Values};
use indexmap::{IndexMap, IndexSet};

use crate::fingerprint::{MAX_ENTRIES, Stamp, abridged, checksum, inspect, stamp};
use crate::mentions::{Mentions, name_of, on_path};
use crate::pattern::HOLE;
use crate::report;

/// How the names of facts begin: a program, a file that it only reads, one that it writes without changing it, and one
/// that it changes.
const PROGRAM: &str = "program ";
const INPUT: &str = "input file ";
const TOUCHED: &str = "touched file ";
const OUTPUT: &str = "output file ";

const MAX_FILES: usize = 1024;
/// These differ between jobs of one experiment.
const INCIDENTAL: [&str; 12] = [
    "HOME",
    "HOSTNAME",
    "LSB_JOBID",
    "OLDPWD",
    "PATH",
    "PBS_JOBID",
    "PWD",
    "SLURM_JOBID",
    "SLURM_JOB_ID",
    "TMP",
    "TMPDIR",
    "USER",
];

/// The files of an evaluation as they were before it: each one's stamp, and its checksum if it is new to the run.
pub struct Snapshot(HashMap<PathBuf, (Stamp, Option<String>)>);

/// A file that an evaluation may use, with the kind of its fact and its name there.
type Candidate = (&'static str, String, PathBuf);

pub struct Dependencies {
    /// The problem's lists of files, folders and `$VARIABLES`, which add to those that the command names and take from them.
    depends: Vec<String>,
    ignore: Vec<String>,
    /// A command may name the history or its folder, which is no input.
    history: Option<PathBuf>,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    /// Each one's checksum, and its stamp when that was taken.
    inputs: IndexMap<String, (Stamp, String)>,
    outputs: HashSet<String>,
}

impl Dependencies {
    pub fn new(depends: Vec<String>, ignore: Vec<String>) -> Result<Self> {
        for name in depends.iter().filter(|name| !name.starts_with('$')) {
            ensure!(
                stamp(name.as_ref()).is_some(),
                "`depends` has {name:.200?}, which is neither a file, a folder of up to {MAX_ENTRIES} files, nor a $VARIABLE"
            );
        }
        ensure!(!ignore.contains(&String::new()), "`ignore` has an empty name");
        Ok(Self { depends, ignore, history: None, files: Mutex::default() })
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state now of the files that a history knows. `locate` finds a program.
    pub fn recall(
        &mut self,
        history: &History,
        path: Option<&Path>,
        locate: impl Fn(&str) -> PathBuf,
    ) -> Values {
        self.history = path.and_then(|path| std::path::absolute(path).ok());
        let facts: IndexSet<_> = history.setups().iter().flat_map(Values::iter).map(|own| own.0).collect();
        let mut files = self.files();
        let outputs = facts.iter().filter_map(|fact| fact.strip_prefix(OUTPUT)).map(str::to_owned);
        files.outputs.extend(outputs.filter(|name| !self.depends.contains(name)));
        for fact in facts {
            let input =
                fact.strip_prefix(INPUT).or(fact.strip_prefix(TOUCHED)).map(|name| (name, name.into()));
            let Some((name, path)) =
                input.or_else(|| fact.strip_prefix(PROGRAM).map(|name| (name, locate(name))))
            else {
                continue;
            };
            if self.watches(name) && !files.outputs.contains(name) {
                files.inputs.extend(inspect(&path).map(|state| (fact.to_owned(), state)));
            }
        }
        files.facts()
    }

    fn watches(&self, name: &str) -> bool {
        let path = Path::new(".").join(name);
        let holds = |history: &PathBuf| {
            let own = std::path::absolute(name).unwrap_or_default();
            history.starts_with(&own)
                || History::sidecars(history).contains(&own)
                || report::default_path(history) == own
        };
        !self.ignore.iter().any(|own| path.starts_with(Path::new(".").join(own)))
            && !self.history.as_ref().is_some_and(holds)
    }

    /// The variables that are set, of those that a command or its scripts mention and those that set up threads.
    pub fn environment(&self, program: &Path, words: &[String]) -> String {
        let is_general = |name: &str| {
            name.starts_with("OMP_")
                || name.ends_with("_NUM_THREADS")
                || ["EINKORN_BACKEND", "LD_PRELOAD"].contains(&name)
        };
        let mentions = Mentions::of(program, words, |name| self.watches(name));
        let mentioned =
            mentions.variables.iter().map(String::as_str).filter(|name| !INCIDENTAL.contains(name));
        let named: HashSet<_> =
            mentioned.chain(self.depends.iter().filter_map(|own| own.strip_prefix('$'))).collect();
        let pairs = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.to_str().filter(|name| is_general(name) || named.contains(name))?;
            let text = value.to_string_lossy();
            // Histories are shared, and a variable may hold a secret.
            let is_plain = is_general(name) || text.parse::<u32>().is_ok();
            let shown = if is_plain { abridged(&text) } else { checksum(&text) };
            (!self.ignore.contains(&format!("${name}"))).then(|| format!("{name}={shown}"))
        });
        format!("{{{}}}", Vec::from_iter(pairs.collect::<BTreeSet<_>>()).join(", "))
    }

    /// What a command mentions now. The words in an output name no inputs.
    fn mentions(&self, program: &Path, words: &[String], is_written: impl Fn(&str) -> bool) -> Mentions {
        let outputs = self.files().outputs.clone();
        let searched = |name: &str| self.watches(name) && !outputs.contains(name) && !is_written(name);
        Mentions::of(program, words, searched)
    }

    fn candidates(&self, program: &Path, words: &[String], mentions: &Mentions) -> Vec<Candidate> {
        let mut names: IndexSet<_> = self.depends.iter().chain(&mentions.paths).collect();
        for (pattern, members) in &mentions.families {
            if !self.files().outputs.contains(&family(pattern)) {
                // Wildcards are an input as a whole too, since one more file that fits them is a change.
                let is_whole = !pattern.contains(HOLE) && members.iter().all(|name| self.watches(name));
                names.extend(is_whole.then_some(pattern).into_iter().chain(members));
            }
        }
        names.shift_remove(&name_of(program));
        let inputs = names.into_iter().map(|name| (INPUT, name.clone(), name.into()));
        let others =
            mentions.programs.iter().filter_map(|name| Some((PROGRAM, name.clone(), on_path(name)?)));
        let all = [(PROGRAM, words[0].clone(), program.to_owned())].into_iter().chain(others).chain(inputs);
        all.filter(|own| self.watches(&own.1)).collect()
    }

    /// Before an evaluation with these words.
    pub fn snapshot(&self, program: &Path, words: &[String]) -> Snapshot {
        let candidates = self.candidates(program, words, &self.mentions(program, words, |_| false));
        let files = self.files();
        let state = |(kind, name, path): Candidate| {
            let is_new = files.fact(kind, &name).is_none() && !files.outputs.contains(&name);
            let state = match is_new && files.inputs.len() < MAX_FILES {
                true => inspect(&path).map(|(stamp, checksum)| (stamp, Some(checksum)))?,
                false => (stamp(&path)?, None),
            };
            Some((path, state))
        };
        Snapshot(candidates.into_iter().filter_map(state).collect())
    }

    /// After it: its facts, or the name of an input that has changed since earlier evaluations.
    pub fn compare(
        &self,
        program: &Path,
        words: &[String],
        Snapshot(before): Snapshot,
        succeeded: bool,
    ) -> Result<Values, String> {
        let is_written = |path: &Path| match before.get(path) {
            Some((earlier, checksum)) if Some(*earlier) != stamp(path) => {
                checksum.is_some() && *checksum != inspect(path).map(|state| state.1)
            }
            earlier => earlier.is_none(),
        };
        let mentions =
            self.mentions(program, words, |name| on_path(name).is_none() && is_written(name.as_ref()));
        // If it writes `out_1`, then `out_2` is what an earlier evaluation left.
        let is_fresh = |name: &String| {
            let earlier = before.get(Path::new(name)).map(|state| state.0);
            !mentions.paths.contains(name) && self.watches(name) && earlier != stamp(name.as_ref())
        };
        let is_input = |name: &String| self.files().fact(INPUT, name).is_some();
        let written = mentions.families.iter().filter(|(pattern, members)| {
            !is_input(pattern) && members.iter().any(|name| is_fresh(name) && !is_input(name))
        });
        let mut outputs: Vec<_> = written.map(|(pattern, _)| family(pattern)).collect();
        self.files().outputs.extend(outputs.iter().cloned());

        let candidates = self.candidates(program, words, &mentions);
        let mut files = self.files();
        for (kind, name, path) in candidates {
            let Some(now) = stamp(&path) else { continue };
            if let Some(fact) = files.fact(kind, &name) {
                let known = &mut files.inputs[&fact];
                if known.0 == now {
                    continue;
                }
                match inspect(&path).filter(|state| state.1 == known.1) {
                    Some(state) => *known = state,
                    // It was an output, which had come out the same until now.
                    None if fact.starts_with(TOUCHED) => {
                        files.inputs.shift_remove(&fact);
                        outputs.push(name);
                    }
                    None => return Err(name),
                }
            } else if kind == INPUT && (files.outputs.contains(&name) || is_written(&path)) {
                outputs.push(name);
            } else if let Some((earlier, Some(checksum))) = before.get(&path) {
                // A failure may have come before the writing of an output.
                if files.inputs.len() < MAX_FILES && (succeeded || kind == PROGRAM) {
                    let kind = if kind == INPUT && *earlier != now { TOUCHED } else { kind };
                    files.inputs.insert(format!("{kind}{name}"), (*earlier, checksum.clone()));
                }
            }
        }
        let mut facts = files.facts();
        facts.extend(outputs.iter().map(|name| (format!("{OUTPUT}{name}"), "written")));
        files.outputs.extend(outputs);
        Ok(facts)
    }
}

/// The name, among the outputs, of all files that fit a pattern.
fn family(pattern: &str) -> String {
    format!("like {pattern}")
}

impl Files {
    /// The name of the fact that has this file's checksum.
    fn fact(&self, kind: &str, name: &str) -> Option<String> {
        [kind, TOUCHED]
            .map(|kind| format!("{kind}{name}"))
            .into_iter()
            .find(|fact| self.inputs.contains_key(fact))
    }

    fn facts(&self) -> Values {
        self.inputs.iter().map(|(fact, (_, checksum))| (fact, checksum.as_str())).collect()
    }
}
