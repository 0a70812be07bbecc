//! The code so far. A pure instruction is made once, and outside each loop that it does not depend on.

use einkorn_ir::Scalar;
use rustc_hash::FxHashMap;

use super::value::{Linear, Value};
use crate::lir::{Function, Instruction, Kind, Label, Op, Reg};

/// How many scopes enclose some code.
pub type Depth = usize;

/// A loop's counter, and the values that it runs between.
#[derive(Clone)]
pub struct Counter {
    pub reg: Reg,
    pub first: Linear,
    pub last: Linear,
    /// Whether it is known to have at most 2^62 values.
    pub bounded: bool,
}

#[derive(Clone)]
pub enum Enclosure {
    /// Code that may be skipped.
    Branch,
    Loop(Loop),
}

/// A loop that runs at least once.
#[derive(Clone)]
pub struct Loop {
    /// Absent if the loop is known to be left before its last value.
    pub counter: Option<Counter>,
    /// Whether a check has been made for all of the counter's values at once.
    pub counted_on: bool,
    /// The value of [`Code::made`] as it begins.
    pub time: usize,
}

/// What has been computed or checked on every path to here.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fact {
    /// An instruction, and for a load the version of the memory.
    Computed(Instruction, usize),
    /// A subscript is below an extent in the lanes of a mask.
    Below([Value; 3]),
    /// Of an angle, in the lanes of a mask.
    SinCos([Value; 2]),
}

#[derive(Clone)]
pub enum Known {
    Reg(Reg),
    Since(Depth),
    Values([Value; 2]),
}

pub struct Scope {
    pub enclosure: Enclosure,
    /// Whether some lanes may have left it by now.
    pub interrupted: bool,
    code: Vec<Instruction>,
    facts: Vec<Fact>,
    frequency: i8,
    /// The number of registers when it was opened.
    regs: usize,
}

/// The lengths of each scope's code and facts.
pub struct Mark(Vec<(usize, usize)>);

struct Register {
    kind: Kind,
    depth: Depth,
    definition: Option<Instruction>,
    /// The type of integer that it holds extended, if that is known.
    holds: Option<Scalar>,
}

pub struct Code {
    registers: Vec<Register>,
    constants: FxHashMap<Kind, Reg>,
    pub scopes: Vec<Scope>,
    known: FxHashMap<Fact, Known>,
    /// The moves on each edge.
    edges: Vec<Vec<Instruction>>,
    labels: Label,
    /// All instructions so far, with those that were taken back.
    pub made: usize,
}

impl Code {
    pub fn new() -> Self {
        let (registers, constants, scopes, known, edges) = Default::default();
        let mut code = Self { registers, constants, scopes, known, edges, labels: 0, made: 0 };
        code.open(Enclosure::Branch, 0);
        code.fresh(Kind::General);
        code
    }

    pub fn depth(&self) -> Depth {
        self.scopes.len() - 1
    }

    pub fn fresh(&mut self, kind: Kind) -> Reg {
        self.registers.push(Register { kind, depth: self.depth(), definition: None, holds: None });
        Reg(self.registers.len() as u32 - 1)
    }

    fn register(&mut self, reg: Reg) -> &mut Register {
        &mut self.registers[reg.0 as usize]
    }

    pub fn constant(&mut self, kind: Kind) -> Reg {
        if let Some(&known) = self.constants.get(&kind) {
            return known;
        }
        let reg = self.fresh(kind);
        self.register(reg).depth = 0;
        self.constants.insert(kind, reg);
        reg
    }

    pub fn kind(&self, reg: Reg) -> Kind {
        self.registers[reg.0 as usize].kind
    }

    pub fn depth_of(&self, regs: impl IntoIterator<Item = Reg>) -> Depth {
        regs.into_iter().map(|reg| self.registers[reg.0 as usize].depth).max().unwrap_or(0)
    }

    /// Says that a register changes in the loop that is opened next.
    pub fn deepen(&mut self, reg: Reg) {
        self.register(reg).depth = self.depth() + 1;
    }

    pub fn definition(&self, reg: Reg) -> Option<Instruction> {
        self.registers[reg.0 as usize].definition
    }

    pub fn holds(&self, reg: Reg) -> Option<Scalar> {
        self.registers[reg.0 as usize].holds
    }

    pub fn note_type(&mut self, reg: Reg, ty: Scalar) {
        self.register(reg).holds.get_or_insert(ty);
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    /// Where code goes that depends on nothing deeper than this.
    pub fn outermost(&self, depth: Depth) -> Depth {
        let is_loop = |&deeper: &Depth| matches!(self.scopes[deeper].enclosure, Enclosure::Loop(_));
        (depth + 1..self.scopes.len()).find(is_loop).map_or(self.depth(), |deeper| deeper - 1)
    }

    pub fn push_at(&mut self, depth: Depth, instruction: Instruction) {
        let scope = &mut self.scopes[depth];
        scope.code.push(Instruction { frequency: scope.frequency, ..instruction });
        self.made += 1;
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.push_at(self.depth(), instruction);
    }

    pub fn recall(&self, fact: &Fact) -> Option<&Known> {
        self.known.get(fact)
    }

    pub fn learn(&mut self, depth: Depth, fact: Fact, known: Known) {
        if !self.known.contains_key(&fact) {
            self.scopes[depth].facts.push(fact.clone());
            self.known.insert(fact, known);
        }
    }

    /// The result of an instruction that is safe from `floor` inward, and gives the same for this version of memory.
    pub fn compute(&mut self, instruction: Instruction, kind: Kind, floor: Depth, version: usize) -> Reg {
        let fact = Fact::Computed(instruction, version);
        if let Some(&Known::Reg(known)) = self.recall(&fact) {
            return known;
        }
        let needs = self.depth_of(instruction.uses()).max(floor);
        let (depth, reg) = (self.outermost(needs), self.fresh(kind));
        (self.register(reg).depth, self.register(reg).definition) = (depth, Some(instruction));
        self.push_at(depth, instruction.to(reg));
        self.learn(depth, fact, Known::Reg(reg));
        reg
    }

    pub fn pure(&mut self, op: Op, operands: &[Reg], kind: Kind) -> Reg {
        self.compute(Instruction::new(op, operands), kind, 0, 0)
    }

    /// `frequency` is the binary logarithm of its runs for each of the scope around it.
    pub fn open(&mut self, enclosure: Enclosure, frequency: i8) {
        let frequency = (self.scopes.last().map_or(0, |outer| outer.frequency) + frequency).clamp(-60, 60);
        let regs = self.registers.len();
        self.scopes.push(Scope {
            enclosure,
            interrupted: false,
            code: Vec::new(),
            facts: Vec::new(),
            frequency,
            regs,
        });
    }

    fn pop(&mut self) -> Vec<Instruction> {
        self.forget(self.depth(), 0);
        let scope = self.scopes.pop().expect("a scope is open");
        let depth = self.scopes.len().saturating_sub(1);
        self.registers[scope.regs..]
            .iter_mut()
            .for_each(|register| register.depth = register.depth.min(depth));
        scope.code
    }

    pub fn close(&mut self) {
        let (mut inner, depth) = (self.pop(), self.depth());
        self.scopes[depth].code.append(&mut inner);
    }

    /// The number of facts in a scope.
    pub fn facts(&self, depth: Depth) -> usize {
        self.scopes[depth].facts.len()
    }

    /// Drops all but so many of a scope's facts.
    pub fn forget(&mut self, depth: Depth, kept: usize) {
        let facts = &mut self.scopes[depth].facts;
        facts.drain(kept.min(facts.len())..).for_each(|fact| _ = self.known.remove(&fact));
    }

    /// Leaves room here for an edge's moves.
    pub fn edge(&mut self) -> usize {
        self.push(Instruction::new(Op::Edge(self.edges.len() as u32), &[]));
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    /// Opens a scope for an edge's moves.
    pub fn open_edge(&mut self) {
        self.open(Enclosure::Branch, 0);
    }

    pub fn close_as_edge(&mut self, edge: usize) {
        self.edges[edge] = self.pop();
    }

    pub fn mark(&self) -> Mark {
        Mark(self.scopes.iter().map(|scope| (scope.code.len(), scope.facts.len())).collect())
    }

    /// Takes back all that was made since the mark.
    pub fn rewind(&mut self, Mark(lengths): &Mark) {
        while self.scopes.len() > lengths.len() {
            self.pop();
        }
        for (depth, &(code, facts)) in lengths.iter().enumerate() {
            self.scopes[depth].code.truncate(code);
            self.forget(depth, facts);
        }
    }

    pub fn finish(mut self) -> Function {
        let mut code = Vec::new();
        for instruction in self.pop() {
            let Op::Edge(edge) = instruction.op else {
                code.push(instruction);
                continue;
            };
            let frequency = instruction.frequency;
            code.extend(self.edges[edge as usize].iter().map(|&own| Instruction { frequency, ..own }));
        }
        let kinds = self.registers.iter().map(|register| register.kind).collect();
        Function { kinds, labels: self.labels as usize, code }
    }
}
