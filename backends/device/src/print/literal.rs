//! C's names for the primitive types, and their literals.

use einkorn_ir::Scalar;

use crate::Dialect;

pub(super) const SCALARS: [Scalar; 15] = {
    use Scalar::{Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128};
    [Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F16, Bf16, F32, F64]
};

pub(super) fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "ek_bool",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::I128 => "i128",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::U128 => "u128",
        Scalar::F16 => "f16",
        Scalar::Bf16 => "bf16",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

/// An expression with exactly these bits, which needs no further parentheses.
pub(super) fn literal(scalar: Scalar, bits: u128, dialect: Dialect) -> String {
    let Some(value) = scalar.float_value(bits) else { return integer_literal(scalar, bits, dialect) };
    let (suffix, raw) = if scalar == Scalar::F64 { ("", Scalar::U64) } else { ("f", Scalar::U32) };
    if !value.is_finite() || scalar.is_half() {
        let bits = integer_literal(raw, bits, dialect);
        return format!("ek_from_bits_{}({bits} /* {value:?} */)", scalar_name(scalar));
    }
    let magnitude = value.abs();
    // A compiler need not round a decimal correctly, so one is printed only where it is exact.
    let text = if magnitude < 1e6 && (magnitude * 256.0).fract() == 0.0 {
        format!("{magnitude:?}{suffix}")
    } else {
        let exponent = magnitude.to_bits() >> 52;
        let fraction = magnitude.to_bits() & ((1 << 52) - 1);
        let leading = u8::from(exponent != 0);
        let power = exponent.max(1) as i64 - 1023;
        let digits = format!("{fraction:013x}");
        let decimal =
            if suffix.is_empty() { format!("{magnitude:?}") } else { format!("{:?}", magnitude as f32) };
        format!("0x{leading}.{}p{power}{suffix} /* {decimal} */", digits.trim_end_matches('0'))
    };
    if value.is_sign_negative() { format!("(-{text})") } else { text }
}

pub(super) fn integer_literal(scalar: Scalar, bits: u128, dialect: Dialect) -> String {
    let long = if dialect == Dialect::OpenCl { "L" } else { "LL" };
    let suffix = match scalar {
        Scalar::I128 | Scalar::U128 => {
            return format!("ek_words({:#x}U{long}, {:#x}U{long})", bits >> 64, bits as u64);
        }
        Scalar::U64 => format!("U{long}"),
        Scalar::I64 => long.to_owned(),
        Scalar::U32 => "U".to_owned(),
        _ => String::new(),
    };
    let max = scalar.mask() >> u32::from(scalar.is_signed());
    match bits {
        _ if bits <= max => format!("{bits}{suffix}"),
        // The lowest value's magnitude is not of its type.
        _ if bits == max + 1 => format!("(-{max}{suffix} - 1)"),
        _ => format!("(-{}{suffix})", scalar.mask() - bits + 1),
    }
}
