//! A list of the kernels that a compiler has taken before, with one hash to a line.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use einkorn_device::fingerprint;

use crate::record::Unit;

/// A kernel that has only moved in its Rust file is the same.
fn hash(unit: &Unit) -> String {
    let code: Vec<_> = unit.text.lines().filter(|line| !line.starts_with("#line ")).collect();
    format!("{:016x}\n", fingerprint(code.join("\n").as_bytes()))
}

pub fn list(units: &[Unit]) -> String {
    units.iter().map(hash).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Those that a file does not list.
pub fn others(mut units: Vec<Unit>, path: &Path) -> Result<Vec<Unit>, String> {
    let list =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let known: HashSet<_> = list.split_inclusive('\n').collect();
    units.retain(|unit| !known.contains(hash(unit).as_str()));
    Ok(units)
}
