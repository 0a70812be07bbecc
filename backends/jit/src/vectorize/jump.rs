//! Jumps forward. All active lanes can take a real one. Fewer are masked, and wait at the target for the others.

use std::collections::BTreeSet;

use super::Builder;
use super::code::{Depth, Enclosure};
use super::state::{Slot, State, class};
use super::value::Value;
use crate::lir::{Instruction, Label, Op};

/// The deepest that branches, loops and calls nest. The translation recurses as deep.
const MAX_TARGETS: usize = 160;

/// The end of some code.
pub struct Target {
    label: Label,
    /// Whether the code is one arm of a varying branch, so that other lanes have yet to run.
    is_arm: bool,
    pub depth: Depth,
    pub entry: State,
    /// The room for the moves of each real jump, and the state that it brings.
    pub edges: Vec<(usize, State)>,
    /// How many facts its scope had at the first jump. No later one holds at the end.
    pub facts: Option<usize>,
}

impl Target {
    /// Whether any lane may have jumped to it.
    pub fn is_reached(&self) -> bool {
        self.facts.is_some()
    }
}

impl Builder<'_> {
    pub fn open_target(&mut self, is_arm: bool) -> usize {
        if self.targets.len() == MAX_TARGETS {
            self.refuse("its branches, loops and calls nest too deep");
        }
        let (label, depth, entry) = (self.code.label(), self.code.depth(), self.state.clone());
        self.targets.push(Target { label, is_arm, depth, entry, edges: Vec::new(), facts: None });
        self.targets.len() - 1
    }

    fn reach(&mut self, target: usize) {
        let depth = self.targets[target].depth;
        self.code.scopes[depth + 1..].iter_mut().for_each(|scope| scope.interrupted = true);
        self.targets[target].facts.get_or_insert(self.code.facts(depth));
    }

    /// A real jump with this state, if a condition holds in any lane, or with `unless` in none.
    pub fn jump_if(&mut self, condition: &Value, unless: bool, target: usize, state: State) {
        if condition.is(unless) {
            return;
        }
        let label = self.targets[target].label;
        let jump = if condition.is(!unless) {
            self.state.reachable = false;
            Instruction::new(Op::Jump(label), &[])
        } else {
            let (test, operands) = self.test(condition);
            Instruction::new(
                Op::Branch { test: if unless { test.negated() } else { test }, label, selects: false },
                &operands,
            )
        };
        self.reach(target);
        let edge = self.code.edge();
        self.targets[target].edges.push((edge, state));
        self.code.push(jump);
    }

    pub fn jump(&mut self, target: usize) {
        self.jump_if(&Value::truth(true), false, target, self.state.clone());
    }

    /// Whether lanes that are not active will go on from there.
    fn has_others(&self, target: usize) -> bool {
        self.targets[target].is_arm || self.state.jumped.contains_key(&Slot::Waiting(target))
    }

    /// Sends the active lanes to a target.
    pub fn leave(&mut self, target: usize) {
        if !(target + 1..self.targets.len()).any(|inner| self.has_others(inner)) {
            return self.jump(target);
        }
        self.reach(target);
        let mask = self.state.mask.clone();
        for cell in 0..self.targets[target].entry.cells.len() {
            let now = self.state.cells[cell].clone();
            let saved = self.get(&self.state, Slot::Saved(target, cell));
            let saved = self.select(&mask, &now, &saved);
            if saved != self.targets[target].entry.cells[cell]
                || self.state.jumped.contains_key(&Slot::Saved(target, cell))
            {
                self.state.set(Slot::Saved(target, cell), saved);
            }
        }
        let waiting = self.or(&self.get(&self.state, Slot::Waiting(target)), &mask);
        self.state.set(Slot::Waiting(target), waiting);
        self.state = self.state.emptied();
        self.skip_if_empty();
    }

    /// Without an active lane, goes on where there are others.
    pub fn skip_if_empty(&mut self) {
        if self.state.may_be_empty && self.state.reachable && !self.speculating {
            if let Some(target) = (0..self.targets.len()).rfind(|&target| self.has_others(target)) {
                self.jump_if(&self.state.mask.clone(), true, target, self.state.emptied());
            }
            self.state.may_be_empty = false;
        }
    }

    /// The state after the innermost target's jumps have met.
    fn merge(&mut self, edges: &[(usize, State)]) -> State {
        let entry = self.targets[self.targets.len() - 1].entry.clone();
        let slots: BTreeSet<_> = edges.iter().flat_map(|(_, state)| state.slots(entry.cells.len())).collect();
        let may_be_empty = edges.iter().any(|(_, state)| state.may_be_empty);
        let mut merged = State { may_be_empty, ..entry.clone() };
        let mut moves = vec![Vec::new(); edges.len()];
        for slot in slots {
            let values: Vec<_> = edges.iter().map(|(_, state)| self.get(state, slot)).collect();
            let first = values.iter().find(|value| !value.is_undefined()).unwrap_or(&values[0]);
            // A value that one path lacks may not have been computed there.
            let everywhere = first.regs().is_empty() || *first == self.get(&entry, slot);
            match class(&values) {
                Some(class)
                    if !values.iter().all(|value| value == first || (everywhere && value.is_undefined())) =>
                {
                    let phi = self.phi(first.ty, &class);
                    moves
                        .iter_mut()
                        .zip(&values)
                        .for_each(|(moves, value)| moves.push((phi.clone(), value.clone())));
                    merged.set(slot, phi);
                }
                _ => merged.set(slot, first.clone()),
            }
        }
        for (&(edge, _), moves) in edges.iter().zip(moves) {
            self.code.open_edge();
            self.assign_phis(&moves);
            self.code.close_as_edge(edge);
        }
        merged
    }

    /// Ends the innermost target, where its waiting lanes become active again.
    pub fn close_target(&mut self) {
        let target = self.targets.len() - 1;
        let mut edges = std::mem::take(&mut self.targets[target].edges);
        let cells = self.targets[target].entry.cells.len();
        if !edges.is_empty() {
            if self.state.reachable {
                edges.push((self.code.edge(), self.state.clone()));
            }
            let Target { label, depth, facts, .. } = self.targets[target];
            self.code.push(Instruction::new(Op::Label(label), &[]));
            self.code.forget(depth, facts.unwrap_or(usize::MAX));
            self.state = self.merge(&edges);
        }
        self.state.cells.truncate(cells);
        if self.state.reachable
            && let Some(waiting) = self.state.jumped.get(&Slot::Waiting(target)).cloned()
        {
            for cell in 0..cells {
                let saved = self.get(&self.state, Slot::Saved(target, cell));
                let now = self.state.cells[cell].clone();
                self.state.cells[cell] = self.select(&waiting, &saved, &now);
            }
            self.state.mask = self.or(&self.state.mask.clone(), &waiting);
            self.state.may_be_empty = true;
        }
        self.state
            .jumped
            .retain(|slot, _| !matches!(*slot, Slot::Waiting(own) | Slot::Saved(own, _) if own == target));
        self.targets.pop();
    }

    /// Runs code that a jump to the target of the given number leaves.
    pub fn enclose(&mut self, is_arm: bool, code: impl FnOnce(&mut Self, usize)) {
        let target = self.open_target(is_arm);
        let entry = State { cells: Vec::new(), ..self.state.clone() };
        code(self, target);
        self.close_target();
        if self.state.waits_as(&entry) {
            (self.state.mask, self.state.may_be_empty) = (entry.mask, entry.may_be_empty);
        } else if !is_arm {
            self.skip_if_empty();
        }
    }

    /// Runs code in a scope of its own, which other paths go around.
    pub fn conditionally(&mut self, frequency: i8, code: impl FnOnce(&mut Self)) {
        self.code.open(Enclosure::Branch, frequency);
        code(self);
        self.code.close();
    }
}
