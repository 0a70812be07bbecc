//! Arithmetic in 32 bits where the values allow. A GPU takes two instructions for a sum of 64, and dozens for a quotient.

use super::Pass;
use super::condition::Condition;
use super::polynomial::{Interval, Polynomial};
use crate::{Expr, ExprKind, Place, Root, Scalar, Stmt, StmtKind, Type};

impl Pass<'_> {
    /// Whether the intervals of two operands of 64 bits are within those of a `u32`.
    pub(super) fn are_narrow(&self, operands: [&Polynomial; 2], scalar: Scalar) -> bool {
        let fits = |operand: &&Polynomial| {
            self.arithmetic
                .prover
                .interval(operand)
                .is_some_and(|interval| Interval::of(Scalar::U32).contains(interval))
        };
        scalar.size() == 8
            && operands.iter().all(fits)
            && operands.iter().any(|operand| operand.constant().is_none())
    }

    /// Whether any proof shows that they are not negative, and fit in the type `narrow`.
    pub(super) fn are_proved_narrow(
        &mut self,
        operands: [&Polynomial; 2],
        scalar: Scalar,
        narrow: Scalar,
    ) -> bool {
        let [a, b] = operands.map(|operand| {
            Condition::at_most(&0.into(), operand)
                .and(Condition::at_most(operand, &Interval::of(narrow).high.into()))
        });
        scalar.size() == 8 && self.arithmetic.prover.prove(&a.and(b))
    }

    /// The same loop with a counter of 32 bits.
    pub(super) fn narrowed(&mut self, mut stmt: Stmt, narrow: Option<Scalar>) -> Stmt {
        let Some(narrow) = narrow else { return stmt };
        let StmtKind::For { index, start, end, body, .. } = &mut stmt.kind else {
            unreachable!("the statement is a `For`")
        };
        let (name, wide) = self.frame.locals[*index].clone();
        let ty = Type::Scalar(narrow);
        let counter = self.new_local(format!("{name}32"), ty.clone());
        let value =
            Place::new(Root::Local(counter), ty).read().cast(wide.scalar().expect("a counter is an integer"));
        body.insert(0, Stmt::new(stmt.line, StmtKind::Let(*index, Some(value))));
        *index = counter;
        *start = start.clone().cast(narrow);
        *end = end.clone().cast(narrow);
        stmt
    }
}

/// Does an operator or an intrinsic on `u32`s, which its operands and its result fit in.
pub(super) fn narrow_operands(expr: &mut Expr) {
    let narrow = |operand: &mut Expr| {
        *operand = match &operand.kind {
            ExprKind::Literal(bits) => Expr::literal(Scalar::U32, *bits),
            ExprKind::Cast(value) if value.ty == Type::Scalar(Scalar::U32) => (**value).clone(),
            _ => operand.clone().cast(Scalar::U32),
        };
    };
    match &mut expr.kind {
        ExprKind::Binary(_, left, right) => [&mut **left, right].into_iter().for_each(narrow),
        ExprKind::Intrinsic(_, operands) => operands.iter_mut().for_each(narrow),
        _ => unreachable!("only those have operands"),
    }
    if let Some(wide) = expr.ty.scalar().filter(|&scalar| scalar != Scalar::Bool) {
        *expr = Expr { ty: Type::Scalar(Scalar::U32), kind: expr.kind.clone() }.cast(wide);
    }
}
