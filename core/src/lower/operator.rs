//! Operators and their checks.

use einkorn_ir::{BinaryOp, Expr, ExprKind, Label, Place, StmtKind, Type};

use super::builder::{Builder, Live, Sink};
use super::fold::{boolean, fold};
use super::place::{element, part};
use crate::FaultKind;
use crate::reflection::syntax::Node;

/// Expressions nest no deeper than this, since C compilers limit the depth of brackets.
const MAX_DEPTH: usize = 24;

fn deeper_than(value: &Expr, depth: usize) -> bool {
    let below = |operand: &Expr| depth == 0 || deeper_than(operand, depth - 1);
    match &value.kind {
        ExprKind::Binary(_, left, right) => below(left) || below(right),
        ExprKind::Cast(operand) => below(operand),
        ExprKind::Intrinsic(_, arguments) | ExprKind::Helper(_, arguments) => arguments.iter().any(below),
        _ => false,
    }
}

impl Builder<'_> {
    /// The value, with a name if it has grown deep.
    pub fn shallow(&mut self, value: Expr) -> Expr {
        if deeper_than(&value, MAX_DEPTH) { self.temporary(value).read() } else { value }
    }

    pub fn binary(&mut self, op: BinaryOp, operands: &[Node; 2], line: u32) -> Live<Expr> {
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            return self.short_circuit(op, operands);
        }
        let mut values = self.operands(operands)?;
        let (right, left) = (values.remove(1), values.remove(0));
        self.arithmetic(op, left, right, line)
    }

    pub fn arithmetic(&mut self, op: BinaryOp, mut left: Expr, mut right: Expr, line: u32) -> Live<Expr> {
        let Some(scalar) = left.ty.scalar() else { return self.compare(op, left, right) };
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        if divides && !scalar.is_float() {
            right = self.fixed(right);
            let differs = |value: &Expr, bits| match value.bits() {
                Some(known) => boolean(known != bits),
                None => Expr::binary(BinaryOp::Ne, value.clone(), Expr::literal(scalar, bits)),
            };
            self.check(differs(&right, 0), FaultKind::DivisionByZero, line)?;
            let not_minus_one = differs(&right, scalar.mask());
            if scalar.is_signed() && not_minus_one.bits() != Some(1) {
                left = self.fixed(left);
                let holds = fold(BinaryOp::Or, not_minus_one, differs(&left, scalar.mask() / 2 + 1));
                self.check(holds, FaultKind::DivisionOverflow, line)?;
            }
        }
        Ok(self.shallow(fold(op, left, right)))
    }

    fn short_circuit(&mut self, op: BinaryOp, [left, right]: &[Node; 2]) -> Live<Expr> {
        let left = self.expr(left)?;
        let decided = boolean(op == BinaryOp::Or);
        if left.bits().is_some() {
            return if left == decided { Ok(left) } else { self.expr(right) };
        }
        let (mut needed, right) = self.scoped(|builder| builder.expr(right));
        let mut sink = Sink::default();
        match right {
            Ok(right) if needed.is_empty() => return Ok(self.shallow(fold(op, left, right))),
            Ok(right) => needed.extend(self.scoped(|builder| builder.store(&mut sink, right)).0),
            Err(_) => {}
        }
        let (skipped, ()) = self.scoped(|builder| builder.store(&mut sink, decided));
        let (then, otherwise) = if op == BinaryOp::And { (needed, skipped) } else { (skipped, needed) };
        self.join(sink, StmtKind::If(left, then, otherwise))
    }

    /// Compares tuples or arrays: the first parts that differ decide.
    fn compare(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Live<Expr> {
        let (left, right) = (self.located(left), self.located(right));
        let label = self.label();
        let mut sink = Sink::default();
        let (block, ()) = self.scoped(|builder| {
            builder.first_difference(op, &left, &right, label, &mut sink);
            builder.store(&mut sink, boolean(matches!(op, BinaryOp::Eq | BinaryOp::Le | BinaryOp::Ge)));
        });
        self.join(sink, StmtKind::Block(label, block))
    }

    fn first_difference(&mut self, op: BinaryOp, left: &Place, right: &Place, label: Label, sink: &mut Sink) {
        match &left.ty {
            Type::Record(record) => {
                for field in 0..record.fields.len() {
                    self.first_difference(op, &part(left, field), &part(right, field), label, sink);
                }
            }
            Type::Array(..) => self.each_element(&left.ty, |builder, index| {
                builder.first_difference(
                    op,
                    &element(left, index.clone()),
                    &element(right, index),
                    label,
                    sink,
                );
            }),
            _ => {
                let compared = |op| Expr::binary(op, left.clone().read(), right.clone().read());
                let (decide, ()) = self.scoped(|builder| {
                    builder.store(sink, compared(op));
                    builder.emit(StmtKind::Break(label));
                });
                self.emit(StmtKind::If(compared(BinaryOp::Ne), decide, Vec::new()));
            }
        }
    }
}
