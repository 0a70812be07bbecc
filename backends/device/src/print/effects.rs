//! What code does to memory that a team can change, from which idle barriers are known.

use einkorn_core::ir::{Access, Block, Collective, Expr, ExprKind, Place, Program, Root, Step, StmtKind};

/// What some code and its callees may do, outside any collective's body.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    /// It reads or writes memory that may change during the launch.
    pub(super) touches: bool,
    pub(super) writes: bool,
    pub(super) faults: bool,
    pub(super) loops: bool,
    pub(super) calls: usize,
}

/// The effects of each function of one program.
pub(super) struct Analysis<'p> {
    program: &'p Program,
    functions: Vec<Effects>,
}

impl<'p> Analysis<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        let mut analysis = Self { program, functions: Vec::new() };
        for function in &program.functions {
            let mut effects = Effects::default();
            analysis.block(&function.body, &mut effects);
            analysis.functions.push(effects);
        }
        analysis
    }

    /// What a team does between its collectives.
    pub(super) fn between_collectives(&self) -> Effects {
        self.functions[self.program.body]
    }

    pub(super) fn within(&self, collective: &Collective) -> Effects {
        let mut effects = Effects::default();
        self.block(&collective.body, &mut effects);
        collective.value.iter().for_each(|value| self.expr(value, &mut effects));
        if let Some(reduction) = &collective.reduction {
            reduction.state.iter().for_each(|state| self.expr(state, &mut effects));
            self.call(reduction.join, &mut effects);
        }
        effects
    }

    fn call(&self, function: usize, effects: &mut Effects) {
        let callee = self.functions[function];
        effects.touches |= callee.touches;
        effects.writes |= callee.writes;
        effects.faults |= callee.faults;
        effects.loops |= callee.loops;
        effects.calls = effects.calls.saturating_add(callee.calls).saturating_add(1);
    }

    fn block(&self, block: &Block, effects: &mut Effects) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Let(_, value) | StmtKind::Return(value) => {
                    value.iter().for_each(|value| self.expr(value, effects));
                }
                StmtKind::Assign(place, value) => {
                    effects.writes |= self.place(place, effects);
                    self.expr(value, effects);
                }
                StmtKind::Call { function, arguments, .. } => {
                    arguments.iter().for_each(|argument| self.expr(argument, effects));
                    self.call(*function, effects);
                }
                StmtKind::Atomic { .. } => (effects.touches, effects.writes) = (true, true),
                StmtKind::Check(check) => {
                    effects.faults = true;
                    check.index.iter().chain([&check.holds]).for_each(|value| self.expr(value, effects));
                }
                StmtKind::If(condition, then, otherwise) => {
                    self.expr(condition, effects);
                    self.block(then, effects);
                    self.block(otherwise, effects);
                }
                StmtKind::For { start, end, body, .. } => {
                    effects.loops = true;
                    self.expr(start, effects);
                    self.expr(end, effects);
                    self.block(body, effects);
                }
                StmtKind::Loop { polls, body, .. } => {
                    effects.loops = true;
                    effects.faults |= polls;
                    self.block(body, effects);
                }
                StmtKind::Block(_, body) => self.block(body, effects),
                StmtKind::Break(_) | StmtKind::Continue(_) => {}
                StmtKind::Exchange { .. } | StmtKind::Print { .. } => todo!(),
                StmtKind::Collective(collective) => {
                    if let Some(range) = &collective.range {
                        let bounds =
                            range.axes.iter().flat_map(|axis| [&axis.start, &axis.end]).chain(&range.fits);
                        bounds.for_each(|bound| self.expr(bound, effects));
                    }
                }
            }
        }
    }

    fn expr(&self, expr: &Expr, effects: &mut Effects) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Extent(..) => {}
            ExprKind::Read(place) | ExprKind::Borrow(place) => {
                self.place(place, effects);
            }
            ExprKind::Binary(_, left, right) => {
                self.expr(left, effects);
                self.expr(right, effects);
            }
            ExprKind::Cast(value) => self.expr(value, effects),
            ExprKind::Part { .. } | ExprKind::GroupRank | ExprKind::GroupSize => todo!(),
            ExprKind::Intrinsic(_, arguments) | ExprKind::Helper(_, arguments) => {
                arguments.iter().for_each(|value| self.expr(value, effects))
            }
        }
    }

    /// Returns whether the place may change. One behind a reference or a passed view is taken to.
    fn place(&self, place: &Place, effects: &mut Effects) -> bool {
        for step in &place.path {
            match step {
                Step::Index(index) => self.expr(index, effects),
                Step::Element(index) => index.iter().for_each(|index| self.expr(index, effects)),
                Step::Field(_) | Step::Deref => {}
            }
        }
        let changes = match (place.root, place.path.first()) {
            (Root::Capture(capture), Some(Step::Element(_))) => {
                self.program.captures[capture].access != Access::Read
            }
            (_, first) => matches!(first, Some(Step::Element(_) | Step::Deref)),
        };
        effects.touches |= changes;
        changes
    }
}
