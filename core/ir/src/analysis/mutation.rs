//! Escape analysis: which locals some code may change.

use crate::{Expr, ExprKind, Function, LocalId, Place, Root, Step, Stmt, StmtKind, visit};

/// The local that a place is part of, and not just reached through.
pub(crate) fn owner(place: &Place) -> Option<LocalId> {
    match (place.root, place.path.first()) {
        (_, Some(Step::Element(_) | Step::Deref)) => None,
        (Root::Local(local), _) => Some(local),
        _ => None,
    }
}

/// The locals that the statements assign by name, in order.
pub(crate) fn assigned(block: &[Stmt]) -> Vec<LocalId> {
    let mut locals = Vec::new();
    visit::statements(block, &mut |stmt| {
        if let StmtKind::Assign(place, _) = &stmt.kind {
            locals.extend(owner(place));
        }
    });
    locals.sort_unstable();
    locals.dedup();
    locals
}

/// What one function may change by way of references.
pub(crate) struct Mutation {
    /// Whether it, or anything that it calls, assigns through a reference.
    indirect: bool,
    /// Whether each local is lent to such code. Nothing is ever known of one that is.
    pub(crate) escapes: Vec<bool>,
}

impl Mutation {
    /// One for each function. Each comes after those that it calls.
    pub(crate) fn of(functions: &[Function]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for function in functions {
            let mut indirect = false;
            visit::statements(&function.body, &mut |stmt| match &stmt.kind {
                StmtKind::Assign(place, _) => indirect |= place.path.first() == Some(&Step::Deref),
                StmtKind::Call { function, .. } => indirect |= all[*function].indirect,
                _ => {}
            });
            let mut escapes = vec![false; function.locals.len()];
            let mut lend = |expr: &Expr| {
                if let ExprKind::Borrow(place) = &expr.kind
                    && let Some(local) = owner(place)
                {
                    escapes[local] = true;
                }
            };
            visit::statements(&function.body, &mut |stmt| {
                let may_write = match &stmt.kind {
                    StmtKind::Call { function, .. } => all[*function].indirect,
                    _ => indirect,
                };
                if may_write {
                    visit::operands(stmt)
                        .into_iter()
                        .for_each(|operand| visit::expressions(operand, &mut lend));
                }
            });
            all.push(Self { indirect, escapes });
        }
        all
    }
}
