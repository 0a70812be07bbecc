//! The other traits that a type derives.
//!
//! A device compares field by field, which is Rust's meaning only for a derived impl. No trait tells such an impl from one
//! that is written by hand, and rustc takes the list off a derive's input. So it is read from the source file.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::DeriveInput;

/// Stands for a place in a file, since tokens that are made from text have no positions.
const MARK: &str = "__einkorn_mark";

/// A name in a list, and the conditions of the `cfg_attr`s around that.
pub type Derived = (String, Vec<TokenStream>);

/// The names in the lists around the running derive, and in those before the type, which another macro may have elsewhere.
pub fn of(input: &DeriveInput) -> Vec<Derived> {
    let keyword = match &input.data {
        syn::Data::Struct(data) => data.struct_token.span,
        syn::Data::Enum(data) => data.enum_token.span,
        syn::Data::Union(data) => data.union_token.span,
    };
    let marked = |span: Span| {
        let span = span.unwrap();
        let text = std::fs::read_to_string(span.local_file()?).ok()?;
        mark(&text, span.line(), span.column())
    };
    [Span::call_site(), keyword].into_iter().filter_map(|span| at_mark(marked(span)?)).flatten().collect()
}

/// The file's tokens, with the mark before this line and column, which count from 1.
fn mark(text: &str, line: usize, column: usize) -> Option<TokenStream> {
    let text = text.trim_start_matches('\u{feff}');
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let (before, after) = text.split_at(start + text[start..].char_indices().nth(column - 1)?.0);
    format!("{before} {MARK} {after}").parse().ok()
}

/// What is derived by the item that has the mark in its head or its attributes.
fn at_mark(tokens: TokenStream) -> Option<Vec<Derived>> {
    let mut names = Vec::new();
    let mut is_attribute = false;
    let has_mark = |names: &[Derived]| names.iter().any(|(name, _)| name == MARK);
    for token in tokens {
        let after_pound = std::mem::replace(
            &mut is_attribute,
            matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#'),
        );
        let ends_item = match token {
            TokenTree::Group(attribute) if after_pound => {
                derived(attribute.stream(), &[], &mut names);
                false
            }
            TokenTree::Group(group) => match at_mark(group.stream()) {
                Some(found) => return Some(found),
                None => group.delimiter() == Delimiter::Brace,
            },
            TokenTree::Ident(name) if name == MARK => return Some(names),
            other => matches!(other, TokenTree::Punct(mark) if mark.as_char() == ';'),
        };
        if ends_item && has_mark(&names) {
            break;
        } else if ends_item {
            names.clear();
        }
    }
    has_mark(&names).then_some(names)
}

/// Adds the names in an attribute's lists, also under `cfg_attr`.
fn derived(attribute: TokenStream, conditions: &[TokenStream], names: &mut Vec<Derived>) {
    let mut word = String::new();
    for token in attribute {
        match token {
            TokenTree::Group(list) if word == "derive" => {
                names.extend(list.stream().into_iter().map(|name| (name.to_string(), conditions.to_vec())))
            }
            TokenTree::Group(inner) if word == "cfg_attr" => {
                let mut rest = inner.stream().into_iter();
                let is_comma =
                    |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
                let condition: TokenStream = rest.by_ref().take_while(|token| !is_comma(token)).collect();
                // A macro's parameter means nothing outside it.
                if !condition.to_string().contains('$') {
                    derived(rest.collect(), &[conditions, &[condition]].concat(), names);
                }
            }
            other => word = other.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the item derives whose `Element` or `struct` follows the `@`.
    fn compares(text: &str) -> Option<[bool; 2]> {
        let (before, _) = text.split_once('@')?;
        let line = before.split('\n').count();
        let column = before.rsplit('\n').next()?.chars().count() + 1;
        let names = at_mark(mark(&text.replace('@', ""), line, column)?)?;
        Some(["PartialEq", "PartialOrd"].map(|name| names.iter().any(|known| known.0 == name)))
    }

    #[test]
    fn only_the_items_own_lists_count() {
        for (text, expected) in [
            ("#[derive(PartialEq, @Element)] struct A { a: u8 }", [true, false]),
            (
                "#[derive(PartialOrd)]\n/// größe\n#[derive(/* é */ @Element)] #[derive(std::cmp::PartialEq)] struct A(u8);",
                [true, true],
            ),
            (
                "#[derive(PartialEq)] struct B; #[derive(@Element)] struct A(u8); #[derive(PartialOrd)] struct C {}",
                [false; 2],
            ),
            (
                "#[derive(PartialEq)] enum B {} #[derive(@Element)] enum A {} #[derive(PartialOrd)] struct C;",
                [false; 2],
            ),
            (
                "// #[derive(PartialEq)]\r\n#[derive(@Element /* , PartialOrd */)] #[other(PartialEq)] struct A;",
                [false; 2],
            ),
            (
                "mod m { fn f() { #[derive(PartialEq)] #[cfg_attr(gpu, derive(@Element))] pub(crate) struct A; } }",
                [true, false],
            ),
            (
                "macro_rules! m { ($(#[$a:meta])*) => { #[derive(PartialOrd)] $(#[$a])* @struct A; } }",
                [false, true],
            ),
        ] {
            assert_eq!(compares(text), Some(expected), "in {text}");
        }
    }
}
