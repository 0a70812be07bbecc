//! Calls of device functions and of built-in methods.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Ident, Result};

use super::place::Use;
use super::{Parser, bare, methods, refuse, spelling};
use crate::ast::{Callee, EventKind, Expr, Fact, Kind, Level, Op, Proof, Subscript, UnitKind, ours};

pub const NO_ENUMS: &str =
    "a kernel has no `Option`, enums or structs: use a tuple, such as a `bool` and a value";

const PRIMITIVES: [&str; 15] = [
    "bool", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize",
];

impl Parser {
    /// A call of one of the library's methods.
    pub(super) fn method(&mut self, span: Span, name: &'static str, arguments: Vec<Expr>) -> Expr {
        Kind::Call { fact: self.fact(span, Fact::Call), callee: Callee::Method(name), arguments }.at(span)
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Expr> {
        let callee = bare(&call.func);
        let syn::Expr::Path(syn::ExprPath { qself, path, .. }) = callee else {
            return refuse(callee, "a kernel calls a `#[device]` function by its name");
        };
        let mut path = path.clone();
        let Some(syn::PathSegment { ident: name, arguments: turbofish }) =
            path.segments.pop().map(|last| last.into_value())
        else {
            return refuse(callee, "a kernel calls a `#[device]` function by its name");
        };
        let is_type = |name: &Ident| {
            name.to_string().starts_with(char::is_uppercase) || PRIMITIVES.iter().any(|known| name == known)
        };
        if let Some(qself) = qself {
            return self.associated(qself.ty.to_token_stream(), &name, call);
        } else if path.segments.last().is_some_and(|owner| is_type(&owner.ident)) {
            path.segments.pop_punct();
            return self.associated(path.into_token_stream(), &name, call);
        } else if name.to_string().starts_with(char::is_uppercase) {
            return refuse(callee, NO_ENUMS);
        }
        path.segments.push(name.clone().into());

        let spelled = spelling(&path);
        let standard =
            ["std::", "core::"].iter().find_map(|root| spelled.trim_start_matches(':').strip_prefix(root));
        if let Some(function) = standard {
            let known = [("cmp::min", "min"), ("cmp::max", "max"), ("mem::swap", "exchange")];
            let Some((_, method)) = known.into_iter().find(|(known, _)| *known == function) else {
                return refuse(callee, methods::unknown(&name));
            };
            arity(&name, 2, call.args.len())?;
            let arguments = self.exprs(&call.args)?;
            return Ok(self.method(name.span(), method, arguments));
        }
        if path.get_ident().is_some_and(|name| self.resolve(name).is_some()) {
            return refuse(callee, "this is a variable, and a kernel calls only `#[device]` functions");
        }

        let arguments =
            call.args.iter().map(|argument| self.argument(argument)).collect::<Result<Vec<_>>>()?;
        for argument in &arguments {
            if let (Kind::Capture(capture), UnitKind::Kernel) = (&argument.kind, self.unit.kind) {
                self.unit.captures[*capture].passed = true;
            }
        }
        let callees = &mut self.unit.callees;
        let callee = callees.iter().position(|(known, _)| spelling(known) == spelled).unwrap_or_else(|| {
            callees.push((path, arguments.len()));
            callees.len() - 1
        });
        self.event(name.span(), EventKind::Call { callee });
        let fact = self.fact(name.span(), Fact::Call);
        Ok(Kind::Call { fact, callee: Callee::Function(callee, turbofish), arguments }.at(name.span()))
    }

    /// `Type::name(…)`.
    fn associated(
        &mut self,
        ty: proc_macro2::TokenStream,
        name: &Ident,
        call: &syn::ExprCall,
    ) -> Result<Expr> {
        if methods::is_float_constant(name) && call.args.is_empty() {
            let value = quote::quote_spanned!(ours(name.span())=> <#ty as __einkorn::FloatConst>::#name());
            return Ok(self.constant(name.span(), "constant", value));
        }
        if let Some((method, count)) = methods::constructor(name) {
            arity(name, count, call.args.len())?;
            let arguments = self.exprs(&call.args)?;
            return Ok(self.method(name.span(), method, arguments).typed(ty));
        }
        let Some((method, count)) = methods::of_number(name) else {
            return refuse(&call.func, methods::unknown(name));
        };
        arity(name, count + 1, call.args.len())?;
        let mut arguments = self.exprs(&call.args)?;
        arguments[0] = arguments[0].clone().typed(ty);
        Ok(self.method(name.span(), method, arguments))
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Expr> {
        let (name, span, given) = (&call.method, call.method.span(), call.args.len());
        if let Some(team) = self.team(&call.receiver) {
            return self.team_method(team, call);
        }
        if let Some(turbofish) =
            call.turbofish.as_ref().filter(|turbofish| name != "cast" || turbofish.args.len() != 1)
        {
            let known = methods::of_number(name).or(methods::of_atomic(name)).is_some();
            return if known {
                refuse(turbofish, "only `cast` takes a type: remove this")
            } else {
                refuse(name, methods::unknown(name))
            };
        }
        if let Some((method, count)) = methods::of_number(name) {
            let mut arguments = vec![self.operand(&call.receiver)?];
            arguments.extend(self.exprs(&call.args)?);
            arity(name, count, given)?;
            let value = self.method(span, method, arguments);
            return Ok(match &call.turbofish {
                Some(turbofish) => value.typed(turbofish.args[0].to_token_stream()),
                None => value,
            });
        }
        if let Some((method, count)) = methods::of_atomic(name) {
            arity(name, count + 1, given)?;
            return self.atomic(method, call);
        }
        let shape = name.to_string();
        if !["len", "is_empty", "extents", "extent"].contains(&shape.as_str()) {
            // The first mistake in a chain is the one to report.
            if let syn::Expr::MethodCall(inner) = bare(&call.receiver) {
                self.method_call(inner)?;
            }
            return refuse(name, methods::unknown(name));
        }
        arity(name, usize::from(shape == "extent"), given)?;
        let base = Box::new(self.place(&call.receiver, Use::Base)?);
        Ok(match shape.as_str() {
            "len" => Kind::Len(base).at(span),
            "is_empty" => Expr::binary(Op::Eq, span, Kind::Len(base).at(span), self.literal(span, quote!(0))),
            "extents" => Kind::Extents(base).at(span),
            _ => {
                let (name, index) =
                    (format!("{}.extents()", spelling(&call.receiver)), self.exprs(&call.args)?);
                let base = Kind::Extents(base).at(span);
                Kind::Subscript(Box::new(Subscript {
                    base,
                    name,
                    index,
                    listed: false,
                    proofs: vec![Proof::None],
                }))
                .at(span)
            }
        })
    }

    fn atomic(&mut self, method: &'static str, call: &syn::ExprMethodCall) -> Result<Expr> {
        let span = call.method.span();
        let operation = |parser: &mut Self| {
            let cell = parser.subscript(&call.receiver, &call.args[0], false)?;
            let mut arguments = vec![Kind::Cell(Box::new(cell)).at(span)];
            arguments.extend(parser.exprs(call.args.iter().skip(1))?);
            parser.event(span, EventKind::Atomic);
            Ok(parser.method(span, method, arguments))
        };
        // Two threads of a team could load different values, so one loads for all.
        match (method, self.level, self.unit.variables.iter().position(|variable| variable.is_team)) {
            ("load", Level::Team, Some(team)) => self.broadcast(team, call.span(), operation),
            _ => operation(self),
        }
    }
}

pub(super) fn arity(name: &Ident, expected: usize, given: usize) -> Result<()> {
    if expected == given {
        return Ok(());
    }
    let index = if methods::of_atomic(name).is_some() { ", of which the first is the index" } else { "" };
    refuse(name, format!("in a kernel `{name}` takes {expected} argument(s){index}, not {given}"))
}
