//! Numbers for inputs and literals: a third small, a third at an edge, and the rest anywhere.

use crate::random::Random;
use crate::types::Type;

/// The bits of a value of a primitive type. A signed integer is extended by its sign.
pub(crate) fn bits(random: &mut Random, ty: &Type) -> u128 {
    match ty {
        Type::Float("f32") if random.one_in(12) => random.pick(&[1, 0x7f_ffff, 0x3eff_ffff, 0x4eff_ffff]),
        Type::Float("f32") => {
            (float(random, f32::MAX.into(), f32::MIN_POSITIVE.into()) as f32).to_bits().into()
        }
        Type::Float(_) => float(random, f64::MAX, f64::MIN_POSITIVE).to_bits().into(),
        Type::Bool => random.below(2) as u128,
        _ => {
            let spare = 128 - ty.bits();
            let high = integer(random, ty.bits()) << spare;
            if ty.is_signed() { (high as i128 >> spare) as u128 } else { high >> spare }
        }
    }
}

fn integer(random: &mut Random, width: u32) -> u128 {
    let power = 1_u128 << random.below(width as usize);
    let top = 1_u128 << (width - 1);
    let nudge = (random.below(3) as u128).wrapping_sub(1);
    let any = u128::from(random.bits()) << 64 | u128::from(random.bits());
    match random.below(9) {
        0 | 1 => random.below(12) as u128,
        2 => (random.below(9) as u128).wrapping_neg(),
        3 => random.pick(&[0, top, width.into()]).wrapping_add(nudge),
        4 => top.wrapping_add(nudge),
        5 => random.pick(&[power, power.wrapping_neg()]).wrapping_add(nudge),
        6 => any & (power - 1),
        _ => any,
    }
}

fn float(random: &mut Random, largest: f64, least_normal: f64) -> f64 {
    let power = |exponent: i64| f64::from_bits(((1023 + exponent) as u64) << 52);
    let fraction = f64::from_bits(1_f64.to_bits() | random.bits() >> 12);
    let magnitude = match random.below(12) {
        // Quarters hold the ties of rounding.
        0..4 => random.below(40) as f64 / 4.0,
        4 => random.pick(&[0.0, f64::INFINITY, f64::NAN, largest, 0.5_f64.next_down()]),
        5 => least_normal * random.pick(&[1.0, 1.5, 0.75, fraction / 1024.0, f64::EPSILON]),
        // Where a cast saturates, or begins to round.
        6 => {
            let limit = power(random.pick(&[7, 8, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, 127]));
            random.pick(&[limit, limit.next_down(), limit - 0.5, limit - 1.0, limit + 1.0])
        }
        7 => fraction * power(random.below(250) as i64 - 125),
        _ => fraction * power(random.below(24) as i64 - 8),
    };
    if random.one_in(3) { -magnitude } else { magnitude }
}

/// An integer in decimal, without its type.
pub(crate) fn decimal(bits: u128, ty: &Type) -> String {
    if ty.is_signed() { (bits as i128).to_string() } else { bits.to_string() }
}

/// A constant of a primitive type, in one of its spellings. Only an integer's may lack the type.
pub(crate) fn literal(random: &mut Random, ty: &Type, typed: bool) -> String {
    let bits = bits(random, ty);
    let digits = match ty {
        Type::Bool => return (bits == 1).to_string(),
        _ if random.one_in(10) => return format!("{ty}::{}", random.word("MIN MAX")),
        Type::Float(_) if random.one_in(10) => {
            return format!("{ty}::{}", random.word("EPSILON MIN_POSITIVE INFINITY NEG_INFINITY"));
        }
        Type::Float("f32") => format!("{:?}", f32::from_bits(bits as u32)),
        Type::Float(_) => format!("{:?}", f64::from_bits(bits as u64)),
        Type::Int("u8") if random.one_in(4) => return format!("b'{}'", (bits as u8).escape_ascii()),
        _ if !ty.is_signed() && random.one_in(3) => format!("{bits:#x}"),
        _ => decimal(bits, ty),
    };
    match digits.as_str() {
        "NaN" => format!("{ty}::NAN"),
        "inf" => format!("{ty}::INFINITY"),
        "-inf" => format!("{ty}::NEG_INFINITY"),
        _ if typed || matches!(ty, Type::Float(_)) => format!("{digits}_{ty}"),
        _ => digits,
    }
}
