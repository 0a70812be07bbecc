//! Each instruction as machine code, with scratch registers for the operands that are in memory.

use std::ops::Range;

use einkorn_ir::Scalar;

use super::allocate::{VECTORS, ZMM, allocate};
use super::assembler::{Assembler, Place, RAX, RBP, RCX, RDI, RDX, RSI};
use crate::frame;
use crate::lir::{
    Address, Alu, Encoding, Flags, Function, Instruction, Kind, Label, Op, Opcode, Reg, Test, opcode,
};

/// The vector registers that hold nothing from one instruction to the next.
pub(super) const FIRST_SCRATCH: u8 = 14;
const LAST_SCRATCH: u8 = 15;

/// The registers that System V's callee keeps, and those that its caller does, but for scratch.
const CALLEE_SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];
const CALLER_SAVED: [u8; 8] = [0, 1, 6, 7, 8, 9, 10, 11];

/// Code whose frequency is this much below that of its branch is moved out of the way.
const RARELY: i8 = 3;

const ZERO_UPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RETURN: [u8; 1] = [0xc3];
const LOCK: [u8; 1] = [0xf0];

/// A function of the frame's address, which returns whether a guard has stopped it.
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The offset of its first instruction.
    pub entry: usize,
}

pub(super) struct Emitter<'a> {
    function: &'a Function,
    places: Vec<Option<Place>>,
    pub out: Assembler,
    /// Whether the instruction at hand gives a [`Kind::Zmm`].
    is_zmm: bool,
    stopped: Label,
    /// The code that calls a helper and keeps every register.
    thunk: Label,
}

/// The frame grows by the values that get no register.
pub fn assemble(function: &Function, frame_bytes: &mut usize) -> Assembled {
    let mut out = Assembler::new(function.labels);
    let [stopped, thunk, exit] = [(); 3].map(|()| out.new_label());
    let mut emitter =
        Emitter { function, places: allocate(function, frame_bytes), out, is_zmm: false, stopped, thunk };
    emitter.constants();
    let entry = emitter.out.bytes.len();
    CALLEE_SAVED.into_iter().for_each(|register| emitter.out.push(register));
    emitter.load(RBP, Place::Register(RDI));
    let labels = function.positions();
    let mut cold = emitter.stretch(0..function.code.len(), &labels);

    let out = &mut emitter.out;
    out.raw(&[0xb8, 0, 0, 0, 0]);
    out.bind(exit);
    out.raw(&ZERO_UPPER);
    CALLEE_SAVED.into_iter().rev().for_each(|register| out.pop(register));
    out.raw(&RETURN);
    out.bind(stopped);
    out.raw(&[0xb8, 1, 0, 0, 0]);
    out.jump(exit);
    while let Some((start, range, end)) = cold.pop() {
        emitter.out.bind(start);
        cold.extend(emitter.stretch(range, &labels));
        emitter.out.jump(end);
    }
    emitter.thunk();
    Assembled { bytes: emitter.out.finish(), entry }
}

/// A scalar instruction on the first lane.
fn on_one_float(ty: Scalar, byte: u8) -> Opcode {
    Opcode { prefix: if ty == Scalar::F32 { 2 } else { 3 }, byte, ..opcode::LOAD.short() }
}

/// Between a general register and a vector's first lane.
fn transfer(to_vector: bool, wide: bool) -> Opcode {
    Opcode { byte: if to_vector { 0x6e } else { 0x7e }, w: wide, ..opcode::STORE_4_BYTES }
}

impl Emitter<'_> {
    fn gives_zmm(&self, instruction: &Instruction) -> bool {
        instruction.result.is_some_and(|result| self.function.kind(result) == Kind::Zmm)
    }

    /// Puts them before the code, the longest first so that they are aligned.
    fn constants(&mut self) {
        for size in [64, 32, 8] {
            for instruction in &self.function.code {
                let copies = 1 + usize::from(self.gives_zmm(instruction));
                for reg in instruction.uses() {
                    let place = &mut self.places[reg.0 as usize];
                    let offset = self.out.bytes.len();
                    match self.function.kind(reg) {
                        _ if place.is_some() => continue,
                        Kind::Lanes(bytes) if size == 32 * copies => self.out.raw(&bytes.repeat(copies)),
                        Kind::Integer(value) if size == 8 => self.out.raw(&value.to_le_bytes()),
                        _ => continue,
                    }
                    *place = Some(Place::Constant(offset));
                }
            }
        }
        self.out.bytes.resize(self.out.bytes.len().next_multiple_of(64), 0);
    }

    /// Writes some instructions, but for those that rarely run. Gives each run of these, between its two labels.
    fn stretch(&mut self, mut rest: Range<usize>, labels: &[usize]) -> Vec<(Label, Range<usize>, Label)> {
        let code = &self.function.code;
        let mut cold = Vec::new();
        while let Some(position) = rest.next() {
            let mut instruction = code[position];
            if let Op::Branch { test, label: end, selects } = instruction.op
                && rest.contains(&labels[end as usize])
                && code[position + 1].frequency <= instruction.frequency - RARELY
            {
                let label = self.out.new_label();
                instruction.op = Op::Branch { test: test.negated(), label, selects };
                cold.push((label, rest.start..labels[end as usize], end));
                rest.start = labels[end as usize];
            }
            self.instruction(&instruction);
        }
        cold
    }

    /// Calls `rax` with the operands and `rdx`. The pushes leave the stack aligned to 16 bytes.
    fn thunk(&mut self) {
        let out = &mut self.out;
        let has_zmm = self.function.kinds.contains(&Kind::Zmm);
        let move_vectors = |out: &mut Assembler, opcode| {
            for (k, register) in VECTORS.into_iter().enumerate() {
                out.vector(opcode, register, 0, Place::in_frame(frame::SAVED + 32 * k), None);
            }
            for (k, register) in ZMM.into_iter().enumerate().filter(|_| has_zmm) {
                out.zmm(opcode, register, 0, Place::in_frame(frame::SAVED_ZMM + 64 * k), None);
            }
        };
        out.bind(self.thunk);
        CALLER_SAVED.into_iter().for_each(|register| out.push(register));
        move_vectors(out, opcode::STORE);
        out.raw(&ZERO_UPPER);
        out.general(true, &[0x8d], RDI, Place::in_frame(frame::OPERANDS));
        out.general(true, &[0x8b], RSI, Place::Register(RDX));
        out.general(false, &[0xff], 2, Place::Register(RAX));
        move_vectors(out, opcode::LOAD);
        CALLER_SAVED.into_iter().rev().for_each(|register| out.pop(register));
        out.raw(&RETURN);
    }

    fn place(&self, reg: Reg) -> Place {
        self.places[reg.0 as usize].expect("each value that is used has a place")
    }

    fn load(&mut self, register: u8, from: Place) {
        if from != Place::Register(register) {
            self.out.general(true, &[0x8b], register, from);
        }
    }

    /// A vector instruction of the result's length.
    fn encode(&mut self, opcode: Opcode, register: u8, second: u8, place: Place, immediate: Option<u8>) {
        let encode = if self.is_zmm { Assembler::zmm } else { Assembler::vector };
        encode(&mut self.out, opcode, register, second, place, immediate);
    }

    pub fn load_vector(&mut self, register: u8, from: Place) {
        if from != Place::Register(register) {
            self.encode(opcode::LOAD, register, 0, from, None);
        }
    }

    /// The value's own register, or else the scratch one with a copy.
    fn general(&mut self, place: Place, scratch: u8) -> u8 {
        let Place::Register(own) = place else {
            self.load(scratch, place);
            return scratch;
        };
        own
    }

    pub fn vector(&mut self, place: Place, scratch: u8) -> u8 {
        let Place::Register(own) = place else {
            self.load_vector(scratch, place);
            return scratch;
        };
        own
    }

    /// Of the scratch registers, it needs at most `rdx`.
    fn address(&mut self, Address { base, index, offset }: Address) -> Place {
        let Some((index, scale)) = index else {
            return Place::Memory { base: self.general(self.place(base), RDX), index: None, offset };
        };
        match (self.place(base), self.place(index)) {
            (Place::Register(base), index) => {
                Place::Memory { base, index: Some((self.general(index, RDX), scale)), offset }
            }
            (base, Place::Register(index)) => {
                Place::Memory { base: self.general(base, RDX), index: Some((index, scale)), offset }
            }
            (base, index) => {
                self.load(RDX, index);
                if scale > 1 {
                    self.out.general(true, &[0xc1], 4, Place::Register(RDX));
                    self.out.raw(&[scale.ilog2() as u8]);
                }
                self.out.general(true, &[0x03], RDX, base);
                Place::Memory { base: RDX, index: None, offset }
            }
        }
    }

    /// Sets the flags, and says which of them mean that the test holds.
    fn test(&mut self, test: Test, a: Place, b: Place) -> Flags {
        match test {
            Test::Compare(flags) => {
                let a = self.general(a, RAX);
                self.out.general(true, &[0x3b], a, b);
                flags
            }
            Test::Lanes { wide, flags } => {
                let (a, b) = if matches!(b, Place::Register(_)) { (b, a) } else { (a, b) };
                let a = self.vector(a, FIRST_SCRATCH);
                let opcode = opcode::BROADCAST.of(wide);
                self.out.vector(Opcode { byte: 0x0e + u8::from(wide), ..opcode }, a, 0, b, None);
                flags
            }
        }
    }

    fn extend(&mut self, ty: Scalar, register: u8, from: Place) {
        let sign = if ty.is_signed() { 8 } else { 0 };
        match ty.size() {
            1 => self.out.general(true, &[0x0f, 0xb6 + sign], register, from),
            2 => self.out.general(true, &[0x0f, 0xb7 + sign], register, from),
            4 if ty.is_signed() => self.out.general(true, &[0x63], register, from),
            size => self.out.general(size == 8, &[0x8b], register, from),
        }
    }

    fn store(&mut self, ty: Scalar, register: u8, to: Place) {
        if ty.size() == 2 {
            self.out.raw(&[0x66]);
        }
        self.out.general(ty.size() == 8, &[if ty.size() == 1 { 0x88 } else { 0x89 }], register, to);
    }

    fn instruction(&mut self, instruction: &Instruction) {
        self.is_zmm = self.gives_zmm(instruction);
        let memory = instruction.address.map(|address| self.address(address));
        let operands = instruction.operands.map(|operand| operand.map(|reg| self.place(reg)));
        let [a, b, c] = operands.map(|operand| operand.or(memory).unwrap_or(Place::Register(RAX)));
        let address = memory.unwrap_or(Place::Register(RAX));
        let is_general = instruction.result.is_none_or(|result| self.function.kind(result) == Kind::General);
        let result = instruction.result.map(|result| self.place(result));
        let mut to = match result {
            Some(Place::Register(own)) => own,
            _ if is_general => RAX,
            _ => LAST_SCRATCH,
        };
        match instruction.op {
            Op::Undefined | Op::Edge(_) => return,
            Op::Move if is_general => to = self.general(a, to),
            Op::Move => to = self.vector(a, to),
            Op::Lea => self.out.general(true, &[0x8d], to, address),
            Op::Alu(op) => to = self.alu(op, to, a, b),
            Op::Extend(ty) | Op::Load(ty) => self.extend(ty, to, a),
            Op::Lane(ty, offset) => self.extend(ty, to, within(a, offset)),
            Op::Store(ty) => {
                let value = self.general(a, RAX);
                self.store(ty, value, address);
            }
            Op::Set(flags) => {
                self.test(Test::Compare(flags), a, b);
                self.out.general(false, &[0x0f, 0x90 | flags.0], 0, Place::Register(RAX));
                self.extend(Scalar::U8, to, Place::Register(RAX));
            }
            Op::Select => {
                let condition = self.general(a, RDX);
                self.load(RAX, c);
                self.out.general(true, &[0x85], condition, Place::Register(condition));
                self.out.general(true, &[0x0f, 0x40 | Flags::NOT_EQUAL.0], RAX, b);
                to = RAX;
            }
            Op::ToVector => self.out.vector(transfer(true, true), to, 0, a, None),
            Op::TopBits { wide } => {
                let lanes = Place::Register(self.vector(a, FIRST_SCRATCH));
                self.out.vector(Opcode { byte: 0x50, ..opcode::ADD.of(wide) }, to, 0, lanes, None);
            }
            Op::Vector(opcode, immediate) if self.is_zmm => {
                self.operate_zmm(opcode, immediate, to, [a, b, c])
            }
            Op::Vector(opcode, immediate) => self.operate(opcode, immediate, to, [a, b, c]),
            Op::Concatenate => self.concatenate(to, a, b),
            Op::Extract(half) => self.extract(to, a, half),
            Op::StoreVector(opcode) => {
                let (mask, value) = match operands[1] {
                    Some(value) => (self.vector(a, FIRST_SCRATCH), value),
                    None => (0, a),
                };
                let value = self.vector(value, LAST_SCRATCH);
                self.out.vector(opcode, value, mask, address, None);
            }
            Op::FetchAdd { ty, lane, locked } => {
                self.fetch_add(ty, address, within(a, lane), locked, result.is_some());
                to = RAX;
            }
            Op::Prefetch => self.out.general(false, &[0x0f, 0x18], 1, address),
            Op::Call(helper, lanes) => {
                self.out.raw(&[0x48, 0xb8]);
                self.out.raw(&helper.to_le_bytes());
                self.out.raw(&[0xba, lanes, 0, 0, 0]);
                self.out.call(self.thunk);
            }
            Op::Label(label) => self.out.bind(label),
            Op::Jump(label) => self.out.jump(label),
            Op::Branch { test, label, .. } => {
                let flags = self.test(test, a, b);
                self.out.jump_if(flags, label);
            }
            Op::Guard(test) => {
                let flags = self.test(test, a, b);
                self.out.jump_if(flags, self.stopped);
            }
        }
        match result {
            Some(Place::Register(own)) if is_general => self.load(own, Place::Register(to)),
            Some(Place::Register(own)) => self.load_vector(own, Place::Register(to)),
            Some(slot) if is_general => self.store(Scalar::U64, to, slot),
            Some(slot) => self.encode(opcode::STORE, to, 0, slot, None),
            None => {}
        }
    }

    /// Returns the register that has the result, which is `to` where that costs nothing.
    fn alu(&mut self, op: Alu, to: u8, a: Place, b: Place) -> u8 {
        let opcode: &[u8] = match op {
            Alu::Sub => &[0x2b],
            Alu::Mul => &[0x0f, 0xaf],
            Alu::And => &[0x23],
            Alu::Or => &[0x0b],
            Alu::Xor => &[0x33],
            Alu::ShiftLeft | Alu::ShiftRight { .. } => {
                let prefix = if let Alu::ShiftRight { signed } = op { 3 - u8::from(signed) } else { 1 };
                let distance = self.general(b, RDX);
                let opcode = Opcode { prefix, map: 2, byte: 0xf7, w: true, ..opcode::LOAD.short() };
                self.out.vector(opcode, to, distance, a, None);
                return to;
            }
            Alu::Divide { signed, remainder } => {
                self.load(RAX, a);
                self.out.raw(if signed { &[0x48, 0x99] } else { &[0x31, 0xd2] });
                self.out.general(true, &[0xf7], 6 + u8::from(signed), b);
                return if remainder { RDX } else { RAX };
            }
        };
        let (to, a, b) = match b == Place::Register(to) {
            true if op == Alu::Sub => (RAX, a, b),
            true => (to, b, a),
            false => (to, a, b),
        };
        self.load(to, a);
        self.out.general(true, opcode, to, b);
        to
    }

    pub fn operate(&mut self, opcode: Opcode, immediate: Option<u8>, to: u8, [a, b, c]: [Place; 3]) {
        let in_memory = |place| !matches!(place, Place::Register(_));
        match opcode.encoding {
            Encoding::Unary => self.encode(opcode, to, 0, a, immediate),
            Encoding::Commutative if in_memory(a) && !in_memory(b) => {
                self.operate(opcode, immediate, to, [b, a, c])
            }
            Encoding::Binary | Encoding::Commutative => {
                let a = self.vector(a, FIRST_SCRATCH);
                self.encode(opcode, to, a, b, immediate);
            }
            Encoding::Blend => {
                let (a, mask) = (self.vector(a, FIRST_SCRATCH), self.vector(c, LAST_SCRATCH));
                self.encode(opcode, to, a, b, Some(mask << 4));
            }
            Encoding::Shift(extension) => {
                let a = self.vector(a, FIRST_SCRATCH);
                self.encode(opcode, extension, to, Place::Register(a), immediate);
            }
            // One operand is overwritten, and the three forms differ in which.
            Encoding::Fused => {
                let mut operands = [c, a, b];
                let own = operands.iter().position(|&operand| operand == Place::Register(to));
                let replaced = own.or(operands.iter().position(|&operand| in_memory(operand))).unwrap_or(0);
                self.load_vector(to, operands[replaced]);
                if replaced == 2 {
                    operands.swap(1, 2);
                }
                let (form, second, last) = match operands {
                    [_, a, b] if replaced == 0 && in_memory(a) => (0x20, b, a),
                    [_, a, b] if replaced == 0 => (0x20, a, b),
                    [c, _, b] if in_memory(c) => (0x10, b, c),
                    [c, _, b] => (0, c, b),
                };
                let second = self.vector(second, FIRST_SCRATCH);
                self.encode(Opcode { byte: opcode.byte + form, ..opcode }, to, second, last, None);
            }
        }
    }

    /// Leaves the old bits in `rax`, if they are wanted.
    fn fetch_add(&mut self, ty: Scalar, cell: Place, value: Place, locked: bool, wanted: bool) {
        let wide = ty.size() == 8;
        if !ty.is_float() {
            self.extend(ty, RAX, value);
            self.out.raw(if locked { &LOCK } else { &[] });
            return self.out.general(wide, if wanted { &[0x0f, 0xc1] } else { &[0x01] }, RAX, cell);
        }
        if locked || wanted {
            self.extend(ty, RAX, cell);
        }
        if !locked {
            self.out.vector(on_one_float(ty, 0x10), LAST_SCRATCH, 0, cell, None);
            self.out.vector(on_one_float(ty, 0x58), LAST_SCRATCH, LAST_SCRATCH, value, None);
            return self.out.vector(on_one_float(ty, 0x11), LAST_SCRATCH, 0, cell, None);
        }
        let retry = self.out.new_label();
        self.out.general(true, &[0x8d], RDX, cell);
        self.out.push(RCX);
        self.out.bind(retry);
        self.out.vector(transfer(true, wide), LAST_SCRATCH, 0, Place::Register(RAX), None);
        self.out.vector(on_one_float(ty, 0x58), LAST_SCRATCH, LAST_SCRATCH, value, None);
        self.out.vector(transfer(false, wide), LAST_SCRATCH, 0, Place::Register(RCX), None);
        self.out.raw(&LOCK);
        self.out.general(wide, &[0x0f, 0xb1], RCX, Place::Memory { base: RDX, index: None, offset: 0 });
        self.out.jump_if(Flags::NOT_EQUAL, retry);
        self.out.pop(RCX);
    }
}

/// So many bytes into a vector that is in memory.
pub(super) fn within(vector: Place, bytes: u8) -> Place {
    match vector {
        Place::Memory { base, index, offset } => {
            Place::Memory { base, index, offset: offset + i32::from(bytes) }
        }
        _ => unreachable!("a lane is read from a stored vector"),
    }
}
