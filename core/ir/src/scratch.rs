//! The memory that a team's threads share, and its size.

use crate::{BinaryOp, Expr, ExprKind, LocalId, Place, Root, Scalar, Type};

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

impl Scratch {
    /// Its type as a view.
    pub fn ty(&self) -> Type {
        Type::View { element: Box::new(self.element.clone()), rank: self.extents.len() }
    }
}

/// The kinds of [`Scratch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A block's shared memory. A launch that needs more than the device has is refused.
    Fast,
    /// Global memory.
    Large,
    /// Registers if the device can, and else any memory. It is only used in the function that declares
    /// it, as [`Root::Scratch`](crate::Root) and within a team's plain ranges or as the `sum` of a
    /// multiply-add. The subscripts are always the range's own indices, in order.
    Private,
}

/// A `usize` that is known before the launch.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    /// A constant.
    Literal(usize),
    /// A captured integer of this type, `as usize`.
    Capture(usize, Scalar),
    /// The extent of a captured view on one axis.
    Extent(usize, usize),
    /// `+`, `-`, `*`, `/` or `%`.
    Binary(BinaryOp, Box<[Size; 2]>),
}

/// The values in one launch that a [`Size`] can depend on.
pub trait Sizes {
    /// The bits of a captured integer of this many bytes.
    fn integer(&self, capture: usize, bytes: usize) -> usize;

    /// The extent of a captured view on one axis.
    fn extent(&self, capture: usize, axis: usize) -> usize;
}

impl Size {
    /// The value `as usize`, if that is known before the launch. `local` says the same of a local.
    pub fn of(value: &Expr, scratch: &[Scratch], local: &dyn Fn(LocalId) -> Option<Self>) -> Option<Self> {
        let size = |value| Self::of(value, scratch, local);
        let scalar = value.ty.scalar().filter(|scalar| !scalar.is_float() && scalar.size() <= 8)?;
        match &value.kind {
            ExprKind::Literal(bits) => Some(Self::Literal(scalar.integer_value(*bits) as usize)),
            ExprKind::Read(Place { root, path, .. }) if path.is_empty() => match *root {
                Root::Capture(capture) => Some(Self::Capture(capture, scalar)),
                Root::Local(id) => local(id),
                _ => None,
            },
            ExprKind::Extent(Place { root: Root::Capture(capture), .. }, axis) => {
                Some(Self::Extent(*capture, *axis))
            }
            ExprKind::Extent(Place { root: Root::Scratch(number), .. }, axis) => {
                Some(scratch[*number].extents[*axis].clone())
            }
            ExprKind::Cast(narrow) if scalar.size() == 8 => size(narrow),
            ExprKind::Binary(
                op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem),
                left,
                right,
            ) if scalar == Scalar::U64 => {
                // A chain of `let`s that each use the last twice would double at every step.
                Some(Self::Binary(*op, Box::new([size(left)?, size(right)?])))
                    .filter(|size| size.terms() <= 64)
            }
            ExprKind::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), left, right) if scalar == Scalar::U64 => {
                let ExprKind::Literal(places @ 0..64) = right.kind else { return None };
                let op = if *op == BinaryOp::Shl { BinaryOp::Mul } else { BinaryOp::Div };
                Some(Self::Binary(op, Box::new([size(left)?, Self::Literal(1 << places)])))
                    .filter(|size| size.terms() <= 64)
            }
            _ => None,
        }
    }

    fn terms(&self) -> usize {
        if let Self::Binary(_, operands) = self { operands.iter().map(Self::terms).sum() } else { 1 }
    }

    /// The value for one launch. It wraps as a kernel does, and is 0 where the kernel faults first.
    pub fn evaluate(&self, sizes: &(impl Sizes + ?Sized)) -> usize {
        match *self {
            Self::Literal(value) => value,
            Self::Capture(capture, scalar) => {
                scalar.integer_value(sizes.integer(capture, scalar.size()) as u128) as usize
            }
            Self::Extent(capture, axis) => sizes.extent(capture, axis),
            Self::Binary(op, ref operands) => {
                let [a, b] = operands.each_ref().map(|operand| operand.evaluate(sizes));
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
