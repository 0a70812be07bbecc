//! The loop that takes a range in blocks of neighbouring indices.

use einkorn_ir::{BinaryOp, Scalar};

use super::Builder;
use super::code::Depth;
use super::loops::Count;
use super::value::{Linear, Value};
use crate::Shape;

/// Indices that run together.
#[derive(Clone)]
pub struct Block {
    /// The lanes that have an index.
    pub mask: Value,
    /// The scope that runs once for it.
    pub depth: Depth,
}

/// A range that is not empty.
pub struct Span {
    pub start: Linear,
    pub end: Linear,
    /// Whether it fills a block, if that is known. It is for the launch's own range.
    pub long: Option<bool>,
}

/// One block's work, from its first index and the number of its indices.
pub type Work<'w, 'a> = &'w mut dyn FnMut(&mut Builder<'a>, &Linear, &Linear);

impl<'a> Builder<'a> {
    /// The indices in a block on the axis that it moves along, and each lane's distance from the first.
    fn layout(&self) -> (usize, Vec<i64>) {
        let width = if let Shape::Rows { columns, .. } = self.request.shape { columns } else { 1 };
        (self.lanes / width, (0..self.lanes).map(|lane| (lane / width) as i64).collect())
    }

    /// Each lane's index on that axis.
    pub fn indices(&self, first: &Linear) -> Value {
        Value::affine(Scalar::U64, first.clone(), self.layout().1)
    }

    fn run_block(&mut self, mask: Value, first: &Linear, count: &Linear, work: Work<'_, 'a>) {
        self.block = Some(Block { mask: mask.clone(), depth: self.code.depth() });
        self.state.mask = mask;
        work(self, first, count);
        (self.block, self.state.mask) = (None, Value::truth(true));
    }

    /// With `may_repeat`, indices that do no harm by it run twice, so that the last block is whole.
    pub fn blocks(&mut self, name: usize, span: &Span, may_repeat: bool, work: Work<'_, 'a>) {
        let (step, offsets) = self.layout();
        let step = step as i64;
        let length = Value::index(span.end.add_scaled(&span.start, -1));
        let long = span
            .long
            .map_or_else(|| self.compare_uniform(BinaryOp::Ge, &length, &Value::index(step)), Value::truth);
        let repeats = |builder: &Self| may_repeat && span.long == Some(true) && builder.is_idempotent();
        self.uniform_if(&long, &mut |builder, long| {
            let count = Count {
                first: span.start.clone(),
                last: span.end.plus(-step),
                step,
                ty: Scalar::U64,
                bounded: span.long.is_some(),
            };
            let mut whole = |builder: &mut Self, first: Value| {
                builder.run_block(
                    Value::truth(true),
                    &first.as_linear().unwrap_or_default(),
                    &step.into(),
                    work,
                );
            };
            if long {
                builder.count(name, &count, &mut whole, repeats);
            }
        });
        if repeats(self) || !self.is_live() {
            return;
        }
        let rest = self.operate_integers(BinaryOp::BitAnd, &length, &Value::index(step - 1));
        let any = if span.long == Some(false) {
            Value::truth(true)
        } else {
            self.compare_uniform(BinaryOp::Ne, &rest, &Value::index(0))
        };
        self.uniform_if(&any, &mut |builder, any| {
            if any {
                let ty = if builder.wide { Scalar::I64 } else { Scalar::I32 };
                let lanes = Value::affine(ty, 0.into(), offsets.clone());
                let count = builder.cast(&rest, ty);
                let mask = builder.compare_integers(BinaryOp::Lt, &lanes, &count);
                let count = rest.as_linear().unwrap_or_default();
                builder.run_block(mask, &span.end.add_scaled(&count, -1), &count, work);
            }
        });
    }
}
