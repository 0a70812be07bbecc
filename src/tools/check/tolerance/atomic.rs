//! Atomic updates, in any order.

use einkorn_ir::{AtomicOp, BinaryOp, Expr, Intrinsic, Type};

use super::format::Format;
use super::interpreter::{Frame, Interpreter};
use super::memory::{Exit, Flow, Updates, Value};
use super::{Number, integer};

impl Interpreter<'_> {
    /// What the operation returns depends on the order of threads, so it is not worked out.
    pub fn atomic(&mut self, frame: &Frame<'_>, op: AtomicOp, arguments: &[Expr]) -> Flow<()> {
        if op == AtomicOp::Load {
            return Ok(());
        }
        let (Value::Reference(at), Type::Ref(element), false) =
            (self.value(frame, &arguments[0])?, &arguments[0].ty, self.in_group)
        else {
            return Err(Exit::Indeterminate);
        };
        let scalar = element.scalar().ok_or(Exit::Indeterminate)?;
        let old = self.memory.load_number(at, scalar)?;
        let operand = self.number(frame, &arguments[1])?;
        let format = Format::of(scalar);
        let magnitude = |number| format.map_or(0.0, |format| format.value(number).abs());
        let first = Updates { op, count: 0.0, magnitude: magnitude(old), carried: old.error };
        let updates = self.memory.segments[at.segment].updates.entry(at.offset).or_insert(first);
        updates.count += 1.0;
        updates.magnitude += magnitude(operand);
        updates.carried += operand.error;
        if updates.op != op {
            // From here on no update is known, as none of this kind is.
            updates.op = AtomicOp::Load;
        }

        let new = match (updates.op, format) {
            (AtomicOp::Store | AtomicOp::Swap, _)
                if updates.count == 1.0 || (operand == old && old.error == 0.0) =>
            {
                operand
            }
            (AtomicOp::Add, Some(format)) => {
                // Some GPUs flush subnormal numbers here.
                let rounding = updates.count * (format.ulp(updates.magnitude) + format.least_normal);
                format.widened(
                    format.nearest(format.value(old) + format.value(operand)),
                    updates.carried + rounding,
                )
            }
            (AtomicOp::Add, None) => integer::binary(BinaryOp::Add, scalar, [old, operand]),
            (AtomicOp::And, None) => integer::binary(BinaryOp::BitAnd, scalar, [old, operand]),
            (AtomicOp::Or, None) => integer::binary(BinaryOp::BitOr, scalar, [old, operand]),
            (AtomicOp::Xor, None) => integer::binary(BinaryOp::BitXor, scalar, [old, operand]),
            (AtomicOp::Min, None) => integer::intrinsic(Intrinsic::Min, scalar, &[old, operand]),
            (AtomicOp::Max, None) => integer::intrinsic(Intrinsic::Max, scalar, &[old, operand]),
            _ => Number::UNKNOWN,
        };
        self.memory.store_number(at, scalar, new)
    }
}
