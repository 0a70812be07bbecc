//! Integers that are the same in all lanes, in general registers.

use einkorn_ir::{BinaryOp, Scalar};

use super::Builder;
use super::value::{Linear, Value, normalized};
use crate::lir::{Address, Alu, Flags, Instruction, Kind, Op, Reg, Test};

impl Builder<'_> {
    pub fn integer(&mut self, value: i64) -> Reg {
        self.code.constant(Kind::Integer(value))
    }

    pub fn alu(&mut self, op: Alu, a: Reg, b: Reg) -> Reg {
        self.code.pure(Op::Alu(op), &[a, b], Kind::General)
    }

    fn lea(&mut self, address: Address) -> Reg {
        self.code.compute(Instruction::new(Op::Lea, &[]).at(address), Kind::General, 0, 0)
    }

    /// A term as an index and its scale.
    fn scaled(&mut self, (reg, factor): (Reg, i64)) -> (Reg, u8) {
        let scale = 1 << factor.trailing_zeros().min(3);
        let index = match factor / scale {
            1 => reg,
            odd @ (2 | 3 | 5 | 9) => {
                self.lea(Address { base: reg, index: Some((reg, odd as u8 - 1)), offset: 0 })
            }
            other => {
                let other = self.integer(other);
                self.alu(Alu::Mul, reg, other)
            }
        };
        (index, scale as u8)
    }

    /// The terms are added from the outermost loop's in, so that each partial sum leaves the loops that it can.
    pub fn address(&mut self, sum: &Linear) -> Address {
        let mut terms = sum.terms.clone();
        let offset = i32::try_from(sum.constant).unwrap_or_else(|_| {
            terms.push((self.integer(sum.constant), 1));
            0
        });
        terms.sort_by_key(|&(reg, factor)| (self.code.depth_of([reg]), factor != 1));
        let base = match terms.first() {
            Some(&(_, 1)) => terms.remove(0).0,
            _ => self.integer(0),
        };
        let mut address = Address::at(base, 0);
        for term in terms {
            let base = if address.index.is_some() { self.lea(address) } else { address.base };
            address = match term {
                (reg, -1) => Address::at(self.alu(Alu::Sub, base, reg), 0),
                _ => Address { base, index: Some(self.scaled(term)), offset: 0 },
            };
        }
        Address { offset, ..address }
    }

    pub fn sum(&mut self, sum: &Linear) -> Reg {
        if let Some(constant) = sum.as_constant() {
            return self.integer(constant);
        }
        match self.address(sum) {
            Address { base, index: Some((index, 1)), offset: 0 }
                if self.code.kind(base) == Kind::Integer(0) =>
            {
                index
            }
            Address { base, index: None, offset: 0 } => base,
            address => self.lea(address),
        }
    }

    pub fn product(&mut self, a: &Linear, b: &Linear) -> Linear {
        // Multiplying out lets neighbouring subscripts share their products.
        let (other, scale) = match (&b.terms[..], b.constant) {
            ([], constant) => return a.times(constant),
            _ if a.terms.is_empty() => return b.times(a.constant),
            (&[term], 0) => term,
            _ => (self.sum(b), 1),
        };
        let unscaled = a.terms.iter().fold(Linear::from(other).times(a.constant), |sum, &(reg, factor)| {
            sum.add_scaled(&self.alu(Alu::Mul, reg.min(other), reg.max(other)).into(), factor)
        });
        unscaled.times(scale)
    }

    /// A sum cut to a type, and extended to 64 bits again.
    pub fn extended(&mut self, ty: Scalar, sum: &Linear) -> Linear {
        let fits =
            |held: Scalar| held == ty || (held.size() < ty.size() && (ty.is_signed() || !held.is_signed()));
        let known = sum.as_reg().and_then(|reg| self.code.holds(reg)).is_some_and(fits);
        if ty.size() == 8 || ty == Scalar::Bool || known {
            return sum.clone();
        } else if let Some(constant) = sum.as_constant() {
            return normalized(ty, constant).into();
        }
        let reg = self.sum(sum);
        let reg = self.code.pure(Op::Extend(ty), &[reg], Kind::General);
        self.code.note_type(reg, ty);
        reg.into()
    }

    /// A uniform integer or `bool`, extended to 64 bits.
    pub fn general(&mut self, value: &Value) -> Reg {
        let sum = value.as_linear().expect("the value is a uniform integer");
        let sum = self.extended(value.ty, &sum);
        self.sum(&sum)
    }

    pub fn set(&mut self, flags: Flags, a: Reg, b: Reg) -> Value {
        Value::uniform(Scalar::Bool, self.code.pure(Op::Set(flags), &[a, b], Kind::General))
    }

    /// The comparison that a uniform `bool` stands for.
    pub fn comparison(&mut self, condition: &Value) -> (Flags, [Reg; 2]) {
        let reg = self.general(condition);
        match self.code.definition(reg) {
            Some(Instruction { op: Op::Set(flags), operands: [Some(a), Some(b), _], .. }) => (flags, [a, b]),
            _ => (Flags::NOT_EQUAL, [reg, self.integer(0)]),
        }
    }

    /// The test that holds if a `bool` does in any lane.
    pub fn test(&mut self, condition: &Value) -> (Test, [Reg; 2]) {
        if condition.as_linear().is_none() {
            let lanes = self.vector(condition);
            return self.test_top_bits(&lanes);
        }
        let (flags, operands) = self.comparison(condition);
        (Test::Compare(flags), operands)
    }

    pub fn compare_uniform(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        let less = if a.ty.is_signed() { Flags::LESS } else { Flags::BELOW };
        let (flags, a, b) = match op {
            BinaryOp::Eq => (Flags::EQUAL, a, b),
            BinaryOp::Ne => (Flags::NOT_EQUAL, a, b),
            BinaryOp::Lt => (less, a, b),
            BinaryOp::Gt => (less, b, a),
            BinaryOp::Ge => (less.negated(), a, b),
            _ => (less.negated(), b, a),
        };
        if let (Some(x), Some(y)) = (a.as_constant(), b.as_constant()) {
            let holds = match Flags(flags.0 & !1) {
                Flags::EQUAL => x == y,
                Flags::LESS => x < y,
                _ => x.cast_unsigned() < y.cast_unsigned(),
            };
            return Value::truth(holds != (flags.0 & 1 == 1));
        }
        let (a, b) = (self.general(a), self.general(b));
        self.set(flags, a, b)
    }

    /// Division, the bit operations and the shifts.
    pub fn operate_uniform(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        let ty = a.ty;
        let signed = a.ty.is_signed();
        let op = match op {
            BinaryOp::BitAnd => Alu::And,
            BinaryOp::BitOr => Alu::Or,
            BinaryOp::BitXor => Alu::Xor,
            BinaryOp::Shl => Alu::ShiftLeft,
            BinaryOp::Shr => Alu::ShiftRight { signed },
            _ => Alu::Divide { signed, remainder: op == BinaryOp::Rem },
        };
        if let Some(folded) = a.as_constant().zip(b.as_constant()).map(|(a, b)| fold(op, a, b)) {
            return Value::uniform(ty, folded);
        }
        let (x, mut y) = (self.general(a), self.general(b));
        // It may run before its check, or without it.
        if matches!(op, Alu::Divide { .. }) && b.as_constant().is_none_or(|b| b == 0 || b == -1) {
            let mut traps = self.compare_uniform(BinaryOp::Eq, b, &Value::uniform(ty, 0));
            if ty == Scalar::I64 {
                let lowest = self.compare_uniform(BinaryOp::Eq, a, &Value::uniform(ty, i64::MIN));
                let negates = self.compare_uniform(BinaryOp::Eq, b, &Value::uniform(ty, -1));
                let overflows = self.and(&lowest, &negates);
                traps = self.or(&traps, &overflows);
            }
            let operands = [self.general(&traps), self.integer(1), y];
            y = self.code.pure(Op::Select, &operands, Kind::General);
        }
        Value::uniform(ty, self.alu(op, x, y))
    }
}

fn fold(op: Alu, a: i64, b: i64) -> i64 {
    let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
    match op {
        Alu::Sub => a.wrapping_sub(b),
        Alu::Mul => a.wrapping_mul(b),
        Alu::And => a & b,
        Alu::Or => a | b,
        Alu::Xor => a ^ b,
        Alu::ShiftLeft => a.wrapping_shl(b as u32),
        Alu::ShiftRight { signed: true } => a.wrapping_shr(b as u32),
        Alu::ShiftRight { signed: false } => x.wrapping_shr(b as u32).cast_signed(),
        Alu::Divide { .. } if b == 0 => 0,
        Alu::Divide { signed: true, remainder } => {
            if remainder {
                a.wrapping_rem(b)
            } else {
                a.wrapping_div(b)
            }
        }
        Alu::Divide { signed: false, remainder } => (if remainder { x % y } else { x / y }).cast_signed(),
    }
}
