//! What a plan needs to know of a program's collectives.

use einkorn_core::ir::{Block, Form, Program, Stmt, StmtKind};

use crate::walk;

/// The team's collectives in some code and its callees. Those of groups have no barriers, and do not count.
#[derive(Clone, Copy, Default)]
pub(crate) struct Survey {
    pub(crate) count: usize,
    /// The most bytes in a value that passes between a team's threads.
    pub(crate) value: usize,
    /// Whether any shares its indices among groups.
    pub(crate) groups: bool,
    /// One for each branch around a collective, and two for each loop.
    pub(crate) branches: usize,
    /// Whether any has a loop of its own inside, as a group's pattern is.
    pub(crate) inner_loops: bool,
    /// Whether the code has a loop or a collective at all.
    loops: bool,
    /// The `break`s and `continue`s, which count as branches once their loop holds a collective.
    jumps: usize,
}

impl Survey {
    pub(crate) fn of(program: &Program) -> Self {
        let mut functions = Vec::with_capacity(program.functions.len());
        for function in &program.functions {
            functions.push(Self::block(&function.body, &functions));
        }
        functions[program.body]
    }

    fn block(block: &Block, functions: &[Self]) -> Self {
        let inner = |block| Self::block(block, functions);
        let statements = block.iter().map(|stmt| match &stmt.kind {
            StmtKind::Collective(collective) => {
                let value = collective.value.as_ref().map_or(0, |value| value.ty.size());
                let groups = matches!(collective.form, Form::Groups { .. });
                let branches = if matches!(collective.form, Form::Scan { .. }) { 2 } else { 0 };
                let inner_loops = walk::blocks(stmt).into_iter().flatten().any(|block| inner(block).loops);
                Self { count: 1, value, groups, branches, inner_loops, loops: true, jumps: 0 }
            }
            StmtKind::Call { function, .. } => functions[*function],
            StmtKind::If(_, then, otherwise) => inner(then).and(inner(otherwise)).around(1),
            StmtKind::For { body, .. } => inner(body).scope(2),
            // A look at the fault flag is a loop that ends at once.
            StmtKind::Loop { body, .. } if matches!(body[..], [Stmt { kind: StmtKind::Break(_), .. }]) => {
                Self::default()
            }
            // Its first `break` is the loop's own test.
            StmtKind::Loop { body, .. } => inner(body).scope(1),
            StmtKind::Block(_, body) => inner(body),
            StmtKind::Break(_) | StmtKind::Continue(_) => Self { jumps: 1, ..Self::default() },
            _ => Self::default(),
        });
        statements.fold(Self::default(), Self::and)
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            value: self.value.max(other.value),
            groups: self.groups || other.groups,
            branches: self.branches.saturating_add(other.branches),
            inner_loops: self.inner_loops || other.inner_loops,
            loops: self.loops || other.loops,
            jumps: self.jumps.saturating_add(other.jumps),
        }
    }

    fn around(self, branches: usize) -> Self {
        Self { branches: self.branches.saturating_add(if self.count > 0 { branches } else { 0 }), ..self }
    }

    fn scope(self, branches: usize) -> Self {
        Self { jumps: 0, loops: true, ..self.around(self.jumps.saturating_add(branches)) }
    }
}
