//! The operators of integers. Sums and multiples stay affine, so that neighbouring subscripts are known to be so.

use einkorn_core::internal::SIGN;
use einkorn_ir::{BinaryOp, Intrinsic, Scalar};

use super::Builder;
use super::value::{Form, Value, Vector};
use crate::helpers;
use crate::lir::opcode;

/// 2^52 as an `f64`. Its low bits can hold a smaller integer.
pub const TWO_TO_52: i64 = 0x4330 << 48;

impl Builder<'_> {
    pub fn compare_integers(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        use BinaryOp::{Eq, Gt, Le, Lt, Ne};
        if a.is_uniform() && b.is_uniform() {
            return self.compare_uniform(op, a, b);
        }
        let wide = a.is_wide();
        let mut operands = [a.clone(), b.clone()];
        // Only signed integers have an instruction, and flipping the top bit keeps the order.
        if !a.ty.is_signed() && a.ty.size() >= 4 && !matches!(op, Eq | Ne) {
            let top = Value::uniform(a.ty, 1 << (8 * a.ty.size() - 1));
            operands = operands.map(|operand| self.operate_integers(BinaryOp::Add, &operand, &top));
        }
        let [a, b] = operands.map(|operand| self.vector(&operand));
        let mask = match op {
            Eq | Ne => self.apply(opcode::INTEGER_EQUAL.of(wide), [&a, &b]),
            Gt | Le => self.apply(opcode::INTEGER_GREATER.of(wide), [&a, &b]),
            _ => self.apply(opcode::INTEGER_GREATER.of(wide), [&b, &a]),
        };
        let mask = if matches!(op, Eq | Gt | Lt) { mask } else { self.complement(&mask) };
        self.value(Scalar::Bool, mask)
    }

    /// The result, if it is affine.
    fn operate_affine(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Option<Value> {
        let (x, x_offsets) = a.as_affine()?;
        let (y, y_offsets) = b.as_affine()?;
        let combined = |own: i64, other: i64| {
            let at = |offsets: &[i64], lane: usize| offsets.get(lane).copied().unwrap_or(0);
            let offset = |lane| {
                at(x_offsets, lane).wrapping_mul(own).wrapping_add(at(y_offsets, lane).wrapping_mul(other))
            };
            let offsets = (0..x_offsets.len().max(y_offsets.len())).map(offset).collect();
            Some(Value::affine(a.ty, x.times(own).add_scaled(&y, other), offsets))
        };
        match (op, a.as_constant(), b.as_constant()) {
            (BinaryOp::Add, ..) => combined(1, 1),
            (BinaryOp::Sub, ..) => combined(1, -1),
            (BinaryOp::Mul, _, Some(factor)) => combined(factor, 0),
            (BinaryOp::Mul, Some(factor), _) => combined(0, factor),
            (BinaryOp::Shl, _, Some(distance)) => combined(1 << distance, 0),
            (BinaryOp::BitXor, _, Some(bits)) if a.is_wide() && bits as usize == SIGN => combined(1, 1),
            (BinaryOp::Mul, ..) if a.is_uniform() && b.is_uniform() => {
                Some(Value::uniform(a.ty, self.product(&x, &y)))
            }
            _ => None,
        }
    }

    /// Any operator but a comparison.
    pub fn operate_integers(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
        let ty = a.ty;
        let wide = a.is_wide();
        let power = b.as_constant().map(i64::cast_unsigned).filter(|b| b.is_power_of_two());
        match (op, power.map(|power| Value::uniform(ty, i64::from(power.ilog2())))) {
            (Mul, Some(distance)) => return self.operate_integers(Shl, a, &distance),
            (Div, Some(distance)) if !ty.is_signed() => return self.operate_integers(Shr, a, &distance),
            (Rem, Some(_)) if !ty.is_signed() => {
                let low_bits = self.operate_integers(Sub, b, &Value::uniform(ty, 1));
                return self.operate_integers(BitAnd, a, &low_bits);
            }
            (Mul, _) if a.as_constant().is_some() && b.as_constant().is_none() => {
                return self.operate_integers(op, b, a);
            }
            _ => {}
        }
        let b = &if matches!(op, Shl | Shr) {
            let distance = self.cast(b, ty);
            self.operate_integers(BitAnd, &distance, &Value::uniform(ty, 8 * ty.size() as i64 - 1))
        } else {
            b.clone()
        };
        if let Some(affine) = self.operate_affine(op, a, b) {
            return affine;
        } else if a.is_uniform() && b.is_uniform() {
            return self.operate_uniform(op, a, b);
        } else if matches!(op, Add | Sub | Shl | Shr) && b.as_constant() == Some(0) {
            return a.clone();
        } else if op == Rem {
            let quotient = self.operate_integers(Div, a, b);
            let whole = self.operate_integers(Mul, &quotient, b);
            return self.operate_integers(Sub, a, &whole);
        }
        let (x, y) = (self.vector(a), self.vector(b));
        let result = match op {
            Add => self.apply(opcode::INTEGER_ADD.of(wide), [&x, &y]),
            Sub => self.apply(opcode::INTEGER_SUB.of(wide), [&x, &y]),
            BitAnd => self.apply(opcode::AND, [&x, &y]),
            BitOr => self.apply(opcode::OR, [&x, &y]),
            BitXor => self.apply(opcode::XOR, [&x, &y]),
            Mul if wide => self.multiply_wide([(&x, fits_32_bits(a)), (&y, fits_32_bits(b))]),
            Mul => self.apply(opcode::MUL_32, [&x, &y]),
            Div if wide => self.divide_wide(ty, &x, &y),
            Div => return self.divide_narrow(a, b),
            _ => self.shift(op == Shl, ty, &x, &y),
        };
        let result = if matches!(op, Add | Sub | Mul | Shl) { self.wrap(ty, result) } else { result };
        self.value(ty, result)
    }

    /// From products of halves. Each factor says whether its upper half is known to be 0.
    fn multiply_wide(&mut self, factors: [(&Vector, bool); 2]) -> Vector {
        let mut product = self.apply(opcode::MUL_HALVES, [factors[0].0, factors[1].0]);
        for own in (0..2).filter(|&own| !factors[own].1) {
            let upper = self.apply_with(opcode::SHIFT_RIGHT.of(true), 32, [factors[own].0]);
            let cross = self.apply(opcode::MUL_HALVES, [&upper, factors[1 - own].0]);
            let cross = self.apply_with(opcode::SHIFT_LEFT.of(true), 32, [&cross]);
            product = self.apply(opcode::INTEGER_ADD.of(true), [&product, &cross]);
        }
        product
    }

    /// A quotient of `f64` never rounds up to the next integer, where both numbers are below 2^53.
    fn divide_narrow(&mut self, a: &Value, b: &Value) -> Value {
        if let Some(divisor) = b.as_constant().filter(|&divisor| divisor > 1) {
            return self.divide_by_constant(a, divisor.cast_unsigned());
        }
        let [x, y] = [a, b].map(|operand| self.cast(operand, Scalar::F64));
        let quotient = self.operate_floats(BinaryOp::Div, &x, &y);
        let quotient = self.vector(&quotient);
        let whole = if a.ty == Scalar::U32 {
            let bits = self.small_integer(&quotient);
            self.truncate(&bits)
        } else {
            self.narrow(opcode::TO_I32.of(true), &quotient)
        };
        let whole = self.wrap(a.ty, whole);
        self.value(a.ty, whole)
    }

    /// Granlund and Montgomery's multiplication, on the magnitude of up to 32 bits.
    fn divide_by_constant(&mut self, a: &Value, divisor: u64) -> Value {
        let lanes = self.vector(a);
        let bits = divisor.next_power_of_two().ilog2();
        let sign = a.ty.is_signed().then(|| self.apply_with(opcode::SHIFT_SIGNED_32, 31, [&lanes]));
        let with_sign = |builder: &mut Self, vector: Vector| match &sign {
            Some(sign) => {
                let flipped = builder.apply(opcode::XOR, [&vector, sign]);
                builder.apply(opcode::INTEGER_SUB.of(false), [&flipped, sign])
            }
            None => vector,
        };
        let magnitude = with_sign(self, lanes);
        let factor = (((1 << bits) - divisor) << 32) / divisor + 1;
        let odd = self.apply_with(opcode::SHIFT_RIGHT.of(true), 32, [&magnitude]);
        let [even, odd] =
            [&magnitude, &odd].map(|half| self.apply_to_bits(opcode::MUL_HALVES, half, factor.cast_signed()));
        let even = self.apply_with(opcode::SHIFT_RIGHT.of(true), 32, [&even]);
        let upper = self.apply_with(opcode::BLEND_FIXED.of(false), 0xaa, [&even, &odd]);
        let rest = self.apply(opcode::INTEGER_SUB.of(false), [&magnitude, &upper]);
        let half = self.apply_with(opcode::SHIFT_RIGHT.of(false), 1, [&rest]);
        let sum = self.apply(opcode::INTEGER_ADD.of(false), [&upper, &half]);
        let quotient = self.apply_with(opcode::SHIFT_RIGHT.of(false), bits as u8 - 1, [&sum]);
        let quotient = with_sign(self, quotient);
        self.value(a.ty, quotient)
    }

    /// The whole part of an `f64` from 0 to below 2^52.
    pub fn small_integer(&mut self, float: &Vector) -> Vector {
        let whole = self.apply_with(opcode::ROUND.of(true), opcode::rounding::TOWARD_ZERO, [float]);
        let shifted = self.apply_to_bits(opcode::ADD.of(true), &whole, TWO_TO_52);
        self.apply_to_bits(opcode::XOR, &shifted, TWO_TO_52)
    }

    /// The `f64` of an integer from 0 to below 2^52.
    pub fn small_float(&mut self, integer: &Vector) -> Vector {
        let shifted = self.apply_to_bits(opcode::OR, integer, TWO_TO_52);
        self.apply_to_bits(opcode::SUB.of(true), &shifted, TWO_TO_52)
    }

    fn divide_wide(&mut self, ty: Scalar, a: &Vector, b: &Vector) -> Vector {
        let floats = [a, b].map(|operand| self.small_float(operand));
        let quotient = self.apply(opcode::DIV.of(true), floats.each_ref());
        let quotient = self.small_integer(&quotient);
        let both = self.apply(opcode::OR, [a, b]);
        let upper = self.apply_with(opcode::SHIFT_RIGHT.of(true), 52, [&both]);
        let large = self.apply_to_bits(opcode::INTEGER_GREATER.of(true), &upper, 0);
        let helper = helpers::integer_quotient(ty.is_signed());
        let [quotient] = self.unless_any(&large, [quotient], |builder| builder.call(helper, &[a, b], [true]));
        quotient
    }

    fn shift(&mut self, left: bool, ty: Scalar, value: &Vector, distance: &Vector) -> Vector {
        let wide = value.wide;
        let (fixed, each) = match (left, ty.is_signed()) {
            (true, _) => (opcode::SHIFT_LEFT.of(wide), opcode::SHIFT_EACH_LEFT.of(wide)),
            (false, false) => (opcode::SHIFT_RIGHT.of(wide), opcode::SHIFT_EACH_RIGHT.of(wide)),
            (false, true) if !wide => (opcode::SHIFT_SIGNED_32, opcode::SHIFT_EACH_SIGNED_32),
            // The complement of a negative number shifts in zeros.
            (false, true) => {
                let zero = self.splat(true, 0);
                let negative = self.apply(opcode::INTEGER_GREATER.of(true), [&zero, value]);
                let magnitude = self.apply(opcode::XOR, [value, &negative]);
                let shifted = self.shift(false, Scalar::U64, &magnitude, distance);
                return self.apply(opcode::XOR, [&shifted, &negative]);
            }
        };
        match self.splatted(distance.parts[0], wide).filter(|_| distance.uniform) {
            Some(known) => self.apply_with(fixed, known as u8, [value]),
            None => self.apply(each, [value, distance]),
        }
    }

    pub fn integer_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let a = &arguments[0];
        let ty = arguments[0].ty;
        match (intrinsic, arguments) {
            (Intrinsic::Neg, _) => self.operate_integers(BinaryOp::Sub, &Value::uniform(ty, 0), a),
            (Intrinsic::Not, _) => self.operate_integers(BinaryOp::Sub, &Value::uniform(ty, -1), a),
            (Intrinsic::Min | Intrinsic::Max, [_, b])
                if a.is_wide() || (a.is_uniform() && b.is_uniform()) =>
            {
                let op = if intrinsic == Intrinsic::Min { BinaryOp::Lt } else { BinaryOp::Gt };
                let first = self.compare_integers(op, a, b);
                self.select(&first, a, b)
            }
            (Intrinsic::Min | Intrinsic::Max, [_, b]) => {
                let operands = [a, b].map(|operand| self.vector(operand));
                let extreme = self.apply(
                    opcode::extreme_32(intrinsic == Intrinsic::Max, ty.is_signed()),
                    operands.each_ref(),
                );
                self.value(ty, extreme)
            }
            _ => self.count_bits(intrinsic, a),
        }
    }

    /// As that of 64 bits, where the others are set so that they do not count.
    fn count_bits(&mut self, intrinsic: Intrinsic, value: &Value) -> Value {
        let bits = 8 * value.ty.size() as i64;
        let own = value.ty.mask() as i64;
        let wide = self.cast(value, Scalar::U64);
        let (op, operand) = if intrinsic == Intrinsic::TrailingZeros {
            (BinaryOp::BitOr, !own)
        } else {
            (BinaryOp::BitAnd, own)
        };
        let wide = self.operate_integers(op, &wide, &Value::index(operand));
        let wide = self.vector(&wide);
        let [count] = self.call(helpers::count_bits(intrinsic), &[&wide], [false]);
        let count = self.value(Scalar::U32, count);
        let extra = if intrinsic == Intrinsic::LeadingZeros { 64 - bits } else { 0 };
        self.operate_integers(BinaryOp::Sub, &count, &Value::uniform(Scalar::U32, extra))
    }
}

fn fits_32_bits(value: &Value) -> bool {
    matches!(&*value.form, Form::Widened(narrow) if !narrow.ty.is_signed())
        || value.as_constant().is_some_and(|constant| u32::try_from(constant).is_ok())
}
