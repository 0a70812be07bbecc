//! Conversions between `f32` and the 16-bit floats, and the ways into `f32` that keep a second rounding right.
//!
//! The half crate's conversions test the processor at each call, which stops a loop from being vectorised,
//! and round twice from `f64`. These choose between values and never branch. `c/half.h` has a device's.
#![allow(missing_docs, reason = "each is named for what it takes and gives")]

const SIGN: u32 = 1 << 31;
/// The difference between the exponent biases of `f32` and `f16`, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;

#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let sign = u32::from(bits) << 16 & SIGN;
    let size = u32::from(bits) & 0x7fff;
    let subnormal = (size as i32 as f32 / (1 << 24) as f32).to_bits();
    let normal = (size << 13) + if size < 0x7c00 { REBIAS } else { 2 * REBIAS };
    f32::from_bits(sign | if size < 0x400 { subnormal } else { normal })
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    let sign = value.to_bits() & SIGN;
    let size = value.to_bits() & !SIGN;
    // The last place of 0.5 is that of a subnormal, so the addition does the rounding.
    let subnormal = (value.abs() + 0.5).to_bits() & 0xffff;
    let normal = (size.wrapping_sub(REBIAS - 0xfff).wrapping_add(size >> 13 & 1) >> 13).min(0x7c00);
    let number = if size < REBIAS + (1 << 23) { subnormal } else { normal };
    (sign >> 16 | if value.is_nan() { 0x7e00 } else { number }) as u16
}

#[inline(always)]
pub fn bf16_to_f32(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub fn f32_to_bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1));
    (if value.is_nan() { bits | 1 << 22 } else { rounded } >> 16) as u16
}

/// Turns a number that was rounded to the nearest into one rounded to odd, which a second rounding cannot
/// mistake for a tie. The flags say whether the exact value is nearer to zero, or further from it.
#[inline(always)]
fn to_odd(nearest: f32, nearer: bool, further: bool) -> f32 {
    f32::from_bits((nearest.to_bits() - u32::from(nearer)) | u32::from(nearer | further))
}

#[inline(always)]
pub fn float_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let size = value.abs();
    let rounded = f64::from(nearest).abs();
    to_odd(nearest, size < rounded, size > rounded)
}

#[inline(always)]
pub fn unsigned_to_odd(value: u128) -> f32 {
    // Decided at compile time for integers of up to 32 bits.
    if value >> f64::MANTISSA_DIGITS == 0 {
        return float_to_odd(value as i64 as f64);
    }
    let lost = u128::MAX >> (value.leading_zeros() + f32::MANTISSA_DIGITS);
    ((value | ((value & lost) + lost)) & !lost) as f32
}

#[inline(always)]
pub fn signed_to_odd(value: i128) -> f32 {
    if let Ok(narrow) = i32::try_from(value) {
        return float_to_odd(narrow.into());
    }
    let size = unsigned_to_odd(value.unsigned_abs());
    if value < 0 { -size } else { size }
}

/// `x * y + z` for operands that are 16-bit floats.
#[inline(always)]
pub fn mul_add_to_odd(x: f32, y: f32, z: f32) -> f32 {
    // The product is exact wherever the sum can come near a tie, and so then is the error.
    let product = x * y;
    let sum = x.mul_add(y, z);
    let error = if product.abs() > z.abs() { z - (sum - product) } else { product - (sum - z) };
    let outward = if product.is_infinite() | (sum == 0.0) { 0.0 } else { error * sum.signum() };
    to_odd(sum, outward < 0.0, outward > 0.0)
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn conversions_of_f32_agree_with_the_half_crate() {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for bits in 0..=u16::MAX {
            assert!(same(f16_to_f32(bits), f16::from_bits(bits).to_f32_const()), "{bits:#x}");
            assert!(same(bf16_to_f32(bits), bf16::from_bits(bits).to_f32_const()), "{bits:#x}");
            for low in [0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001, 0xefff, 0xf000, 0xffff] {
                let value = f32::from_bits(u32::from(bits) << 16 | low);
                assert!(same(f16_to_f32(f32_to_f16(value)), f16::from_f32_const(value).into()), "{value:e}");
                assert!(
                    same(bf16_to_f32(f32_to_bf16(value)), bf16::from_f32_const(value).into()),
                    "{value:e}"
                );
            }
        }
    }
}
