//! How far two correct runs of one launch can differ.
//!
//! No fixed tolerance would do: `sin(x)² + cos(x)² - 1` is all rounding, and `exp(x) as i32` can be
//! off by one. So this interprets the IR on the launch's inputs, and carries with each number a bound
//! on its distance from what any correct backend gets. The bound is 0 until something inexact feeds it.
//!
//! What depends on the order of threads has an infinite bound. An index whose control flow or
//! subscripts depend on such a number, or on a comparison too close to call, is *indeterminate*: nothing
//! that it wrote or might have written is compared.

mod atomic;
mod expression;
mod float;
mod fold;
mod format;
mod integer;
mod interpreter;
mod memory;
mod statement;

use std::ops::Range;

use einkorn_core::DeviceInfo;
use einkorn_core::internal::Launch;
use einkorn_ir::{Access, Scalar};
use fold::Fold;
pub use integer::signed;
use interpreter::{Frame, Interpreter};
use memory::{Exit, Flow, Memory, Pointer, Value};

use super::snapshot::{Captured, Snapshot};

/// A primitive, and how far a correct run can be from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub bits: u128,
    /// For an integer, 0 or infinity.
    pub error: f64,
}

impl Number {
    const UNKNOWN: Self = Self { bits: 0, error: f64::INFINITY };

    fn exact(bits: u128, scalar: Scalar) -> Self {
        Self { bits: bits & scalar.mask(), error: 0.0 }
    }

    fn truth(holds: bool) -> Self {
        Self::exact(holds.into(), Scalar::Bool)
    }

    /// The bits, if every run has them.
    fn certain(self) -> Flow<u128> {
        if self.error == 0.0 { Ok(self.bits) } else { Err(Exit::Indeterminate) }
    }
}

/// Steps to the next point of a box in row-major order, and returns whether there was one.
pub fn advance(point: &mut [usize], ranges: &[Range<usize>]) -> bool {
    point.iter_mut().zip(ranges).rev().any(|(index, range)| {
        *index = if *index + 1 < range.end { *index + 1 } else { range.start };
        *index != range.start
    })
}

/// What is known of one launch's outputs.
pub struct Tolerances {
    memory: Memory,
    /// Each primitive in the total, or none if nothing is known of it.
    total: Vec<Number>,
    /// Whether some index was indeterminate.
    indeterminate: bool,
    /// Whether some index faults in every run.
    faulted: bool,
    /// Whether a reducer's operator could fault under some grouping.
    reducer_may_fault: bool,
    /// Whether the number of indices depends on the width of a vector.
    lanes: bool,
}

impl Tolerances {
    pub fn of(info: &DeviceInfo, launch: &Launch<'_>, snapshot: &Snapshot<'_>) -> Self {
        let Launch { program, domain, .. } = *launch;
        let mut interpreter = Interpreter::new(info, launch, snapshot);
        let mut indeterminate = false;
        let mut faulted = false;
        let reduction = program.reduction.as_ref();
        let mut fold = reduction
            .map(|reduction| Fold::new(&mut interpreter, &mut Frame::default(), reduction, launch.points));

        let ranges: Vec<_> = (0..domain.rank).map(|axis| domain.start[axis]..domain.end[axis]).collect();
        let further =
            if program.lanes { &[launch.lanes.start, launch.lanes.end] } else { &domain.end[..domain.rank] };
        let mut point = domain.start[..domain.rank].to_vec();
        let mut more = launch.points > 0;
        while more && !faulted {
            let parameters = point.iter().chain(further).take(program.functions[program.body].parameters);
            let value =
                interpreter.call(program.body, parameters.map(|&index| Value::index(index)).collect());
            let mut outcome = value.as_ref().map(drop).map_err(Exit::clone);
            if let Some(fold) = &mut fold {
                let before = fold.total();
                fold.add(&mut interpreter, value.ok().flatten());
                if let Some(write) = program.write {
                    let parameters = [Some(Value::index(point[0])), before, fold.total()];
                    outcome = outcome.and_then(|()| {
                        interpreter.call(write, parameters.into_iter().flatten().collect()).map(drop)
                    });
                }
            }
            faulted = matches!(outcome, Err(Exit::Fault));
            indeterminate |= outcome.is_err();
            interpreter.memory.end_index(outcome.is_ok());
            more = advance(&mut point, &ranges);
        }

        let mut total = Vec::new();
        if let Some(value) = fold.and_then(|fold| fold.total()).filter(|_| !faulted && !program.lanes) {
            value.flatten(&mut total);
        }
        Self {
            total,
            indeterminate,
            faulted,
            reducer_may_fault: interpreter.reducer_may_fault,
            lanes: program.lanes,
            memory: interpreter.memory,
        }
    }

    pub fn must_fault(&self) -> bool {
        self.faulted
    }

    pub fn may_fault(&self) -> bool {
        self.indeterminate || self.reducer_may_fault
    }

    /// The primitive at this offset in a written view's span.
    pub fn element(&self, view: &Captured<'_>, offset: usize, scalar: Scalar) -> Number {
        let at = Pointer { segment: view.span, offset };
        // Any index can reach an atomic element, but a plain one that some index wrote is that index's alone.
        let open = match view.access {
            Access::Atomic => self.indeterminate || self.lanes,
            _ => self.indeterminate && !self.memory.is_written(at),
        };
        self.memory.load_number(at, scalar).ok().filter(|_| !open).unwrap_or(Number::UNKNOWN)
    }

    /// The total's primitive with this number.
    pub fn total(&self, leaf: usize) -> Number {
        self.total.get(leaf).copied().unwrap_or(Number::UNKNOWN)
    }
}
