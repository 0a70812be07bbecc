//! Reductions, grouped just as the closure's are.

use std::ops::Range;

use einkorn_ir::{BinaryOp, Reduction, Scalar};

use super::Builder;
use super::blocks::{Block, Span};
use super::memory::{Memory, primitives};
use super::stmt::Argument;
use super::value::{Linear, Value};
use crate::frame::MAX_LANES;

/// The bytes for one primitive of a buffer's values. A block may be read from any of the first `MAX_LANES` places.
const COLUMN: usize = 2 * 8 * MAX_LANES;

pub struct Reducer<'a> {
    pub reduction: &'a Reduction,
    state: Option<Vec<Value>>,
}

/// A reduction under way.
pub struct Fold<'a> {
    pub reducer: Reducer<'a>,
    /// As [`Reduction::chains`].
    pub chains: Option<usize>,
    /// The cells of the total so far. Where the order is free, each lane has its own.
    pub total: Range<usize>,
    /// The chains, and then a block's values.
    buffers: [Memory; 2],
}

/// A block's values, from its first index.
pub type Values<'v, 'a> = &'v mut dyn FnMut(&mut Builder<'a>, &Linear) -> Vec<Value>;

impl<'a> Builder<'a> {
    pub fn reducer(&mut self, reduction: &'a Reduction) -> Reducer<'a> {
        Reducer { reduction, state: reduction.state.as_ref().map(|state| self.data(state)) }
    }

    pub fn identity(&mut self, reducer: &Reducer<'a>) -> Vec<Value> {
        self.invoke(
            reducer.reduction.identity,
            0,
            reducer.state.iter().cloned().map(Argument::Data).collect(),
        )
    }

    pub fn join(&mut self, reducer: &Reducer<'a>, earlier: Vec<Value>, later: Vec<Value>) -> Vec<Value> {
        let arguments = reducer.state.iter().cloned().chain([earlier, later]).map(Argument::Data);
        self.invoke(reducer.reduction.join, 0, arguments.collect())
    }

    /// New cells with these values, until the end of the running block of statements.
    pub fn hold(&mut self, values: Vec<Value>) -> Range<usize> {
        let first = self.state.cells.len();
        self.state.cells.extend(values);
        first..self.state.cells.len()
    }

    pub fn held(&self, cells: &Range<usize>) -> Vec<Value> {
        self.state.cells[cells.clone()].to_vec()
    }

    pub fn join_to(&mut self, reducer: &Reducer<'a>, cells: &Range<usize>, later: Vec<Value>) {
        let joined = self.join(reducer, self.held(cells), later);
        self.state.cells[cells.clone()].clone_from_slice(&joined);
    }

    /// One primitive of a buffer: in each lane from a place on, or with `lanes` false only that place's.
    fn column(
        &mut self,
        buffer: &Memory,
        primitive: usize,
        ty: Scalar,
        place: &Linear,
        lanes: bool,
    ) -> Memory {
        let mut memory = self.offset(buffer, primitive * COLUMN);
        let size = ty.size() as i64;
        memory.origin = memory.origin.add_scaled(place, size);
        if lanes {
            memory
                .terms
                .push((Value::affine(Scalar::U64, 0.into(), (0..self.lanes as i64).collect()), size.into()));
        }
        memory
    }

    fn take(&mut self, fold: &Fold<'a>, buffer: usize, place: &Linear, lanes: bool) -> Vec<Value> {
        let types = primitives(&fold.reducer.reduction.ty).into_iter().enumerate();
        let load = |(primitive, (_, ty))| {
            let column = self.column(&fold.buffers[buffer], primitive, ty, place, lanes);
            self.load(&column, ty)
        };
        types.map(load).collect()
    }

    fn give(&mut self, fold: &Fold<'a>, buffer: usize, place: &Linear, values: &[Value]) {
        for (primitive, value) in values.iter().enumerate() {
            let column = self.column(&fold.buffers[buffer], primitive, value.ty, place, true);
            self.store(&column, value);
        }
    }

    /// Runs code for all lanes, whether or not they have an index.
    fn in_all_lanes<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let all = Block { mask: Value::truth(true), depth: self.code.depth() };
        let outer = (std::mem::replace(&mut self.state.mask, Value::truth(true)), self.block.replace(all));
        let result = code(self);
        (self.state.mask, self.block) = outer;
        result
    }

    /// Joins a block to the chains from this place on.
    fn join_to_chains(&mut self, fold: &Fold<'a>, place: &Linear, later: Vec<Value>) {
        let earlier = self.take(fold, 0, place, true);
        let joined = self.join(&fold.reducer, earlier, later);
        self.give(fold, 0, place, &joined);
    }

    /// Joins the upper half of so many chains to the lower, until one is left.
    fn join_chains(&mut self, fold: &Fold<'a>, chains: usize) -> Vec<Value> {
        self.in_all_lanes(|builder| {
            for width in (0..chains.ilog2()).rev().map(|level| 1 << level) {
                for place in (0..width).step_by(builder.lanes) {
                    let later = builder.take(fold, 0, &(place + width).into(), true);
                    builder.join_to_chains(fold, &place.into(), later);
                }
            }
        });
        self.take(fold, 0, &0.into(), false)
    }

    pub fn begin_fold(&mut self, reduction: &'a Reduction, chains: Option<usize>) -> Fold<'a> {
        if chains.is_some_and(|chains| 1 < chains && chains < self.lanes) {
            self.refuse("its reducer has fewer chains than a block has lanes");
        }
        let reducer = self.reducer(reduction);
        let bytes = primitives(&reduction.ty).len() * COLUMN;
        let identity = self.identity(&reducer);
        Fold {
            reducer,
            chains,
            total: self.hold(identity),
            buffers: [(); 2].map(|()| self.allocate(bytes, false)),
        }
    }

    /// Joins one row's values. Where the order matters, the total is then that of this row alone.
    pub fn fold_row(&mut self, name: usize, fold: &Fold<'a>, span: &Span, values: Values<'_, 'a>) {
        let Some(chains) = fold.chains else {
            return self.blocks(name, span, false, &mut |builder, first, _| {
                let (later, earlier) = (values(builder, first), builder.held(&fold.total));
                builder.join_to(&fold.reducer, &fold.total, later);
                for (cell, earlier) in fold.total.clone().zip(earlier) {
                    let mask = builder.state.mask.clone();
                    let joined = builder.state.cells[cell].clone();
                    builder.state.cells[cell] = builder.select(&mask, &joined, &earlier);
                }
            });
        };
        let identity = self.identity(&fold.reducer);
        let lanes = self.lanes as i64;
        self.state.cells[fold.total.clone()].clone_from_slice(&identity);
        for place in (0..chains as i64).step_by(self.lanes).filter(|_| chains > 1) {
            self.in_all_lanes(|builder| builder.give(fold, 0, &place.into(), &identity));
        }
        let length = Value::index(span.end.add_scaled(&span.start, -1));
        let chained = self.operate_integers(BinaryOp::BitAnd, &length, &Value::index(-(chains as i64)));
        self.blocks(name, span, false, &mut |builder, first, count| {
            let later = values(builder, first);
            let done = first.add_scaled(&span.start, -1);
            let whole = chains > 1 && count.as_constant() == Some(lanes);
            let in_chains = if whole {
                builder.compare_uniform(BinaryOp::Lt, &Value::index(done.clone()), &chained)
            } else {
                Value::truth(false)
            };
            builder.in_all_lanes(|builder| {
                builder.uniform_if(&in_chains, &mut |builder, in_chains| {
                    if in_chains {
                        builder.extend_chains(fold, chains, &done, &chained, later.clone());
                    } else {
                        builder.give(fold, 1, &0.into(), &later);
                        builder.join_in_turn(name + 1, fold, count);
                    }
                });
            });
        });
    }

    /// After the last block of `chained` values, the chains become the total.
    fn extend_chains(
        &mut self,
        fold: &Fold<'a>,
        chains: usize,
        done: &Linear,
        chained: &Value,
        later: Vec<Value>,
    ) {
        let place = self.operate_integers(
            BinaryOp::BitAnd,
            &Value::index(done.clone()),
            &Value::index(chains as i64 - 1),
        );
        self.join_to_chains(fold, &place.as_linear().unwrap_or_default(), later);
        let last = self.compare_uniform(BinaryOp::Eq, &Value::index(done.plus(self.lanes as i64)), chained);
        self.uniform_if(&last, &mut |builder, last| {
            if last {
                let total = builder.join_chains(fold, chains);
                builder.state.cells[fold.total.clone()].clone_from_slice(&total);
            }
        });
    }

    /// Joins so many of a block's values to the total, one after another.
    fn join_in_turn(&mut self, name: usize, fold: &Fold<'a>, count: &Linear) {
        let block = self.block.take();
        self.iterate(name, None, [&Value::index(0), &Value::index(count.clone())], &mut |builder, lane| {
            let later = builder.take(fold, 1, &lane.as_linear().unwrap_or_default(), false);
            builder.join_to(&fold.reducer, &fold.total, later);
        });
        self.block = block;
    }

    /// The total of all rows, where their order is free.
    pub fn join_lanes(&mut self, fold: &Fold<'a>) -> Vec<Value> {
        let identity = self.identity(&fold.reducer);
        self.in_all_lanes(|builder| {
            builder.give(fold, 0, &0.into(), &builder.held(&fold.total));
            builder.give(fold, 0, &(builder.lanes as i64).into(), &identity);
        });
        self.join_chains(fold, self.lanes.next_power_of_two())
    }
}
