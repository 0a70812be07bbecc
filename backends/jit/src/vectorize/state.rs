//! The values of all variables at one point of the code, and the registers in which paths that meet leave theirs.

use std::collections::BTreeMap;

use einkorn_ir::Scalar;

use super::Builder;
use super::value::{Form, Linear, Value};
use crate::lir::{Instruction, Kind, Op};

/// Names one of a state's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Cell(usize),
    Mask,
    /// The lanes that have jumped to the target of this number, and wait there for the others.
    Waiting(usize),
    /// What those lanes had in a cell as they jumped.
    Saved(usize, usize),
}

#[derive(Clone)]
pub struct State {
    /// Each primitive of the locals that are not in memory.
    pub cells: Vec<Value>,
    /// The active lanes.
    pub mask: Value,
    /// Whether there may be none. Only code that is speculated runs so.
    pub may_be_empty: bool,
    pub reachable: bool,
    /// The slots of waiting lanes. Where a cell is not saved, they have what it held as their target began.
    pub jumped: BTreeMap<Slot, Value>,
}

impl State {
    pub fn new() -> Self {
        Self {
            cells: Vec::new(),
            mask: Value::truth(true),
            may_be_empty: false,
            reachable: true,
            jumped: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, slot: Slot, value: Value) {
        match slot {
            Slot::Cell(cell) => self.cells[cell] = value,
            Slot::Mask => self.mask = value,
            _ => _ = self.jumped.insert(slot, value),
        }
    }

    /// Those of the first so many cells, and all others.
    pub fn slots(&self, cells: usize) -> impl Iterator<Item = Slot> {
        (0..cells).map(Slot::Cell).chain([Slot::Mask]).chain(self.jumped.keys().copied())
    }

    /// The same with no active lane, so that no cell matters.
    pub fn emptied(&self) -> Self {
        let cells = self.cells.iter().map(|cell| Value::undefined(cell.ty)).collect();
        Self {
            cells,
            mask: Value::truth(false),
            may_be_empty: true,
            reachable: true,
            jumped: self.jumped.clone(),
        }
    }

    /// Whether the same lanes wait as in another state.
    pub fn waits_as(&self, other: &Self) -> bool {
        let waiting = |entry: &(&Slot, &Value)| matches!(entry.0, Slot::Waiting(_));
        self.jumped.iter().filter(waiting).eq(other.jumped.iter().filter(waiting))
    }
}

/// How the lanes of a merged value differ: by these offsets, which are none if it is uniform; or else in any way.
pub type Class = Option<Vec<i64>>;

/// The class that holds all of these values, if any is defined.
pub fn class<'v>(values: impl IntoIterator<Item = &'v Value>) -> Option<Class> {
    let own = |value: &Value| match &*value.form {
        Form::Affine(_, offsets) => Some(offsets.clone()),
        _ => value.is_uniform().then(Vec::new),
    };
    values
        .into_iter()
        .filter(|value| !value.is_undefined())
        .map(own)
        .reduce(|a, b| a.filter(|a| Some(a) == b.as_ref()))
}

impl Builder<'_> {
    pub fn get(&self, state: &State, slot: Slot) -> Value {
        match (slot, state.jumped.get(&slot)) {
            (_, Some(value)) => value.clone(),
            (Slot::Cell(cell), _) => state.cells[cell].clone(),
            (Slot::Mask, _) => state.mask.clone(),
            (Slot::Waiting(_), _) => Value::truth(false),
            (Slot::Saved(target, cell), _) => {
                let first = &self.targets[target].entry.cells[cell];
                if state.jumped.contains_key(&Slot::Waiting(target)) {
                    first.clone()
                } else {
                    Value::undefined(first.ty)
                }
            }
        }
    }

    /// Registers that moves will assign.
    pub fn phi(&mut self, ty: Scalar, class: &Class) -> Value {
        match class {
            Some(offsets) if !ty.is_float() => {
                Value::affine(ty, self.code.fresh(Kind::General).into(), offsets.clone())
            }
            _ => {
                let wide = if ty == Scalar::Bool { self.wide } else { ty.size() == 8 };
                Value::new(
                    ty,
                    Form::Vector(self.fresh_vector(wide, class.as_ref().is_some_and(Vec::is_empty))),
                )
            }
        }
    }

    /// Assigns each phi its value, all at once.
    pub fn assign_phis(&mut self, pairs: &[(Value, Value)]) {
        let mut moves = Vec::new();
        for (phi, value) in pairs.iter().filter(|(phi, value)| phi != value && !value.is_undefined()) {
            let sources = match (&*phi.form, value.as_affine()) {
                (Form::Vector(own), _) if phi.ty == Scalar::Bool => self.mask(value, own.wide).parts,
                (Form::Vector(_), _) => self.vector(value).parts,
                (_, base) => vec![self.sum(&base.map_or_else(Linear::default, |(base, _)| base))],
            };
            let mut own = phi.regs();
            own.dedup();
            moves.extend(own.into_iter().zip(sources));
        }
        for k in 0..moves.len() {
            let source = moves[k].1;
            if moves[..k].iter().any(|&(assigned, _)| assigned == source) {
                moves[k].1 = self.code.fresh(self.code.kind(source));
                self.code.push(Instruction::new(Op::Move, &[source]).to(moves[k].1));
            }
        }
        moves.into_iter().for_each(|(to, from)| self.code.push(Instruction::new(Op::Move, &[from]).to(to)));
    }
}
