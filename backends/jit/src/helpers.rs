//! What compiled code calls for the operations that AVX2 lacks. A masked lane may hold anything.

use einkorn_core::{Int, Num, Real, math};
use einkorn_ir::{Intrinsic, Scalar};

use crate::frame::{MAX_LANES, OPERAND_BYTES};

/// One operand or result. A number of up to 32 bits takes 4 bytes, and a wider one 8.
#[repr(C, align(32))]
pub struct Lanes([u8; OPERAND_BYTES]);

impl Lanes {
    fn of<T: Num>(&mut self) -> &mut [T; MAX_LANES] {
        const { assert!(size_of::<T>() <= 8) };
        // SAFETY: the bytes are enough and aligned, and any bits are a number.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

/// Declares items with System V's calling convention. Where that does not exist, no compiled code runs.
macro_rules! system_v {
    ([$($before:tt)*] $($after:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $($before)* extern "sysv64" $($after)*
        #[cfg(not(target_arch = "x86_64"))]
        $($before)* extern "C" $($after)*
    };
}

system_v!([
    /// Compiled code, which takes the frame and says whether a guard has stopped it.
    pub type Entry = unsafe
] fn(*mut u8) -> bool;);

system_v!([
    /// Takes the operands and the number of lanes, and leaves its results in their place.
    pub type Helper =
] fn(&mut [Lanes; 3], usize););

fn each<T: Num, R: Num>([a, b, _]: &mut [Lanes; 3], count: usize, function: impl Fn(T, T) -> R) {
    let (left, right) = (*a.of::<T>(), *b.of::<T>());
    for lane in 0..count {
        a.of()[lane] = function(left[lane], right[lane]);
    }
}

system_v!([] fn cast<T: Num, R: Num>(lanes: &mut [Lanes; 3], count: usize) {
    each(lanes, count, |a: T, _| a.cast::<R>());
});

/// From an `f64` to a `u32`, an `i64` or a `u64`.
pub fn saturating_cast(to: Scalar) -> Helper {
    match to {
        Scalar::U32 => cast::<f64, u32>,
        Scalar::I64 => cast::<f64, i64>,
        _ => cast::<f64, u64>,
    }
}

system_v!([] fn quotient<T: Int>(lanes: &mut [Lanes; 3], count: usize) {
    each(lanes, count, |a: T, b| a.checked_div(&b).unwrap_or(a));
});

/// Of two 64-bit integers.
pub fn integer_quotient(signed: bool) -> Helper {
    if signed { quotient::<i64> } else { quotient::<u64> }
}

system_v!([] fn remainder<T: Real>(lanes: &mut [Lanes; 3], count: usize) {
    each(lanes, count, |a: T, b| a % b);
});

pub fn float_remainder(wide: bool) -> Helper {
    if wide { remainder::<f64> } else { remainder::<f32> }
}

macro_rules! counts {
    ($($intrinsic:ident $name:ident),*) => {
        /// From a `u64` to a `u32`.
        pub fn count_bits(intrinsic: Intrinsic) -> Helper {
            $(
                system_v!([] fn $name(lanes: &mut [Lanes; 3], count: usize) {
                    each(lanes, count, |a: u64, _| a.$name());
                });
            )*
            match intrinsic {
                $(Intrinsic::$intrinsic => $name,)*
                _ => unreachable!("{intrinsic:?} counts no bits"),
            }
        }
    };
}

counts!(CountOnes count_ones, LeadingZeros leading_zeros, TrailingZeros trailing_zeros);

system_v!([] fn angle<T: Real>(lanes: &mut [Lanes; 3], count: usize) {
    for lane in 0..count {
        let parts = math::scalar::large_angle(lanes[0].of::<T>()[lane]);
        lanes.iter_mut().zip(parts).for_each(|(result, part)| result.of()[lane] = part);
    }
});

pub fn large_angle(wide: bool) -> Helper {
    if wide { angle::<f64> } else { angle::<f32> }
}
