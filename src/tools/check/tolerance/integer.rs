//! Integers and `bool`, which are exact or unknown.

use std::cmp::Ordering;

use einkorn_ir::{BinaryOp, Intrinsic, Scalar};

use super::Number;
use super::format::Format;

/// The value of a signed integer.
pub fn signed(bits: u128, scalar: Scalar) -> i128 {
    let spare = 128 - 8 * scalar.size();
    (bits << spare) as i128 >> spare
}

pub fn order(left: u128, right: u128, scalar: Scalar) -> Ordering {
    if scalar.is_signed() { signed(left, scalar).cmp(&signed(right, scalar)) } else { left.cmp(&right) }
}

/// The result of a comparison, or `None` for another operator. Unordered operands have no order.
pub fn compare(op: BinaryOp, order: Option<Ordering>) -> Option<bool> {
    Some(match op {
        BinaryOp::Eq => order.is_some_and(Ordering::is_eq),
        BinaryOp::Ne => order.is_none_or(Ordering::is_ne),
        BinaryOp::Lt => order.is_some_and(Ordering::is_lt),
        BinaryOp::Le => order.is_some_and(Ordering::is_le),
        BinaryOp::Gt => order.is_some_and(Ordering::is_gt),
        BinaryOp::Ge => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

pub fn binary(op: BinaryOp, scalar: Scalar, [left, right]: [Number; 2]) -> Number {
    let (Ok(a), Ok(b)) = (left.certain(), right.certain()) else { return Number::UNKNOWN };
    if let Some(holds) = compare(op, Some(order(a, b, scalar))) {
        return Number::truth(holds);
    }
    let x = signed(a, scalar);
    let y = signed(b, scalar);
    let distance = b as usize & (8 * scalar.size() - 1);
    let bits = match (op, scalar.is_signed()) {
        (BinaryOp::Add, _) => Some(a.wrapping_add(b)),
        (BinaryOp::Sub, _) => Some(a.wrapping_sub(b)),
        (BinaryOp::Mul, _) => Some(a.wrapping_mul(b)),
        (BinaryOp::Div, false) => a.checked_div(b),
        (BinaryOp::Rem, false) => a.checked_rem(b),
        (BinaryOp::Div, true) => x.checked_div(y).map(i128::cast_unsigned),
        (BinaryOp::Rem, true) => x.checked_rem(y).map(i128::cast_unsigned),
        (BinaryOp::BitAnd, _) => Some(a & b),
        (BinaryOp::BitOr, _) => Some(a | b),
        (BinaryOp::BitXor, _) => Some(a ^ b),
        (BinaryOp::Shl, _) => Some(a << distance),
        (BinaryOp::Shr, false) => Some(a >> distance),
        (BinaryOp::Shr, true) => Some((x >> distance).cast_unsigned()),
        _ => None,
    };
    bits.map_or(Number::UNKNOWN, |bits| Number::exact(bits, scalar))
}

pub fn cast(from: Scalar, to: Scalar, number: Number) -> Number {
    let Ok(bits) = number.certain() else { return Number::UNKNOWN };
    let value = signed(bits, from);
    match (Format::of(to), from.is_signed()) {
        (None, true) => Number::exact(value.cast_unsigned(), to),
        (None, false) => Number::exact(bits, to),
        // By way of `f64`, these would round twice.
        (Some(format), true) if to == Scalar::F32 => format.nearest((value as f32).into()),
        (Some(format), false) if to == Scalar::F32 => format.nearest((bits as f32).into()),
        (Some(format), true) => format.nearest(value as f64),
        (Some(format), false) => format.nearest(bits as f64),
    }
}

pub fn intrinsic(intrinsic: Intrinsic, scalar: Scalar, operands: &[Number]) -> Number {
    if operands.iter().any(|operand| operand.error != 0.0) {
        return Number::UNKNOWN;
    }
    let a = operands[0].bits;
    let b = operands[operands.len() - 1].bits;
    let width = 8 * scalar.size() as u32;
    let count = |count: u32| Number::exact(count.into(), Scalar::U32);
    match intrinsic {
        Intrinsic::Not if scalar == Scalar::Bool => Number::truth(a == 0),
        Intrinsic::Not => Number::exact(!a, scalar),
        Intrinsic::Neg => Number::exact(a.wrapping_neg(), scalar),
        Intrinsic::Bitcast => operands[0],
        Intrinsic::Min => Number::exact(if order(a, b, scalar).is_lt() { a } else { b }, scalar),
        Intrinsic::Max => Number::exact(if order(a, b, scalar).is_gt() { a } else { b }, scalar),
        Intrinsic::CountOnes => count(a.count_ones()),
        Intrinsic::LeadingZeros => count(a.leading_zeros() - (128 - width)),
        Intrinsic::TrailingZeros => count(a.trailing_zeros().min(width)),
        _ => Number::UNKNOWN,
    }
}

/// A device's helper for narrow lanes that are packed in a word, such as `ek_packed_add_i16`.
pub fn helper(name: &str, operands: &[Number]) -> Option<Number> {
    let (op, lane) = name.strip_prefix("ek_packed_")?.rsplit_once('_')?;
    let types = [("i8", Scalar::I8), ("u8", Scalar::U8), ("i16", Scalar::I16), ("u16", Scalar::U16)];
    let (_, scalar) = types.into_iter().find(|&(name, _)| name == lane)?;
    let words = [operands.first()?.certain().ok()?, operands.get(1)?.certain().ok()?];
    let width = 8 * scalar.size();
    let mask = scalar.mask();
    let least = if scalar.is_signed() { -1 << (width - 1) } else { 0 };
    let word = (0..32).step_by(width).try_fold(0, |word, shift| {
        let [a, b] = words
            .map(|word| word >> shift & mask)
            .map(|bits| if scalar.is_signed() { signed(bits, scalar) } else { bits as i128 });
        let lane = match op {
            "add" => a + b,
            "sub" => a - b,
            "min" => a.min(b),
            "max" => a.max(b),
            "saturating_add" => (a + b).clamp(least, least + mask as i128),
            "saturating_sub" => (a - b).clamp(least, least + mask as i128),
            _ => return None,
        };
        Some(word | (lane.cast_unsigned() & mask) << shift)
    })?;
    Some(Number::exact(word, Scalar::U32))
}
