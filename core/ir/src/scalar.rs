//! The primitive types, and the functions of them that a device supplies.

use crate::rounding::{bf16_to_f32, f16_to_f32, f32_to_bf16, f32_to_f16, float_to_odd};

/// A primitive type. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    /// One byte that holds 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    /// IEEE 754's binary16.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    F32,
    F64,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    /// Whether this is a float of any width.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether this is a float of 16 bits.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// The value of the float that has these bits, or `None` if this is no float.
    pub fn float_value(self, bits: u128) -> Option<f64> {
        Some(match self {
            Self::F16 => f16_to_f32(bits as u16).into(),
            Self::Bf16 => bf16_to_f32(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
            _ => return None,
        })
    }

    /// The value of the integer that has these bits. That of a `u128` wraps.
    #[inline]
    pub fn integer_value(self, bits: u128) -> i128 {
        let unused = if self.is_signed() { 128 - 8 * self.size() } else { 0 };
        (bits << unused) as i128 >> unused
    }

    /// The bits of `value as self`.
    pub fn bits_of_float(self, value: f64) -> u128 {
        match self {
            Self::F16 => f32_to_f16(float_to_odd(value)).into(),
            Self::Bf16 => f32_to_bf16(float_to_odd(value)).into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
            _ if self.is_signed() => {
                let max = (self.mask() >> 1) as i128;
                (value as i128).clamp(!max, max) as u128 & self.mask()
            }
            _ => (value as u128).min(self.mask()),
        }
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// A one in each of the type's bits.
    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - 8 * self.size())
    }
}

/// A built-in function, with the meaning of the Rust method of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Intrinsic {
    /// Unary minus. Integers wrap.
    Neg,
    /// `!` on an integer or a `bool`.
    Not,
    /// The same bits as another type of equal size: between a float and an unsigned integer.
    Bitcast,
    /// Any number. A NaN loses to a number, and -0 is below +0.
    Min,
    /// As `Min`.
    Max,
    /// Integers, to `u32`.
    CountOnes,
    /// Integers, to `u32`. Zero gives the width.
    LeadingZeros,
    /// As `LeadingZeros`.
    TrailingZeros,
    // The rest take floats and give the same type.
    Abs,
    Copysign,
    MulAdd,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Halves go away from zero.
    Round,
    RoundTiesEven,
    // From here on they are the math functions, which einkorn-core defines.
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Powf,
    Hypot,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Log,
    Rsqrt,
    Erf,
    Erfc,
    Gamma,
    LnGamma,
}

impl Intrinsic {
    /// Whether it is a math function, and not an instruction or two.
    pub fn is_transcendental(self) -> bool {
        self as u8 >= Self::Cbrt as u8
    }
}
