//! The names of a kernel's entry points, which are what a vendor's profiler shows.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use einkorn_core::internal::Launch;

/// The most characters of a label that go into a name.
const MAX_LENGTH: usize = 40;

/// The kernel, and the one that finishes a reduction where that takes a second launch.
/// Neither begins with the other, or Oclgrind would charge it with both kernels' local memory.
const STEMS: [&str; 2] = ["ek_main_run", "ek_main_finish"];

pub(crate) type Entries = [String; 2];

/// A program keeps the first label that this process gives it, so that each further queue finds it in the disk cache.
pub(crate) fn of(launch: &Launch<'_>) -> Entries {
    static SUFFIXES: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());
    let mut suffixes = SUFFIXES.lock().unwrap_or_else(PoisonError::into_inner);
    let program = std::ptr::from_ref(launch.program).addr();
    let suffix = suffixes.entry(program).or_insert_with(|| suffix(launch.label));
    STEMS.map(|stem| format!("{stem}{suffix}"))
}

/// The label's runs of ASCII letters and digits, each after one underscore, since C++ reserves names with two.
fn suffix(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let suffix: String =
        words.flat_map(|word| "_".chars().chain(word.chars())).take(1 + MAX_LENGTH).collect();
    suffix.trim_end_matches('_').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_label_gives_a_short_identifier() {
        for (label, expected) in [
            ("triad", "_triad"),
            ("Sort::pass 2", "_Sort_pass_2"),
            ("__a__", "_a"),
            ("größe", "_gr_e"),
            ("*/\n#error \"x\"\\\0$T(", "_error_x_T"),
            ("δ٣", ""),
            ("", ""),
        ] {
            assert_eq!(suffix(label), expected);
        }
        assert_eq!(suffix(&"x".repeat(1000)), format!("_{}", "x".repeat(40)));
        assert_eq!(suffix(&format!("{} y", "x".repeat(39))), format!("_{}", "x".repeat(39)));
    }
}
