//! How a call is identified to other ranks: by a hash to compare, and by words for an error.

use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) fn fingerprint(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Words for a view in an error.
pub(crate) fn described<T>(label: &str, extents: &[usize]) -> String {
    format!("`{label}`, of {} with extents {extents:?}", std::any::type_name::<T>())
}
