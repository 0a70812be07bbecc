//! Vectors: how values become them, and instructions on all of their parts.

use einkorn_ir::Scalar;

use super::Builder;
use super::value::{Form, Value, Vector};
use crate::frame;
use crate::helpers::Helper;
use crate::lir::{Address, Encoding, FRAME, Flags, Instruction, Kind, Op, Opcode, Reg, opcode};

/// The lanes in one register.
pub fn lanes_in_part(wide: bool) -> usize {
    if wide { 4 } else { 8 }
}

impl Builder<'_> {
    pub fn parts(&self, wide: bool) -> usize {
        self.lanes.div_ceil(lanes_in_part(wide))
    }

    /// One register in every part.
    pub fn repeated(&self, reg: Reg, wide: bool) -> Vector {
        Vector { parts: vec![reg; self.parts(wide)], wide, uniform: true }
    }

    /// One part, from the bits of its lanes.
    pub fn constant_part(&mut self, wide: bool, bits: impl Fn(usize) -> i64) -> Reg {
        let size = 32 / lanes_in_part(wide);
        self.code
            .constant(Kind::Lanes(std::array::from_fn(|byte| bits(byte / size).to_le_bytes()[byte % size])))
    }

    /// The bits of each lane. Those past the block's are 0.
    pub fn constants(&mut self, wide: bool, bits: &[i64]) -> Vector {
        let parts = bits.chunks(lanes_in_part(wide));
        let parts = parts.map(|part| self.constant_part(wide, |lane| part.get(lane).copied().unwrap_or(0)));
        Vector { parts: parts.collect(), wide, uniform: false }
    }

    pub fn splat(&mut self, wide: bool, bits: i64) -> Vector {
        let part = self.constant_part(wide, |_| bits);
        self.repeated(part, wide)
    }

    pub fn splat_float(&mut self, wide: bool, value: f64) -> Vector {
        self.splat(wide, if wide { Scalar::F64 } else { Scalar::F32 }.bits_of_float(value) as i64)
    }

    /// The top bit of each lane.
    pub fn sign_bits(&mut self, wide: bool) -> Vector {
        self.splat(wide, if wide { i64::MIN } else { i32::MIN.into() })
    }

    /// The bits that each lane has, if it is such a constant.
    pub fn splatted(&self, reg: Reg, wide: bool) -> Option<i64> {
        let Kind::Lanes(bytes) = self.code.kind(reg) else { return None };
        let size = 32 / lanes_in_part(wide);
        let mut first = [0; 8];
        first[..size].copy_from_slice(&bytes[..size]);
        bytes.chunks(size).all(|lane| *lane == first[..size]).then_some(i64::from_le_bytes(first))
    }

    pub fn instruction(&mut self, opcode: Opcode, immediate: Option<u8>, operands: &[Reg]) -> Reg {
        match *operands {
            [a, b] if opcode.encoding == Encoding::Commutative && b < a => {
                self.instruction(opcode, immediate, &[b, a])
            }
            _ if operands.iter().any(|&reg| self.code.kind(reg) == Kind::Zmm) => {
                let operands: Vec<_> = operands.iter().map(|&reg| self.doubled(reg)).collect();
                self.code.pure(Op::Vector(opcode, immediate), &operands, Kind::Zmm)
            }
            _ => self.code.pure(Op::Vector(opcode, immediate), operands, Kind::Vector),
        }
    }

    /// The operands of the instruction that gave a register, if it is this one.
    pub fn made_by(&self, reg: Reg, opcode: Opcode) -> Option<([Reg; 3], Option<u8>)> {
        match self.code.definition(reg)? {
            Instruction { op: Op::Vector(own, immediate), operands, address: None, .. } if own == opcode => {
                Some((operands.map(|operand| operand.unwrap_or(FRAME)), immediate))
            }
            _ => None,
        }
    }

    /// Computes each part from those of the operands, whose lanes have one width.
    pub fn each<const N: usize>(
        &mut self,
        operands: [&Vector; N],
        part: impl Fn(&mut Self, [Reg; N]) -> Reg,
    ) -> Vector {
        let count = operands.iter().map(|operand| operand.parts.len()).min().unwrap_or(0);
        let parts = (0..count).map(|k| part(self, operands.map(|operand| operand.parts[k])));
        let uniform = operands.iter().all(|operand| operand.uniform);
        Vector { parts: parts.collect(), wide: operands[0].wide, uniform }
    }

    pub fn apply<const N: usize>(&mut self, opcode: Opcode, operands: [&Vector; N]) -> Vector {
        self.each(operands, |builder, parts| builder.instruction(opcode, None, &parts))
    }

    pub fn apply_with<const N: usize>(
        &mut self,
        opcode: Opcode,
        immediate: u8,
        operands: [&Vector; N],
    ) -> Vector {
        self.each(operands, |builder, parts| builder.instruction(opcode, Some(immediate), &parts))
    }

    /// The instruction, with these bits in each lane of its second operand.
    pub fn apply_to_bits(&mut self, opcode: Opcode, vector: &Vector, bits: i64) -> Vector {
        let constant = self.splat(vector.wide, bits);
        self.apply(opcode, [vector, &constant])
    }

    /// The upper 128 bits of a register, in both halves.
    pub fn upper_half(&mut self, register: Reg) -> Reg {
        self.instruction(opcode::PERMUTE_HALVES, Some(0x11), &[register, register])
    }

    /// Lanes of 64 bits from those of 32, by an instruction that takes half a register.
    pub fn widen(&mut self, opcode: Opcode, narrow: &Vector) -> Vector {
        let parts = (0..self.parts(true)).map(|k| {
            let mut half = narrow.parts[k / 2];
            if k % 2 == 1 && !narrow.uniform {
                half = self.upper_half(half);
            }
            self.instruction(opcode, None, &[half])
        });
        Vector { parts: parts.collect(), wide: true, uniform: narrow.uniform }
    }

    fn pairwise(&mut self, wide: &Vector, join: impl Fn(&mut Self, Reg, Reg) -> Reg) -> Vector {
        let parts = wide.parts.chunks(2).map(|pair| join(self, pair[0], pair[pair.len() - 1]));
        Vector { parts: parts.collect(), wide: false, uniform: wide.uniform }
    }

    /// Lanes of 32 bits from those of 64, by an instruction that gives half a register.
    pub fn narrow(&mut self, opcode: Opcode, wide: &Vector) -> Vector {
        let halves = self.apply(opcode, [wide]);
        self.pairwise(&halves, |builder, low, high| {
            builder.instruction(opcode::INSERT_HALF, Some(1), &[low, high])
        })
    }

    /// The lower half of each lane.
    pub fn truncate(&mut self, wide: &Vector) -> Vector {
        self.pairwise(wide, |builder, low, high| {
            let mixed = builder.instruction(opcode::SHUFFLE_32, Some(0x88), &[low, high]);
            builder.instruction(opcode::PERMUTE_64, Some(0xd8), &[mixed])
        })
    }

    /// Extends each lane's low bits, for a type of fewer than 32.
    pub fn wrap(&mut self, ty: Scalar, vector: Vector) -> Vector {
        let spare = 32_usize.saturating_sub(8 * ty.size()) as u8;
        if spare == 0 {
            vector
        } else if ty.is_signed() {
            let high = self.apply_with(opcode::SHIFT_LEFT.of(false), spare, [&vector]);
            self.apply_with(opcode::SHIFT_SIGNED_32, spare, [&high])
        } else {
            self.apply_to_bits(opcode::AND, &vector, ty.mask() as i64)
        }
    }

    pub fn broadcast(&mut self, reg: Reg, wide: bool) -> Vector {
        if let Kind::Integer(bits) = self.code.kind(reg) {
            return self.splat(wide, bits);
        }
        let first = self.code.pure(Op::ToVector, &[reg], Kind::Vector);
        let all = self.instruction(opcode::BROADCAST.of(wide), None, &[first]);
        self.repeated(all, wide)
    }

    /// Any value, lane by lane. A `bool` that has no width yet takes the kernel's usual one.
    pub fn vector(&mut self, value: &Value) -> Vector {
        let wide = value.is_wide();
        match &*value.form {
            Form::Vector(vector) => vector.clone(),
            _ if value.ty == Scalar::Bool => self.mask(value, self.wide),
            Form::Undefined => self.splat(wide, 0),
            Form::Widened(narrow) => {
                let lanes = self.vector(narrow);
                self.widen(opcode::extend(4, narrow.ty.is_signed()), &lanes)
            }
            Form::Affine(_, offsets) if offsets.is_empty() => {
                let reg = self.general(value);
                self.broadcast(reg, wide)
            }
            Form::Affine(base, offsets) => {
                let terms = self.sum(&base.plus(base.constant.wrapping_neg()));
                let offsets: Vec<_> =
                    offsets.iter().map(|offset| offset.wrapping_add(base.constant)).collect();
                let terms = self.broadcast(terms, wide);
                let offsets = self.constants(wide, &offsets);
                let sum = self.apply(opcode::INTEGER_ADD.of(wide), [&terms, &offsets]);
                self.wrap(value.ty, sum)
            }
        }
    }

    /// A lane's register in memory, and its offset there.
    pub fn stored_lane(&mut self, vector: &Vector, lane: usize) -> (Reg, u8) {
        let count = lanes_in_part(vector.wide);
        let lane = if vector.uniform { 0 } else { lane };
        (
            self.code.pure(Op::Move, &[vector.parts[lane / count]], Kind::Stored),
            (lane % count * 32 / count) as u8,
        )
    }

    /// One lane in a general register, extended as the type asks.
    pub fn lane(&mut self, ty: Scalar, vector: &Vector, lane: usize) -> Reg {
        let (stored, offset) = self.stored_lane(vector, lane);
        self.code.pure(Op::Lane(ty, offset), &[stored], Kind::General)
    }

    /// The value that a vector holds. A uniform integer or `bool` moves to a general register.
    pub fn value(&mut self, ty: Scalar, vector: Vector) -> Value {
        if !vector.uniform || ty.is_float() {
            return Value::new(ty, Form::Vector(vector));
        }
        let own = if ty == Scalar::Bool { Scalar::U8 } else { ty };
        let Some(bits) = self.splatted(vector.parts[0], vector.wide) else {
            let reg = self.lane(own, &vector, 0);
            let zero = self.integer(0);
            return if ty == own { Value::uniform(ty, reg) } else { self.set(Flags::NOT_EQUAL, reg, zero) };
        };
        Value::uniform(ty, if ty == own { bits } else { bits & 1 })
    }

    /// Runs a helper on each lane, and gives as many results as are asked for, with these widths.
    pub fn call<const N: usize>(
        &mut self,
        helper: Helper,
        operands: &[&Vector],
        widths: [bool; N],
    ) -> [Vector; N] {
        let place = |operand: usize, part: usize| {
            Address::at(FRAME, (frame::OPERANDS + operand * frame::OPERAND_BYTES + 32 * part) as i32)
        };
        let access = |op, operands: &[Reg], address| Instruction {
            region: Some(super::memory::OPERANDS),
            ..Instruction::new(op, operands).at(address)
        };
        for (position, operand) in operands.iter().enumerate() {
            for (part, &reg) in operand.parts.iter().enumerate() {
                self.code.push(access(Op::StoreVector(opcode::STORE), &[reg], place(position, part)));
            }
        }
        let uniform = operands.iter().all(|operand| operand.uniform);
        self.code.push(Instruction::new(
            Op::Call(helper as usize, if uniform { 1 } else { self.lanes as u8 }),
            &[],
        ));
        std::array::from_fn(|position| {
            let wide = widths[position];
            let load = |builder: &mut Self, opcode, part| {
                let reg = builder.code.fresh(Kind::Vector);
                builder.code.push(access(Op::Vector(opcode, None), &[], place(position, part)).to(reg));
                reg
            };
            if uniform {
                let all = load(self, opcode::BROADCAST.of(wide), 0);
                return self.repeated(all, wide);
            }
            Vector {
                parts: (0..self.parts(wide)).map(|part| load(self, opcode::LOAD, part)).collect(),
                wide,
                uniform,
            }
        })
    }
}
