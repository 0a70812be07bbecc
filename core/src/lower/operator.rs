//! Operators, their checks, and the little folding that prunes dead branches.

use einkorn_ir::{BinaryOp, Expr, ExprKind, Intrinsic, Label, Place, Scalar, StmtKind, Type};

use super::builder::{Builder, Live, Sink};
use super::place::{element, part};
use crate::FaultKind;
use crate::kernel::syntax::Node;

/// Expressions nest no deeper than this, since C compilers limit the depth of brackets.
const MAX_DEPTH: usize = 24;

pub(super) fn boolean(value: bool) -> Expr {
    Expr::literal(Scalar::Bool, value.into())
}

pub(super) fn usize_literal(value: usize) -> Expr {
    Expr::literal(Scalar::U64, value as u128)
}

pub(super) fn intrinsic(op: Intrinsic, ty: Type, arguments: Vec<Expr>) -> Expr {
    Expr { ty, kind: ExprKind::Intrinsic(op, arguments) }
}

pub(super) fn neg(value: Expr) -> Expr {
    intrinsic(Intrinsic::Neg, value.ty.clone(), vec![value])
}

pub(super) fn not(value: Expr) -> Expr {
    match value.bits() {
        Some(bits) if value.ty == Type::BOOL => boolean(bits == 0),
        _ => intrinsic(Intrinsic::Not, value.ty.clone(), vec![value]),
    }
}

/// The type and value of a literal that is an unsigned integer or a `bool`.
fn natural(value: &Expr) -> Option<(Scalar, u128)> {
    value.ty.scalar().filter(|scalar| !scalar.is_float() && !scalar.is_signed()).zip(value.bits())
}

pub(super) fn cast(value: Expr, to: Scalar) -> Expr {
    match natural(&value) {
        Some((_, bits)) if !to.is_float() => Expr::literal(to, bits),
        _ => value.cast(to),
    }
}

/// `left op right`, worked out where lengths, widths and flags allow.
pub(super) fn fold(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    use BinaryOp::{Add, And, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Sub};
    match (op, natural(&left), natural(&right)) {
        (And, Some((_, 1)), _) | (Or, Some((_, 0)), _) => right,
        (And | Or, Some(_), _) | (And, _, Some((_, 1))) | (Or, _, Some((_, 0))) => left,
        (Lt, _, Some((_, 0))) => boolean(false),
        (Eq, Some((_, a)), Some((_, b))) => boolean(a == b),
        (Ne, Some((_, a)), Some((_, b))) => boolean(a != b),
        (Lt, Some((_, a)), Some((_, b))) => boolean(a < b),
        (Le, Some((_, a)), Some((_, b))) => boolean(a <= b),
        (Gt, Some((_, a)), Some((_, b))) => boolean(a > b),
        (Ge, Some((_, a)), Some((_, b))) => boolean(a >= b),
        (Add, Some((ty, a)), Some((_, b))) => Expr::literal(ty, a.wrapping_add(b)),
        (Sub, Some((ty, a)), Some((_, b))) => Expr::literal(ty, a.wrapping_sub(b)),
        (Mul, Some((ty, a)), Some((_, b))) => Expr::literal(ty, a.wrapping_mul(b)),
        (Div, Some((ty, a)), Some((_, b @ 1..))) => Expr::literal(ty, a / b),
        _ => Expr::binary(op, left, right),
    }
}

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
        self.spend(if divides { 8 } else { 1 });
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
        let (label, mut sink) = (self.label(), Sink::default());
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
