//! The methods and operators of masks.

use std::fmt;
use std::ops::*;

use super::live::joined_lanes;
use super::{Mask, Operand, Simd, Width, lanewise};
use crate::{Num, device};

#[device(crate = crate)]
impl<T: Num, W: Width> Mask<T, W> {
    /// The value in every lane.
    pub fn splat(value: bool) -> Self {
        Mask { bits: Simd::splat(if value { !T::__Word::ZERO } else { T::__Word::ZERO }) }
    }

    /// One lane. Past the last, it is a fault.
    #[track_caller]
    pub fn test(self, lane: usize) -> bool {
        lanewise::reveal::<W>();
        self.bits[lane] != T::__Word::ZERO
    }

    /// Whether any live lane is set.
    pub fn any(mut self) -> bool {
        if joined_lanes::<W>() < self.bits.extent(0) {
            self &= lanewise::first_lanes::<T, W>(joined_lanes::<W>());
        }
        lanewise::any(self)
    }

    /// Whether every live lane is set.
    pub fn all(self) -> bool {
        !(!self).any()
    }

    /// The same lanes, as the mask of another type.
    pub fn cast<U: Num>(self) -> Mask<U, W> {
        Mask { bits: self.bits.cast() }
    }

    /// The lanes of `set` where this is set, and of `clear` elsewhere.
    pub fn select<U: Num, A: Operand<U, W>, B: Operand<U, W>>(self, set: A, clear: B) -> Simd<U, W> {
        lanewise::select(self.cast(), set.into_simd(), clear.into_simd())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $assigning:ident $assign:ident;)*) => {$(
        #[device(crate = crate)]
        impl<T: Num, U: Num, W: Width> $name<Mask<U, W>> for Mask<T, W> {
            type Output = Self;

            fn $method(self, other: Mask<U, W>) -> Self {
                Mask { bits: lanewise::$method(self.bits, other.bits.cast()) }
            }
        }

        #[device(crate = crate)]
        impl<T: Num, U: Num, W: Width> $assigning<Mask<U, W>> for Mask<T, W> {
            fn $assign(&mut self, other: Mask<U, W>) {
                self.bits = lanewise::$method(self.bits, other.bits.cast());
            }
        }
    )*};
}

operators! {
    BitAnd bitand BitAndAssign bitand_assign;
    BitOr bitor BitOrAssign bitor_assign;
    BitXor bitxor BitXorAssign bitxor_assign;
}

#[device(crate = crate)]
impl<T: Num, W: Width> Not for Mask<T, W> {
    type Output = Self;

    fn not(self) -> Self {
        Mask { bits: !self.bits }
    }
}

impl<T: Num, W: Width> fmt::Debug for Mask<T, W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.bits.as_slice().iter().map(|&bits| bits != Num::ZERO)).finish()
    }
}
