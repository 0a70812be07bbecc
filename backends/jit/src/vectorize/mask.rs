//! Masks: their logic, their tests, and the choices that they make.

use einkorn_ir::{BinaryOp, Scalar};

use super::Builder;
use super::code::Enclosure;
use super::value::{Form, Linear, Value, Vector};
use super::vector::lanes_in_part;
use crate::lir::opcode::{self, predicate};
use crate::lir::{Alu, Flags, Instruction, Kind, Op, Reg, Test};

impl Builder<'_> {
    /// A `bool` as a mask with lanes of this width.
    pub fn mask(&mut self, value: &Value, wide: bool) -> Vector {
        match &*value.form {
            Form::Vector(mask) if mask.wide == wide => mask.clone(),
            Form::Vector(mask) if wide => self.widen(opcode::extend(4, true), mask),
            Form::Vector(mask) => self.truncate(mask),
            _ => {
                let all = self.sum(&value.as_linear().unwrap_or_default().times(-1));
                self.broadcast(all, wide)
            }
        }
    }

    /// The mask of which a register is the complement.
    fn complemented(&self, reg: Reg) -> Option<Reg> {
        let ([a, b, _], _) = self.made_by(reg, opcode::XOR)?;
        [(a, b), (b, a)].into_iter().find(|pair| self.splatted(pair.1, true) == Some(-1)).map(|pair| pair.0)
    }

    pub fn complement(&mut self, mask: &Vector) -> Vector {
        let ones = self.splat(mask.wide, -1);
        self.each([mask, &ones], |builder, [part, ones]| {
            builder
                .complemented(part)
                .unwrap_or_else(|| builder.instruction(opcode::XOR, None, &[part, ones]))
        })
    }

    pub fn intersect(&mut self, a: &Vector, b: &Vector) -> Vector {
        self.each([a, b], |builder, [a, b]| match (builder.complemented(a), builder.complemented(b)) {
            (Some(a), _) => builder.instruction(opcode::AND_NOT, None, &[a, b]),
            (_, Some(b)) => builder.instruction(opcode::AND_NOT, None, &[b, a]),
            _ => builder.instruction(opcode::AND, None, &[a, b]),
        })
    }

    /// Two as masks of one width: theirs if they agree, and else the kernel's usual one.
    fn masks(&mut self, a: &Value, b: &Value) -> [Vector; 2] {
        let width =
            |value: &Value| if let Form::Vector(mask) = &*value.form { Some(mask.wide) } else { None };
        let wide = match (width(a), width(b)) {
            (Some(a), Some(b)) if a != b => self.wide,
            (a, b) => a.or(b).unwrap_or(self.wide),
        };
        [self.mask(a, wide), self.mask(b, wide)]
    }

    pub fn not(&mut self, value: &Value) -> Value {
        match &*value.form {
            Form::Vector(mask) => Value::new(Scalar::Bool, Form::Vector(self.complement(mask))),
            _ if value.as_constant().is_some() => Value::truth(value.is(false)),
            _ => {
                let (flags, [a, b]) = self.comparison(value);
                self.set(flags.negated(), a, b)
            }
        }
    }

    /// `BitAnd`, `BitOr` or `BitXor`.
    pub fn logic(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Value {
        let (a, b) = if a.as_constant().is_some() { (b, a) } else { (a, b) };
        match (op, b.as_constant()) {
            (BinaryOp::BitAnd, Some(0)) | (BinaryOp::BitOr, Some(1)) => Value::truth(b.is(true)),
            (BinaryOp::BitXor, Some(1)) => self.not(a),
            (_, Some(_)) => a.clone(),
            _ if a.is_uniform() && b.is_uniform() => self.operate_uniform(op, a, b),
            _ => {
                let [a, b] = self.masks(a, b);
                let mask = match op {
                    BinaryOp::BitAnd => self.intersect(&a, &b),
                    _ => self.apply(if op == BinaryOp::BitOr { opcode::OR } else { opcode::XOR }, [&a, &b]),
                };
                self.value(Scalar::Bool, mask)
            }
        }
    }

    pub fn and(&mut self, a: &Value, b: &Value) -> Value {
        self.logic(BinaryOp::BitAnd, a, b)
    }

    pub fn or(&mut self, a: &Value, b: &Value) -> Value {
        self.logic(BinaryOp::BitOr, a, b)
    }

    /// The test that holds if any lane has its top bit.
    pub fn test_top_bits(&mut self, vector: &Vector) -> (Test, [Reg; 2]) {
        let mut parts = vector.parts.clone();
        if let Some(last) = parts.last_mut().filter(|_| !vector.wide && self.lanes % 8 == 4) {
            let live = self.constant_part(false, |lane| -i64::from(lane < 4));
            *last = self.instruction(opcode::AND, None, &[*last, live]);
        }
        parts.dedup();
        let all =
            parts[1..].iter().fold(parts[0], |all, &part| self.instruction(opcode::OR, None, &[all, part]));
        let operands = self.made_by(all, opcode::AND).map_or([all; 2], |([a, b, _], _)| [a, b]);
        (Test::Lanes { wide: vector.wide, flags: Flags::NOT_EQUAL }, operands)
    }

    /// For each lane, an integer that is 0 unless the mask is set there.
    pub fn lane_bit(&mut self, mask: &Value, lane: usize) -> Reg {
        if mask.is_uniform() {
            return self.general(mask);
        }
        let mask = self.vector(mask);
        let count = lanes_in_part(mask.wide);
        let bits =
            self.code.pure(Op::TopBits { wide: mask.wide }, &[mask.parts[lane / count]], Kind::General);
        let own = self.integer(1 << (lane % count));
        self.alu(Alu::And, bits, own)
    }

    pub fn blend_part(&mut self, wide: bool, [mask, set, clear]: [Reg; 3]) -> Reg {
        if let Some(opposite) = self.complemented(mask) {
            return self.blend_part(wide, [opposite, clear, set]);
        }
        // An earlier choice by the same mask is already decided on each side.
        let decided = |reg, side: usize| match self.made_by(reg, opcode::BLEND.of(wide)) {
            Some((operands, _)) if operands[2] == mask => operands[side],
            _ => reg,
        };
        let (set, clear) = (decided(set, 1), decided(clear, 0));
        let less =
            self.made_by(mask, opcode::COMPARE.of(wide)).filter(|made| made.1 == Some(predicate::LESS));
        match less.map(|([a, b, _], _)| [a, b]) {
            _ if set == clear => set,
            Some(compared) if compared == [set, clear] => {
                self.instruction(opcode::MIN.of(wide), None, &[set, clear])
            }
            Some(compared) if compared == [clear, set] => {
                self.instruction(opcode::MAX.of(wide), None, &[set, clear])
            }
            _ if self.splatted(clear, true) == Some(0) => self.instruction(opcode::AND, None, &[mask, set]),
            _ if self.splatted(set, true) == Some(0) => {
                self.instruction(opcode::AND_NOT, None, &[mask, clear])
            }
            _ => self.instruction(opcode::BLEND.of(wide), None, &[clear, set, mask]),
        }
    }

    pub fn blend(&mut self, mask: &Vector, set: &Vector, clear: &Vector) -> Vector {
        self.each([mask, set, clear], |builder, parts| builder.blend_part(set.wide, parts))
    }

    pub fn select(&mut self, condition: &Value, set: &Value, clear: &Value) -> Value {
        if set == clear || clear.is_undefined() || condition.is(true) {
            return set.clone();
        } else if set.is_undefined() || condition.is(false) {
            return clear.clone();
        } else if [condition, set, clear].iter().all(|value| value.as_linear().is_some()) {
            let operands = [condition, set, clear].map(|value| self.general(value));
            return Value::uniform(
                set.ty,
                Linear::from(self.code.pure(Op::Select, &operands, Kind::General)),
            );
        }
        let ty = set.ty;
        let [set, clear] = if ty == Scalar::Bool {
            [set, clear].map(|value| self.mask(value, self.vector_width(condition)))
        } else {
            [set, clear].map(|value| self.vector(value))
        };
        let mask = self.mask(condition, set.wide);
        let chosen = self.blend(&mask, &set, &clear);
        self.value(ty, chosen)
    }

    fn vector_width(&self, value: &Value) -> bool {
        if let Form::Vector(vector) = &*value.form { vector.wide } else { self.wide }
    }

    /// Runs code that changes no variable, only if a test holds. That is rare.
    pub fn rarely(
        &mut self,
        (test, operands): (Test, [Reg; 2]),
        selects: bool,
        code: impl FnOnce(&mut Self),
    ) {
        let label = self.code.label();
        self.code.push(Instruction::new(Op::Branch { test: test.negated(), label, selects }, &operands));
        self.code.open(Enclosure::Branch, -4);
        code(self);
        self.code.close();
        self.code.push(Instruction::new(Op::Label(label), &[]));
    }

    /// The vectors, or what `others` gives if an active lane has the top bit in `when`.
    pub fn unless_any<const N: usize>(
        &mut self,
        when: &Vector,
        vectors: [Vector; N],
        others: impl FnOnce(&mut Self) -> [Vector; N],
    ) -> [Vector; N] {
        let (test, results) = self.begin_replacement(when, &vectors, false);
        self.rarely(test, true, |builder| {
            let others = others(builder);
            results.iter().zip(&others).for_each(|(result, other)| builder.copy(result, other));
        });
        results
    }

    /// The test for an active lane of `when`, and copies of the vectors that a branch may then overwrite.
    pub fn begin_replacement<const N: usize>(
        &mut self,
        when: &Vector,
        vectors: &[Vector; N],
        in_zmm: bool,
    ) -> ((Test, [Reg; 2]), [Vector; N]) {
        let mut active = self.split(when.clone());
        if !self.state.mask.is(true) && !when.uniform {
            let mask = self.mask(&self.state.mask.clone(), when.wide);
            active = self.intersect(&active, &mask);
        }
        let results = vectors.each_ref().map(|vector| {
            let result = match vector.uniform && when.uniform {
                false if in_zmm => self.fresh_zmm(vector.wide),
                uniform => self.fresh_vector(vector.wide, uniform),
            };
            self.copy(&result, vector);
            result
        });
        (self.test_top_bits(&active), results)
    }

    pub fn fresh_vector(&mut self, wide: bool, uniform: bool) -> Vector {
        let first = self.code.fresh(Kind::Vector);
        let parts = (0..self.parts(wide))
            .map(|k| if uniform || k == 0 { first } else { self.code.fresh(Kind::Vector) });
        Vector { parts: parts.collect(), wide, uniform }
    }

    pub fn copy(&mut self, to: &Vector, from: &Vector) {
        for (&to, &from) in to.parts.iter().zip(&from.parts).take(if to.uniform { 1 } else { usize::MAX }) {
            let from = if self.code.kind(to) == Kind::Zmm { self.doubled(from) } else { from };
            self.code.push(Instruction::new(Op::Move, &[from]).to(to));
        }
    }
}
