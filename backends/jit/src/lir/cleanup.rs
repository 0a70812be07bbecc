//! The removal of instructions that do nothing.

use super::{Function, Op};

impl Function {
    /// Keeps what has an effect, and all that this needs.
    pub fn remove_dead_code(&mut self) {
        let mut definitions = vec![Vec::new(); self.kinds.len()];
        let mut needed = Vec::new();
        for (position, instruction) in self.code.iter().enumerate() {
            match instruction.result {
                Some(result) if !instruction.writes_memory() => definitions[result.0 as usize].push(position),
                _ => needed.push(position),
            }
        }
        let mut dead = vec![true; self.code.len()];
        while let Some(position) = needed.pop() {
            dead[position] = false;
            self.code[position].uses().for_each(|reg| needed.append(&mut definitions[reg.0 as usize]));
        }
        self.remove(&dead);
    }

    /// Drops jumps to the next instruction, branches around a jump, and labels that nothing names.
    pub(super) fn straighten_jumps(&mut self) {
        let mut gone = vec![false; self.code.len()];
        for position in (0..self.code.len()).rev() {
            let Some(target) = self.code[position].target() else { continue };
            let follows = |from: usize| {
                let rest = (from..self.code.len()).filter(|&k| !gone[k]).map(|k| self.code[k].op);
                rest.take_while(|op| matches!(op, Op::Label(_))).any(|op| op == Op::Label(target))
            };
            match (self.code[position].op, self.code.get(position + 1).map(|next| next.op)) {
                _ if follows(position + 1) => gone[position] = true,
                (Op::Branch { test, selects, .. }, Some(Op::Jump(label)))
                    if !gone[position + 1] && follows(position + 2) =>
                {
                    self.code[position].op = Op::Branch { test: test.negated(), label, selects };
                    gone[position + 1] = true;
                }
                _ => {}
            }
        }
        self.remove(&gone);
        let mut named = vec![false; self.labels];
        self.code
            .iter()
            .filter_map(|instruction| instruction.target())
            .for_each(|label| named[label as usize] = true);
        self.code.retain(|instruction| !matches!(instruction.op, Op::Label(label) if !named[label as usize]));
    }
}
