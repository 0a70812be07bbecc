//! Reads the entry points of printed source, and joins many units into one.

use std::collections::HashMap;
use std::fmt::Write;

const PREFIX: &str = "ek_main";

/// A kernel, with the first argument of its `__launch_bounds__`.
#[derive(Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub max_threads: Option<String>,
}

/// Words, single marks and line ends, without comments and literals.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let (length, keep) = match first {
            '/' if text.starts_with("//") => (text.find('\n'), false),
            '/' if text.starts_with("/*") => (text[2..].find("*/").map(|at| at + 4), false),
            '"' | '\'' => {
                let mut escaped = true;
                let closes = |c| {
                    let closes = c == first && !escaped;
                    escaped = c == '\\' && !escaped;
                    closes
                };
                (text.find(closes).map(|at| at + 1), false)
            }
            _ if is_word(first) => (text.find(|c| !is_word(c)), true),
            _ => (Some(first.len_utf8()), first == '\n' || !first.is_whitespace()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        tokens.extend(keep.then_some(token));
        text = rest;
    }
    tokens
}

pub fn entries(text: &str) -> Vec<Entry<'_>> {
    let tokens = tokens(text);
    let mut entries = Vec::<Entry<'_>>::new();
    let mut max_threads = None;
    let is_kernel = |at: usize| {
        let before = tokens[..at].iter().rev().filter(|&&token| token != "\n");
        tokens[at].starts_with(PREFIX) || before.take(2).eq(&["void", "__global__"])
    };
    // The bounds may come from a macro.
    let mut defining = None;
    let mut macros = HashMap::new();
    for (at, pair) in tokens.windows(2).enumerate() {
        match *pair {
            ["define", name] => defining = Some(name),
            ["\n", _] => macros.extend(defining.take().and_then(|name| Some((name, max_threads.take()?)))),
            [name, _] if macros.contains_key(name) => max_threads = macros.get(name).cloned(),
            ["__launch_bounds__", "("] => {
                let mut depth = 0;
                let inside = |token: &&str| {
                    depth += i32::from(*token == "(") - i32::from(*token == ")");
                    depth > 0 || depth == 0 && *token != ","
                };
                max_threads = Some(tokens[at + 2..].iter().copied().take_while(inside).collect());
            }
            [name, "("] if is_kernel(at) && entries.iter().all(|entry| entry.name != name) => {
                entries.push(Entry { name, max_threads: max_threads.take() });
            }
            _ => {}
        }
    }
    entries
}

/// Joins units, each given as a tag and its text. A unit gets a namespace, its entry points get the
/// tag as a suffix, and its macros end with it.
pub fn batch<'a>(units: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut joined = String::new();
    for (tag, text) in units {
        let kernels: Vec<_> = entries(text).into_iter().map(|entry| entry.name).collect();
        for name in &kernels {
            let _ = writeln!(joined, "#define {name} {name}_{tag}");
        }
        let _ = writeln!(joined, "namespace unit_{tag} {{\n#line 1 \"{tag}\"\n{text}\n}}");
        let tokens = tokens(text);
        let macros = tokens.windows(3).filter(|words| words[..2] == ["#", "define"]).map(|words| words[2]);
        for name in macros.chain(kernels).filter(|&name| name != "EK_WAVE") {
            let _ = writeln!(joined, "#undef {name}");
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_found_in_code_alone() {
        let text = r#"
            // ek_main_comment(
            #line 3 "ek_main_file(\" ek_main_escaped(\\"
            extern "C" __global__ void __launch_bounds__(MIN(4, 8) * EK_WAVE, 2) ek_main(P p) { '"'; }
            /* ek_main_block( */ extern "C" __global__ void ek_main_1 (P p) {}
        "#;
        let bounded = Entry { name: "ek_main", max_threads: Some("MIN(4,8)*EK_WAVE".to_owned()) };
        assert_eq!(entries(text), [bounded, Entry { name: "ek_main_1", max_threads: None }]);
    }

    #[test]
    fn bounds_follow_their_macro() {
        let text = "#define KERNEL __global__ void __launch_bounds__(BLOCK) // why\n\
                    __global__ void ek_main_0() {}\nKERNEL ek_main_1() {}\nKERNEL ek_main_2() {}";
        let bounds: Vec<_> = entries(text).into_iter().map(|entry| entry.max_threads).collect();
        assert_eq!(bounds, [None, Some("BLOCK".to_owned()), Some("BLOCK".to_owned())]);
    }

    #[test]
    fn any_text_is_read_to_its_end() {
        let pieces = ["/", "*", "\"", "'", "\\", "\n", "é", "→", "(", ")", "ek_main", "__launch_bounds__"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(entries(&text).iter().all(|entry| text.contains(entry.name)), "{text}");
        }
    }
}
