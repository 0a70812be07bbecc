//! The loops over a rectangle of the launch's indices.

use std::ops::Range;

use einkorn_ir::{Reduction, Scalar};

use super::Builder;
use super::blocks::Span;
use super::loops::Count;
use super::memory::{Memory, Owner, Pointer};
use super::stmt::Argument;
use super::value::{Linear, Value};
use crate::lir::{Address, FRAME, Instruction, Op};
use crate::{Shape, frame};

/// What names the loops here. The numbers after each are free for those of a reduction.
const ROWS: usize = 8;
const COLUMNS: usize = 16;

impl<'a> Builder<'a> {
    /// Writes the whole kernel, and says where in the frame a reduction has its total.
    pub fn entry(&mut self) -> Range<usize> {
        let Some(reduction) = self.program.reduction.as_ref().filter(|_| !self.request.keeps) else {
            self.inner_loop();
            return 0..0;
        };
        let total = self.allocate(reduction.ty.size(), false);
        let start = total.origin.constant as usize;
        self.reduce(reduction, &Pointer::Memory(total));
        start..start + reduction.ty.size()
    }

    fn span(&mut self, offset: usize) -> Span {
        Span { start: self.word(offset), end: self.word(offset + 8), long: Some(!self.request.short) }
    }

    /// Tells the host where to go on if a guard stops the code.
    fn publish(&mut self, axis: usize, first: &Linear) {
        let first = self.sum(first);
        let place = Address::at(FRAME, (frame::POSITION + 8 * axis) as i32);
        self.code.push(Instruction::new(Op::Store(Scalar::U64), &[first]).at(place));
    }

    fn each_of(&mut self, name: usize, span: &Span, body: &mut dyn FnMut(&mut Self, &Linear)) {
        let count = Count {
            first: span.start.clone(),
            last: span.end.plus(-1),
            step: 1,
            ty: Scalar::U64,
            bounded: true,
        };
        self.count(
            name,
            &count,
            &mut |builder, at| body(builder, &at.as_linear().unwrap_or_default()),
            |_| false,
        );
    }

    /// Runs code on each span that blocks are cut from, with its row. With whole rows in a block, that span is the rows.
    fn each_span(&mut self, code: &mut dyn FnMut(&mut Self, &Linear, &Span)) {
        let (rows, columns) = (self.span(frame::ROWS), self.span(frame::COLUMNS));
        if matches!(self.request.shape, Shape::Rows { .. }) {
            code(self, &rows.start, &rows);
        } else if self.program.rank == 1 {
            code(self, &rows.start, &columns);
        } else {
            self.each_of(ROWS, &rows, &mut |builder, row| {
                builder.publish(0, row);
                builder.publish(1, &columns.start);
                code(builder, row, &columns);
            });
        }
    }

    /// The kernel's values for the block, or the one team, that begins here.
    fn run(&mut self, row: &Linear, first: &Linear) -> Vec<Value> {
        let (axis, position) = match self.request.shape {
            Shape::Columns(_) => (1, [self.indices(first), Value::index(row.clone())]),
            Shape::Nested(_) => (1, [Value::index(first.clone()), Value::index(row.clone())]),
            Shape::Rows { columns, .. } => {
                let offsets = (0..self.lanes).map(|lane| (lane % columns) as i64).collect();
                (0, [Value::affine(Scalar::U64, self.word(frame::COLUMNS), offsets), self.indices(first)])
            }
        };
        self.publish(axis, first);
        self.index_depth = self.code.depth();
        let mut arguments = Vec::new();
        for axis in 0..self.program.rank {
            let own = self.request.signature.axes.iter().position(|&own| own == axis);
            arguments.push(own.map_or_else(
                || Value::index(self.word(frame::ORIGIN + 8 * axis)),
                |own| position[own].clone(),
            ));
        }
        for axis in (0..self.program.rank).filter(|_| self.program.teams) {
            arguments.push(Value::index(self.word(frame::LEAGUE + 8 * axis)));
        }
        let values = self.invoke(
            self.program.body,
            0,
            arguments.into_iter().map(|value| Argument::Data(vec![value])).collect(),
        );
        self.flush_updates();
        (self.round, self.index_depth) = (self.round + 1, 0);
        values
    }

    /// `parallel_for`, or a reduction that keeps its values.
    fn inner_loop(&mut self) {
        let kept = self.program.reduction.as_ref().map(|reduction| (&reduction.ty, self.storage.region()));
        self.each_span(&mut |builder, row, span| {
            if matches!(builder.request.shape, Shape::Nested(_)) {
                return builder.each_of(COLUMNS, span, &mut |builder, first| _ = builder.run(row, first));
            }
            builder.blocks(COLUMNS, span, true, &mut |builder, first, _| {
                let values = builder.run(row, first);
                if let Some((ty, region)) = kept {
                    let rows_before = row.add_scaled(&builder.word(frame::ROWS), -1);
                    let before = builder.product(&rows_before, &span.end.add_scaled(&span.start, -1));
                    let place = builder.indices(&before.add_scaled(first, 1).add_scaled(&span.start, -1));
                    let mut memory = Memory::new(Owner::Thread(region), builder.word(frame::KEPT));
                    memory.terms.push((place, (ty.size() as i64).into()));
                    builder.write(&Pointer::Memory(memory), ty, values);
                }
            });
        });
    }

    /// Joins each row's total to the one that the host has put there.
    fn reduce(&mut self, reduction: &'a Reduction, place: &Pointer) {
        let one_team = matches!(self.request.shape, Shape::Nested(_));
        let chains = if self.program.teams { reduction.chains.map(|_| 1) } else { reduction.chains };
        let fold = self.begin_fold(reduction, chains);
        let given = self.read(place, &reduction.ty);
        let total = self.hold(given);
        self.each_span(&mut |builder, row, span| {
            if one_team {
                let identity = builder.identity(&fold.reducer);
                builder.state.cells[fold.total.clone()].clone_from_slice(&identity);
                builder.each_of(COLUMNS, span, &mut |builder, first| {
                    let value = builder.run(row, first);
                    builder.join_to(&fold.reducer, &fold.total, value);
                });
            } else {
                builder.fold_row(COLUMNS, &fold, span, &mut |builder, first| builder.run(row, first));
            }
            if one_team || chains.is_some() {
                builder.join_to(&fold.reducer, &total, builder.held(&fold.total));
            }
        });
        if !one_team && chains.is_none() {
            let all = self.join_lanes(&fold);
            self.join_to(&fold.reducer, &total, all);
        }
        self.write(place, &reduction.ty, self.held(&total));
    }
}
