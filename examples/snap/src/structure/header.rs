//! The `key=value` pairs on the second line of an extended XYZ frame.

use std::iter::Peekable;
use std::str::Chars;

use crate::Result;
use crate::text::{Line, quoted};

/// The keys that decide what the atoms' lines mean.
const KEYS: [&str; 3] = ["Lattice", "Properties", "pbc"];

pub struct Header(Vec<(String, String)>);

impl Header {
    /// A plain XYZ file has free text here, which gives keys that mean nothing.
    pub fn parse(line: Line<'_>) -> Result<Self> {
        let mut rest = line.text.chars().peekable();
        let mut pairs = Vec::<(String, String)>::new();
        while skip_blanks(&mut rest).is_some() {
            let key = item(&mut rest, true).0;
            if skip_blanks(&mut rest) != Some('=') {
                continue;
            }
            rest.next();
            skip_blanks(&mut rest);
            let (value, closed) = item(&mut rest, false);
            if !closed {
                return Err(
                    line.error(format!("the value of {} has no closing quote or bracket", quoted(&key)))
                );
            }
            // ASE passes over `lattice=`, and so makes a cluster of a crystal. With one word, it is only a note.
            let is_note = key != KEYS[0] && !value.contains([' ', '\t', ',']);
            match KEYS
                .iter()
                .find(|&&known| known.eq_ignore_ascii_case(&key) && !(known == KEYS[0] && is_note))
            {
                Some(known) if pairs.iter().any(|pair| pair.0 == *known) => {
                    return Err(line.error(format!("`{known}` is given twice")));
                }
                known => pairs.push((known.map_or(key, |&known| known.to_owned()), value)),
            }
        }
        Ok(Self(pairs))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|pair| pair.0 == key).map(|pair| pair.1.as_str())
    }

    /// The items of a list, flattened.
    pub fn list(&self, key: &str) -> Option<Vec<&str>> {
        let parts = |c: char| c.is_whitespace() || ",[]".contains(c);
        self.get(key).map(|value| value.split(parts).filter(|item| !item.is_empty()).collect())
    }
}

/// Gives the next character, and leaves it.
fn skip_blanks(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    while rest.next_if(|c| c.is_whitespace()).is_some() {}
    rest.peek().copied()
}

/// A key or a value, and whether it ends as it should. Only a value can be in brackets or single quotes, since
/// free text has those too.
fn item(rest: &mut Peekable<Chars<'_>>, is_key: bool) -> (String, bool) {
    let pairs: &[_] =
        if is_key { &[('"', '"')] } else { &[('"', '"'), ('\'', '\''), ('{', '}'), ('[', ']')] };
    let enclosure = pairs.iter().find(|pair| rest.next_if_eq(&pair.0).is_some());
    let mut text = String::new();
    let mut depth = 1_usize;
    while let Some(c) = rest.next_if(|&c| enclosure.is_some() || !(c.is_whitespace() || (is_key && c == '=')))
    {
        match enclosure {
            _ if c == '\\' => {
                text.extend(rest.next());
                continue;
            }
            Some(&(_, close)) if c == close && depth == 1 => return (text, true),
            Some(&(_, close)) if c == close => depth -= 1,
            Some(&(open, _)) if c == open => depth += 1,
            _ => {}
        }
        text.push(c);
    }
    (text, enclosure.is_none())
}
