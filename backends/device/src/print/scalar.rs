//! Operators, casts and functions of primitives. Where C's is not Rust's, a helper of the same name stands in.

use einkorn_ir::{BinaryOp, Expr, ExprKind, Intrinsic, Scalar};

use super::function::Body;
use super::literal::scalar_name;
use crate::Dialect;

/// The type of an operand, which lowering has made a primitive.
pub(super) fn scalar_of(expr: &Expr) -> Scalar {
    expr.ty.scalar().expect("an operand is a primitive")
}

/// C's operator, if it has Rust's meaning for this type.
fn infix(op: BinaryOp, scalar: Scalar) -> Option<&'static str> {
    let wraps = scalar.is_float() || matches!(scalar, Scalar::U32 | Scalar::U64);
    let is_plain = match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => wraps,
        BinaryOp::Rem => !scalar.is_float(),
        BinaryOp::Shl | BinaryOp::Shr => false,
        _ => true,
    };
    (is_plain && scalar.size() < 16 && !scalar.is_half()).then(|| op.symbol())
}

/// The operator that an expression is printed with, if any.
pub(super) fn operator_of(expr: &Expr) -> Option<&'static str> {
    match &expr.kind {
        ExprKind::Binary(op, left, _) => infix(*op, scalar_of(left)),
        _ => None,
    }
}

/// Whether `a first b second c` groups to the left, and so reads well without parentheses.
fn chains(first: &str, second: &str) -> bool {
    let levels: [&[&str]; 7] = [&["+", "-"], &["*", "/"], &["&"], &["|"], &["^"], &["&&"], &["||"]];
    levels.iter().any(|level| level.contains(&first) && level.contains(&second))
}

/// `text as to`, where the text and the result bind as operands do.
pub(super) fn convert(text: String, from: Scalar, to: Scalar) -> String {
    let (from_name, to_name) = (scalar_name(from), scalar_name(to));
    let helper = || format!("ek_{from_name}_to_{to_name}({text})");
    match (from.size() == 16, to.size() == 16) {
        _ if from == to => text,
        _ if from.is_half() => convert(format!("ek_{from_name}_to_f32({text})"), Scalar::F32, to),
        _ if to.is_half() => {
            // An integer that `f32` does not hold is beyond the range of `f16`.
            let rounds_twice =
                from == Scalar::F64 || (to == Scalar::Bf16 && !from.is_float() && from.size() > 2);
            let single = match rounds_twice {
                true => format!("ek_{from_name}_to_odd({text})"),
                false => convert(text, from, Scalar::F32),
            };
            format!("ek_f32_to_{to_name}({single})")
        }
        _ if from.is_float() && !to.is_float() => helper(),
        (true, true) => text,
        (true, false) if to.is_float() => helper(),
        (true, false) => format!("({to_name}){text}.low"),
        (false, true) if from.is_signed() => format!("ek_from_signed({text})"),
        (false, true) => format!("ek_from_unsigned({text})"),
        (false, false) => format!("({to_name}){text}"),
    }
}

impl Body<'_, '_> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> String {
        let scalar = scalar_of(left);
        let guarded = op == BinaryOp::Div
            && self.printer.plan.dialect == Dialect::OpenCl
            && matches!(scalar, Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64)
            && right.bits().is_none();
        if let Some(operator) = infix(op, scalar).filter(|_| !guarded) {
            let chained = operator_of(left).is_some_and(|first| chains(first, operator));
            let left = if chained { self.expr(left) } else { self.operand(left) };
            return format!("{left} {operator} {}", self.operand(right));
        }
        let name = match op {
            BinaryOp::Rem if scalar.is_float() && !scalar.is_half() => self.math("fmod", scalar),
            _ => {
                let op = format!("{op:?}").to_lowercase();
                format!("ek_{}_{}", op.trim_start_matches("bit"), scalar_name(scalar))
            }
        };
        let shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let right = if shift { self.cast(right, Scalar::U32) } else { self.expr(right) };
        format!("{name}({}, {right})", self.expr(left))
    }

    /// `value as to`, binding as an operand does.
    pub(super) fn cast(&mut self, value: &Expr, to: Scalar) -> String {
        let from = scalar_of(value);
        // A device without `f64` can then run `T::from_f64(0.5)`.
        match value.bits().and_then(|bits| from.float_value(bits)) {
            Some(constant) => self.operand(&Expr::literal(to, to.bits_of_float(constant))),
            None => convert(self.operand(value), from, to),
        }
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Expr], result: Scalar) -> String {
        let scalar = scalar_of(&arguments[0]);
        let helper = |name, scalar| format!("ek_{name}_{}", scalar_name(scalar));
        let name = match intrinsic {
            Intrinsic::Neg if scalar.is_float() && !scalar.is_half() => {
                return format!("(-{})", self.operand(&arguments[0]));
            }
            Intrinsic::Not if scalar == Scalar::Bool => return format!("!{}", self.operand(&arguments[0])),
            Intrinsic::Neg => helper("neg", scalar),
            Intrinsic::Not => helper("not", scalar),
            Intrinsic::Bitcast if scalar.is_float() => helper("to_bits", scalar),
            Intrinsic::Bitcast => helper("from_bits", result),
            Intrinsic::Min => helper("min", scalar),
            Intrinsic::Max => helper("max", scalar),
            Intrinsic::CountOnes => helper("count_ones", scalar),
            Intrinsic::LeadingZeros => helper("leading_zeros", scalar),
            Intrinsic::TrailingZeros => helper("trailing_zeros", scalar),
            Intrinsic::Abs if scalar.is_half() => helper("abs", scalar),
            Intrinsic::Copysign if scalar.is_half() => helper("copysign", scalar),
            Intrinsic::MulAdd if scalar.is_half() => helper("mul_add", scalar),
            _ if scalar.is_half() => {
                let widened = arguments.iter().map(|argument| argument.clone().cast(Scalar::F32));
                let single = self.intrinsic(intrinsic, &widened.collect::<Vec<_>>(), Scalar::F32);
                return convert(single, Scalar::F32, scalar);
            }
            Intrinsic::Abs => self.math("fabs", scalar),
            Intrinsic::MulAdd => self.math("fma", scalar),
            Intrinsic::RoundTiesEven => self.math("rint", scalar),
            _ if intrinsic.is_transcendental() && !self.printer.program.native_math => {
                self.printer.math_function(intrinsic, scalar, arguments.len())
            }
            Intrinsic::Log => {
                let ln = self.math("log", scalar);
                return format!("({ln}({}) / {ln}({}))", self.expr(&arguments[0]), self.expr(&arguments[1]));
            }
            Intrinsic::Gamma => self.math("tgamma", scalar),
            Intrinsic::LnGamma => self.math("lgamma", scalar),
            Intrinsic::Ln => self.math("log", scalar),
            Intrinsic::Ln1p => self.math("log1p", scalar),
            Intrinsic::Powf => self.math("pow", scalar),
            // The rest have C's names.
            _ => self.math(&format!("{intrinsic:?}").to_lowercase(), scalar),
        };
        format!("{name}({})", self.list(arguments))
    }

    fn math(&self, name: &str, scalar: Scalar) -> String {
        let overloaded = self.printer.plan.dialect == Dialect::OpenCl;
        if overloaded && ["floor", "ceil", "trunc", "round", "rint"].contains(&name) {
            return format!("ek_{name}_{}", scalar_name(scalar));
        }
        if scalar == Scalar::F32 && !overloaded { format!("{name}f") } else { name.to_owned() }
    }
}
