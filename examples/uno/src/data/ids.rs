//! From ids to rows of the inputs.

use std::collections::HashMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::union::Union;

/// The cells or the drugs that have every kind of features.
#[derive(Debug)]
pub struct Ids {
    pub names: IndexSet<String, FxBuildHasher>,
    /// Those whose features are unreliable, and why.
    pub(super) conflicts: HashMap<String, String>,
}

impl Ids {
    pub(super) fn common(kinds: &[Vec<Union>]) -> Self {
        let parts = || kinds.iter().flatten();
        let names = kinds[0][0].ids().filter(|id| parts().all(|files| files.has(id))).cloned().collect();
        Self { names, conflicts: parts().flat_map(|files| files.conflicts.clone()).collect() }
    }

    /// An id's row of the inputs, if it has features. It is an error if they are unreliable.
    pub fn row(&self, id: &str) -> Result<Option<u32>, String> {
        match self.conflicts.get(id) {
            Some(conflict) => Err(conflict.clone()),
            None => Ok(self.names.get_index_of(id).map(|row| row as u32)),
        }
    }
}
