//! `if`.

use einkorn_ir::{BinaryOp, ExprKind, Intrinsic, Stmt, StmtKind, visit};

use super::Builder;
use super::state::State;
use super::value::Value;
use crate::lir::{Instruction, Op};

/// An arm of more operations than this is worth a test for whether any lane takes it.
const MOST_SPECULATED: usize = 24;

/// When the arm of a varying branch runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Arm {
    /// Also without an active lane.
    Speculated,
    /// After a test that it has one.
    Tested,
    /// It is known to have one.
    Occupied,
}

impl<'a> Builder<'a> {
    /// A real branch. The code is told which of its arms to write.
    pub fn uniform_if(&mut self, condition: &Value, arm: &mut dyn FnMut(&mut Self, bool)) {
        if let Some(known) = condition.as_constant() {
            return arm(self, known == 1);
        }
        self.enclose(false, |builder, end| {
            let (test, operands) = builder.test(condition);
            let label = builder.code.label();
            let before = builder.state.clone();
            builder.code.push(Instruction::new(
                Op::Branch { test: test.negated(), label, selects: false },
                &operands,
            ));
            for taken in [true, false] {
                builder.conditionally(-1, |builder| {
                    arm(builder, taken);
                    if builder.state.reachable {
                        builder.jump(end);
                    }
                });
                if taken {
                    builder.code.push(Instruction::new(Op::Label(label), &[]));
                    builder.state = before.clone();
                }
            }
        });
    }

    /// Runs code that begins with the cells `before`, in those active lanes where the condition holds.
    /// Gives the lanes that come to its end.
    fn arm(
        &mut self,
        condition: &Value,
        when: Arm,
        before: &State,
        code: &mut dyn FnMut(&mut Self),
    ) -> Value {
        let others = self.state.cells.clone();
        let mask = self.and(&before.mask, condition);
        let mut run = |builder: &mut Self| {
            let speculating = std::mem::replace(&mut builder.speculating, when == Arm::Speculated);
            builder.state.cells.clone_from(&before.cells);
            (builder.state.mask, builder.state.may_be_empty) = (mask.clone(), builder.speculating);
            builder.enclose(true, |builder, _| code(builder));
            builder.speculating = speculating;
            for (cell, other) in others.iter().enumerate() {
                let own = builder.state.cells[cell].clone();
                let unchanged = own == before.cells[cell] && !other.is_undefined();
                builder.state.cells[cell] =
                    if unchanged { other.clone() } else { builder.select(condition, &own, other) };
            }
        };
        if when == Arm::Tested {
            let end = self.open_target(false);
            self.jump_if(&mask, true, end, State { mask: Value::truth(false), ..self.state.clone() });
            self.conditionally(-1, run);
            self.close_target();
        } else {
            run(self);
        }
        self.state.mask.clone()
    }

    /// The code is told which arm to write. The second may be absent.
    pub fn varying_if(
        &mut self,
        condition: &Value,
        arms: (Arm, Option<Arm>),
        code: &mut dyn FnMut(&mut Self, bool),
    ) {
        let before = self.state.clone();
        let first = self.arm(condition, arms.0, &before, &mut |builder| code(builder, true));
        let opposite = self.not(condition);
        let second = match arms.1 {
            Some(when) => self.arm(&opposite, when, &before, &mut |builder| code(builder, false)),
            None => self.and(&before.mask, &opposite),
        };
        if self.state.waits_as(&before) {
            (self.state.mask, self.state.may_be_empty) = (before.mask, before.may_be_empty);
        } else {
            (self.state.mask, self.state.may_be_empty) = (self.or(&first, &second), true);
            self.skip_if_empty();
        }
    }

    pub fn branch(&mut self, condition: &Value, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let jumps = |block: &[Stmt]| {
            matches!(
                block.last().map(|last| &last.kind),
                Some(StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return(_))
            )
        };
        let mut code = |builder: &mut Self, taken| builder.block(if taken { then } else { otherwise });
        if condition.is_uniform() {
            self.uniform_if(condition, &mut code);
        } else if jumps(otherwise) && !jumps(then) {
            // With the lanes that leave gone first, the others' values need no blending.
            let opposite = self.not(condition);
            self.branch(&opposite, otherwise, then);
        } else {
            let when = |block| {
                if self.cost(block, MOST_SPECULATED).is_some() { Arm::Speculated } else { Arm::Tested }
            };
            let arms = (when(then), (!otherwise.is_empty()).then(|| when(otherwise)));
            self.varying_if(condition, arms, &mut code);
        }
    }

    /// The operations in some statements, if they are at most so many and safe to run with no active lane.
    fn cost(&self, block: &[Stmt], most: usize) -> Option<usize> {
        block.iter().try_fold(0, |mut cost, stmt| {
            let rest = most - cost;
            cost += match &stmt.kind {
                StmtKind::Check(check) => return self.is_waived(check).then_some(cost),
                StmtKind::For { .. }
                | StmtKind::Loop { .. }
                | StmtKind::Atomic { .. }
                | StmtKind::Collective(_) => return None,
                StmtKind::Call { function, .. } => {
                    self.cost(&self.program.functions[*function].body, rest.checked_sub(1)?)? + 1
                }
                StmtKind::If(_, then, otherwise) => {
                    self.cost(then, rest.checked_sub(1)?)? + self.cost(otherwise, rest - 1)? + 1
                }
                StmtKind::Block(_, body) => self.cost(body, rest)?,
                _ => 0,
            };
            for operand in visit::operands(stmt) {
                visit::expressions(operand, &mut |expr| {
                    cost += match expr.kind {
                        ExprKind::Intrinsic(intrinsic, _) if intrinsic.is_transcendental() => 40,
                        ExprKind::Intrinsic(Intrinsic::Sqrt, _)
                        | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => 8,
                        ExprKind::Intrinsic(..) | ExprKind::Binary(..) | ExprKind::Cast(_) => 1,
                        _ => 0,
                    }
                });
            }
            (cost <= most).then_some(cost)
        })
    }
}
