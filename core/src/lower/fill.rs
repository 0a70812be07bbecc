//! Leaving out the fill of scratch that is overwritten before it is read.

use super::builder::Builder;
use crate::ir::{Collective, Expr, ExprKind, Form, Place, Root, Size, Step, Stmt, StmtKind};

impl Builder<'_> {
    /// Removes such fills from the current block.
    pub fn drop_idle_fills(&mut self) {
        for &(counter, scratch) in &self.fills {
            let is_fill = |statement: &Stmt| matches!(&statement.kind, StmtKind::Collective(fill) if fill.range.as_ref().is_some_and(|range| range.axes[0].index == counter));
            let Some(fill) = self.block.iter().position(is_fill) else { continue };
            let first_use =
                self.block[fill + 1..].iter().find(|statement| Uses(scratch).statement(statement));
            if matches!(first_use, Some(Stmt { kind: StmtKind::Collective(first), .. }) if self.overwrites(first, scratch))
            {
                self.block.remove(fill);
            }
        }
    }

    fn overwrites(&self, collective: &Collective, scratch: usize) -> bool {
        let (Some(range), Form::Plain, None) = (&collective.range, &collective.form, &collective.reduction)
        else {
            return false;
        };
        let bounds = range.axes.iter().map(|axis| (self.size(&axis.start), self.size(&axis.end)));
        let whole = self.module.scratch[scratch]
            .extents
            .iter()
            .map(|extent| (Some(Size::Literal(0)), Some(extent.clone())));
        let [Stmt { kind: StmtKind::Block(_, body), .. }] = &collective.body[..] else { return false };
        let uses = Uses(scratch);
        let is_index = |(at, axis): (&Expr, &crate::ir::NestedAxis)| matches!(&at.kind, ExprKind::Read(Place { root: Root::Local(local), .. }) if *local == axis.index);
        // A `return` before the assignment would leave an element as it was.
        let first =
            body.iter().find(|statement| uses.statement(statement) || jumps_out(statement, &mut Vec::new()));
        bounds.eq(whole)
            && matches!(first, Some(Stmt { kind: StmtKind::Assign(place, value), .. })
                if uses.place(place)
                    && !uses.expr(value)
                    && matches!(&place.path[..], [Step::Element(index)] if index.iter().zip(&range.axes).all(is_index)))
    }
}

/// Whether it holds a jump to a label outside it. `inner` has those within.
fn jumps_out(statement: &Stmt, inner: &mut Vec<usize>) -> bool {
    match &statement.kind {
        StmtKind::Break(label) | StmtKind::Continue(label) => !inner.contains(label),
        StmtKind::If(_, then, otherwise) => {
            then.iter().chain(otherwise).any(|statement| jumps_out(statement, inner))
        }
        StmtKind::For { label, body, .. }
        | StmtKind::Loop { label, body, .. }
        | StmtKind::Block(label, body) => {
            inner.push(*label);
            body.iter().any(|statement| jumps_out(statement, inner))
        }
        _ => false,
    }
}

/// Finds any use of one scratch's elements, or of it as a whole.
#[derive(Clone, Copy)]
struct Uses(usize);

impl Uses {
    fn block(self, block: &[Stmt]) -> bool {
        block.iter().any(|statement| self.statement(statement))
    }

    fn any<'a>(self, values: impl IntoIterator<Item = &'a Expr>) -> bool {
        values.into_iter().any(|value| self.expr(value))
    }

    fn statement(self, statement: &Stmt) -> bool {
        match &statement.kind {
            StmtKind::Let(_, value) | StmtKind::Return(value) | StmtKind::Print { value, .. } => {
                self.any(value)
            }
            StmtKind::Assign(place, value) => self.place(place) || self.expr(value),
            StmtKind::Call { arguments, .. }
            | StmtKind::Atomic { arguments, .. }
            | StmtKind::Exchange { arguments, .. } => self.any(arguments),
            StmtKind::Check(check) => self.any(check.index.iter().chain([&check.holds])),
            StmtKind::If(condition, then, otherwise) => {
                self.expr(condition) || self.block(then) || self.block(otherwise)
            }
            StmtKind::For { start, end, body, .. } => self.any([start, end]) || self.block(body),
            StmtKind::Loop { body, .. } | StmtKind::Block(_, body) => self.block(body),
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Assume(_) => false,
            // The operands of a pattern are locals, which earlier statements have set.
            StmtKind::Collective(collective) => {
                self.block(&collective.body)
                    || self.any(&collective.value)
                    || matches!(&collective.form, Form::Scan { write, .. } if self.block(write))
            }
        }
    }

    fn place(self, place: &Place) -> bool {
        place.root == Root::Scratch(self.0)
            || place.path.iter().any(|step| match step {
                Step::Index(index) => self.expr(index),
                Step::Element(index) => self.any(index),
                Step::Field(_) | Step::Deref => false,
            })
    }

    fn expr(self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Literal(_) | ExprKind::Extent(..) | ExprKind::GroupRank | ExprKind::GroupSize => false,
            ExprKind::Read(place) | ExprKind::Borrow(place) => self.place(place),
            ExprKind::Binary(_, left, right) => self.expr(left) || self.expr(right),
            ExprKind::Cast(operand) => self.expr(operand),
            ExprKind::Intrinsic(_, arguments) | ExprKind::Helper(_, arguments) => self.any(arguments),
            ExprKind::Part { view, start, extents, axes } => {
                self.place(view) || self.any(start.iter().chain(extents).chain(axes))
            }
        }
    }
}
