//! Lines of C that keep their place in the Rust source, and Rust's names made safe for C.

use std::collections::HashSet;
use std::fmt::Write;

/// The body of one function, one statement a line.
pub(super) struct Lines {
    text: String,
    depth: usize,
    /// The Rust line of what is being printed.
    pub(super) line: u32,
    /// The line that the compiler will give to the next line of text.
    presumed: u32,
}

impl Lines {
    pub(super) fn new(file: &str, line: u32) -> Self {
        let line = line.max(1);
        Self { text: format!("#line {line} \"{}\"\n", escape(file)), depth: 0, line, presumed: line }
    }

    /// Adds a line. One that ends with `{` indents what follows, up to one that begins with `}`.
    pub(super) fn push(&mut self, code: impl AsRef<str>) {
        let code = code.as_ref();
        if code.starts_with('}') {
            self.depth -= 1;
        } else if code != "{" && !code.starts_with('#') && self.line != 0 && self.line != self.presumed {
            let _ = writeln!(self.text, "#line {}", self.line);
            self.presumed = self.line;
        }
        let _ = writeln!(self.text, "{:1$}{code}", "", 4 * self.depth);
        self.presumed += 1;
        self.depth += usize::from(code.ends_with('{'));
    }

    /// Whether branches must now be jumps. A long chain of `else if` would pass clang's 256 levels of braces.
    pub(super) fn is_deep(&self) -> bool {
        self.depth >= 16
    }

    pub(super) fn finish(self) -> String {
        self.text + "\n"
    }
}

/// The inside of a C string. `?` could begin a trigraph.
fn escape(path: &str) -> String {
    let mut escaped = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/._-+ ".contains(&byte) {
            escaped.push(byte.into());
        } else {
            let _ = write!(escaped, "\\{byte:03o}");
        }
    }
    escaped
}

/// Hands out distinct identifiers with one suffix. No keyword, builtin or helper has such a suffix,
/// so there is no list of reserved words to keep.
pub(super) struct Names {
    suffix: &'static str,
    taken: HashSet<String>,
}

impl Names {
    pub(super) fn new(suffix: &'static str) -> Self {
        Self { suffix, taken: HashSet::new() }
    }

    pub(super) fn fresh(&mut self, rust: &str) -> String {
        // Leading and double underscores are reserved.
        let words = rust.trim_start_matches("r#").split(|c: char| !c.is_ascii_alphanumeric());
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        // Header guards are the one kind of macro that ends with an underscore.
        let reserved = stem == "ek" || stem.starts_with("ek_") || stem.ends_with("_H");
        if reserved || !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let mut name = format!("{stem}{}", self.suffix);
        let mut copy = 1;
        while !self.taken.insert(name.clone()) {
            // Starting from the count keeps a thousand temporaries of one name from taking quadratic time.
            copy = if copy < 9 { copy + 1 } else { self.taken.len().max(copy + 1) };
            name = format!("{stem}_{copy}{}", self.suffix);
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_plain() {
        let mut names = Names::new("_");
        let rust = ["int", "r#int", "int_2", "__global", "größe", "δ", "self.x", "0", "ek_main", "_"];
        let c =
            ["int_", "int_2_", "int_2_2_", "global_", "gr_e_", "v_", "self_x_", "v0_", "vek_main_", "v_2_"];
        assert_eq!(rust.map(|name| names.fresh(name)), c);
    }

    #[test]
    fn a_path_cannot_leave_its_string() {
        assert_eq!(escape("a\\b\"\n??/é.rs"), r"a\134b\042\012\077\077/\303\251.rs");
    }
}
