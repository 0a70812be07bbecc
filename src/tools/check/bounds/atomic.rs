//! Atomic updates, in any order.

use einkorn_ir::{AtomicOp, BinaryOp, Expr, Intrinsic, Type};

use super::format::Format;
use super::machine::{Exit, Flow, Frame, Machine};
use super::memory::Value;
use super::{Number, integer};

/// The updates that one element has had. They commute only if all are of one kind.
pub struct Tally {
    op: AtomicOp,
    count: f64,
    /// Of a float sum: the total of the terms' magnitudes, and of their errors.
    magnitude: f64,
    carried: f64,
}

impl Machine<'_> {
    /// What the operation returns depends on the order of threads, so it is not worked out.
    pub fn atomic(&mut self, frame: &Frame<'_>, op: AtomicOp, arguments: &[Expr]) -> Flow<()> {
        if op == AtomicOp::Load {
            return Ok(());
        }
        let (Value::Reference(at), Type::Ref(element), false) =
            (self.value(frame, &arguments[0])?, &arguments[0].ty, self.in_group)
        else {
            return Err(Exit::Doubt);
        };
        let scalar = element.scalar().ok_or(Exit::Doubt)?;
        let (old, operand, format) =
            (self.memory.load_number(at, scalar)?, self.number(frame, &arguments[1])?, Format::of(scalar));
        let magnitude = |number| format.map_or(0.0, |format| format.value(number).abs());
        let first = Tally { op, count: 0.0, magnitude: magnitude(old), carried: old.error };
        let tally = self.memory.segments[at.segment].tallies.entry(at.offset).or_insert(first);
        tally.count += 1.0;
        tally.magnitude += magnitude(operand);
        tally.carried += operand.error;
        if tally.op != op {
            // From here on no update is known, as none of this kind is.
            tally.op = AtomicOp::Load;
        }

        let new = match (tally.op, format) {
            (AtomicOp::Store | AtomicOp::Swap, _)
                if tally.count == 1.0 || (operand == old && old.error == 0.0) =>
            {
                operand
            }
            (AtomicOp::Add, Some(format)) => {
                // Some GPUs flush subnormal numbers here.
                let rounding = tally.count * (format.ulp(tally.magnitude) + format.least_normal);
                format.widened(
                    format.nearest(format.value(old) + format.value(operand)),
                    tally.carried + rounding,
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
