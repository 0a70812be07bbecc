//! The files that say what a potential was fitted on top of.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::script::Script;
use crate::error::require;
use crate::text::Line;
use crate::{Potential, Result, Text, Zbl};

/// Those of LAMMPS' own include files, and of FitSNAP's.
const EXTENSIONS: [&str; 2] = ["snap", "mod"];
/// Those of whole input scripts, whose names may also begin with `in.`.
const SCRIPT_EXTENSIONS: [&str; 3] = ["in", "lmp", "lammps"];
const MAX_INCLUDE_BYTES: u64 = 1 << 20;

impl Zbl {
    /// The term that belongs to the potential whose files have this [stem](Potential::locate), if it has one.
    ///
    /// It is in the include file `STEM.snap` or `STEM.mod`, or in FitSNAP's comment in `STEM.snapparam`. Without those, it
    /// is in any include file or input script beside them that names `STEM.snapcoeff`. A link to a potential, or a copy of an
    /// installed one, has the term of its original.
    ///
    /// # Errors
    /// If these files disagree, or add a term other than ZBL.
    pub fn find(stem: impl AsRef<Path>, potential: &Potential) -> Result<Option<Self>> {
        let stem = stem.as_ref();
        let linked =
            stem.with_added_extension("snapcoeff").canonicalize().map(|path| path.with_extension(""));
        let originals = linked.into_iter().chain(Potential::installed());
        let is_same = |other: &PathBuf| Potential::find(other).is_ok_and(|other| other == *potential);
        for stem in [stem.to_owned()].into_iter().chain(originals.filter(is_same)) {
            if let Some(zbl) = Self::stated(&stem, potential)? {
                return Ok(zbl);
            }
        }
        Ok(None)
    }

    /// What the files at one stem agree on, which may be that there is no term. It is `None` if none of them says.
    fn stated(stem: &Path, potential: &Potential) -> Result<Option<Option<Self>>> {
        let parameters = Text::read(stem.with_added_extension("snapparam"))?;
        let mut found = Vec::new();
        if let Some(script) = Script::parse(commented_commands(&parameters))? {
            found.push((parameters.name().to_owned(), script.zbl(potential)?));
        }
        let mut includes: Vec<_> = EXTENSIONS.map(|extension| stem.with_added_extension(extension)).into();
        includes.retain(|path| path.is_file());
        if found.is_empty() && includes.is_empty() {
            includes = includes_naming(&stem.with_added_extension("snapcoeff"));
        }
        for path in includes {
            let text = Text::read(path)?;
            let script = Script::parse(text.statements())?.filter(Script::has_snap);
            let cut = || text.error_at_end("the file ends without SNAP's `pair_style` and `pair_coeff`");
            found.push((text.name().to_owned(), script.ok_or_else(cut)?.zbl(potential)?));
        }
        for pair in found.windows(2) {
            require!(pair[0].1 == pair[1].1, "{} and {} differ in their ZBL terms", pair[0].0, pair[1].0);
        }
        Ok(found.pop().map(|(_, zbl)| zbl))
    }
}

/// Other comments are prose, which may begin with a command's name too.
fn commented_commands(parameters: &Text) -> impl Iterator<Item = Line<'_>> {
    let is_meant = parameters.comments().any(|line| {
        line.text.contains("REFERENCE") || (line.text.starts_with("pair_style") && line.text.contains("zbl"))
    });
    let is_command = |line: &Line<'_>| ["pair_", "variable"].iter().any(|start| line.text.starts_with(start));
    parameters.comments().map(|line| line.split_comment().0).filter(move |line| is_meant && is_command(line))
}

fn includes_naming(coefficients: &Path) -> Vec<PathBuf> {
    let names = |line: Line<'_>| {
        line.words().iter().any(|word| Path::new(word).file_name() == coefficients.file_name())
    };
    let says = |path: &Path, test: &dyn Fn(Line<'_>) -> bool| {
        path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_INCLUDE_BYTES)
            && Text::read(path).is_ok_and(|text| text.statements().any(test))
    };
    let is_include = |path: &PathBuf| {
        let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
        let is_script =
            SCRIPT_EXTENSIONS.contains(&extension) || path.file_stem().is_some_and(|stem| stem == "in");
        // A whole script may have commands that cannot be followed, so it is read only if it has something to add.
        (EXTENSIONS.contains(&extension) || (is_script && says(path, &|line| line.text.contains("zbl"))))
            && says(path, &names)
    };
    let entries = coefficients.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_include).collect();
    paths.sort();
    paths
}
