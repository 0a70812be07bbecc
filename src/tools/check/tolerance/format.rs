//! The types of float, and the intervals of their numbers.

use einkorn_core::{bf16, f16};
use einkorn_ir::Scalar;

use super::Number;

/// One type of float.
#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    epsilon: f64,
    pub least_normal: f64,
    pub greatest: f64,
}

impl Format {
    pub fn of(scalar: Scalar) -> Option<Self> {
        let [epsilon, least_normal, greatest] = match scalar {
            Scalar::F16 => [f16::EPSILON, f16::MIN_POSITIVE, f16::MAX].map(f64::from),
            Scalar::Bf16 => [bf16::EPSILON, bf16::MIN_POSITIVE, bf16::MAX].map(f64::from),
            Scalar::F32 => [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from),
            Scalar::F64 => [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
            _ => return None,
        };
        Some(Self { scalar, epsilon, least_normal, greatest })
    }

    pub fn value(self, number: Number) -> f64 {
        self.scalar.float_value(number.bits).unwrap_or(f64::NAN)
    }

    pub fn nearest(self, value: f64) -> Number {
        let bits = match self.scalar {
            Scalar::F16 => f16::from_f64(value).to_bits().into(),
            Scalar::Bf16 => bf16::from_f64(value).to_bits().into(),
            Scalar::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        };
        Number { bits, error: 0.0 }
    }

    /// At least the gap between floats of this size.
    pub fn ulp(self, value: f64) -> f64 {
        value.abs().max(self.least_normal) * self.epsilon
    }

    /// The number with more error. It is unknown if some run could have overflowed on the way.
    pub fn widened(self, number: Number, more: f64) -> Number {
        let error = number.error + more;
        let in_range =
            error < self.ulp(self.greatest) / 2.0 && self.value(number).abs() + error <= self.greatest;
        if error == 0.0 || in_range { Number { error, ..number } } else { Number::UNKNOWN }
    }

    pub fn ends(self, number: Number) -> [f64; 2] {
        let value = self.value(number);
        let error = number.error;
        if error == 0.0 { [value; 2] } else { [(value - error).next_down(), (value + error).next_up()] }
    }

    pub fn may_be_zero(self, number: Number) -> bool {
        let [low, high] = self.ends(number);
        number.error > 0.0 && low <= 0.0 && high >= 0.0
    }
}
