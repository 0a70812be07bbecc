//! The parts of statements and expressions, for analyses that visit all of them.

use super::{Block, Collective, Exchange, Expr, ExprKind, Form, LocalId, Place, Step, Stmt, StmtKind};

/// Visits each statement before those within it.
pub fn statements<'p>(block: &'p [Stmt], visit: &mut impl FnMut(&'p Stmt)) {
    for stmt in block {
        visit(stmt);
        blocks(stmt).into_iter().flatten().for_each(|inner| statements(inner, visit));
    }
}

/// Whether any statement, at any depth, passes the test.
pub fn any(block: &[Stmt], mut test: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    statements(block, &mut |stmt| found |= test(stmt));
    found
}

/// Whether a statement that is no collective declares the local.
pub fn declares(stmt: &Stmt, local: LocalId) -> bool {
    match stmt.kind {
        StmtKind::Let(own, _) | StmtKind::For { index: own, .. } | StmtKind::Exchange { result: own, .. } => {
            own == local
        }
        StmtKind::Call { result, .. } | StmtKind::Atomic { result, .. } => result == Some(local),
        _ => false,
    }
}

/// Visits each collective, at any depth.
pub fn collectives<'p>(block: &'p [Stmt], visit: &mut impl FnMut(&'p Collective)) {
    statements(block, &mut |stmt| {
        if let StmtKind::Collective(collective) = &stmt.kind {
            visit(collective);
        }
    });
}

/// The blocks directly within a statement.
pub fn blocks(stmt: &Stmt) -> [Option<&Block>; 2] {
    match &stmt.kind {
        StmtKind::If(_, then, otherwise) => [Some(then), Some(otherwise)],
        StmtKind::For { body, .. } | StmtKind::Loop { body, .. } | StmtKind::Block(_, body) => {
            [Some(body), None]
        }
        StmtKind::Collective(collective) => match &collective.form {
            Form::Scan { write, .. } => [Some(&collective.body), Some(write)],
            _ => [Some(&collective.body), None],
        },
        _ => [None, None],
    }
}

/// What a statement itself evaluates. A collective's value belongs to its body, and is not among them.
pub fn operands(stmt: &Stmt) -> Vec<&Expr> {
    match &stmt.kind {
        StmtKind::Let(_, value) | StmtKind::Return(value) | StmtKind::Print { value, .. } => {
            value.iter().collect()
        }
        StmtKind::Assign(place, value) => subscripts(place).chain([value]).collect(),
        StmtKind::Exchange { op, arguments, .. } => match &**op {
            Exchange::Reduce(reduction) => arguments.iter().chain(&reduction.state).collect(),
            _ => arguments.iter().collect(),
        },
        StmtKind::Call { arguments, .. } | StmtKind::Atomic { arguments, .. } => arguments.iter().collect(),
        StmtKind::Check(check) => check.index.iter().chain([&check.holds]).collect(),
        StmtKind::If(condition, ..) | StmtKind::Assume(condition) => vec![condition],
        StmtKind::For { start, end, .. } => vec![start, end],
        StmtKind::Loop { .. } | StmtKind::Block(..) | StmtKind::Break(_) | StmtKind::Continue(_) => {
            Vec::new()
        }
        StmtKind::Collective(collective) => {
            let mut operands = Vec::new();
            if let Some(range) = &collective.range {
                operands.extend(range.axes.iter().flat_map(|axis| [&axis.start, &axis.end]));
                operands.extend(&range.fits);
            }
            operands.extend(collective.reduction.iter().flat_map(|reduction| &reduction.state));
            if let Form::Groups { size } = &collective.form {
                operands.push(size);
            }
            operands
        }
    }
}

/// Visits an expression and all within it.
pub fn expressions<'p>(expr: &'p Expr, visit: &mut impl FnMut(&'p Expr)) {
    visit(expr);
    let mut inner = |expr| expressions(expr, visit);
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Extent(..) | ExprKind::GroupRank | ExprKind::GroupSize => {}
        ExprKind::Read(place) | ExprKind::Borrow(place) => subscripts(place).for_each(inner),
        ExprKind::Binary(_, left, right) => [&**left, right].into_iter().for_each(inner),
        ExprKind::Cast(value) => inner(value),
        ExprKind::Intrinsic(_, arguments) | ExprKind::Helper(_, arguments) => {
            arguments.iter().for_each(inner);
        }
        ExprKind::Part { start, extents, axes, .. } => {
            start.iter().chain(extents).chain(axes).for_each(inner)
        }
    }
}

/// Visits each place that a collective's body or value reads, borrows or assigns.
pub fn places<'p>(collective: &'p Collective, visit: &mut impl FnMut(&'p Place)) {
    let mut exprs: Vec<_> = collective.value.iter().collect();
    statements(&collective.body, &mut |stmt| {
        exprs.extend(operands(stmt));
        if let StmtKind::Assign(place, _) = &stmt.kind {
            visit(place);
        }
    });
    for expr in exprs {
        expressions(expr, &mut |expr| {
            if let ExprKind::Read(place) | ExprKind::Borrow(place) = &expr.kind {
                visit(place);
            }
        });
    }
}

fn subscripts(place: &Place) -> impl Iterator<Item = &Expr> {
    place.path.iter().flat_map(|step| match step {
        Step::Index(index) => std::slice::from_ref(index),
        Step::Element(index) => index,
        Step::Field(_) | Step::Deref => &[],
    })
}
