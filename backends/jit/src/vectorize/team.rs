//! A team's nested patterns. Where the lanes are teams, each is a plain loop. Otherwise its last axis fills them.

use std::ops::Range;

use einkorn_core::ir::{BinaryOp, Collective, Form, NestedAxis, Reduction};

use super::Builder;
use super::blocks::Span;
use super::reduce::Reducer;
use super::value::{Linear, Value};

/// An axis of a nested range, with its bounds.
type Axis<'a> = (&'a NestedAxis, [Value; 2]);

fn name(axis: &NestedAxis) -> usize {
    std::ptr::from_ref(axis).addr()
}

impl<'a> Builder<'a> {
    pub fn collective(&mut self, collective: &'a Collective) {
        let result = self.scoped(|builder| {
            let Some(range) = &collective.range else { return builder.nested_body(collective, None) };
            let bounds =
                |axis: &'a NestedAxis| (axis, [builder.scalar(&axis.start), builder.scalar(&axis.end)]);
            let axes: Vec<_> = range.axes.iter().map(bounds).collect();
            match &collective.reduction {
                Some(reduction) => builder.nested_reduce(collective, reduction, &axes),
                None => {
                    builder.nested_for(collective, &axes);
                    Vec::new()
                }
            }
        });
        if let Some(local) = collective.result {
            self.declare(local, Some(result));
        }
    }

    /// The body's value, at an index of the last axis.
    fn nested_body(&mut self, collective: &'a Collective, index: Option<(&NestedAxis, Value)>) -> Vec<Value> {
        self.scoped(|builder| {
            if let Some((axis, index)) = index {
                builder.declare(axis.index, Some(vec![index]));
            }
            builder.statements(&collective.body);
            collective.value.as_ref().map_or_else(Vec::new, |value| builder.data_if_live(value))
        })
    }

    /// The values of a block of the last axis.
    fn nested_block(&mut self, collective: &'a Collective, axis: &NestedAxis, first: &Linear) -> Vec<Value> {
        let values = self.nested_body(collective, Some((axis, self.indices(first))));
        self.flush_updates();
        values
    }

    /// Runs `row` on the last axis, for each index of the others, unless it is empty.
    fn rows(&mut self, axes: &[Axis<'a>], row: &mut dyn FnMut(&mut Self, &Axis<'a>)) {
        match axes {
            [last] => {
                let any = self.compare_integers(BinaryOp::Lt, &last.1[0], &last.1[1]);
                let any = if self.block.is_some() { Value::truth(true) } else { any };
                self.uniform_if(&any, &mut |builder, any| {
                    if any {
                        row(builder, last);
                    }
                });
            }
            [(axis, bounds), inner @ ..] => {
                self.iterate(name(axis), None, bounds.each_ref(), &mut |builder, index| {
                    builder.scoped(|builder| {
                        builder.declare(axis.index, Some(vec![index]));
                        builder.rows(inner, row);
                    });
                })
            }
            [] => {}
        }
    }

    fn nested_for(&mut self, collective: &'a Collective, axes: &[Axis<'a>]) {
        self.rows(axes, &mut |builder, (axis, bounds)| {
            if builder.block.is_some() {
                builder.iterate(name(axis), None, bounds.each_ref(), &mut |builder, index| {
                    builder.nested_body(collective, Some((axis, index)));
                });
            } else {
                builder.blocks(name(axis), &span(bounds), false, &mut |builder, first, _| {
                    builder.nested_block(collective, axis, first);
                });
            }
        });
    }

    /// A reduction or a scan.
    fn nested_reduce(
        &mut self,
        collective: &'a Collective,
        reduction: &'a Reduction,
        axes: &[Axis<'a>],
    ) -> Vec<Value> {
        let in_turn = self.block.is_some() || matches!(collective.form, Form::Scan { .. });
        let fold = self.begin_fold(reduction, reduction.chains.filter(|_| !in_turn));
        let total = self.hold(self.held(&fold.total));
        self.rows(axes, &mut |builder, last @ (axis, bounds)| {
            if in_turn {
                builder.fold_in_turn(collective, &fold.reducer, &fold.total, last);
            } else {
                builder.fold_row(name(axis), &fold, &span(bounds), &mut |builder, first| {
                    builder.nested_block(collective, axis, first)
                });
            }
            if axes.len() > 1 && (in_turn || fold.chains.is_some()) {
                builder.join_to(&fold.reducer, &total, builder.held(&fold.total));
            }
        });
        match (in_turn || fold.chains.is_some(), axes.len()) {
            (false, _) => self.join_lanes(&fold),
            (true, 1) => self.held(&fold.total),
            (true, _) => self.held(&total),
        }
    }

    /// Sets the cells to a row's total, in one chain.
    fn fold_in_turn(
        &mut self,
        collective: &'a Collective,
        reducer: &Reducer<'a>,
        cells: &Range<usize>,
        (axis, bounds): &Axis<'a>,
    ) {
        let length = self.operate_integers(BinaryOp::Sub, &bounds[1], &bounds[0]).as_constant();
        let has_chains =
            |chains: usize| chains > 1 && length.is_none_or(|length| length.cast_unsigned() >= chains as u64);
        let scan = if let Form::Scan { index, prefixes, write } = &collective.form {
            Some((index, prefixes, write))
        } else {
            None
        };
        if scan.is_none() && reducer.reduction.chains.is_some_and(has_chains) {
            self.refuse("a nested reduction is too long for a lane to a team");
        }
        let identity = self.identity(reducer);
        self.state.cells[cells.clone()].clone_from_slice(&identity);
        self.iterate(name(axis), None, bounds.each_ref(), &mut |builder, at| {
            let (value, before) =
                (builder.nested_body(collective, Some((axis, at.clone()))), builder.held(cells));
            builder.join_to(reducer, cells, value);
            if let Some((&index, &[exclusive, inclusive], write)) = scan {
                builder.scoped(|builder| {
                    builder.declare(index, Some(vec![at]));
                    builder.declare(exclusive, Some(before));
                    builder.declare(inclusive, Some(builder.held(cells)));
                    builder.statements(write);
                });
            }
        });
    }
}

/// Of bounds that are uniform, as all is in a team's body.
fn span([start, end]: &[Value; 2]) -> Span {
    let sum = |bound: &Value| bound.as_linear().expect("a team's body is uniform");
    Span { start: sum(start), end: sum(end), long: None }
}
