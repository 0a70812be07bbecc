//! From a kernel's IR to vector code, by abstract interpretation.
//!
//! Every call is inlined, and every number is known as uniform, affine or varying across the lanes. A branch on a
//! uniform value stays one. Any other runs both of its arms, each under a mask of its lanes.

mod access;
mod atomic;
mod blocks;
mod branch;
mod cast;
mod check;
mod code;
mod effects;
mod entry;
mod expr;
mod float;
mod integer;
mod jump;
mod loops;
mod mask;
mod math;
mod memory;
mod reduce;
mod scalar;
mod state;
mod stmt;
mod team;
mod value;
mod vector;
mod zmm;

use std::ops::Range;

use einkorn_ir::{FunctionId, LocalId, Program, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use self::atomic::Update;
use self::blocks::Block;
use self::code::{Code, Depth};
use self::effects::Effect;
use self::jump::Target;
use self::loops::{LoopKey, Memo};
use self::memory::{Binding, Memory, Storage};
use self::state::State;
use self::stmt::Activation;
use self::value::{Linear, Vector};
use crate::lir::{Function, Reg};
use crate::{Obstacle, Request};

/// The most instructions that are made for one kernel, with those that are taken back.
const MAX_INSTRUCTIONS: usize = 200_000;

pub struct Vectorized {
    pub function: Function,
    pub frame_bytes: usize,
    pub total: Range<usize>,
    pub tables: Vec<Box<[u8]>>,
}

struct Builder<'a> {
    request: Request<'a>,
    program: &'a Program,
    lanes: usize,
    /// Whether the kernel's masks usually have lanes of 64 bits.
    wide: bool,
    code: Code,
    state: State,
    storage: Storage,
    captures: Vec<Binding>,
    constants: Vec<Binding>,
    scratch: Vec<Binding>,
    /// The functions that are being inlined, innermost last.
    calls: Vec<Activation<'a>>,
    /// What a jump can leave, innermost last.
    targets: Vec<Target>,
    /// The lanes, where they are different indices.
    block: Option<Block>,
    /// Whether the code also runs when no lane is active.
    speculating: bool,
    loops: FxHashMap<LoopKey, Memo>,
    /// The arrays that a subscript reaches at run time, and that so cannot be in registers.
    subscripted: FxHashSet<(FunctionId, LocalId)>,
    /// The type of each register of gathered integers, and its lanes' addresses.
    sources: FxHashMap<Reg, (Memory, Scalar, Vec<Linear>)>,
    /// The integers that were cast from floats, as floats again.
    truncated: FxHashMap<(Scalar, Vec<Reg>), Vector>,
    effects: Vec<Effect>,
    /// The atomic additions that wait for the end of the block.
    updates: Vec<Update>,
    /// How many copies of an index's work have been ended.
    round: usize,
    /// The scope that runs once for each block of the launch's indices.
    index_depth: Depth,
    line: u32,
    obstacle: Option<Obstacle>,
}

pub fn vectorize(request: Request<'_>) -> Result<Vectorized, Obstacle> {
    let mut subscripted = FxHashSet::default();
    loop {
        let known = subscripted.len();
        let mut builder = Builder::new(request, request.legality.wide, subscripted);
        let total = builder.entry();
        if builder.subscripted.len() == known {
            return builder.finish(total);
        }
        subscripted = builder.subscripted;
    }
}

impl<'a> Builder<'a> {
    fn new(request: Request<'a>, wide: bool, subscripted: FxHashSet<(FunctionId, LocalId)>) -> Self {
        let mut builder = Self {
            request,
            program: request.program,
            lanes: request.shape.lanes(),
            wide,
            code: Code::new(),
            state: State::new(),
            storage: Storage::default(),
            captures: Vec::new(),
            constants: Vec::new(),
            scratch: Vec::new(),
            calls: Vec::new(),
            targets: Vec::new(),
            block: None,
            speculating: false,
            loops: FxHashMap::default(),
            subscripted,
            sources: FxHashMap::default(),
            truncated: FxHashMap::default(),
            effects: Vec::new(),
            updates: Vec::new(),
            round: 0,
            index_depth: 0,
            line: request.program.functions[request.program.body].line,
            obstacle: None,
        };
        builder.bind_roots();
        builder
    }

    /// The running statement, as what prevents vectors for this reason.
    fn here(&self, reason: &'static str) -> Obstacle {
        let function = self.calls.last().map_or(self.program.body, |call| call.id);
        let own = Obstacle { file: self.program.functions[function].file, line: self.line, reason };
        self.calls.windows(2).rev().fold(own, |inner, pair| {
            inner.or_at_call(self.program.functions[pair[0].id].file, pair[1].called_at)
        })
    }

    /// No further statement is translated.
    fn refuse(&mut self, reason: &'static str) {
        self.obstacle = self.obstacle.or(Some(self.here(reason)));
    }

    /// Whether any lane may reach the next statement.
    fn is_live(&mut self) -> bool {
        if self.code.made > MAX_INSTRUCTIONS {
            self.refuse("it is too long, with all that it calls");
        }
        self.obstacle.is_none() && self.state.reachable && !self.state.mask.is(false)
    }

    fn finish(self, total: Range<usize>) -> Result<Vectorized, Obstacle> {
        self.obstacle.map_or(Ok(()), Err)?;
        let mut function = self.code.finish();
        function.remove_dead_code();
        effects::verify(&self.effects, &function)?;
        Ok(Vectorized { function, frame_bytes: self.storage.peak, total, tables: self.storage.tables })
    }
}
