//! A vector with its context, so that formulas can be written with operators.

use std::ops;

use super::dispatch::{each, splat};
use super::operation as op;
use crate::context::Cx;
use crate::simd::{Simd, Width};
use crate::{Int, Num};

/// A vector, and the context that chooses its instructions. As a mask, each lane is all ones or all zeros.
#[derive(Clone, Copy)]
pub struct V<'a, T: Num, W: Width>(pub Cx<'a>, pub Simd<T, W>);

macro_rules! operators {
    ($($bound:ident $trait:ident $method:ident $operation:ident,)*) => {$(
        impl<T: $bound, W: Width> ops::$trait for V<'_, T, W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                V(self.0, each::<op::$operation, T, W, 2>(self.0, [self.1, other.1]))
            }
        }
    )*};
}

operators! {
    Num Add add Add, Num Sub sub Sub, Num Mul mul Mul, Num Div div Div,
    Int BitAnd bitand And, Int BitOr bitor Or, Int BitXor bitxor Xor,
}

impl<T: Int, W: Width> ops::Not for V<'_, T, W> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ self.splat(!T::ZERO)
    }
}

impl<T: Int, W: Width> ops::Shl<u32> for V<'_, T, W> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, distance: u32) -> Self {
        V(self.0, each::<op::ShiftLeft, T, W, 2>(self.0, [self.1, splat(self.0, distance.cast())]))
    }
}

impl<T: Int, W: Width> ops::Shr<u32> for V<'_, T, W> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, distance: u32) -> Self {
        V(self.0, each::<op::ShiftRight, T, W, 2>(self.0, [self.1, splat(self.0, distance.cast())]))
    }
}

impl<'a, T: Num, W: Width> V<'a, T, W> {
    #[inline(always)]
    pub fn splat<U: Num>(self, value: U) -> V<'a, U, W> {
        V(self.0, splat(self.0, value))
    }

    /// The same bits as another number of this size.
    #[inline(always)]
    pub fn bits<U: Num>(self) -> V<'a, U, W> {
        V(self.0, self.1.reinterpret())
    }

    #[inline(always)]
    pub fn words(self) -> V<'a, T::__Word, W> {
        self.bits()
    }

    /// The top bit of each lane.
    #[inline(always)]
    pub fn sign_bit(self) -> V<'a, T::__Word, W> {
        self.splat(<T::__Word as Num>::MIN)
    }

    #[inline(always)]
    pub fn equal(self, other: Self) -> V<'a, T::__Word, W> {
        V(self.0, each::<op::Equal, T, W, 2>(self.0, [self.1, other.1]))
    }

    #[inline(always)]
    pub fn greater(self, other: Self) -> V<'a, T::__Word, W> {
        if const { T::__SIGNED } {
            return V(self.0, each::<op::Greater, T, W, 2>(self.0, [self.1, other.1]));
        }
        // Only signed integers have instructions, and flipping the top bit keeps the order.
        let flipped = [(self.words() ^ self.sign_bit()).1, (other.words() ^ self.sign_bit()).1];
        V(self.0, each::<op::Greater, T::__Word, W, 2>(self.0, flipped)).bits()
    }

    #[inline(always)]
    pub fn greater_or_equal(self, other: Self) -> V<'a, T::__Word, W> {
        if const { T::__FLOAT } {
            V(self.0, each::<op::GreaterOrEqual, T, W, 2>(self.0, [self.1, other.1]))
        } else {
            !other.greater(self)
        }
    }

    /// `other` where the mask is set.
    #[inline(always)]
    pub fn replace(self, mask: V<'a, T::__Word, W>, other: Self) -> Self {
        ((other.words() & mask) | (self.words() & !mask)).bits()
    }

    #[inline(always)]
    pub fn negate(self) -> Self {
        if const { T::__FLOAT } {
            (self.words() ^ self.sign_bit()).bits()
        } else {
            self.splat(T::ZERO) - self
        }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        if const { T::__FLOAT } {
            (self.words() & !self.sign_bit()).bits()
        } else if const { T::__SIGNED } {
            self.max(self.negate())
        } else {
            self
        }
    }

    // As for one float: a NaN loses, and equal values differ at most in the sign of zero.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        if const { T::__FLOAT } {
            let lower = self.replace(self.greater(other) | !self.equal(self), other);
            return (lower.words() | (other.words() & self.equal(other))).bits();
        }
        V(self.0, each::<op::Min, T, W, 2>(self.0, [self.1, other.1]))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        if const { T::__FLOAT } {
            let higher = self.replace(other.greater(self) | !self.equal(self), other);
            return (higher.words() & (other.words() | !self.equal(other))).bits();
        }
        V(self.0, each::<op::Max, T, W, 2>(self.0, [self.1, other.1]))
    }
}
