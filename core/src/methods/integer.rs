//! The methods of integers that are not intrinsics. Each gives what std's gives in a release build.

use super::{functions, negate};
use crate::{Int, Num};

/// Square and multiply, in the order of compiler-rt's `powi`.
#[einkorn_macros::device(crate = crate)]
pub(super) fn power<T: Num>(mut base: T, mut exponent: u32) -> T {
    let mut result = T::ONE;
    loop {
        if exponent & 1 == 1 {
            result *= base;
        }
        exponent >>= 1;
        if exponent == 0 {
            return result;
        }
        base *= base;
    }
}

/// Whether `a * b` is another number in `T` than in the wider `W`.
#[einkorn_macros::device(crate = crate)]
fn widened_overflows<T: Int, W: Int>(a: T, b: T) -> bool {
    a.cast::<W>() * b.cast::<W>() != (a * b).cast::<W>()
}

functions! {
    [T: Int]

    fn wrapping_add(a: T, b: T) -> T { a + b }
    fn wrapping_add_signed(a: T, b: T::Signed) -> T { a + b.cast() }
    fn wrapping_sub(a: T, b: T) -> T { a - b }
    fn wrapping_mul(a: T, b: T) -> T { a * b }
    fn wrapping_neg(a: T) -> T { negate(a) }
    fn wrapping_abs(a: T) -> T { a.abs() }
    fn wrapping_shl(a: T, distance: u32) -> T { a << distance }
    fn wrapping_shr(a: T, distance: u32) -> T { a >> distance }
    fn wrapping_div(a: T, b: T) -> T { if T::__SIGNED && b == !T::ZERO { negate(a) } else { a / b } }
    fn wrapping_rem(a: T, b: T) -> T { if T::__SIGNED && b == !T::ZERO { T::ZERO } else { a % b } }
    fn wrapping_pow(a: T, exponent: u32) -> T { power(a, exponent) }
    fn pow(a: T, exponent: u32) -> T { power(a, exponent) }

    fn overflowing_add(a: T, b: T) -> (T, bool) {
        let sum = a + b;
        (sum, if T::__SIGNED { (sum ^ a) & (sum ^ b) < T::ZERO } else { sum < a })
    }

    fn overflowing_sub(a: T, b: T) -> (T, bool) {
        let difference = a - b;
        (difference, if T::__SIGNED { (a ^ b) & (a ^ difference) < T::ZERO } else { a < b })
    }

    fn overflowing_mul(a: T, b: T) -> (T, bool) {
        let overflows = if T::BITS <= 32 {
            widened_overflows::<T, u64>(a, b)
        } else if T::BITS == 64 {
            widened_overflows::<T, u128>(a, b)
        } else {
            (T::__SIGNED && a == !T::ZERO && b == T::MIN) || (a != T::ZERO && (a * b).wrapping_div(a) != b)
        };
        (a * b, overflows)
    }

    fn saturating_add(a: T, b: T) -> T {
        let (sum, overflows) = a.overflowing_add(b);
        if !overflows { sum } else if a < T::ZERO { T::MIN } else { T::MAX }
    }

    fn saturating_sub(a: T, b: T) -> T {
        let (difference, overflows) = a.overflowing_sub(b);
        if !overflows { difference } else if b < T::ZERO { T::MAX } else { T::MIN }
    }

    fn saturating_mul(a: T, b: T) -> T {
        let (product, overflows) = a.overflowing_mul(b);
        if !overflows { product } else if (a < T::ZERO) != (b < T::ZERO) { T::MIN } else { T::MAX }
    }

    fn saturating_neg(a: T) -> T { T::ZERO.saturating_sub(a) }
    fn saturating_abs(a: T) -> T { if a < T::ZERO { a.saturating_neg() } else { a } }

    fn cast_signed(a: T) -> T::Signed { a.cast() }
    fn cast_unsigned(a: T) -> T::Unsigned { a.cast() }
    fn unsigned_abs(a: T) -> T::Unsigned { a.abs().cast() }
    fn abs_diff(a: T, b: T) -> T::Unsigned { (a.max(b) - a.min(b)).cast() }
    fn is_positive(a: T) -> bool { a > T::ZERO }
    fn is_negative(a: T) -> bool { a < T::ZERO }

    fn div_ceil(a: T, b: T) -> T {
        let rest = a % b;
        a / b + if rest != T::ZERO && (rest < T::ZERO) == (b < T::ZERO) { T::ONE } else { T::ZERO }
    }

    fn next_multiple_of(a: T, b: T) -> T { a.div_ceil(b) * b }
    fn is_multiple_of(a: T, b: T) -> bool { if b == T::ZERO { a == T::ZERO } else { a.wrapping_rem(b) == T::ZERO } }
    fn is_power_of_two(a: T) -> bool { a > T::ZERO && a & (a - T::ONE) == T::ZERO }

    fn next_power_of_two(a: T) -> T {
        if a <= T::ONE { T::ONE } else { (T::ONE << (a - T::ONE).ilog2()) << 1 }
    }

    fn ilog2(a: T) -> u32 {
        assert!(a > T::ZERO, "`ilog2` needs a positive number");
        T::BITS - 1 - a.leading_zeros()
    }

    fn ilog10(a: T) -> u32 { a.ilog(10.cast()) }

    fn ilog(mut a: T, base: T) -> u32 {
        assert!(a > T::ZERO && base > T::ONE, "`ilog` needs a positive number and a base above 1");
        let mut log = 0;
        while a >= base {
            a /= base;
            log += 1;
        }
        log
    }

    fn isqrt(a: T) -> T {
        assert!(a >= T::ZERO, "`isqrt` needs a number that is not negative");
        let mut rest = a;
        let mut root = T::ZERO;
        let mut bit = T::ONE << (T::BITS - 2);
        while bit != T::ZERO {
            if rest >= root + bit {
                rest -= root + bit;
                root = (root >> 1) + bit;
            } else {
                root >>= 1;
            }
            bit >>= 2;
        }
        root
    }

    fn count_zeros(a: T) -> u32 { (!a).count_ones() }
    fn leading_ones(a: T) -> u32 { (!a).leading_zeros() }
    fn trailing_ones(a: T) -> u32 { (!a).trailing_zeros() }

    // Shifts are masked, so the negated distance is the rest of the width.
    fn rotate_left(a: T, distance: u32) -> T {
        let bits = a.cast_unsigned();
        (bits << distance | bits >> negate(distance)).cast()
    }

    fn rotate_right(a: T, distance: u32) -> T { a.rotate_left(negate(distance)) }

    fn swap_bytes(a: T) -> T {
        let mut swapped = T::ZERO;
        for byte in 0..T::BITS / 8 {
            swapped = swapped << 8 | (a >> (8 * byte)).cast::<u8>().cast();
        }
        swapped
    }

    fn reverse_bits(a: T) -> T {
        let mut bits = a.swap_bytes().cast_unsigned();
        let ones = !T::Unsigned::zero() / 255_u8.cast();
        for (distance, mask) in [(4_u32, 0x0f_u8), (2, 0x33), (1, 0x55)] {
            let low = ones * mask.cast();
            bits = (bits & low) << distance | (bits >> distance) & low;
        }
        bits.cast()
    }
}
