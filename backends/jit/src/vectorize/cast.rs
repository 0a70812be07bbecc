//! Rust's `as`.

use einkorn_ir::{BinaryOp, Scalar};

use super::Builder;
use super::integer::TWO_TO_52;
use super::value::{Form, Value, Vector, normalized};
use crate::helpers;
use crate::lir::opcode::{self, predicate};

impl Builder<'_> {
    pub fn cast(&mut self, value: &Value, to: Scalar) -> Value {
        let from = value.ty;
        if from == to || value.is_undefined() {
            return Value { ty: to, ..value.clone() };
        } else if !from.is_float() && !to.is_float() {
            return self.cast_integer(value, to);
        } else if from == Scalar::Bool {
            // Its lanes are masks, of either width.
            let bit = self.cast_integer(value, Scalar::I32);
            return self.cast(&bit, to);
        }
        let result = match (from, to) {
            (Scalar::F32, Scalar::F64) => {
                let single = self.vector(value);
                self.widen(opcode::F32_TO_F64, &single)
            }
            (Scalar::F64, Scalar::F32) => {
                let double = self.vector(value);
                self.narrow(opcode::F64_TO_F32, &double)
            }
            _ if to.is_float() => self.integer_to_float(value, to == Scalar::F64),
            _ => self.float_to_integer(value, to),
        };
        self.value(to, result)
    }

    fn cast_integer(&mut self, value: &Value, to: Scalar) -> Value {
        let from = value.ty;
        match &*value.form {
            Form::Affine(base, offsets) if to.size() <= from.size() => {
                Value::affine(to, base.clone(), offsets.clone())
            }
            Form::Affine(base, offsets) if offsets.is_empty() => {
                Value::uniform(to, self.extended(from, base))
            }
            Form::Widened(narrow) => {
                self.cast(&narrow.clone(), if to.size() == 8 { narrow.ty } else { to }).widened(to)
            }
            _ if from == Scalar::Bool => {
                let mask = self.mask(value, to.size() == 8);
                let bit = self.apply_to_bits(opcode::AND, &mask, 1);
                self.value(to, bit)
            }
            _ if to.size() == 8 && from.size() == 4 => value.clone().widened(to),
            _ if to.size() == 8 && from.size() < 4 => self.cast(value, Scalar::I32).widened(to),
            _ => {
                let mut lanes = self.vector(value);
                if lanes.wide && to.size() < 8 {
                    lanes = self.truncate(&lanes);
                }
                let fits = from.size() < to.size() && (to.is_signed() || !from.is_signed());
                let lanes = if fits { lanes } else { self.wrap(to, lanes) };
                self.value(to, lanes)
            }
        }
    }

    /// Each way rounds once, in its last step.
    fn integer_to_float(&mut self, value: &Value, wide: bool) -> Vector {
        if let Some(exact) = value
            .as_constant()
            .filter(|constant| constant.unsigned_abs() < 1 << 24 && (value.ty.is_signed() || *constant >= 0))
        {
            return self.splat_float(wide, exact as f64);
        }
        if let Form::Widened(narrow) = &*value.form
            && (value.ty.is_signed() || !narrow.ty.is_signed())
        {
            return self.integer_to_float(narrow, wide);
        }
        let lanes = self.vector(value);
        if let Some(whole) =
            self.truncated.get(&(value.ty, lanes.parts.clone())).filter(|whole| whole.wide == wide)
        {
            return whole.clone();
        }
        match (value.ty, wide) {
            (Scalar::U32, false) => {
                let upper = self.apply_with(opcode::SHIFT_RIGHT.of(false), 16, [&lanes]);
                let lower = self.apply_to_bits(opcode::AND, &lanes, 0xffff);
                let [upper, lower] = [upper, lower].map(|half| self.apply(opcode::I32_TO_F32, [&half]));
                let scale = self.splat_float(false, 65536.0);
                self.mul_add([&upper, &scale, &lower])
            }
            (Scalar::U32, true) => {
                let extended = self.widen(opcode::extend(4, false), &lanes);
                self.small_float(&extended)
            }
            (Scalar::I64 | Scalar::U64, true) => self.wide_to_double(value.ty, &lanes),
            (Scalar::I64 | Scalar::U64, false) => {
                // A number that `f64` would round has its low bits made one sticky bit, which is far below an `f32`'s last.
                let bias = if value.ty.is_signed() { 1 << 53 } else { 0 };
                let centred = self.apply_to_bits(opcode::INTEGER_ADD.of(true), &lanes, bias);
                let upper =
                    self.apply_with(opcode::SHIFT_RIGHT.of(true), 53 + u8::from(bias != 0), [&centred]);
                let large = self.apply_to_bits(opcode::INTEGER_GREATER.of(true), &upper, 0);
                let low = self.apply_to_bits(opcode::AND, &large, 0x7ff);
                let lost = self.apply(opcode::AND, [&lanes, &low]);
                let sticky = self.apply(opcode::INTEGER_ADD.of(true), [&lost, &low]);
                let marked = self.apply(opcode::OR, [&lanes, &sticky]);
                let odd = self.apply(opcode::AND_NOT, [&low, &marked]);
                let double = self.wide_to_double(value.ty, &odd);
                self.narrow(opcode::F64_TO_F32, &double)
            }
            (_, false) => self.apply(opcode::I32_TO_F32, [&lanes]),
            (_, true) => self.widen(opcode::I32_TO_F64, &lanes),
        }
    }

    /// Each half becomes the low bits of a float, from which the leading ones are then subtracted exactly.
    fn wide_to_double(&mut self, ty: Scalar, lanes: &Vector) -> Vector {
        let upper_lead = 0x4530 << 48 | if ty.is_signed() { 1 << 31 } else { 0 };
        let lead = self.splat(true, TWO_TO_52);
        let lower = self.apply_with(opcode::BLEND_FIXED.of(false), 0xaa, [lanes, &lead]);
        let upper = self.apply_with(opcode::SHIFT_RIGHT.of(true), 32, [lanes]);
        let upper = self.apply_to_bits(opcode::XOR, &upper, upper_lead);
        let upper = self.apply_to_bits(opcode::SUB.of(true), &upper, upper_lead | 1 << 20);
        self.apply(opcode::ADD.of(true), [&upper, &lower])
    }

    /// It saturates, and a NaN gives 0.
    fn float_to_integer(&mut self, value: &Value, to: Scalar) -> Vector {
        let float = self.vector(value);
        let wide = float.wide;
        let bounded = if to.is_signed() {
            let missing = self.compare(predicate::UNORDERED, &float, &float);
            self.apply(opcode::AND_NOT, [&missing, &float])
        } else {
            self.apply_to_bits(opcode::MAX.of(wide), &float, 0)
        };
        let convert = |builder: &mut Self, float: &Vector| match wide {
            true => builder.narrow(opcode::TO_I32.of(true), float),
            false => builder.apply(opcode::TO_I32.of(false), [float]),
        };
        if to.size() < 4 || (to == Scalar::I32 && wide) {
            let limits = [f64::NEG_INFINITY, f64::INFINITY].map(|end| to.bits_of_float(end) as i64);
            let [low, high] = limits.map(|limit| self.splat_float(wide, normalized(to, limit) as f64));
            let above = self.apply(opcode::MAX.of(wide), [&bounded, &low]);
            let within = self.apply(opcode::MIN.of(wide), [&above, &high]);
            return convert(self, &within);
        }
        let limit =
            self.splat_float(wide, if wide && !to.is_signed() { 2_f64.powi(52) } else { 2_f64.powi(31) });
        if to == Scalar::I32 {
            // Too large a number has given the lowest integer, whose complement is the highest.
            let whole = convert(self, &bounded);
            let large = self.compare(predicate::GREATER_OR_EQUAL, &bounded, &limit);
            return self.apply(opcode::XOR, [&whole, &large]);
        } else if to == Scalar::U32 && wide {
            let highest = self.splat_float(true, u32::MAX.into());
            let within = self.apply(opcode::MIN.of(true), [&bounded, &highest]);
            let whole = self.small_integer(&within);
            return self.truncate(&whole);
        }
        let small = if wide && !to.is_signed() {
            self.small_integer(&bounded)
        } else {
            let whole = convert(self, &bounded);
            if to.size() == 8 { self.widen(opcode::extend(4, true), &whole) } else { whole }
        };
        let rounded = self.apply_with(opcode::ROUND.of(wide), opcode::rounding::TOWARD_ZERO, [&bounded]);
        let (size, rounded) = match to.is_signed() {
            // No integer is a negative zero.
            true => (self.magnitude(&bounded), self.apply_to_bits(opcode::ADD.of(wide), &rounded, 0)),
            false => (bounded, rounded),
        };
        let large = self.compare(predicate::GREATER_OR_EQUAL, &size, &limit);
        let [whole, rounded] = self.unless_any(&large, [small, rounded], |builder| {
            let double = builder.cast(value, Scalar::F64);
            let double = builder.vector(&double);
            let [whole] = builder.call(helpers::saturating_cast(to), &[&double], [to.size() == 8]);
            let exact = builder.value(to, whole.clone());
            [whole, builder.integer_to_float(&exact, wide)]
        });
        self.truncated.insert((to, whole.parts.clone()), rounded);
        whole
    }

    /// The same bits as another type of equal size.
    pub fn reinterpret(&mut self, value: &Value, to: Scalar) -> Value {
        if !value.ty.is_float() && !to.is_float() {
            return self.cast(value, to);
        }
        let lanes = self.vector(value);
        self.value(to, lanes)
    }

    /// Any operator, on two values of one type but for a shift's.
    pub fn operate(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        use BinaryOp::{And, BitAnd, BitOr, BitXor, Eq, Ge, Gt, Le, Lt, Ne, Or};
        match (op, a.ty) {
            _ if a.ty.is_float() => self.operate_floats(op, a, b),
            (And | BitAnd, Scalar::Bool) => self.and(a, b),
            (Or | BitOr, Scalar::Bool) => self.or(a, b),
            (BitXor | Ne, Scalar::Bool) => self.logic(BitXor, a, b),
            (_, Scalar::Bool) => {
                let [a, b] = [a, b].map(|operand| self.cast(operand, Scalar::U8));
                self.compare_integers(op, &a, &b)
            }
            (Eq | Ne | Lt | Le | Gt | Ge, _) => self.compare_integers(op, a, b),
            _ => self.operate_integers(op, a, b),
        }
    }
}

impl Value {
    /// A value of 32 bits as one of this type, which is its own unless it has 64.
    fn widened(self, to: Scalar) -> Self {
        if to.size() == 8 { Self::new(to, Form::Widened(self)) } else { self }
    }
}
