//! Loads that become the memory operand of their one user.

use super::{Encoding, Function, Instruction, Op, Reg, opcode};

/// The most instructions that a load moves past.
const REACH: usize = 64;

/// The instruction without this operand, which an address then stands for.
fn without(mut user: Instruction, loaded: Reg, long: bool) -> Option<Instruction> {
    let Op::Vector(opcode, _) = user.op else { return None };
    let position = user.operands.iter().position(|&operand| operand == Some(loaded))?;
    user.operands[position] = None;
    match (opcode.encoding, position) {
        _ if user.address.is_some() || (opcode.long && !long) => return None,
        (Encoding::Commutative, 0) => user.operands.swap(0, 1),
        (Encoding::Unary | Encoding::Fused, _)
        | (Encoding::Binary | Encoding::Commutative | Encoding::Blend, 1) => {}
        _ => return None,
    }
    Some(user)
}

impl Function {
    pub(super) fn fold_loads(&mut self) {
        let uses = self.count(Instruction::uses);
        let definitions = self.count(|instruction| instruction.result);
        let mut gone = vec![false; self.code.len()];
        for (position, gone) in gone.iter_mut().enumerate() {
            let load = self.code[position];
            let (Op::Vector(own, _), Some(loaded)) = (load.op, load.result) else { continue };
            if own.short() != opcode::LOAD.short()
                || uses[loaded.0 as usize] != 1
                || definitions[loaded.0 as usize] != 1
            {
                continue;
            }
            for user in self.code[position + 1..].iter_mut().take(REACH) {
                if let Some(folded) = without(*user, loaded, own.long) {
                    *user = Instruction { address: load.address, region: load.region, ..folded };
                    *gone = true;
                    break;
                }
                let changes = user.writes_memory() && load.region.is_some();
                let moves_address = user.result.is_some_and(|result| load.uses().any(|reg| reg == result));
                if changes || moves_address || user.target().is_some() || matches!(user.op, Op::Label(_)) {
                    break;
                }
            }
        }
        self.remove(&gone);
    }
}
