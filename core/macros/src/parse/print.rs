//! `println!` and its kin. A kernel only gathers the values, and the host formats them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Result;

use super::{Parser, bare, plain_name, refuse};
use crate::ast::{EventKind, Expr, Fact, Kind, ours};

/// The names that a format string mentions, as in `{x}` or `{:width$}`.
fn mentioned(format: &str) -> Vec<String> {
    let mut names = Vec::new();
    let format = format.replace("{{", "");
    for field in format.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let (name, style) = field.split_once(':').unwrap_or((field, ""));
        let counts = style
            .rsplit('$')
            .skip(1)
            .filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        for name in counts.map(|count| count.trim_start_matches('0')).chain([name.trim()]) {
            if syn::parse_str::<syn::Ident>(name).is_ok() && !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
    }
    names
}

impl Parser {
    /// `print!`, `println!`, `eprint!` or `eprintln!`.
    pub(super) fn print(&mut self, span: Span, name: &str, arguments: Vec<syn::Expr>) -> Result<Expr> {
        let format = match arguments.first().map(bare) {
            None => syn::LitStr::new("", span),
            Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(format), .. })) => format.clone(),
            Some(other) => return refuse(other, "a print begins with a string literal"),
        };
        let mut values: Vec<(Option<syn::Ident>, syn::Expr)> = (arguments.iter().skip(1))
            .map(|argument| match argument {
                syn::Expr::Assign(named) if plain_name(&named.left).is_some() => {
                    (plain_name(&named.left).cloned(), (*named.right).clone())
                }
                other => (None, other.clone()),
            })
            .collect();
        for name in mentioned(&format.value()) {
            if !values.iter().any(|(given, _)| given.as_ref().is_some_and(|given| *given == name)) {
                let name = format_ident!("{name}", span = format.span());
                values.push((Some(name.clone()), syn::parse_quote!(#name)));
            }
        }
        let to_error = name.starts_with('e');
        let line = name.ends_with("ln");
        self.once(span, |parser| {
            let mut parts = Vec::new();
            let mut passed = Vec::new();
            for (name, value) in &values {
                let name = name.iter();
                if matches!(
                    bare(value),
                    syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_) | syn::Lit::Char(_), .. })
                ) {
                    passed.push(quote!(#(#name =)* #value));
                } else {
                    let part = format_ident!(
                        "__part{}",
                        parts.len(),
                        span = ours(syn::spanned::Spanned::span(value))
                    );
                    passed.push(quote!(#(#name =)* #part));
                    parts.push((part, parser.operand(value)?));
                }
            }
            Ok(parser.formatted(span, parts, (to_error, line), &quote!(#format #(, #passed)*)))
        })
    }

    /// `dbg!(value)`.
    pub(super) fn debug(&mut self, span: Span, value: &syn::Expr) -> Result<Expr> {
        let place =
            format!("[{}:{}] {} = ", span.unwrap().file(), span.unwrap().line(), value.to_token_stream());
        let mut statements = Vec::new();
        let value = self.operand(value)?;
        let value = self.save(&mut statements, "value", value);
        let part = format_ident!("__part", span = ours(span));
        let format = quote!("{}{:?}", #place, #part);
        statements.push(self.once(span, |parser| {
            Ok(parser.formatted(span, vec![(part, value.clone())], (true, true), &format))
        })?);
        statements.push(value);
        Ok(Expr::block(span, statements, true))
    }

    /// The values become a list of pairs, since a tuple has at most 12 fields.
    fn formatted(
        &mut self,
        span: Span,
        parts: Vec<(syn::Ident, Expr)>,
        (to_error, line): (bool, bool),
        format: &TokenStream,
    ) -> Expr {
        let mut tuple =
            |parts| Kind::Aggregate { fact: self.fact(span, Fact::Type), parts, array: false }.at(span);
        let mut pattern = quote!(());
        let mut list = tuple(Vec::new());
        for (name, value) in parts {
            (pattern, list) = (quote!((#pattern, #name)), tuple(vec![list, value]));
        }
        self.event(span, EventKind::Effect);
        let format = quote_spanned!(ours(span)=> |#pattern| __einkorn::write_out(#to_error, #line, ::core::format_args!(#format)));
        Kind::Print { fact: self.fact(span, Fact::Call), value: Box::new(list), format }.at(span)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_found_in_fields_and_counts() {
        let format = "{{a}} {} {0} {b} {c:>8.3} {:0width$.digits$e} {b:?} {{{d}}} {:1$}";
        assert_eq!(super::mentioned(format), ["b", "c", "digits", "width", "d"]);
    }
}
