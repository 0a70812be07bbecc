//! Names, captures, subscripts and assignment.

use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Result, UnOp};

use super::{Parser, bare, binding, key, plain_name, refuse, spelling};
use crate::ast::{Capture, EventKind, Expr, Kind, Mode, Op, Pattern, Role, Subscript, UnitKind};

/// What is done with a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Value,
    /// A method that is not built in is called on it.
    Receiver,
    Borrow,
    /// It is assigned or borrowed mutably.
    Write,
    /// An element of it is read or used atomically, or its extents are.
    Base,
    /// An element of it is written.
    WrittenBase,
}

impl Use {
    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::WrittenBase)
    }
}

impl Parser {
    pub(super) fn place(&mut self, expr: &syn::Expr, usage: Use) -> Result<Expr> {
        let expr = bare(expr);
        if let Some(root) = self.free_root(expr) {
            return self.free(expr, root, usage);
        }
        let inner = if usage.writes() { Use::Write } else { Use::Value };
        match expr {
            syn::Expr::Path(path) => {
                let variable = plain_name(expr).and_then(|name| self.resolve(name)).unwrap_or_default();
                if self.role(variable) == Role::Team {
                    return refuse(
                        path,
                        "a team can only call its methods, or be passed to a device function as `&team`",
                    );
                }
                if usage.writes() {
                    self.event(path.span(), EventKind::Mutation { variable });
                }
                Ok(Kind::Variable(variable).at(path.span()))
            }
            syn::Expr::Field(field) => {
                Ok(Kind::Field(Box::new(self.place(&field.base, inner)?), field.member.clone())
                    .at(field.member.span()))
            }
            syn::Expr::Unary(syn::ExprUnary { op: UnOp::Deref(star), expr, .. }) => {
                Ok(Kind::Deref(Box::new(self.place(expr, inner)?)).at(star.span))
            }
            syn::Expr::Index(index) => {
                let subscript = self.subscript(&index.expr, &index.index, usage.writes())?;
                Ok(Kind::Subscript(Box::new(subscript)).at(index.bracket_token.span.join()))
            }
            // A block makes a copy, so a constant is never what is written.
            _ if usage.writes() => Ok(Expr::block(expr.span(), vec![self.expr(expr)?], true)),
            _ => self.expr(expr),
        }
    }

    /// An operand or a receiver. As in Rust, a reference stands for its target there.
    pub(super) fn operand(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let value = self.expr(expr)?;
        Ok(match (value.span, &value.kind) {
            (span, _) if self.role_of(&value) == Role::Reference => Kind::Deref(Box::new(value)).at(span),
            (span, Kind::Capture(_)) => Kind::Operand(Box::new(value)).at(span),
            _ => value,
        })
    }

    pub(super) fn subscript(
        &mut self,
        base: &syn::Expr,
        index: &syn::Expr,
        write: bool,
    ) -> Result<Subscript> {
        let span = index.span();
        let name = match bare(base) {
            syn::Expr::Path(_) | syn::Expr::Field(_) | syn::Expr::Index(_) => spelling(bare(base)),
            _ => "an array".to_owned(),
        };
        let base = self.place(base, if write { Use::WrittenBase } else { Use::Base })?;
        let (mut index, listed) = match bare(index) {
            syn::Expr::Array(list) if list.elems.len() > 8 => {
                return refuse(list, "a view has at most 8 axes");
            }
            syn::Expr::Array(list) => (self.exprs(&list.elems)?, true),
            index => (vec![self.expr(index)?], false),
        };
        if let Kind::Capture(capture) = base.kind {
            let subscripts = index.iter().map(|subscript| self.parallel(subscript)).collect();
            self.event(span, EventKind::Access { capture, subscripts, write });
        }
        let proofs = index
            .iter_mut()
            .enumerate()
            .map(|(axis, subscript)| self.prove(&base, axis, listed, subscript))
            .collect();
        Ok(Subscript { base, name, index, listed, proofs })
    }

    /// The path that begins a chain of fields and dereferences, if it names nothing in the kernel.
    fn free_root<'a>(&self, expr: &'a syn::Expr) -> Option<&'a syn::Expr> {
        match bare(expr) {
            syn::Expr::Field(field) => self.free_root(&field.base),
            syn::Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => self.free_root(expr),
            path @ syn::Expr::Path(_) => {
                plain_name(path).is_none_or(|name| self.resolve(name).is_none()).then_some(path)
            }
            _ => None,
        }
    }

    /// Only a closure has surroundings, and only a single name can be a variable there.
    fn outer_variable<'a>(&self, root: &'a syn::Expr) -> Option<&'a syn::Ident> {
        plain_name(root).filter(|_| self.unit.kind != UnitKind::Function)
    }

    /// Whether it is a path that can only name a `const` or a `static`.
    pub(super) fn is_constant(&self, expr: &syn::Expr) -> bool {
        self.free_root(expr).is_some_and(|root| self.outer_variable(root).is_none())
    }

    fn free(&mut self, path: &syn::Expr, root: &syn::Expr, usage: Use) -> Result<Expr> {
        let (span, name) = (path.span(), spelling(path));
        if name == "None" || name == "Option::None" {
            return Ok(self.none(span));
        }
        let Some(variable) = self.outer_variable(root) else {
            if usage.writes() {
                return refuse(path, format!("`{name}` is a constant here: copy it into a `let mut` first"));
            }
            // A field or a `*` could run a user's `Deref`, which need not give one value twice.
            let value = if std::ptr::eq(path, root) { quote!(#path) } else { quote!(const { #path }) };
            return Ok(self.constant(span, name.rsplit([':', '.']).next().unwrap_or_default(), value));
        };
        let mode = match (usage, self.unit.kind) {
            (Use::Write, _) | (Use::WrittenBase, UnitKind::Operator | UnitKind::Callable) => {
                return refuse(
                    path,
                    format!(
                        "`{name}` is captured, and captures are read-only but for a view's elements: write `{name}[i]` \
                         if it is a view, declare a `let mut` in the kernel, or use `parallel_reduce`"
                    ),
                );
            }
            (Use::Value, _) | (_, UnitKind::Operator) => Mode::Copied,
            (Use::Receiver, _) => Mode::Receiver,
            (Use::Borrow, _) => Mode::Referred,
            (Use::Base, _) => Mode::Borrowed,
            (Use::WrittenBase, _) => Mode::Written,
        };

        let key = format!("{} {name}", key(variable));
        let captures = &mut self.unit.captures;
        let known = captures
            .iter()
            .position(|known| known.key == key && (known.mode == Mode::Copied) == (mode == Mode::Copied));
        let capture = known.unwrap_or_else(|| {
            captures.push(Capture { path: path.clone(), name, key, mode, passed: false });
            captures.len() - 1
        });
        if mode > captures[capture].mode || mode == Mode::Written {
            // Errors about the borrow should point at the use that decides it.
            (captures[capture].mode, captures[capture].path) = (mode, path.clone());
        }
        if matches!(usage, Use::Value | Use::Receiver | Use::Borrow) {
            self.event(span, EventKind::Whole { capture });
        }
        Ok(Kind::Capture(capture).at(span))
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<Op>,
        span: Span,
        place: &syn::Expr,
        value: &syn::Expr,
    ) -> Result<Expr> {
        let value = if op.is_some() { self.operand(value)? } else { self.expr(value)? };
        if op.is_some()
            || !matches!(bare(place), syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Infer(_))
        {
            return self.store(op, span, place, value);
        }
        let mut stores = Vec::new();
        let pattern = self.destructure(span, place, &mut stores)?;
        stores.insert(0, binding(pattern, value));
        Ok(Expr::block(span, stores, false))
    }

    fn store(&mut self, op: Option<Op>, span: Span, target: &syn::Expr, value: Expr) -> Result<Expr> {
        let place = Box::new(self.place(target, Use::Write)?);
        if !matches!(place.kind, Kind::Variable(_) | Kind::Field(..) | Kind::Deref(_) | Kind::Subscript(_)) {
            return refuse(
                target.to_token_stream(),
                "this cannot be assigned: name a variable or an element",
            );
        }
        let built_in = op.is_none() || (self.is_primitive(&place) && self.is_primitive(&value));
        Ok(self.overloadable(Kind::Assign { op, place, value: Box::new(value) }.at(span), built_in))
    }

    /// Turns the left side of `(a, b) = …` into a pattern of new variables, and a store from each.
    fn destructure(&mut self, span: Span, target: &syn::Expr, stores: &mut Vec<Expr>) -> Result<Pattern> {
        let (parts, array) = match bare(target) {
            syn::Expr::Tuple(tuple) => (&tuple.elems, false),
            syn::Expr::Array(array) => (&array.elems, true),
            syn::Expr::Infer(_) => return Ok(Pattern::Any),
            _ => {
                let variable = self.hidden("part", span, false);
                stores.push(self.store(None, span, target, Kind::Variable(variable).at(span))?);
                return Ok(Pattern::Bind(variable, None));
            }
        };
        let parts = parts.iter().map(|part| self.destructure(span, part, stores)).collect::<Result<_>>()?;
        Ok(Pattern::Parts { span, parts, array })
    }
}
