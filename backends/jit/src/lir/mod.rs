//! The low-level IR: x86 instructions on any number of registers.

mod cleanup;
mod coalesce;
mod fold;
pub mod opcode;

use einkorn_ir::Scalar;
pub use opcode::{Encoding, Opcode};

/// A virtual register, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

/// Holds the address of the [frame](crate::frame).
pub const FRAME: Reg = Reg(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    General,
    Vector,
    /// A vector that is kept in memory, so that its lanes can be read one by one.
    Stored,
    /// Two vectors in one register of AVX-512. Beside it, a constant stands for itself twice.
    Zmm,
    Integer(i64),
    Lanes([u8; 32]),
}

pub type Label = u32;

/// `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Reg,
    pub index: Option<(Reg, u8)>,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Reg, offset: i32) -> Self {
        Self { base, index: None, offset }
    }
}

/// x86's code for a condition. Flipping its last bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flags(pub u8);

impl Flags {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const LESS: Self = Self(12);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What a branch asks of its two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Compare(Flags),
    /// Whether some lane has its top bit set in both, or with `EQUAL` whether none has.
    Lanes {
        wide: bool,
        flags: Flags,
    },
}

impl Test {
    pub fn negated(self) -> Self {
        match self {
            Self::Compare(flags) => Self::Compare(flags.negated()),
            Self::Lanes { wide, flags } => Self::Lanes { wide, flags: flags.negated() },
        }
    }
}

/// An operation on two 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    /// The divisor is not zero, and the quotient fits.
    Divide {
        signed: bool,
        remainder: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Begins a register's life with whatever it holds.
    Undefined,
    Move,
    /// The address itself.
    Lea,
    Alu(Alu),
    /// The low bits, extended as the type asks.
    Extend(Scalar),
    /// 1 if the comparison holds, and else 0.
    Set(Flags),
    /// The second operand unless the first is 0, and else the third.
    Select,
    Load(Scalar),
    Store(Scalar),
    /// The number at this offset within a stored vector.
    Lane(Scalar, u8),
    /// An integer in a vector's first lane.
    ToVector,
    /// The top bit of each lane.
    TopBits {
        wide: bool,
    },
    /// A vector instruction and its immediate. An address stands for the operand that is missing.
    Vector(Opcode, Option<u8>),
    /// Two vectors as a [`Kind::Zmm`].
    Concatenate,
    /// The first or the second of them.
    Extract(u8),
    /// Stores the last operand, under the mask before it if there is one.
    StoreVector(Opcode),
    /// Adds the number at this offset within a stored vector to memory, and gives the old bits.
    FetchAdd {
        ty: Scalar,
        lane: u8,
        locked: bool,
    },
    /// Asks for the line of an address, which need not be valid.
    Prefetch,
    /// Calls a [helper](crate::helpers) for this many lanes. No register changes.
    Call(usize, u8),
    Label(Label),
    Jump(Label),
    /// `selects` says that it only skips work whose result a blend would drop.
    Branch {
        test: Test,
        label: Label,
        selects: bool,
    },
    /// Stops the kernel if the test holds.
    Guard(Test),
    /// Stands for the moves on this edge of the control flow, until they are known.
    Edge(u32),
}

/// Memory that one kind of access reaches.
pub type Region = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Reg>,
    pub operands: [Option<Reg>; 3],
    pub address: Option<Address>,
    /// What the address lies in, if the kernel can change that.
    pub region: Option<Region>,
    /// The binary logarithm of a guess at how often it runs.
    pub frequency: i8,
}

impl Instruction {
    pub fn new(op: Op, operands: &[Reg]) -> Self {
        let operands = [0, 1, 2].map(|k| operands.get(k).copied());
        Self { op, result: None, operands, address: None, region: None, frequency: 0 }
    }

    pub fn at(self, address: Address) -> Self {
        Self { address: Some(address), ..self }
    }

    pub fn to(self, result: Reg) -> Self {
        Self { result: Some(result), ..self }
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> + use<> {
        let base = self.address.map(|address| address.base);
        let index = self.address.and_then(|address| Some(address.index?.0));
        self.operands.into_iter().chain([base, index]).flatten()
    }

    pub fn rename(&mut self, from: Reg, to: Reg) {
        let address = self.address.iter_mut().flat_map(|address| {
            std::iter::once(&mut address.base).chain(address.index.as_mut().map(|index| &mut index.0))
        });
        let all = self.operands.iter_mut().flatten().chain(&mut self.result).chain(address);
        all.filter(|reg| **reg == from).for_each(|reg| *reg = to);
    }

    pub fn writes_memory(&self) -> bool {
        matches!(self.op, Op::Store(_) | Op::StoreVector(_) | Op::FetchAdd { .. } | Op::Call(..))
    }

    /// The label that it may jump to.
    pub fn target(&self) -> Option<Label> {
        match self.op {
            Op::Jump(label) | Op::Branch { label, .. } => Some(label),
            _ => None,
        }
    }
}

/// One kernel. A register is assigned once, but for those that merge control flow, which only moves assign.
pub struct Function {
    pub kinds: Vec<Kind>,
    pub labels: usize,
    pub code: Vec<Instruction>,
}

impl Function {
    pub fn kind(&self, reg: Reg) -> Kind {
        self.kinds[reg.0 as usize]
    }

    /// The position of each label.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![usize::MAX; self.labels];
        for (position, instruction) in self.code.iter().enumerate() {
            if let Op::Label(label) = instruction.op {
                positions[label as usize] = position;
            }
        }
        positions
    }

    /// For each register, how many times the function gives it.
    fn count<I: IntoIterator<Item = Reg>>(&self, regs: impl Fn(&Instruction) -> I) -> Vec<u32> {
        let mut counts = vec![0; self.kinds.len()];
        self.code.iter().flat_map(regs).for_each(|reg| counts[reg.0 as usize] += 1);
        counts
    }

    fn remove(&mut self, gone: &[bool]) {
        let mut gone = gone.iter();
        self.code.retain(|_| gone.next() != Some(&true));
    }

    pub fn optimize(&mut self) {
        self.straighten_jumps();
        self.coalesce_moves();
        self.fold_loads();
    }
}
