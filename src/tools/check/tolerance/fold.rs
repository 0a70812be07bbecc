//! Reductions and scans, under any grouping.
//!
//! A float sum of `n` values in any order is the exact sum of values that are each off by at most `n`
//! roundings. So each value is given that error, and then the reducer's own operator joins them.

use einkorn_ir::Reduction;

use super::format::Format;
use super::interpreter::{Frame, Interpreter};
use super::memory::Value;

pub struct Fold<'r> {
    reduction: &'r Reduction,
    state: Option<Value>,
    count: usize,
    /// `None` once nothing is known.
    total: Option<Value>,
    /// The share of the exponent's range that the large values use up together, and the small ones.
    reach: [f64; 2],
}

impl<'r> Fold<'r> {
    pub fn new(
        interpreter: &mut Interpreter<'_>,
        frame: &mut Frame<'_>,
        reduction: &'r Reduction,
        count: usize,
    ) -> Self {
        interpreter.reducer_may_fault |= interpreter.program.functions[reduction.join].summary.faults;
        let state = reduction
            .state
            .as_ref()
            .map(|state| interpreter.value(frame, state).unwrap_or_else(|_| Value::unknown(&state.ty)));
        let total = interpreter.call(reduction.identity, state.iter().cloned().collect()).ok().flatten();
        Self { reduction, state, count, total, reach: [0.0; 2] }
    }

    /// The join of the values so far, or `None` if their type has size 0.
    pub fn total(&self) -> Option<Value> {
        let ty = &self.reduction.ty;
        (ty.size() > 0).then(|| self.total.clone().unwrap_or_else(|| Value::unknown(ty)))
    }

    /// `None` stands for a value of which nothing is known.
    pub fn add(&mut self, interpreter: &mut Interpreter<'_>, value: Option<Value>) {
        let Some((total, mut value)) = self.total.take().zip(value) else { return };
        if !self.reduction.exact {
            value.update(&self.reduction.ty, &mut |number, scalar| {
                let Some(format) = Format::of(scalar) else { return };
                let magnitude = format.value(*number).abs();
                *number = format.widened(*number, self.count as f64 * format.ulp(magnitude));
                if magnitude > 0.0 {
                    self.reach[usize::from(magnitude < 1.0)] +=
                        magnitude.log2().abs() / (format.greatest.log2() - 2.0);
                }
            });
        }
        interpreter.arithmetic.multiplied.set(false);
        let arguments = self.state.iter().cloned().chain([total, value]).collect();
        let joined = interpreter.call(self.reduction.join, arguments).ok().flatten();
        // Another order of a product could leave the range of the type on the way.
        let overflows =
            interpreter.arithmetic.multiplied.get() && self.reach.iter().any(|&share| share >= 1.0);
        self.total = joined.filter(|_| !overflows);
    }
}
