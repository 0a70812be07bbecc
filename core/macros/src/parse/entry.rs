//! The input of each macro: its closures or its function, and their parameters.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Result, Token};

use super::{Parser, bare, refuse};
use crate::ast::{Closure, Level, Parallel, Pattern, Unit, UnitKind, ours};

/// How deep brackets may nest. C compilers stop at 256, and lowering adds some.
const MAX_NESTING: usize = 64;

const KERNEL: &str = "a kernel is a closure of one parameter, `|i|`, `|[i, j]|` or `|team: Team|`, whose value is what a \
                      reduction joins; for a scan, write `kernel!(|i| …, |i, before| …)`";

pub fn kernel(input: ParseStream<'_>) -> Result<Unit> {
    let mut parser = Parser::new(root(input)?, UnitKind::Kernel);
    for attribute in input.call(syn::Attribute::parse_outer)? {
        if !matches!(&attribute.meta, syn::Meta::Path(path) if path.is_ident("fuse")) {
            return refuse(attribute, "the only attribute of a kernel is `#[fuse]`");
        }
        parser.unit.fuse = true;
    }
    screen(input.cursor().token_stream(), 0, &mut parser.unit.allowed)?;
    let arguments: Vec<_> =
        Punctuated::<syn::Expr, Token![,]>::parse_terminated(input)?.into_iter().collect();
    match &arguments[..] {
        [] => return Err(input.error(KERNEL)),
        [body] => parser.entry(closure(body, 1..=1, KERNEL)?, Level::Plain, false)?,
        [value, write] => {
            parser.entry(closure(value, 1..=1, KERNEL)?, Level::ScanValue, true)?;
            let usage = "a scan's second closure is `|i, before| …` or `|i, before, through| …`";
            parser.entry(closure(write, 2..=3, usage)?, Level::Plain, true)?;
            parser.unit.closures[1].parameters.resize(3, (Pattern::Any, None));
        }
        [_, _, extra, ..] => return refuse(extra, KERNEL),
    }
    Ok(parser.unit)
}

pub fn reducer(input: ParseStream<'_>) -> Result<(syn::Expr, Unit)> {
    const USAGE: &str = "write `reducer!(identity, |a, b| …)`";
    let mut parser = Parser::new(root(input)?, UnitKind::Operator);
    let identity: syn::Expr = input.parse()?;
    if input.parse::<Token![,]>().is_err() {
        return refuse(identity, USAGE);
    }
    screen(input.cursor().token_stream(), 0, &mut parser.unit.allowed)?;
    let operator = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    let operator = parser.closure(closure(&operator, 2..=2, USAGE)?, |_, _| Ok(()))?;
    parser.unit.closures.push(operator);
    Ok((identity, parser.unit))
}

pub fn crate_argument(input: ParseStream<'_>) -> Result<TokenStream> {
    if input.is_empty() {
        return Ok(quote!(::einkorn));
    }
    if input.parse::<Token![crate]>().and_then(|_| input.parse::<Token![=]>()).is_err() {
        return Err(
            input.error("write `#[device]`, or `#[device(crate = path)]` where einkorn has another name")
        );
    }
    Ok(input.call(syn::Path::parse_mod_style)?.into_token_stream())
}

pub fn item(item: TokenStream) -> Result<syn::ItemFn> {
    syn::parse2(item).map_err(|error| {
        Error::new(error.span(), format!("`#[device]` goes on a free function with a body: {error}"))
    })
}

/// Refuses a signature that does not suit a device.
fn signature(signature: &syn::Signature) -> Result<()> {
    let qualifiers = [
        signature.constness.to_token_stream(),
        signature.asyncness.to_token_stream(),
        signature.unsafety.to_token_stream(),
        signature.abi.to_token_stream(),
    ];
    if let Some(qualifier) = qualifiers.into_iter().find(|tokens| !tokens.is_empty()) {
        return refuse(&qualifier, format!("a device function is a plain `fn`: remove `{qualifier}`"));
    }
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        return refuse(
            lifetime,
            "a device function returns no reference, so it needs no lifetime: leave it out",
        );
    }
    for input in &signature.inputs {
        match input {
            syn::FnArg::Receiver(_) => {
                return refuse(input, "a device function cannot be a method: make it a free function");
            }
            syn::FnArg::Typed(input) if mentions_impl(input.ty.to_token_stream()) => {
                return refuse(
                    &input.ty,
                    "a device function cannot take `impl Trait`: name a generic parameter",
                );
            }
            syn::FnArg::Typed(input) if matches!(referent(&input.ty), Some(syn::Type::Slice(_))) => {
                return refuse(&input.ty, "a device function cannot take a slice: take `&[T; N]` or `&View`");
            }
            syn::FnArg::Typed(_) => {}
        }
    }
    if let syn::ReturnType::Type(_, ty) = &signature.output
        && (matches!(**ty, syn::Type::Reference(_) | syn::Type::Never(_))
            || mentions_impl(ty.to_token_stream()))
    {
        return refuse(
            ty,
            "a device function returns plain data: a number, a `bool`, or an array or tuple of them",
        );
    }
    Ok(())
}

pub fn function(root: TokenStream, function: &syn::ItemFn) -> Result<Unit> {
    signature(&function.sig)?;
    let mut parser = Parser::new(root, UnitKind::Function);
    screen(function.block.to_token_stream(), 0, &mut parser.unit.allowed)?;
    parser
        .unit
        .allowed
        .extend(function.attrs.iter().filter_map(|attribute| allowance(attribute.meta.to_token_stream())));
    let mut parameters = Vec::new();
    for input in &function.sig.inputs {
        let syn::FnArg::Typed(input) = input else { continue };
        let pattern = parser.irrefutable(&input.pat)?;
        let target = referent(&input.ty);
        if is_named(target.unwrap_or(&input.ty), "Team") {
            parser.team_parameter(&pattern);
        } else if let Pattern::Bind(variable, _) = pattern {
            parser.unit.variables[variable].is_reference = target.is_some();
        }
        parameters.push((pattern, Some(input.ty.to_token_stream())));
    }
    let body = parser.block(&function.block, None)?;
    let result = annotation(&function.sig.output);
    parser.unit.closures.push(Closure { span: function.sig.ident.span(), parameters, result, body });
    Ok(parser.unit)
}

impl Parser {
    /// A closure. `declared` sees its parameters before its body is parsed.
    pub(super) fn closure(
        &mut self,
        closure: &syn::ExprClosure,
        declared: impl FnOnce(&mut Self, &mut [(Pattern, Option<syn::Type>)]) -> Result<()>,
    ) -> Result<Closure> {
        let targets = std::mem::take(&mut self.targets);
        let parsed = self.scoped(|parser| {
            let mut parameters = Vec::new();
            for input in &closure.inputs {
                parameters.push(parser.annotated(input)?);
            }
            declared(parser, &mut parameters)?;
            Ok(Closure {
                span: closure.or1_token.span,
                parameters: parameters
                    .into_iter()
                    .map(|(pattern, ty)| (pattern, ty.map(|ty| quote!(#ty))))
                    .collect(),
                result: annotation(&closure.output),
                body: parser.expr(&closure.body)?,
            })
        });
        self.targets = targets;
        parsed
    }

    /// One closure of a kernel. The syntax of its first parameter decides the type of the index.
    fn entry(&mut self, closure: &syn::ExprClosure, level: Level, scan: bool) -> Result<()> {
        self.level = level;
        let input = &closure.inputs[0];
        let span = ours(input.span());
        let parsed = self.closure(closure, |parser, parameters| {
            let (pattern, ty) = &mut parameters[0];
            let checked =
                |ty: &syn::Type| quote_spanned!(ours(ty.span())=> <#ty as __einkorn::RangeIndex>::Checked);
            let index = match (&*pattern, &*ty) {
                (Pattern::Any | Pattern::Bind(_, None), ty)
                    if ty.as_ref().is_none_or(|ty| is_named(ty, "usize")) =>
                {
                    parser.index(pattern, Parallel::Axis(0));
                    quote_spanned!(span=> ::core::primitive::usize)
                }
                _ if scan => {
                    return refuse(
                        input,
                        "a scan runs over a range, so its index is a plain name, as in `|i|`",
                    );
                }
                (Pattern::Any | Pattern::Bind(_, None), Some(ty)) if is_named(ty, "Team") => {
                    parser.team_parameter(pattern);
                    parser.unit.indices.push((Parallel::Axis(0), "`team.league_rank()`".to_owned()));
                    quote_spanned!(span=> <#ty as __einkorn::TeamIndex>::Checked)
                }
                (Pattern::Any | Pattern::Bind(_, None), Some(ty)) => {
                    parser.index(pattern, Parallel::Whole);
                    checked(ty)
                }
                (Pattern::Parts { parts, array: true, .. }, ty) if (1..=6).contains(&parts.len()) => {
                    for (axis, part) in parts.iter().enumerate() {
                        parser.index(part, Parallel::Axis(axis));
                    }
                    let rank = parts.len();
                    ty.as_ref().map_or(quote_spanned!(span=> [::core::primitive::usize; #rank]), checked)
                }
                _ => {
                    return refuse(
                        input,
                        "a kernel's parameter is `i`, `[i, j]` with 1 to 6 names, or `team: Team`",
                    );
                }
            };
            *ty = Some(syn::Type::Verbatim(index));
            Ok(())
        })?;
        self.unit.closures.push(parsed);
        Ok(())
    }

    /// Notes a parallel index. Only an immutable name can prove a write safe.
    pub(super) fn index(&mut self, pattern: &Pattern, index: Parallel) {
        let spelling = match *pattern {
            Pattern::Bind(variable, None) if !self.unit.variables[variable].mutable => {
                self.unit.variables[variable].parallel = Some(index);
                let parts =
                    if index == Parallel::Whole { " (to use its parts, take `|[i, j]|`)" } else { "" };
                format!("the index `{}`{parts}", self.unit.variables[variable].name)
            }
            _ => "each parallel index (which needs a name, and no `mut`)".to_owned(),
        };
        if self.unit.indices.iter().all(|(known, _)| *known != index) {
            self.unit.indices.push((index, spelling));
        }
    }

    fn team_parameter(&mut self, pattern: &Pattern) {
        self.level = Level::Team;
        if let Pattern::Bind(variable, _) = *pattern {
            self.unit.variables[variable].is_team = true;
        }
    }
}

/// The `$crate,` that the wrapping macro puts first.
fn root(input: ParseStream<'_>) -> Result<TokenStream> {
    let root: TokenTree = input.parse()?;
    input.parse::<Token![,]>()?;
    Ok(root.into())
}

pub(super) fn closure<'a>(
    expr: &'a syn::Expr,
    parameters: std::ops::RangeInclusive<usize>,
    usage: &str,
) -> Result<&'a syn::ExprClosure> {
    match bare(expr) {
        syn::Expr::Closure(closure) if closure.asyncness.is_some() => refuse(closure.asyncness, usage),
        syn::Expr::Closure(closure) if parameters.contains(&closure.inputs.len()) => Ok(closure),
        syn::Expr::Closure(syn::ExprClosure { or1_token, inputs, or2_token, .. }) => {
            refuse(quote!(#or1_token #inputs #or2_token), usage)
        }
        _ => refuse(expr, usage),
    }
}

fn annotation(output: &syn::ReturnType) -> Option<syn::Type> {
    if let syn::ReturnType::Type(_, ty) = output { Some((**ty).clone()) } else { None }
}

fn is_named(ty: &syn::Type, name: &str) -> bool {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. }) | syn::Type::Paren(syn::TypeParen { elem, .. }) => {
            is_named(elem, name)
        }
        syn::Type::Path(path) => path.path.segments.last().is_some_and(|segment| segment.ident == name),
        _ => false,
    }
}

/// What a reference type points to.
fn referent(ty: &syn::Type) -> Option<&syn::Type> {
    match ty {
        syn::Type::Group(group) => referent(&group.elem),
        syn::Type::Reference(reference) => Some(&reference.elem),
        _ => None,
    }
}

fn mentions_impl(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == "impl",
        TokenTree::Group(group) => mentions_impl(group.stream()),
        _ => false,
    })
}

/// The list of lints, if the inside of an attribute is `allow(…)` or `expect(…)`.
fn allowance(attribute: TokenStream) -> Option<TokenStream> {
    let list: syn::MetaList = syn::parse2(attribute).ok()?;
    (list.path.is_ident("allow") || list.path.is_ident("expect")).then_some(list.tokens)
}

/// Refuses deep nesting, and attributes that would change the meaning of what they stand on. It
/// collects the lints that the others allow.
fn screen(tokens: TokenStream, depth: usize, allowed: &mut Vec<TokenStream>) -> Result<()> {
    let mut after_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let harmless = ["allow", "expect", "doc", "rustfmt"];
            let name = group.stream().into_iter().next().filter(|_| after_hash).map(|name| name.to_string());
            if name.is_some_and(|name| !harmless.contains(&name.as_str())) {
                return refuse(
                    group,
                    "only `allow` and `expect` can be attributes in a kernel: remove this one, or for `cfg` write `if cfg!(…)`",
                );
            }
            let depth = depth + usize::from(group.delimiter() != Delimiter::None);
            if depth > MAX_NESTING {
                return Err(Error::new(
                    group.span_open(),
                    format!(
                        "brackets nest more than {MAX_NESTING} deep here: move a part into a `#[device]` function"
                    ),
                ));
            }
            allowed.extend(allowance(group.stream()).filter(|_| after_hash));
            screen(group.stream(), depth, allowed)?;
        }
        after_hash = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#' || (after_hash && punct.as_char() == '!'));
    }
    Ok(())
}
