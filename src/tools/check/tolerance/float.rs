//! Floats, and how their errors spread.
//!
//! An operation on exact operands is exact. On others, it is tried at the ends of their intervals,
//! and its result may also round the other way.

use std::cell::Cell;

use einkorn_core::{Real, math};
use einkorn_ir::{BinaryOp, Intrinsic, Program, Scalar};

use super::format::Format;
use super::{Number, integer};

/// The error in units of the last place that a vendor's math function may have. These are OpenCL's, the loosest.
fn native_allowance(intrinsic: Intrinsic) -> f64 {
    use Intrinsic::{Erf, Erfc, Gamma, Log, Powf};
    if matches!(intrinsic, Powf | Log | Erf | Erfc | Gamma) { 16.0 } else { 6.0 }
}

/// That of einkorn's own.
const ALLOWANCE: f64 = 2.0;

/// The freedoms that a device has with floats.
pub struct Arithmetic {
    /// The error of a product, in its last place, where it may be fused with a sum.
    pub product_slack: f64,
    exact_f32: bool,
    native_math: bool,
    /// Set by each product.
    pub multiplied: Cell<bool>,
}

/// What an operation does beyond its function.
#[derive(Clone, Copy)]
enum Rounding {
    /// Its result is always a float of the type.
    None,
    /// It rounds, and may be off by this many more units of the last place.
    Within(f64),
}

impl Arithmetic {
    pub fn new(program: &Program, exact_f32: bool) -> Self {
        let product_slack = if program.fuse { 1.0 } else { 0.0 };
        Self { product_slack, exact_f32, native_math: program.native_math, multiplied: Cell::new(false) }
    }

    /// The number as a device may see it that flushes subnormal numbers to zero.
    fn flushed(&self, format: Format, number: Number) -> Number {
        let flushes =
            !self.exact_f32 && format.scalar != Scalar::F64 && (format.value(number) as f32).is_subnormal();
        if flushes { format.widened(number, f32::MIN_POSITIVE.into()) } else { number }
    }

    fn quotient(&self, format: Format) -> Rounding {
        Rounding::Within(if self.exact_f32 || format.scalar == Scalar::F64 { 0.0 } else { 4.0 })
    }

    /// Applies a function that is furthest from its central value at a corner of its operands' box.
    fn apply(
        &self,
        [from, to]: [Format; 2],
        operands: &[Number],
        rounding: Rounding,
        function: impl Fn([f64; 3]) -> f64,
    ) -> Number {
        let operands: [_; 3] =
            std::array::from_fn(|k| self.flushed(from, operands[k.min(operands.len() - 1)]));
        if operands.iter().any(|operand| operand.error == f64::INFINITY) {
            return Number::UNKNOWN;
        }
        let centre = function(operands.map(|operand| from.value(operand)));
        let mut error = 0.0_f64;
        let inexact = operands.iter().any(|operand| operand.error > 0.0);
        let ends = operands.map(|operand| from.ends(operand));
        for corner in 0..if inexact { 8 } else { 0 } {
            let value = function(std::array::from_fn(|k| ends[k][corner >> k & 1]));
            if value.to_bits() != centre.to_bits() {
                // Zeros of two signs differ too.
                let distance = (value - centre).abs();
                error = if distance.is_nan() { f64::INFINITY } else { error.max(distance).max(to.ulp(0.0)) };
            }
        }
        match rounding {
            Rounding::Within(slack) if inexact || slack > 0.0 => {
                error += (slack + 1.0) * to.ulp(centre.abs() + error)
            }
            _ => {}
        }
        self.flushed(to, to.widened(to.nearest(centre), error))
    }

    pub fn binary(&self, op: BinaryOp, scalar: Scalar, operands: [Number; 2]) -> Number {
        let Some(format) = Format::of(scalar) else { return Number::UNKNOWN };
        let [left, right] = operands.map(|operand| self.flushed(format, operand));
        let a = format.value(left);
        let b = format.value(right);
        let error = left.error + right.error;
        if let Some(holds) = integer::compare(op, a.partial_cmp(&b)) {
            let too_close = error == f64::INFINITY || (error > 0.0 && (a - b).abs() <= error.next_up());
            return if too_close { Number::UNKNOWN } else { Number::truth(holds) };
        }
        let apply =
            |rounding, function: fn([f64; 3]) -> f64| self.apply([format; 2], &operands, rounding, function);
        match op {
            BinaryOp::Add => apply(Rounding::Within(0.0), |[a, b, _]| a + b),
            BinaryOp::Sub => apply(Rounding::Within(0.0), |[a, b, _]| a - b),
            BinaryOp::Mul => {
                self.multiplied.set(true);
                apply(Rounding::Within(self.product_slack), |[a, b, _]| a * b)
            }
            BinaryOp::Div if !format.may_be_zero(right) => apply(self.quotient(format), |[a, b, _]| a / b),
            BinaryOp::Rem if error == 0.0 => apply(Rounding::None, |[a, b, _]| a % b),
            _ => Number::UNKNOWN,
        }
    }

    pub fn cast(&self, from: Scalar, to: Scalar, number: Number) -> Number {
        let Some(from) = Format::of(from).filter(|_| number.error < f64::INFINITY) else {
            return Number::UNKNOWN;
        };
        if let Some(to) = Format::of(to) {
            return self.apply([from, to], &[number], Rounding::Within(0.0), |[a, ..]| a);
        }
        let greatest = to.mask() >> u32::from(to.is_signed());
        let saturated = |value: f64| match to.is_signed() {
            true => (value as i128).clamp(!(greatest as i128), greatest as i128).cast_unsigned(),
            false => (value as u128).min(greatest),
        };
        let [low, high] = from.ends(number).map(saturated);
        if low == high { Number::exact(low, to) } else { Number::UNKNOWN }
    }

    /// Whether a math function of these operands has the same bits on the device.
    fn is_repeatable(&self, scalar: Scalar, operands: &[Number]) -> bool {
        !self.native_math
            && (self.exact_f32 || scalar == Scalar::F64)
            && operands.iter().all(|operand| operand.error == 0.0)
    }

    pub fn intrinsic(&self, intrinsic: Intrinsic, scalar: Scalar, operands: &[Number]) -> Number {
        use Intrinsic::*;
        let Some(format) = Format::of(scalar) else { return Number::UNKNOWN };
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let [low, high] = format.ends(first);
        let function: fn([f64; 3]) -> f64 = match intrinsic {
            // The sign and the payload of a NaN are not promised.
            Bitcast | Copysign if format.value(last).is_nan() => return Number::UNKNOWN,
            Bitcast => return if first.error == 0.0 { first } else { Number::UNKNOWN },
            // The same steps give the same bits.
            _ if intrinsic.is_transcendental() && self.is_repeatable(scalar, operands) => {
                let values = [first, last].map(|operand| format.value(operand));
                let result = evaluate(intrinsic, scalar, &values[..operands.len()]);
                return Number { bits: scalar.bits_of_float(result), error: 0.0 };
            }
            LnGamma if self.native_math => return Number::UNKNOWN,
            Gamma | LnGamma | Log if low <= 0.0 || last.error > 0.0 && intrinsic == Log => {
                return Number::UNKNOWN;
            }
            Powf if format.may_be_zero(first) => return Number::UNKNOWN,
            Atan2 if format.may_be_zero(first) && format.may_be_zero(last) => return Number::UNKNOWN,
            Tan if first.error >= 1.0 || low.tan() > high.tan() => return Number::UNKNOWN,
            // Their slope is at most 1, and their extremes need not be at the ends.
            Sin | Cos if first.error > 0.0 => {
                return format.widened(
                    self.intrinsic(intrinsic, scalar, &[Number { error: 0.0, ..first }]),
                    first.error,
                );
            }
            Neg => |[a, ..]| -a,
            Min => |[a, b, _]| if a.is_nan() || b < a || (b == a && b.is_sign_negative()) { b } else { a },
            Max => |[a, b, _]| if a.is_nan() || b > a || (b == a && b.is_sign_positive()) { b } else { a },
            Abs => |[a, ..]| a.abs(),
            Copysign => |[a, b, _]| a.copysign(b),
            MulAdd if scalar == Scalar::F32 && operands.iter().all(|operand| operand.error == 0.0) => {
                |[a, b, c]| (a as f32).mul_add(b as f32, c as f32).into()
            }
            MulAdd => |[a, b, c]| a.mul_add(b, c),
            Sqrt => |[a, ..]| a.sqrt(),
            Floor => |[a, ..]| a.floor(),
            Ceil => |[a, ..]| a.ceil(),
            Trunc => |[a, ..]| a.trunc(),
            Round => |[a, ..]| a.round(),
            RoundTiesEven => |[a, ..]| a.round_ties_even(),
            Not | CountOnes | LeadingZeros | TrailingZeros => return Number::UNKNOWN,
            _ => {
                let inexact = self.native_math || !self.exact_f32;
                let slack = ALLOWANCE + if inexact { native_allowance(intrinsic) } else { ALLOWANCE };
                let function = |values: [f64; 3]| evaluate(intrinsic, Scalar::F64, &values[..operands.len()]);
                return self.apply([format; 2], operands, Rounding::Within(slack), function);
            }
        };
        self.multiplied.set(self.multiplied.get() || intrinsic == MulAdd);
        let rounding = match intrinsic {
            MulAdd => Rounding::Within(self.product_slack),
            Sqrt => self.quotient(format),
            _ => Rounding::None,
        };
        self.apply([format; 2], operands, rounding, function)
    }
}

/// A math function as a kernel computes it for this type.
fn evaluate(intrinsic: Intrinsic, scalar: Scalar, values: &[f64]) -> f64 {
    fn within<T: Real>(intrinsic: Intrinsic, values: &[f64]) -> f64 {
        let numbers: Vec<_> = values.iter().map(|&value| math::scalar::number(T::from_f64(value))).collect();
        math::apply(intrinsic, &numbers).1.cast()
    }
    if scalar == Scalar::F64 { within::<f64>(intrinsic, values) } else { within::<f32>(intrinsic, values) }
}
