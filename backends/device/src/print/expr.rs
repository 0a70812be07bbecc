//! Expressions and places. Where C's operator is not Rust's, a helper of the same name stands in.

use einkorn_core::ir::{BinaryOp, Expr, ExprKind, Intrinsic, Place, Root, Scalar, Step, Type};

use super::function::Body;
use super::types::{Space, literal, scalar_name};
use crate::Dialect;

/// The type of an operand, which lowering has made a primitive.
pub(super) fn scalar_of(expr: &Expr) -> Scalar {
    expr.ty.scalar().expect("an operand is a primitive")
}

/// C's operator, if it has Rust's meaning for this type.
fn infix(op: BinaryOp, scalar: Scalar) -> Option<&'static str> {
    let wraps = scalar.is_float() || matches!(scalar, Scalar::U32 | Scalar::U64);
    Some(match op {
        _ if scalar.size() == 16 => return None,
        BinaryOp::Add if wraps => "+",
        BinaryOp::Sub if wraps => "-",
        BinaryOp::Mul if wraps => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem if !scalar.is_float() => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::Eq => "==",
        BinaryOp::Ne => "!=",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
        _ => return None,
    })
}

/// The operator that an expression is printed with, if any.
fn operator_of(expr: &Expr) -> Option<&'static str> {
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

impl Body<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        self.printer.needs.f64 |= expr.ty == Type::Scalar(Scalar::F64);
        match &expr.kind {
            ExprKind::Literal(bits) => literal(scalar_of(expr), *bits, self.printer.plan.dialect),
            ExprKind::Borrow(place) if matches!(expr.ty, Type::Ref(_)) => {
                let (space, text) = (self.space_of_place(place), self.place(place));
                match place.root {
                    Root::Local(_) => format!("&{text}"),
                    // Rust has already kept writes away from what C declares `const`.
                    _ => format!("({})&{text}", self.printer.type_in(&expr.ty, space)),
                }
            }
            ExprKind::Read(place) | ExprKind::Borrow(place) => self.place(place),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Cast(value) => self.cast(value, scalar_of(expr)),
            ExprKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, arguments, scalar_of(expr))
            }
            ExprKind::Extent(view, axis) => format!("{}.extent[{axis}]", self.place(view)),
        }
    }

    /// An expression that binds at least as tightly as a prefix operator.
    pub(super) fn operand(&mut self, expr: &Expr) -> String {
        let text = self.expr(expr);
        if operator_of(expr).is_some() { format!("({text})") } else { text }
    }

    fn list(&mut self, arguments: &[Expr]) -> String {
        arguments.iter().map(|argument| self.expr(argument)).collect::<Vec<_>>().join(", ")
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> String {
        let scalar = scalar_of(left);
        if let Some(operator) = infix(op, scalar) {
            let chained = operator_of(left).is_some_and(|first| chains(first, operator));
            let left = if chained { self.expr(left) } else { self.operand(left) };
            return format!("{left} {operator} {}", self.operand(right));
        }
        let name = match op {
            BinaryOp::Rem if scalar.is_float() => self.math("fmod", scalar),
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
        let (from, text) = (scalar_of(value), self.operand(value));
        let (from_name, to_name) = (scalar_name(from), scalar_name(to));
        match (from.size() == 16, to.size() == 16) {
            _ if from == to => text,
            _ if from.is_float() && !to.is_float() => format!("ek_{from_name}_to_{to_name}({text})"),
            (true, true) => text,
            (true, false) if to.is_float() => format!("ek_{from_name}_to_{to_name}({text})"),
            (true, false) => format!("({to_name}){text}.low"),
            (false, true) if from.is_signed() => format!("ek_from_signed({text})"),
            (false, true) => format!("ek_from_unsigned({text})"),
            (false, false) => format!("({to_name}){text}"),
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Expr], result: Scalar) -> String {
        let scalar = scalar_of(&arguments[0]);
        let helper = |name, scalar| format!("ek_{name}_{}", scalar_name(scalar));
        let name = match intrinsic {
            Intrinsic::Neg if scalar.is_float() => return format!("(-{})", self.operand(&arguments[0])),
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
            Intrinsic::Abs => self.math("fabs", scalar),
            Intrinsic::MulAdd => self.math("fma", scalar),
            Intrinsic::RoundTiesEven => self.math("rint", scalar),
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
        if scalar == Scalar::F32 && !overloaded { format!("{name}f") } else { name.to_owned() }
    }

    pub(super) fn place(&mut self, place: &Place) -> String {
        let mut text = match place.root {
            Root::Local(local) => self.names[local].clone(),
            Root::Capture(capture) => self.printer.capture(capture),
            Root::Constant(constant) => self.printer.constant(constant),
        };
        for step in &place.path {
            text = match step {
                Step::Field(field) => format!("{text}.field{field}"),
                Step::Index(index) => format!("{text}.at[{}]", self.expr(index)),
                Step::Deref => format!("(*{text})"),
                Step::Element(index) if index.is_empty() => format!("{text}.data[0]"),
                Step::Element(index) => {
                    let terms = index.iter().enumerate();
                    let terms =
                        terms.map(|(axis, at)| format!("{} * {text}.stride[{axis}]", self.operand(at)));
                    format!("{text}.data[{}]", terms.collect::<Vec<_>>().join(" + "))
                }
            };
        }
        text
    }

    /// Where a reference points.
    pub(super) fn space_of(&self, expr: &Expr) -> Space {
        match (&expr.ty, &expr.kind) {
            (Type::Ref(_), ExprKind::Borrow(place)) => self.space_of_place(place),
            (Type::Ref(_), ExprKind::Read(Place { root: Root::Local(local), .. })) => self.spaces[*local],
            _ => Space::Private,
        }
    }

    fn space_of_place(&self, place: &Place) -> Space {
        match (place.root, place.path.first()) {
            (_, Some(Step::Element(_))) => Space::Global,
            (Root::Local(local), Some(Step::Deref)) => self.spaces[local],
            (Root::Capture(_), _) if self.printer.plan.captures.spilled => Space::Global,
            (Root::Constant(_), _) => Space::Constant,
            _ => Space::Private,
        }
    }
}
