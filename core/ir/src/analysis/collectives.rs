//! Where a program's barriers may be, and how much passes between its threads. A backend chooses a team's size by that.

use crate::{Block, Form, Program, StmtKind, visit};

/// The team's collectives in some code and its callees. Those of groups have no barriers, and do not count.
#[derive(Clone, Copy, Default)]
pub struct Collectives {
    /// How many there are.
    pub count: usize,
    /// The most bytes in a value that passes between a team's threads.
    pub value: usize,
    /// Whether any shares its indices among groups.
    pub groups: bool,
    /// Whether any is in a branch or a loop, or could be jumped over.
    pub branches: bool,
    /// Whether any has a loop of its own inside, as a group's pattern is.
    pub inner_loops: bool,
    /// Whether the code has a loop or a collective at all.
    loops: bool,
    /// Whether the code has a `break`, a `continue` or a `return`, and whether one is in a branch.
    jumps: bool,
    may_jump: bool,
}

impl Collectives {
    /// Those of a whole kernel.
    pub fn of(program: &Program) -> Self {
        let mut functions = Vec::with_capacity(program.functions.len());
        for function in &program.functions {
            let body = Self::block(&function.body, &functions);
            let branches = body.branches || (body.may_jump && body.count > 0);
            functions.push(Self { branches, jumps: false, may_jump: false, ..body });
        }
        functions[program.body]
    }

    fn block(block: &Block, functions: &[Self]) -> Self {
        let inner = |block| Self::block(block, functions);
        let statements = block.iter().map(|stmt| match &stmt.kind {
            StmtKind::Collective(collective) => {
                let value = collective.value.as_ref().map_or(0, |value| value.ty.size());
                let groups = matches!(collective.form, Form::Groups { .. });
                let branches = matches!(collective.form, Form::Scan { .. });
                let inner_loops = visit::blocks(stmt).into_iter().flatten().any(|block| inner(block).loops);
                Self { count: 1, value, groups, branches, inner_loops, loops: true, ..Self::default() }
            }
            StmtKind::Call { function, .. } => functions[*function],
            StmtKind::If(_, then, otherwise) => inner(then).and(inner(otherwise)).conditional(),
            _ if stmt.is_poll() => Self::default(),
            StmtKind::For { body, .. } | StmtKind::Loop { body, .. } => {
                Self { loops: true, ..inner(body).conditional() }
            }
            StmtKind::Block(_, body) => inner(body),
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_) => {
                Self { jumps: true, ..Self::default() }
            }
            _ => Self::default(),
        });
        statements.fold(Self::default(), Self::and)
    }

    fn and(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            value: self.value.max(other.value),
            groups: self.groups || other.groups,
            branches: self.branches || other.branches,
            inner_loops: self.inner_loops || other.inner_loops,
            loops: self.loops || other.loops,
            jumps: self.jumps || other.jumps,
            may_jump: self.may_jump || other.may_jump,
        }
    }

    fn conditional(self) -> Self {
        Self { branches: self.count > 0, may_jump: self.jumps, ..self }
    }
}
