//! A team's methods.

use std::rc::Rc;

use proc_macro2::Span;
use syn::Result;

use super::call::arity;
use super::{Parser, bare, entry, plain_name, refuse};
use crate::ast::{Closure, Collective, Expr, Fact, Kind, Level, Parallel, Role};

const NESTED: &str =
    "a nested closure runs on one thread, so it cannot use the team's patterns: write a plain `for` loop";

impl Parser {
    /// The team parameter that the expression names.
    pub(super) fn team(&self, expr: &syn::Expr) -> Option<usize> {
        plain_name(expr)
            .and_then(|name| self.resolve(name))
            .filter(|&variable| self.role(variable) == Role::Team)
    }

    /// An argument of a device function, which may be the team.
    pub(super) fn argument(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let span = syn::spanned::Spanned::span(expr);
        let (named, borrowed) = match bare(expr) {
            syn::Expr::Reference(reference) if reference.mutability.is_none() => (&*reference.expr, true),
            other => (other, false),
        };
        let Some(team) = self.team(named) else { return self.expr(expr) };
        if self.level != Level::Team {
            return refuse(expr, format!("{NESTED}, and pass `team.league_rank()` in place of the team"));
        }
        let team = Kind::Variable(team).at(span);
        Ok(if borrowed { Kind::Borrow { place: Box::new(team), mutable: false }.at(span) } else { team })
    }

    pub(super) fn team_method(&mut self, team: usize, call: &syn::ExprMethodCall) -> Result<Expr> {
        let (name, span) = (call.method.to_string(), call.method.span());
        let (count, usage) = match name.as_str() {
            "league_rank" | "league_size" => {
                arity(&call.method, 0, call.args.len())?;
                return Ok(Kind::League { team, rank: name == "league_rank" }.at(span));
            }
            "single" => (1, "write `team.single(|| …)`"),
            "parallel_for" => (2, "write `team.parallel_for(a..b, |j| …)`"),
            "parallel_reduce" => (3, "write `team.parallel_reduce(a..b, reducer, |j| …)`"),
            _ => {
                let known = "`league_rank`, `league_size`, `parallel_for`, `parallel_reduce` or `single`";
                return refuse(
                    &call.method,
                    format!("a team has no method `{name}`: use {known}, whose barriers are implied"),
                );
            }
        };
        if self.level != Level::Team {
            return refuse(&call.method, NESTED);
        } else if call.args.len() != count || call.turbofish.is_some() {
            return refuse(&call.method, usage);
        }

        let ranged = count > 1;
        let mut operands = Vec::new();
        if ranged {
            let syn::Expr::Range(range) = bare(&call.args[0]) else { return refuse(&call.args[0], usage) };
            let ([start, mut end], closed) = self.bounds(range)?;
            if closed {
                end = self.method(span, "one_past", vec![end]);
            }
            operands.extend([start, end]);
        }
        let mut reducer = None;
        if count == 3 {
            operands.push(self.expr(&call.args[1])?);
            reducer = Some(self.fact(operands[2].span, Fact::Reducer));
        }
        let closure =
            entry::closure(&call.args[count - 1], usize::from(ranged)..=usize::from(ranged), usage)?;
        self.nested(team, span, operands, reducer, |parser, pattern| {
            parser.closure(closure, |parser, parameters| {
                if let Some((index, _)) = parameters.first() {
                    parser.index(index, Parallel::Nested(pattern));
                }
                Ok(())
            })
        })
    }

    /// `team.single(|| value)`.
    pub(super) fn broadcast(
        &mut self,
        team: usize,
        span: Span,
        value: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let targets = std::mem::take(&mut self.targets);
        let single = self.nested(team, span, Vec::new(), None, |parser, _| {
            Ok(Closure { span, parameters: Vec::new(), result: None, body: value(parser)? })
        });
        self.targets = targets;
        single
    }

    fn nested(
        &mut self,
        team: usize,
        span: Span,
        operands: Vec<Expr>,
        reducer: Option<usize>,
        closure: impl FnOnce(&mut Self, usize) -> Result<Closure>,
    ) -> Result<Expr> {
        let pattern = self.patterns;
        self.patterns += 1;
        self.level = Level::Nested { pattern, outer: self.unit.variables.len() };
        let closure = closure(self, pattern)?;
        self.level = Level::Team;
        let guards = std::mem::take(&mut self.nested_guards);
        Ok(Kind::Collective(Rc::new(Collective { team, pattern, operands, reducer, guards, closure }))
            .at(span))
    }
}
