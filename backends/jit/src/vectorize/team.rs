//! A team's nested patterns. Where the lanes are teams, each is a plain loop. Otherwise its last axis fills them.

use std::ops::Range;

use einkorn_core::internal::{JOINED_RUNS, LONG_RANGE, RUN_LENGTH};
use einkorn_ir::{BinaryOp, Collective, Form, NestedAxis, Reduction};

use super::Builder;
use super::blocks::Span;
use super::reduce::{Fold, Reducer};
use super::value::{Linear, Value};

/// An outer axis that is longer looks at each index whether another thread has faulted.
const LONG_AXIS: usize = 256;

/// An axis of a nested range, with its bounds.
type Axis<'a> = (&'a NestedAxis, [Value; 2]);

/// The work on a row, or on one of several runs of it.
type Row<'r, 'a> = &'r mut dyn FnMut(&mut Builder<'a>, &Axis<'a>, bool);

/// The cells of a nested reduction, which are as the closure's variables.
struct Tally {
    earlier: Range<usize>,
    total: Range<usize>,
    count: usize,
}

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

    fn length(&mut self, [start, end]: &[Value; 2]) -> Value {
        self.operate_integers(BinaryOp::Sub, end, start)
    }

    /// Whether an axis that is not empty is longer than this. Only one that is the same in all lanes counts.
    fn exceeds(&mut self, bounds: &[Value; 2], limit: usize) -> Value {
        let length = self.length(bounds);
        if length.is_uniform() {
            self.compare_uniform(BinaryOp::Gt, &length, &Value::index(limit as i64))
        } else {
            Value::truth(false)
        }
    }

    /// Stops the kernel if the axis is longer than this, and another thread has faulted.
    fn poll(&mut self, bounds: &[Value; 2], limit: usize) {
        let is_long = self.exceeds(bounds, limit);
        self.uniform_if(&is_long, &mut |builder, is_long| {
            if is_long {
                builder.stop_if_raised();
            }
        });
    }

    /// Runs `row` on a row that is not empty, or else on each run of it that has at most this length.
    fn runs(&mut self, last @ (axis, bounds): &Axis<'a>, length: usize, row: Row<'_, 'a>) {
        let is_cut = self.exceeds(bounds, length);
        let shift = Value::index(i64::from(length.ilog2()));
        self.uniform_if(&is_cut, &mut |builder, is_cut| {
            if !is_cut {
                return row(builder, last, false);
            }
            let Span { start, end, .. } = span(bounds);
            let further = Value::index(end.add_scaled(&start, -1).plus(-1));
            let further = builder.operate_integers(BinaryOp::Shr, &further, &shift);
            let count = builder.operate_integers(BinaryOp::Add, &further, &Value::index(1));
            builder.iterate(name(axis) + 2, None, [&Value::index(0), &count], &mut |builder, run| {
                builder.poll(bounds, LONG_RANGE);
                let first = start.add_scaled(&run.as_linear().unwrap_or_default(), length as i64);
                let is_last = builder.compare_uniform(BinaryOp::Eq, &run, &further);
                let end = builder.select(&is_last, &bounds[1], &Value::index(first.plus(length as i64)));
                row(builder, &(axis, [Value::index(first), end]), true);
            });
        });
    }

    /// Runs `row` on the last axis, in runs of this length, for each index of the others.
    fn rows(&mut self, axes: &[Axis<'a>], length: usize, row: Row<'_, 'a>) {
        match axes {
            [last] if !last.1.iter().all(Value::is_uniform) => row(self, last, false),
            [last] => {
                let any = self.compare_integers(BinaryOp::Lt, &last.1[0], &last.1[1]);
                self.uniform_if(&any, &mut |builder, any| {
                    if any {
                        builder.runs(last, length, row);
                    }
                });
            }
            [(axis, bounds), inner @ ..] => {
                self.iterate(name(axis), None, bounds.each_ref(), &mut |builder, index| {
                    builder.poll(bounds, LONG_AXIS);
                    builder.scoped(|builder| {
                        builder.declare(axis.index, Some(vec![index]));
                        builder.rows(inner, length, row);
                    });
                })
            }
            [] => {}
        }
    }

    fn nested_for(&mut self, collective: &'a Collective, axes: &[Axis<'a>]) {
        self.rows(axes, LONG_RANGE, &mut |builder, (axis, bounds), _| {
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
        let is_scan = matches!(collective.form, Form::Scan { .. });
        let is_grouped = reduction.chains.is_some();
        let in_turn = self.block.is_some() || is_scan;
        let lengths: Vec<_> = axes.iter().map(|(_, bounds)| self.length(bounds)).collect();
        let (last, outer) = lengths.split_last().expect("a range has an axis");
        let is_below = |length: &Value, limit| {
            length.as_constant().is_some_and(|length| length.cast_unsigned() < limit as u64)
        };
        let has_chains =
            reduction.chains.is_some_and(|chains| !is_scan && chains > 1 && !is_below(last, chains));
        let is_uniform = axes.last().is_some_and(|(_, bounds)| bounds.iter().all(Value::is_uniform));
        if self.block.is_some() && (has_chains || (is_grouped && !is_uniform && !is_below(last, RUN_LENGTH)))
        {
            self.refuse("a nested reduction is too long for a lane to a team");
        }
        let rows = outer
            .iter()
            .try_fold(1_u64, |rows, length| rows.checked_mul(length.as_constant()?.cast_unsigned()));
        let has_few_runs = outer.is_empty()
            || (is_below(last, RUN_LENGTH) && rows.is_some_and(|rows| rows < JOINED_RUNS as u64));

        let fold = self.begin_fold(reduction, reduction.chains.filter(|_| !in_turn));
        let identity = self.held(&fold.total);
        let tally = Tally {
            earlier: self.hold(identity.clone()),
            total: self.hold(identity),
            count: self.hold(vec![Value::index(0)]).start,
        };
        let mut sets_aside = false;
        self.rows(
            axes,
            if is_grouped { RUN_LENGTH } else { LONG_RANGE },
            &mut |builder, last @ (axis, bounds), is_cut| {
                let is_whole = outer.is_empty() && !is_cut;
                if in_turn {
                    let prefix = (is_scan && !is_whole).then(|| builder.held(&tally.total));
                    builder.fold_in_turn(collective, &fold, prefix, last);
                } else {
                    builder.fold_row(name(axis), &fold, &span(bounds), &mut |builder, first| {
                        builder.nested_block(collective, axis, first)
                    });
                }
                if is_whole {
                    let total = builder.held(&fold.total);
                    builder.state.cells[tally.total.clone()].clone_from_slice(&total);
                } else if in_turn || is_grouped {
                    builder.join_to(&fold.reducer, &tally.total, builder.held(&fold.total));
                }
                if is_grouped && !is_scan && (is_cut || !has_few_runs) {
                    builder.count_run(&fold.reducer, &tally);
                    sets_aside = true;
                }
            },
        );
        match (in_turn || is_grouped, sets_aside) {
            (false, _) => self.join_lanes(&fold),
            (true, false) => self.held(&tally.total),
            (true, true) => self.join(&fold.reducer, self.held(&tally.earlier), self.held(&tally.total)),
        }
    }

    /// Follows a run. After each [`JOINED_RUNS`], their total joins the earlier ones.
    fn count_run(&mut self, reducer: &Reducer<'a>, tally: &Tally) {
        let count =
            self.operate_integers(BinaryOp::Add, &self.state.cells[tally.count].clone(), &Value::index(1));
        let rest = self.operate_integers(BinaryOp::BitAnd, &count, &Value::index(JOINED_RUNS as i64 - 1));
        let is_full = self.compare_integers(BinaryOp::Eq, &rest, &Value::index(0));
        let joined = self.join(reducer, self.held(&tally.earlier), self.held(&tally.total));
        let values = joined.into_iter().chain(self.identity(reducer));
        for (cell, value) in tally.earlier.clone().chain(tally.total.clone()).zip(values) {
            self.state.cells[cell] = self.select(&is_full, &value, &self.state.cells[cell].clone());
        }
        self.state.cells[tally.count] = count;
    }

    /// Sets the fold's total to that of a run, in one chain. A scan's later runs have a prefix.
    fn fold_in_turn(
        &mut self,
        collective: &'a Collective,
        fold: &Fold<'a>,
        prefix: Option<Vec<Value>>,
        (axis, bounds): &Axis<'a>,
    ) {
        let Fold { reducer, total: cells, .. } = fold;
        let identity = self.identity(&fold.reducer);
        self.state.cells[cells.clone()].clone_from_slice(&identity);
        let so_far = |builder: &mut Self| match &prefix {
            Some(prefix) => builder.join(reducer, prefix.clone(), builder.held(cells)),
            None => builder.held(cells),
        };
        self.iterate(name(axis), None, bounds.each_ref(), &mut |builder, at| {
            let value = builder.nested_body(collective, Some((axis, at.clone())));
            let before = so_far(builder);
            builder.join_to(reducer, cells, value);
            if let &Form::Scan { index, prefixes: [exclusive, inclusive], ref write } = &collective.form {
                builder.scoped(|builder| {
                    let through = so_far(builder);
                    builder.declare(index, Some(vec![at]));
                    builder.declare(exclusive, Some(before));
                    builder.declare(inclusive, Some(through));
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
