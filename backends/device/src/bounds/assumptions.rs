//! What a compiled kernel takes for granted about its launches, and the host's test of it.

use einkorn_core::internal::{Argument, Launch};
use einkorn_core::ir::Scalar;

use super::polynomial::{Polynomial, Symbol};
use super::value::integer;

/// A number that is the same throughout one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    /// A bound of the domain, on one axis.
    Start(usize),
    End(usize),
    LanesStart,
    LanesEnd,
    Extent {
        capture: usize,
        axis: usize,
    },
    ScratchExtent {
        scratch: usize,
        axis: usize,
    },
    /// An integer at an offset in a capture that is [`Argument::Data`].
    Field {
        capture: usize,
        offset: usize,
        scalar: Scalar,
    },
}

impl Input {
    pub(super) fn read(self, launch: &Launch<'_>) -> i128 {
        let size = match self {
            Self::Start(axis) => launch.domain.start[axis],
            Self::End(axis) => launch.domain.end[axis],
            Self::LanesStart => launch.lanes.start,
            Self::LanesEnd => launch.lanes.end,
            Self::ScratchExtent { scratch, axis } => {
                launch.program.scratch[scratch].extents[axis].evaluate(launch.arguments)
            }
            Self::Extent { capture, axis } => match launch.arguments.get(capture) {
                Argument::View(view) => view.extents[axis],
                _ => unreachable!("the capture is a view"),
            },
            Self::Field { capture, offset, scalar } => match launch.arguments.get(capture) {
                Argument::Data(data) => {
                    // SAFETY: the capture's type has an integer of this size at the offset.
                    return integer(
                        unsafe { std::slice::from_raw_parts(data.add(offset), scalar.size()) },
                        scalar,
                    );
                }
                _ => unreachable!("the capture is plain data"),
            },
        };
        size as i128
    }
}

/// A coefficient, and the inputs that it multiplies.
type Term = (i128, Vec<Input>);

/// Sums of terms that must not be negative.
#[derive(Debug)]
pub(crate) struct Assumptions(Vec<Vec<Term>>);

impl Assumptions {
    /// `inputs` says what the polynomials' symbols stand for.
    pub(super) fn new(conditions: &[Polynomial], inputs: &[Input]) -> Self {
        let input = |symbol: &Symbol| match *symbol {
            Symbol::Input(number) => inputs[number],
            Symbol::Derived(_) => unreachable!("an assumption is about inputs"),
        };
        let term =
            |(product, coefficient): (&[Symbol], i128)| (coefficient, product.iter().map(input).collect());
        Self(conditions.iter().map(|condition| condition.terms().map(term).collect()).collect())
    }

    /// Whether a launch of the same program and variant may use the kernel.
    pub(crate) fn hold(&self, launch: &Launch<'_>) -> bool {
        let add = |sum: i128, (coefficient, inputs): &Term| match (*coefficient, &inputs[..]) {
            // Most terms are of these kinds, and a checked product of 128 bits is slow.
            (1, [input]) => sum.checked_add(input.read(launch)),
            (-1, [input]) => sum.checked_sub(input.read(launch)),
            _ => sum.checked_add(
                inputs.iter().try_fold(*coefficient, |term, input| term.checked_mul(input.read(launch)))?,
            ),
        };
        self.0.iter().all(|terms| terms.iter().try_fold(0, add).is_some_and(|sum| sum >= 0))
    }
}
