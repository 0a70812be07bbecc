//! The operators and the exact functions of floats.

use einkorn_ir::{BinaryOp, Intrinsic, Scalar};

use super::Builder;
use super::value::{Value, Vector};
use crate::helpers;
use crate::lir::Reg;
use crate::lir::opcode::{self, predicate, rounding};

impl Builder<'_> {
    pub fn compare(&mut self, predicate: u8, a: &Vector, b: &Vector) -> Vector {
        match predicate {
            // One spelling lets a choice by it become a minimum or a maximum.
            predicate::GREATER => self.compare(predicate::LESS, b, a),
            _ => self.apply_with(opcode::COMPARE.of(a.wide), predicate, [a, b]),
        }
    }

    pub fn operate_floats(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        let wide = a.is_wide();
        let x = self.vector(a);
        let y = self.vector(b);
        let arithmetic = match op {
            BinaryOp::Add => opcode::ADD,
            BinaryOp::Sub => opcode::SUB,
            BinaryOp::Mul => opcode::MUL,
            BinaryOp::Div => opcode::DIV,
            BinaryOp::Rem => {
                let [rest] = self.call(helpers::float_remainder(wide), &[&x, &y], [wide]);
                return self.value(a.ty, rest);
            }
            _ => {
                let predicate = match op {
                    BinaryOp::Eq => predicate::EQUAL,
                    BinaryOp::Ne => predicate::NOT_EQUAL,
                    BinaryOp::Lt => predicate::LESS,
                    BinaryOp::Le => predicate::LESS_OR_EQUAL,
                    BinaryOp::Gt => predicate::GREATER,
                    _ => predicate::GREATER_OR_EQUAL,
                };
                let mask = self.compare(predicate, &x, &y);
                return self.value(Scalar::Bool, mask);
            }
        };
        let result = match (op, self.exact_reciprocal(&y), self.negated(&x), self.negated(&y)) {
            (BinaryOp::Div, Some(reciprocal), ..) => self.multiply(&x, &reciprocal),
            (BinaryOp::Mul, ..) => self.multiply(&x, &y),
            (BinaryOp::Add, _, _, Some(y)) => self.apply(opcode::SUB.of(wide), [&x, &y]),
            (BinaryOp::Add, _, Some(x), _) => self.apply(opcode::SUB.of(wide), [&y, &x]),
            (BinaryOp::Sub, _, _, Some(y)) => self.apply(opcode::ADD.of(wide), [&x, &y]),
            _ => self.apply(arithmetic.of(wide), [&x, &y]),
        };
        self.value(a.ty, result)
    }

    /// Tables of directions make many factors 1 or -1.
    fn multiply(&mut self, a: &Vector, b: &Vector) -> Vector {
        for [other, constant] in [[a, b], [b, a]] {
            match self.known(constant) {
                Some(1.0) => return other.clone(),
                Some(-1.0) => return self.negate(other),
                _ => {}
            }
        }
        self.apply(opcode::MUL.of(a.wide), [a, b])
    }

    /// The vector of which this one is the negation.
    fn negated(&mut self, vector: &Vector) -> Option<Vector> {
        let sign = self.sign_bits(vector.wide).parts[0];
        let plain = |&part: &Reg| match self.made_by(part, opcode::XOR)?.0 {
            [own, mask, _] | [mask, own, _] if mask == sign => Some(own),
            _ => None,
        };
        Some(Vector { parts: vector.parts.iter().map(plain).collect::<Option<_>>()?, ..vector.clone() })
    }

    /// The value in each lane, if the vector is a constant.
    fn known(&self, vector: &Vector) -> Option<f64> {
        let bits = self.splatted(vector.parts[0], vector.wide).filter(|_| vector.uniform)?;
        if vector.wide { Scalar::F64 } else { Scalar::F32 }.float_value(bits.cast_unsigned().into())
    }

    /// That of a moderate power of two.
    fn exact_reciprocal(&mut self, vector: &Vector) -> Option<Vector> {
        let power = self
            .known(vector)
            .filter(|value| value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs()))?;
        Some(self.splat_float(vector.wide, 1.0 / power))
    }

    pub fn negate(&mut self, vector: &Vector) -> Vector {
        if let Some(known) = self.known(vector) {
            return self.splat_float(vector.wide, -known);
        }
        let sign = self.sign_bits(vector.wide);
        self.apply(opcode::XOR, [vector, &sign])
    }

    pub fn magnitude(&mut self, vector: &Vector) -> Vector {
        self.apply_to_bits(opcode::AND, vector, if vector.wide { i64::MAX } else { i32::MAX.into() })
    }

    fn is_magnitude(&self, vector: &Vector) -> bool {
        let all_but_sign = Some(if vector.wide { i64::MAX } else { i32::MAX.into() });
        let clears = |operands: [Reg; 3]| {
            operands[..2].iter().any(|&reg| self.splatted(reg, vector.wide) == all_but_sign)
        };
        vector.parts.iter().all(|&part| self.made_by(part, opcode::AND).is_some_and(|made| clears(made.0)))
    }

    fn copy_sign(&mut self, magnitude: &Vector, sign: &Vector) -> Vector {
        let top = self.sign_bits(sign.wide);
        let parts = [self.magnitude(magnitude), self.apply(opcode::AND, [sign, &top])];
        self.apply(opcode::OR, parts.each_ref())
    }

    /// A negation of an operand becomes part of the instruction.
    pub fn mul_add(&mut self, operands: [&Vector; 3]) -> Vector {
        let [a, b, c] = operands
            .map(|operand| self.negated(operand).map_or((operand.clone(), false), |plain| (plain, true)));
        self.apply(opcode::mul_add(a.1 != b.1, c.1).of(a.0.wide), [&a.0, &b.0, &c.0])
    }

    /// A NaN loses, and -0 is below +0. x86 gives its second operand for a NaN, and for two zeros.
    fn extreme(&mut self, greater: bool, a: &Vector, b: &Vector) -> Vector {
        let instruction = if greater { opcode::MAX } else { opcode::MIN }.of(a.wide);
        let wins_ties = |known: f64| !known.is_nan() && (known != 0.0 || known.is_sign_positive() == greater);
        for [other, constant] in [[a, b], [b, a]] {
            if self.known(constant).is_some_and(wins_ties) {
                return self.apply(instruction, [other, constant]);
            }
        }
        for [other, unsigned] in [[a, b], [b, a]] {
            // A zero that is known to be positive decides a tie.
            if self.is_magnitude(unsigned) {
                let [first, winner] = if greater { [other, unsigned] } else { [unsigned, other] };
                let chosen = self.apply(instruction, [first, winner]);
                let missing = self.compare(predicate::UNORDERED, winner, winner);
                return self.blend(&missing, first, &chosen);
            }
        }
        let both = [self.apply(instruction, [a, b]), self.apply(instruction, [b, a])];
        let ordered = self.apply(if greater { opcode::AND } else { opcode::OR }, both.each_ref());
        let missing = [a, b].map(|operand| self.compare(predicate::UNORDERED, operand, operand));
        let without_a = self.blend(&missing[0], b, &ordered);
        self.blend(&missing[1], a, &without_a)
    }

    pub fn float_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let operands: Vec<_> = arguments.iter().map(|argument| self.vector(argument)).collect();
        let a = &operands[0];
        let wide = operands[0].wide;
        let round =
            |builder: &mut Self, mode, vector| builder.apply_with(opcode::ROUND.of(wide), mode, [vector]);
        let result = match intrinsic {
            Intrinsic::Neg => self.negate(a),
            Intrinsic::Abs => self.magnitude(a),
            Intrinsic::Copysign => self.copy_sign(a, &operands[1]),
            Intrinsic::Min | Intrinsic::Max => self.extreme(intrinsic == Intrinsic::Max, a, &operands[1]),
            Intrinsic::MulAdd => self.mul_add([a, &operands[1], &operands[2]]),
            Intrinsic::Sqrt => self.apply(opcode::SQRT.of(wide), [a]),
            Intrinsic::Floor => round(self, rounding::DOWN, a),
            Intrinsic::Ceil => round(self, rounding::UP, a),
            Intrinsic::Trunc => round(self, rounding::TOWARD_ZERO, a),
            Intrinsic::RoundTiesEven => round(self, rounding::TIES_EVEN, a),
            // A half itself would carry the float just below a half over.
            Intrinsic::Round => {
                let nearly_half = self
                    .splat_float(wide, if wide { 0.5_f64.next_down() } else { 0.5_f32.next_down().into() });
                let step = self.copy_sign(&nearly_half, a);
                let sum = self.apply(opcode::ADD.of(wide), [a, &step]);
                self.apply_with(opcode::ROUND.of(wide), rounding::TOWARD_ZERO, [&sum])
            }
            _ => return self.math(intrinsic, arguments),
        };
        self.value(arguments[0].ty, result)
    }
}
