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

/// Polynomials of a launch's inputs that must not be negative.
#[derive(Debug, Default)]
pub(crate) struct Assumptions {
    pub(super) inputs: Vec<Input>,
    pub(super) conditions: Vec<Polynomial>,
}

impl Assumptions {
    /// Whether a launch of the same program and variant may use the kernel.
    pub(crate) fn hold(&self, launch: &Launch<'_>) -> bool {
        let read = |symbol| match symbol {
            Symbol::Input(number) => self.inputs[number].read(launch),
            Symbol::Derived(_) => unreachable!("an assumption is about inputs"),
        };
        self.conditions.iter().all(|condition| condition.evaluate(read).is_some_and(|value| value >= 0))
    }
}
