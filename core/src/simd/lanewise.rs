//! Operations on whole vectors, which the operators and methods share. A body is for devices alone
//! where `#[host]` names the host's version.

use super::data::*;
use super::live::live_lanes;
use super::{Mask, Simd, Width, host};
use crate::methods::sees_target;
use crate::{Int, Num, Real, device};

/// Notes that a result depends on the number of lanes.
#[device(crate = crate)]
pub fn reveal<W: Width>() {
    if !W::FIXED {
        sees_target();
    }
}

#[device(crate = crate)]
pub fn width<T: Num, W: Width>() -> usize {
    reveal::<W>();
    let vector = Simd::<T, W>::ZERO;
    vector.extent(0)
}

/// Each lane's own number.
#[device(crate = crate)]
pub fn iota<T: Num, W: Width>() -> Simd<T, W> {
    let mut vector = Simd::<T, W>::ZERO;
    for k in 0..width::<T, W>() {
        vector[k] = k.cast();
    }
    vector
}

/// Declares operations on two vectors from what they do to a lane, and perhaps to a word of packed lanes.
macro_rules! binary {
    ($($(#$attribute:tt)? $name:ident<$bound:ident>($x:ident, $y:ident) = $lane:expr $(, $packed:ident)?;)*) => {$(
        #[device(crate = crate)]
        $(#$attribute)?
        pub fn $name<T: $bound, W: Width>(mut a: Simd<T, W>, b: Simd<T, W>) -> Simd<T, W> {
            $(if Simd::<T, W>::WORDS > 0 {
                let (mut a, b) = (pack(a), pack(b));
                for k in 0..Simd::<T, W>::WORDS {
                    a.words[k] = $packed::<T>(a.words[k], b.words[k]);
                }
                return unpack(a);
            })?
            for k in 0..a.extent(0) {
                let ($x, $y) = (a[k], b[k]);
                a[k] = $lane;
            }
            a
        }
    )*};
}

binary! {
    #[host(unsafe { host::add })] add<Num>(x, y) = x + y, packed_add;
    #[host(unsafe { host::sub })] sub<Num>(x, y) = x - y, packed_sub;
    #[host(unsafe { host::min })] min<Num>(x, y) = x.min(y), packed_min;
    #[host(unsafe { host::max })] max<Num>(x, y) = x.max(y), packed_max;
    #[host(unsafe { host::saturating_add })]
    saturating_add<Int>(x, y) = x.saturating_add(y), packed_saturating_add;
    #[host(unsafe { host::saturating_sub })]
    saturating_sub<Int>(x, y) = x.saturating_sub(y), packed_saturating_sub;
    #[host(unsafe { host::mul })] mul<Num>(x, y) = x * y;
    #[host(unsafe { host::quotient })] float_quotient<Num>(x, y) = x / y;
    #[host(unsafe { host::bitand })] bitand<Int>(x, y) = x & y;
    #[host(unsafe { host::bitor })] bitor<Int>(x, y) = x | y;
    #[host(unsafe { host::bitxor })] bitxor<Int>(x, y) = x ^ y;
    #[host(unsafe { host::powf })] powf<Real>(x, y) = x.powf(y);
    #[host(unsafe { host::log })] log<Real>(x, y) = x.log(y);
    #[host(unsafe { host::hypot })] hypot<Real>(x, y) = x.hypot(y);
    #[host(unsafe { host::atan2 })] atan2<Real>(x, y) = x.atan2(y);
    shl_each<Int>(x, y) = x << y;
    shr_each<Int>(x, y) = x >> y;
}

/// Declares divisions that fault in live lanes only.
macro_rules! divisions {
    ($($name:ident $operator:tt)*) => {$(
        #[device(crate = crate)]
        #[track_caller]
        pub fn $name<T: Num, W: Width>(mut a: Simd<T, W>, b: Simd<T, W>) -> Simd<T, W> {
            for k in 0..a.extent(0) {
                let (x, y) = (a[k], b[k]);
                if T::__FLOAT || live_lanes::<W>() == a.extent(0) || k < live_lanes::<W>() || divides(x, y) {
                    a[k] = x $operator y;
                }
            }
            a
        }
    )*};
}

divisions!(checked_quotient / rem %);

/// Whether an integer division has a result.
#[device(crate = crate)]
fn divides<T: Num>(x: T, y: T) -> bool {
    y != T::ZERO && !(T::__SIGNED && x == T::MIN && y + T::ONE == T::ZERO)
}

/// The mask of the first lanes, of which there are at most 64.
#[device(crate = crate)]
pub fn first_lanes<T: Num, W: Width>(count: usize) -> Mask<T, W> {
    iota::<T::__Word, W>().simd_lt(count.cast::<T::__Word>()).cast()
}

#[device(crate = crate)]
#[host(unsafe { host::any })]
pub fn any<T: Num, W: Width>(mask: Mask<T, W>) -> bool {
    let mut any = false;
    for k in 0..width::<T, W>() {
        any |= mask.bits[k] != T::__Word::ZERO;
    }
    any
}

#[device(crate = crate)]
#[track_caller]
pub fn div<T: Num, W: Width>(a: Simd<T, W>, b: Simd<T, W>) -> Simd<T, W> {
    if T::__FLOAT { float_quotient(a, b) } else { checked_quotient(a, b) }
}

macro_rules! shifts {
    ($($name:ident $operator:tt)*) => {$(
        #[device(crate = crate)]
        #[host(unsafe { host::$name })]
        pub fn $name<T: Int, W: Width>(mut a: Simd<T, W>, distance: u32) -> Simd<T, W> {
            for k in 0..a.extent(0) {
                a[k] = a[k] $operator distance;
            }
            a
        }
    )*};
}

shifts!(shl << shr >>);

macro_rules! comparisons {
    ($($name:ident $operator:tt)*) => {$(
        #[device(crate = crate)]
        #[host(unsafe { host::$name })]
        pub fn $name<T: Num, W: Width>(a: Simd<T, W>, b: Simd<T, W>) -> Mask<T, W> {
            let mut bits = Simd::<T::__Word, W>::ZERO;
            for k in 0..a.extent(0) {
                bits[k] = if a[k] $operator b[k] { !T::__Word::ZERO } else { T::__Word::ZERO };
            }
            Mask { bits }
        }
    )*};
}

comparisons!(equal == greater > greater_or_equal >=);

#[device(crate = crate)]
#[host(unsafe { host::select })]
pub fn select<T: Num, W: Width>(mask: Mask<T, W>, set: Simd<T, W>, mut clear: Simd<T, W>) -> Simd<T, W> {
    for k in 0..set.extent(0) {
        clear[k] = if mask.bits[k] != T::__Word::ZERO { set[k] } else { clear[k] };
    }
    clear
}

#[device(crate = crate)]
#[host(unsafe { host::mul_add })]
pub fn mul_add<T: Real, W: Width>(mut a: Simd<T, W>, b: Simd<T, W>, c: Simd<T, W>) -> Simd<T, W> {
    for k in 0..a.extent(0) {
        a[k] = a[k].mul_add(b[k], c[k]);
    }
    a
}
