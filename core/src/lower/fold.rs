//! Constant folding: just enough of it to prune dead branches.

use einkorn_ir::{BinaryOp, Expr, ExprKind, Intrinsic, Scalar, Type};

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
