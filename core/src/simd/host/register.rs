//! The bits of a vector register, as any of its types.

use std::mem::transmute_copy;

/// A type of which every pattern of bits is a value, and which has no padding.
pub trait Register: Copy {}

/// A register as another of its size.
#[inline(always)]
pub fn recast<A: Register, B: Register>(register: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: both are plain bits, of one size.
    unsafe { transmute_copy(&register) }
}
