//! What a `bool` says about integers.

use std::rc::Rc;

use super::polynomial::Polynomial;

/// A chain of `let`s could otherwise double a condition at each step.
const MAX_SIZE: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition {
    Unknown,
    NonNegative(Polynomial),
    Both(Rc<[Condition; 2]>),
    Either(Rc<[Condition; 2]>),
}

impl From<bool> for Condition {
    fn from(value: bool) -> Self {
        Self::NonNegative((i128::from(value) - 1).into())
    }
}

impl Condition {
    pub(super) fn at_most(a: &Polynomial, b: &Polynomial) -> Self {
        b.minus(a).map_or(Self::Unknown, Self::NonNegative)
    }

    pub(super) fn below(a: &Polynomial, b: &Polynomial) -> Self {
        Self::at_most(b, a).not()
    }

    pub(super) fn equal(a: &Polynomial, b: &Polynomial) -> Self {
        Self::at_most(a, b).and(Self::at_most(b, a))
    }

    pub(super) fn and(self, other: Self) -> Self {
        if self.size() + other.size() > MAX_SIZE { Self::Unknown } else { Self::Both(Rc::new([self, other])) }
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }

    pub(super) fn not(&self) -> Self {
        match self {
            Self::Unknown => Self::Unknown,
            Self::NonNegative(value) => Self::at_most(value, &(-1).into()),
            Self::Both(parts) => Self::Either(Rc::new(parts.each_ref().map(Self::not))),
            Self::Either(parts) => Self::Both(Rc::new(parts.each_ref().map(Self::not))),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Both(parts) | Self::Either(parts) => parts.iter().map(Self::size).sum(),
            _ => 1,
        }
    }
}
