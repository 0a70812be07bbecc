//! Move coalescing, so that a loop's variable is updated in place and needs one register.

use super::{Function, Kind, Op};

/// The most instructions between a value and the move that takes it.
const REACH: usize = 2000;

impl Function {
    pub(super) fn coalesce_moves(&mut self) {
        let definitions = self.count(|instruction| instruction.result);
        let labels = self.positions();
        let mut defined = vec![0; self.kinds.len()];
        let mut last_use = vec![0; self.kinds.len()];
        // The first and the last jump to each label.
        let mut sources = vec![(usize::MAX, 0); self.labels];
        for (position, instruction) in self.code.iter().enumerate() {
            instruction.uses().for_each(|reg| last_use[reg.0 as usize] = position);
            instruction.result.into_iter().for_each(|reg| defined[reg.0 as usize] = position);
            if let Some((first, last)) = instruction.target().map(|label| &mut sources[label as usize]) {
                (*first, *last) = (position.min(*first), position);
            }
        }

        let mut gone = vec![false; self.code.len()];
        for (end, gone) in gone.iter_mut().enumerate() {
            let (Op::Move, Some(to), Some(from)) =
                (self.code[end].op, self.code[end].result, self.code[end].operands[0])
            else {
                continue;
            };
            let start = defined[from.0 as usize];
            let single = definitions[from.0 as usize] == 1 && last_use[from.0 as usize] == end;
            let same_kind = self.kind(from) == self.kind(to) && self.kind(to) != Kind::Stored;
            if !single || !same_kind || start >= end || end - start > REACH {
                continue;
            }
            let inside = |position: usize| start < position && position < end;
            let apart = self.code[start + 1..end].iter().all(|between| {
                let stays = match (between.op, between.target()) {
                    (Op::Label(label), _) => {
                        inside(sources[label as usize].0) && inside(sources[label as usize].1)
                    }
                    (_, Some(label)) => inside(labels[label as usize]),
                    _ => true,
                };
                stays && between.result != Some(to) && between.uses().all(|reg| reg != to)
            });
            if apart {
                self.code[start..=end].iter_mut().for_each(|instruction| instruction.rename(from, to));
                *gone = true;
                // It now has a use or a definition that the tables above do not show.
                last_use[to.0 as usize] = usize::MAX;
            }
        }
        self.remove(&gone);
    }
}
