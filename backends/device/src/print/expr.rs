//! Expressions and places.

use einkorn_core::ir::{Expr, ExprKind, Place, Root, Scalar, Step, Type};

use super::function::Body;
use super::literal::literal;
use super::scalar::{operator_of, scalar_of};
use super::types::Space;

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
            ExprKind::Helper(name, arguments) => format!("{name}({})", self.list(arguments)),
            ExprKind::Part { .. } | ExprKind::GroupRank | ExprKind::GroupSize => todo!(),
            ExprKind::Extent(view, axis) => format!("{}.extent[{axis}]", self.place(view)),
        }
    }

    /// An expression that binds at least as tightly as a prefix operator.
    pub(super) fn operand(&mut self, expr: &Expr) -> String {
        let text = self.expr(expr);
        if operator_of(expr).is_some() { format!("({text})") } else { text }
    }

    pub(super) fn list(&mut self, arguments: &[Expr]) -> String {
        arguments.iter().map(|argument| self.expr(argument)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn place(&mut self, place: &Place) -> String {
        let mut text = match place.root {
            Root::Local(local) => self.names[local].clone(),
            Root::Capture(capture) => self.printer.capture(capture),
            Root::Scratch(_) => todo!(),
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
