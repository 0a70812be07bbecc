//! What the threads of a team or a group do together, and the memory that they share.

use std::ops::RangeInclusive;

use super::{BinaryOp, Block, Expr, LocalId, Place, Reduction, Type};
use crate::launch::{Argument, Arguments};

/// A nested pattern, or `single`.
///
/// Every thread of a team runs the code around it, with equal values and no effects. So all reach
/// the collective together, and a fault outside it stops them all. Memory is ordered as if a barrier
/// stood before and after. A fault inside stops the whole team at its end.
///
/// Only [`Form::Groups`] holds other collectives, and those have [`Scope::Group`].
#[derive(Clone, Debug, PartialEq)]
pub struct Collective {
    /// Whose threads share the work.
    pub scope: Scope,
    /// The indices to share out, or `None` for the first thread to run the body once.
    pub range: Option<NestedRange>,
    /// The body. It assigns no local that is declared outside it.
    pub body: Block,
    /// What the body gives, evaluated at its end and in its scope.
    pub value: Option<Expr>,
    /// How a range's values are joined. Without it, the value of `single` is broadcast.
    pub reduction: Option<Reduction>,
    /// A local that this statement declares, with the same result in every thread.
    pub result: Option<LocalId>,
    /// What sets it apart from a loop or a reduction.
    pub form: Form,
}

/// The threads that meet at a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The whole team.
    Team,
    /// One group. Its threads hold different values, and may have effects and faults between
    /// collectives, but all take the same path to each one. Ranges and reducers are the same in all.
    Group,
}

/// The special kinds of [`Collective`].
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// A loop, a reduction or `single`.
    Plain,
    /// A team's scan over one axis. The body has no effects and may run again. The result is the total.
    Scan {
        /// A `usize` local that the scan declares for `write`, equal to the range's index.
        index: LocalId,
        /// Locals that it declares, for the exclusive prefix and the inclusive one.
        prefixes: [LocalId; 2],
        /// What runs once at each index, after the body's last run there.
        write: Block,
    },
    /// Each index of one axis goes to a group of neighbouring threads, which all run the body.
    Groups {
        /// The `usize` that the user asks for: a power of two up to 64, the same in the whole team.
        /// A device may use a smaller power of two.
        size: Expr,
    },
    /// The body adds row `i` of `left` times column `j` of `right` to `sum[[i, j]]`, over all of `sum`.
    /// A device may do that in any other way. The shapes agree, and the body cannot fault.
    MultiplyAdd {
        /// A view of floats, of rank 2.
        sum: Place,
        /// Likewise, and perhaps of a narrower type.
        left: Place,
        /// As `left`.
        right: Place,
    },
}

/// The indices of a nested pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedRange {
    /// From 1 to 6 axes. Neighbouring threads should be neighbours on the last. There are fewer than
    /// 2^63 indices in all, unless there is one axis.
    pub axes: Vec<NestedAxis>,
    /// True when no check in the body with [`Proof::Nested`](super::Proof) can fail; `None` if there is no such check.
    pub fits: Option<Expr>,
    /// Whether every bound, and the number of indices, is known to be below 2^31.
    pub narrow: bool,
}

/// One axis of a [`NestedRange`].
#[derive(Clone, Debug, PartialEq)]
pub struct NestedAxis {
    /// A `usize` local that the pattern declares.
    pub index: LocalId,
    /// The first index.
    pub start: Expr,
    /// One past the last index. The range is empty unless this is above `start`.
    pub end: Expr,
    /// The values that `start` can have.
    pub starts: RangeInclusive<u64>,
    /// The values that `end` can have.
    pub ends: RangeInclusive<u64>,
}

impl NestedAxis {
    /// An axis of whose bounds nothing is known yet.
    pub fn new(index: LocalId, start: Expr, end: Expr) -> Self {
        Self { index, start, end, starts: 0..=u64::MAX, ends: 0..=u64::MAX }
    }
}

/// What a group's threads pass to each other. A value is any plain data.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a program is built once, and is small")]
pub enum Exchange {
    /// The value of the thread with this rank, modulo the group's size.
    Shuffle,
    /// That of the thread this far below, or the thread's own if there is none.
    ShuffleUp,
    /// That of the thread this far above, likewise.
    ShuffleDown,
    /// That of the thread whose rank differs in these bits, likewise.
    ShuffleXor,
    /// A `u64` with the bit of each rank whose `bool` is true.
    Ballot,
    /// A `u64` with the bit of each rank whose `u8` is the same as this thread's.
    Match,
    /// The join of all values, the same in every thread.
    Reduce(Reduction),
}

/// One allocation that each team has. It starts uninitialised: lowering adds the loop that fills it.
#[derive(Clone, Debug)]
pub struct Scratch {
    /// Its name in the source, for errors.
    pub name: &'static str,
    /// The type of an element, whose size is not 0.
    pub element: Type,
    /// From 1 to 6 extents.
    pub extents: Vec<Size>,
    /// Where it should be.
    pub level: Level,
}

/// The kinds of [`Scratch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A block's shared memory. A launch that needs more than the device has is refused.
    Fast,
    /// Global memory.
    Large,
    /// Registers if the device can, and else any memory. It is only used in the function that declares
    /// it, as [`Root::Scratch`](super::Root) and within a team's plain ranges or as the `sum` of a
    /// multiply-add. The subscripts are always the range's own indices, in order.
    Private,
}

/// A `usize` that is known before the launch.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    /// A constant.
    Literal(usize),
    /// A captured unsigned integer of this many bytes.
    Capture(usize, usize),
    /// The extent of a captured view on one axis.
    Extent(usize, usize),
    /// `+`, `-`, `*`, `/` or `%`.
    Binary(BinaryOp, Box<[Size; 2]>),
}

impl Size {
    /// The value for one launch. It wraps as a kernel does, and is 0 where the kernel faults first.
    pub fn evaluate(&self, arguments: &dyn Arguments) -> usize {
        match *self {
            Self::Literal(value) => value,
            Self::Capture(capture, size) => {
                let mut bytes = [0; 8];
                if let Argument::Data(value) = arguments.get(capture) {
                    // SAFETY: the capture is an integer of this size.
                    unsafe { value.copy_to_nonoverlapping(bytes.as_mut_ptr(), size) };
                }
                usize::from_le_bytes(bytes)
            }
            Self::Extent(capture, axis) => match arguments.get(capture) {
                Argument::View(view) => view.extents[axis],
                _ => 0,
            },
            Self::Binary(op, ref operands) => {
                let [a, b] = operands.each_ref().map(|operand| operand.evaluate(arguments));
                match op {
                    BinaryOp::Add => a.wrapping_add(b),
                    BinaryOp::Sub => a.wrapping_sub(b),
                    BinaryOp::Mul => a.wrapping_mul(b),
                    BinaryOp::Div => a.checked_div(b).unwrap_or(0),
                    _ => a.checked_rem(b).unwrap_or(0),
                }
            }
        }
    }
}
