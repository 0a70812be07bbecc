//! Loops. Each is first written as if no variable changed, and again for as long as that proves too hopeful.

use std::collections::BTreeMap;

use einkorn_ir::{self as ir, BinaryOp, ExprKind, Place, Scalar, Step, Stmt, StmtKind, Type, visit};

use super::Builder;
use super::branch::Arm;
use super::code::{Counter, Enclosure, Loop, Mark};
use super::state::{Class, Slot, State, class};
use super::value::{Linear, Value};
use crate::lir::{Address, Flags, Instruction, Kind, Label, Op, Reg, Test};

/// The most rounds, and the most instructions, of a loop that is unrolled. The processor's cache of code is small.
const MAX_UNROLLED_ROUNDS: usize = 64;
const MAX_UNROLLED: usize = 250;

/// The same for a loop over an array, which is in registers only if each subscript is a constant.
const MAX_UNROLLED_OVER_ARRAY: usize = 1200;

/// The binary logarithm of a guess at a loop's rounds.
const ROUNDS: i8 = 4;

/// Something that names a loop in the source, its calls, the numbers of cells and targets around it, and how its
/// lanes begin.
pub type LoopKey = (usize, Vec<usize>, [usize; 2], [bool; 2]);

/// What earlier attempts have shown of a loop.
#[derive(Clone, Default)]
pub struct Memo {
    changing: BTreeMap<Slot, Class>,
    left_early: bool,
    too_long: bool,
}

/// All that an attempt changes.
struct Checkpoint {
    code: Mark,
    state: State,
    /// The edges and the facts of each target.
    targets: Vec<(usize, Option<usize>)>,
    effects: usize,
    updates: usize,
}

/// The values from `first` through `last`, of which there is at least one.
pub struct Count {
    pub first: Linear,
    pub last: Linear,
    pub step: i64,
    pub ty: Scalar,
    pub bounded: bool,
}

/// One round of a loop, at its counter's value.
pub type Round<'r, 'a> = &'r mut dyn FnMut(&mut Builder<'a>, Value);

impl<'a> Builder<'a> {
    fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            code: self.code.mark(),
            state: self.state.clone(),
            targets: self.targets.iter().map(|target| (target.edges.len(), target.facts)).collect(),
            effects: self.effects.len(),
            updates: self.updates.len(),
        }
    }

    fn rewind(&mut self, checkpoint: &Checkpoint) {
        self.code.rewind(&checkpoint.code);
        self.state = checkpoint.state.clone();
        for (target, &(edges, facts)) in self.targets.iter_mut().zip(&checkpoint.targets) {
            target.edges.truncate(edges);
            target.facts = facts;
        }
        self.effects.truncate(checkpoint.effects);
        self.updates.truncate(checkpoint.updates);
    }

    fn key(&self, name: usize) -> LoopKey {
        let calls = self.calls.iter().map(|call| call.site).collect();
        (
            name,
            calls,
            [self.state.cells.len(), self.targets.len()],
            [self.state.mask.is(true), self.block.is_some()],
        )
    }

    /// Gives each slot that changes a phi, which begins with the slot's value.
    fn enter(&mut self, changing: &BTreeMap<Slot, Class>) -> Vec<(Slot, Value)> {
        let entering: Vec<_> = changing.keys().map(|&slot| self.get(&self.state, slot)).collect();
        let mut pairs = Vec::new();
        for ((&slot, known), value) in changing.iter().zip(entering) {
            let fits = class([&value]).is_none_or(|own| own == *known);
            let phi = self.phi(value.ty, if fits { known } else { &None });
            for reg in phi.regs() {
                self.code.deepen(reg);
                if value.is_undefined() {
                    self.code.push(Instruction::new(Op::Undefined, &[]).to(reg));
                }
            }
            self.state.set(slot, phi.clone());
            pairs.push((phi, value));
        }
        self.assign_phis(&pairs);
        changing.keys().copied().zip(pairs.into_iter().map(|pair| pair.0)).collect()
    }

    /// Widens the memo until it holds the values at the end of a round, and says whether it had to.
    fn revise(&self, memo: &mut Memo, header: &State) -> bool {
        let mut revised = false;
        for slot in self.state.slots(header.cells.len()) {
            let values = [self.get(header, slot), self.get(&self.state, slot)];
            if values[0] != values[1]
                && !values[1].is_undefined()
                && let Some(needed) = class(&values)
            {
                revised |= memo.changing.insert(slot, needed.clone()).is_none()
                    || class(&values[..1]) != Some(needed);
            }
        }
        revised
    }

    /// A loop whose round is `body`. If its end is reached, `latch` decides whether to go back to the label.
    fn repeat(
        &mut self,
        name: usize,
        counter: Option<Counter>,
        body: &mut dyn FnMut(&mut Self),
        latch: impl FnOnce(&mut Self, Label),
    ) {
        let key = self.key(name);
        let checkpoint = self.checkpoint();
        let label = self.code.label();
        let mut memo = self.loops.get(&key).cloned().unwrap_or_default();
        let phis = loop {
            let phis = self.enter(&memo.changing);
            counter.iter().for_each(|counter| self.code.deepen(counter.reg));
            let own = Loop {
                counter: counter.clone().filter(|_| !memo.left_early),
                counted_on: false,
                time: self.code.made,
            };
            self.code.open(Enclosure::Loop(own), ROUNDS);
            self.code.push(Instruction::new(Op::Label(label), &[]));
            self.storage.versions.iter_mut().for_each(|version| *version += 1);
            let header = self.state.clone();
            body(self);

            let scope = &self.code.scopes[self.code.depth()];
            let misled = scope.interrupted
                && matches!(scope.enclosure, Enclosure::Loop(Loop { counted_on: true, .. }));
            memo.left_early |= scope.interrupted;
            let revised = self.is_live() && self.revise(&mut memo, &header);
            if !(misled || revised) || self.obstacle.is_some() {
                break phis;
            }
            self.rewind(&checkpoint);
        };
        self.loops.insert(key, memo);
        if self.is_live() {
            let pairs: Vec<_> =
                phis.iter().map(|(slot, phi)| (phi.clone(), self.get(&self.state, *slot))).collect();
            self.assign_phis(&pairs);
            phis.into_iter().for_each(|(slot, phi)| self.state.set(slot, phi));
            latch(self, label);
        }
        self.code.close();
    }

    fn branch_back(&mut self, flags: Flags, operands: [Reg; 2], label: Label) {
        self.code.push(Instruction::new(
            Op::Branch { test: Test::Compare(flags), label, selects: false },
            &operands,
        ));
    }

    /// A loop over uniform values. If the steps pass `last` and `again` agrees, one more round runs there.
    pub fn count(
        &mut self,
        name: usize,
        count: &Count,
        body: Round<'_, 'a>,
        again: impl FnOnce(&Self) -> bool,
    ) {
        let Count { first, last, step, ty, bounded } = count;
        let [start, limit, end] = [first, &last.plus(1), &last.plus(*step)].map(|sum| self.sum(sum));
        let reg = self.code.fresh(Kind::General);
        let last_reg = self.sum(last);
        self.code.note_type(reg, *ty);
        self.code.push(Instruction::new(Op::Move, &[start]).to(reg));
        let counter = Counter { reg, first: first.clone(), last: last.clone(), bounded: *bounded };
        self.repeat(
            name,
            Some(counter),
            &mut |builder| body(builder, Value::uniform(*ty, reg)),
            |builder, label| {
                let next = Instruction::new(Op::Lea, &[]).at(Address::at(reg, *step as i32));
                builder.code.push(next.to(reg));
                builder.branch_back(
                    if ty.is_signed() { Flags::LESS } else { Flags::BELOW },
                    [reg, limit],
                    label,
                );
                if again(builder) {
                    let done = builder.code.label();
                    builder.branch_back(Flags::EQUAL, [reg, end], done);
                    builder.code.push(Instruction::new(Op::Move, &[last_reg]).to(reg));
                    builder.code.push(Instruction::new(Op::Jump(label), &[]));
                    builder.code.push(Instruction::new(Op::Label(done), &[]));
                }
            },
        );
    }

    /// Writes rounds for as long as `round` says that there is another. Takes all back unless they are few and short.
    fn unroll(
        &mut self,
        name: usize,
        expected: usize,
        body: &[Stmt],
        round: &mut dyn FnMut(&mut Self, usize) -> Option<bool>,
    ) -> bool {
        let key = self.key(name);
        let checkpoint = self.checkpoint();
        let start = self.code.made;
        if expected > MAX_UNROLLED_ROUNDS || self.loops.get(&key).is_some_and(|memo| memo.too_long) {
            return false;
        }
        let most = if may_use_array(body) { MAX_UNROLLED_OVER_ARRAY } else { MAX_UNROLLED };
        for done in 0..=MAX_UNROLLED_ROUNDS {
            let more = if self.is_live() { round(self, done) } else { Some(false) };
            match more {
                Some(false) => return true,
                Some(true) if (self.code.made - start) * expected.max(done + 1) <= most * (done + 1) => {}
                _ => break,
            }
        }
        self.rewind(&checkpoint);
        self.loops.entry(key).or_default().too_long = true;
        false
    }

    /// Runs a loop's code, in which `break` and `continue` may name this label.
    fn labelled(&mut self, label: Option<ir::Label>, exit: usize, body: impl FnOnce(&mut Self)) {
        self.enclose(false, |builder, next| builder.with_label(label, [exit, next], body));
    }

    /// `for`, from `start` up to `end`. One of the kernel's own has a label and statements.
    pub fn iterate(
        &mut self,
        name: usize,
        source: Option<(ir::Label, &[Stmt])>,
        [start, end]: [&Value; 2],
        body: Round<'_, 'a>,
    ) {
        let (label, statements) = source.unzip();
        self.enclose(false, |builder, exit| {
            let mut round =
                |builder: &mut Self, at| builder.labelled(label, exit, |builder| body(builder, at));
            if start.is_uniform() && end.is_uniform() {
                builder.iterate_together(name, statements.unwrap_or_default(), [start, end], &mut round);
            } else {
                builder.iterate_apart(name, [start, end], exit, &mut round);
            }
        });
    }

    fn iterate_together(
        &mut self,
        name: usize,
        body: &[Stmt],
        [start, end]: [&Value; 2],
        round: Round<'_, 'a>,
    ) {
        let ty = start.ty;
        let any = self.compare_uniform(BinaryOp::Lt, start, end);
        let [first, end] =
            [start, end].map(|bound| self.extended(ty, &bound.as_linear().unwrap_or_default()));
        let rounds = end.add_scaled(&first, -1).as_constant().and_then(|rounds| usize::try_from(rounds).ok());
        self.uniform_if(&any, &mut |builder, any| {
            let unrolled = |builder: &mut Self, round: Round<'_, 'a>, rounds| {
                builder.unroll(name, rounds, body, &mut |builder, done| {
                    if done < rounds {
                        round(builder, Value::uniform(ty, first.plus(done as i64)));
                    }
                    Some(done < rounds)
                })
            };
            if any && !rounds.is_some_and(|rounds| unrolled(builder, round, rounds)) {
                builder.count(
                    name,
                    &Count { first: first.clone(), last: end.plus(-1), step: 1, ty, bounded: false },
                    round,
                    |_| false,
                );
            }
        });
    }

    /// A lane that has ended its rounds keeps its values, while the counter goes on in all.
    fn iterate_apart(&mut self, name: usize, [start, end]: [&Value; 2], exit: usize, round: Round<'_, 'a>) {
        let cell = self.state.cells.len();
        self.state.cells.extend([start.clone(), Value::truth(true)]);
        let mut body = |builder: &mut Self| {
            let at = builder.state.cells[cell].clone();
            let mut going = builder.compare_integers(BinaryOp::Lt, &at, end);
            // Counters that begin apart could wrap around into their range again.
            if !start.is_uniform() {
                going = builder.and(&builder.state.cells[cell + 1].clone(), &going);
            }
            let active = builder.and(&builder.state.mask.clone(), &going);
            builder.jump_if(&active, true, exit, builder.state.clone());
            builder.varying_if(&going, (Arm::Occupied, None), &mut |builder, _| round(builder, at.clone()));
            if builder.is_live() {
                builder.state.cells[cell] =
                    builder.operate_integers(BinaryOp::Add, &at, &Value::uniform(at.ty, 1));
                builder.state.cells[cell + 1] = going;
            }
        };
        self.repeat(name, None, &mut body, Self::go_back);
    }

    fn go_back(&mut self, label: Label) {
        self.code.push(Instruction::new(Op::Jump(label), &[]));
        self.state.reachable = false;
    }

    /// `loop`. It is unrolled if it begins with a test that is decided in each round.
    pub fn forever(&mut self, name: usize, label: ir::Label, polls: bool, body: &'a [Stmt]) {
        self.enclose(false, |builder, exit| {
            let mut round =
                |builder: &mut Self| builder.labelled(Some(label), exit, |builder| builder.block(body));
            let mut decided_round = |builder: &mut Self, _| {
                let StmtKind::If(condition, ..) = &body.first()?.kind else { return None };
                builder.scalar(condition).as_constant()?;
                round(builder);
                Some(true)
            };
            if !builder.unroll(name, 0, body, &mut decided_round) {
                builder.repeat(name, None, &mut round, |builder, start| {
                    if polls {
                        builder.stop_if_raised();
                    }
                    builder.go_back(start);
                });
            }
        });
    }
}

/// Whether some statements subscript an array, or pass more than numbers and views to a function.
fn may_use_array(body: &[Stmt]) -> bool {
    let subscripts = |place: &Place| place.path.iter().any(|step| matches!(step, Step::Index(_)));
    let mut found = false;
    visit::statements(body, &mut |stmt| {
        found |= matches!(&stmt.kind, StmtKind::Assign(place, _) if subscripts(place));
        for operand in visit::operands(stmt) {
            found |= !matches!(operand.ty, Type::Scalar(_) | Type::View { .. });
            visit::expressions(operand, &mut |expr| {
                found |= matches!(&expr.kind, ExprKind::Read(place) if subscripts(place))
            });
        }
    });
    found
}
