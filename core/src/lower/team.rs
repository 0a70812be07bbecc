//! A team's nested patterns.

use super::builder::{Builder, Diverged, Live, Storage, local_of, nothing, stored, unit};
use super::operator::{boolean, fold};
use super::place::{shape, target};
use crate::ir::{self, BinaryOp, Expr, NestedRange, Place, StmtKind, Type};
use crate::kernel::Fact;
use crate::kernel::syntax::{Collective, NestedGuard, Node};

impl Builder<'_> {
    pub fn collective(&mut self, collective: &Collective) -> Live<Expr> {
        let Collective { operands, guards, closure, .. } = collective;
        let operands = self.operands(*operands)?;
        let operands: Vec<Expr> = operands.into_iter().map(|operand| self.fixed(operand)).collect();
        let reducer = collective.reducer.map(|fact| match &self.facts[fact] {
            Fact::Reducer(reducer) => reducer,
            _ => unreachable!("a nested reduction has its reducer"),
        });

        let mut range = None;
        if let ([start, end, ..], [pattern]) = (&operands[..], closure.parameters) {
            let counter = self.local(self.name_of(pattern, "k"), Type::USIZE, Storage::Immutable);
            let fits = self.fits(guards, start, end)?;
            let index = local_of(&counter).unwrap_or_default();
            range = Some((
                NestedRange {
                    axes: vec![ir::NestedAxis { index, start: start.clone(), end: end.clone() }],
                    fits,
                },
                pattern,
                counter,
            ));
            self.summary.loops = true;
        }

        let (pure, effects) = (self.pure.take(), self.summary.effects);
        let (body, value) = self.scoped(|builder| {
            if let Some((_, pattern, counter)) = &range {
                builder.adopt(pattern, counter.clone())?;
            }
            let value = builder.nested_body(&closure.body)?;
            reducer.map_or(Ok(value.clone()), |reducer| builder.lifted(reducer, value))
        });
        (self.pure, self.summary.effects) = (pure, effects);
        let reduction = reducer.filter(|reducer| reducer.ty.size() > 0).map(|reducer| {
            let reduction = super::reducer::reduction(self.module, reducer, operands[2].clone());
            self.summary.faults |= self.module.functions[reduction.join].summary.faults;
            reduction
        });

        // A body that always faults gives no value, but an empty range never runs it.
        let result = match (reducer, &value) {
            (Some(reducer), _) => Ok(self.local("t", reducer.ty.clone(), Storage::Temporary)),
            (None, _) if range.is_some() => Ok(nothing(unit().ty)),
            (None, Ok(value)) => Ok(self.local("t", value.ty.clone(), Storage::Temporary)),
            (None, Err(_)) => Err(Diverged),
        };
        let value = match (value, &result) {
            (Ok(value), _) => stored(value),
            (Err(_), Ok(result)) => stored(self.blank(result.ty.clone()).read()),
            (Err(_), Err(_)) => None,
        };
        self.emit(StmtKind::Collective(Box::new(ir::Collective {
            scope: ir::Scope::Team,
            form: ir::Form::Plain,
            range: range.map(|(range, ..)| range),
            body,
            value,
            reduction,
            result: result.as_ref().ok().and_then(local_of),
        })));
        self.summary.collectives = true;
        self.writes += 1;
        result.map(Place::read)
    }

    /// A closure's body, which `return` leaves.
    fn nested_body(&mut self, body: &Node) -> Live<Expr> {
        let (label, block, sink) = self.enclosed(None, |builder| builder.expr(body).map(Some));
        self.join(sink, StmtKind::Block(label, block))
    }

    /// Whether every guarded subscript is in bounds over a range that is not empty.
    fn fits(&mut self, guards: &[NestedGuard], start: &Expr, end: &Expr) -> Live<Option<Expr>> {
        use BinaryOp::{And, Le, Sub};
        let mut all = boolean(true);
        for guard in guards {
            let extent = shape(&target(self.place(&guard.base)?)).swap_remove(guard.axis);
            let holds = match &guard.offset {
                None => fold(Le, end.clone(), extent),
                Some((distance, subtracted)) => {
                    let distance = self.expr(distance)?;
                    let (limit, end, extent) = if *subtracted {
                        (start.clone(), fold(Sub, end.clone(), distance.clone()), extent)
                    } else {
                        (extent.clone(), end.clone(), fold(Sub, extent, distance.clone()))
                    };
                    fold(And, fold(Le, distance, limit), fold(Le, end, extent))
                }
            };
            all = self.shallow(fold(And, all, holds));
        }
        Ok((!guards.is_empty()).then_some(all))
    }
}
