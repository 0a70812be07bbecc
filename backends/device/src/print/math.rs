//! The math functions as C, one operation to a line.

use std::cell::{Cell, RefCell};
use std::fmt::Write;

use einkorn_core::math::{self, Machine, Number, Tables};
use einkorn_ir::{Intrinsic, Scalar};

use super::Printer;
use super::literal::{literal, scalar_name};
use crate::Dialect;

/// One function while it is written.
struct Definition {
    scalar: Scalar,
    dialect: Dialect,
    /// What must come before it.
    tables: RefCell<String>,
    lines: RefCell<String>,
    depth: Cell<usize>,
    variables: Cell<usize>,
    reduces_large_angle: Cell<bool>,
}

/// A literal with these bits, or the variable of this number.
#[derive(Clone, Copy)]
enum Operand {
    Literal(Scalar, u128),
    Variable(usize),
}

impl Definition {
    fn new(scalar: Scalar, dialect: Dialect, parameters: usize) -> Self {
        let (tables, lines, reduces_large_angle) = Default::default();
        Self {
            scalar,
            dialect,
            tables,
            lines,
            depth: 1.into(),
            variables: parameters.into(),
            reduces_large_angle,
        }
    }

    fn word_type(&self) -> Scalar {
        if self.scalar == Scalar::F64 { Scalar::U64 } else { Scalar::U32 }
    }

    fn text(&self, operand: Operand) -> String {
        match operand {
            Operand::Literal(scalar, bits) => literal(scalar, bits, self.dialect),
            Operand::Variable(number) => format!("v{number}"),
        }
    }

    fn line(&self, line: &str) {
        let _ = writeln!(self.lines.borrow_mut(), "{}{line}", "    ".repeat(self.depth.get()));
    }

    fn declare(&self, ty: &str, value: &str) -> Operand {
        let variable = Operand::Variable(self.variables.replace(self.variables.get() + 1));
        self.line(&format!("{ty} {} = {value};", self.text(variable)));
        variable
    }

    /// A new variable. In the form, `$0` and so on are the operands, `$T` the float, and `$f` its functions' suffix.
    fn compute(&self, ty: Scalar, form: &str, operands: &[Operand]) -> Operand {
        let suffix = if self.scalar == Scalar::F32 && self.dialect != Dialect::OpenCl { "f" } else { "" };
        let mut value = form.replace("$T", scalar_name(self.scalar)).replace("$f", suffix);
        for (position, &operand) in operands.iter().enumerate() {
            value = value.replace(&format!("${position}"), &self.text(operand));
        }
        self.declare(scalar_name(ty), &value)
    }

    fn finish(self, head: &str, result: &str) -> String {
        self.line(&format!("return {result};"));
        format!("{}{head} {{\n{}}}\n\n", self.tables.take(), self.lines.take())
    }
}

macro_rules! operations {
    ($own:ident, $ty:expr => $($name:ident($($operand:ident),*) = $form:literal;)*) => {$(
        fn $name($own, $($operand: Operand),*) -> Operand {
            $own.compute($ty, $form, &[$($operand),*])
        }
    )*};
}

impl Machine for &Definition {
    type Float = Operand;
    type Word = Operand;
    type Mask = Operand;

    fn is_double(self) -> bool {
        self.scalar == Scalar::F64
    }

    fn float(self, value: f64) -> Operand {
        Operand::Literal(self.scalar, self.scalar.bits_of_float(value))
    }

    fn word(self, value: u64) -> Operand {
        Operand::Literal(self.word_type(), u128::from(value) & self.word_type().mask())
    }

    operations! { self, self.scalar =>
        add(a, b) = "$0 + $1"; sub(a, b) = "$0 - $1"; mul(a, b) = "$0 * $1"; div(a, b) = "$0 / $1";
        mul_add(a, b, c) = "fma$f($0, $1, $2)"; neg(a) = "-$0"; abs(a) = "fabs$f($0)"; sqrt(a) = "sqrt$f($0)";
        select(mask, set, clear) = "$0 ? $1 : $2"; from_bits(a) = "ek_from_bits_$T($0)";
    }

    operations! { self, Scalar::Bool =>
        less(a, b) = "$0 < $1"; equal(a, b) = "$0 == $1";
        both(a, b) = "$0 && $1"; either(a, b) = "$0 || $1"; not(a) = "!$0";
        top_bit(a) = "$0 >> (8 * sizeof($T) - 1) != 0";
    }

    operations! { self, self.word_type() =>
        to_bits(a) = "ek_to_bits_$T($0)";
        word_add(a, b) = "$0 + $1"; word_sub(a, b) = "$0 - $1"; and(a, b) = "$0 & $1"; xor(a, b) = "$0 ^ $1";
    }

    fn shl(self, a: Operand, distance: u32) -> Operand {
        self.compute(self.word_type(), &format!("$0 << {distance}"), &[a])
    }

    fn shr(self, a: Operand, distance: u32) -> Operand {
        self.compute(self.word_type(), &format!("$0 >> {distance}"), &[a])
    }

    fn replace<const N: usize>(
        self,
        mask: Operand,
        values: [Operand; N],
        others: impl FnOnce() -> [Operand; N],
    ) -> [Operand; N] {
        let results = values.map(|value| self.compute(self.scalar, "$0", &[value]));
        self.line(&format!("if ({}) {{", self.text(mask)));
        self.depth.set(self.depth.get() + 1);
        for (result, other) in results.into_iter().zip(others()) {
            self.line(&format!("{} = {};", self.text(result), self.text(other)));
        }
        self.depth.set(self.depth.get() - 1);
        self.line("}");
        results
    }

    fn large_angle(self, a: Operand) -> [Operand; 3] {
        self.reduces_large_angle.set(true);
        let name = scalar_name(self.scalar);
        let angle =
            self.declare(&format!("ek_angle_{name}"), &format!("ek_large_angle_{name}({})", self.text(a)));
        [0, 1, 2].map(|part| self.compute(self.scalar, &format!("$0.parts[{part}]"), &[angle]))
    }
}

impl Tables for &Definition {
    fn lookup(self, table: &'static [f64], index: Operand) -> Operand {
        let name = scalar_name(self.scalar);
        let entries: Vec<_> = table.iter().map(|&entry| self.text(self.float(entry))).collect();
        *self.tables.borrow_mut() =
            format!("EK_CONSTANT_VARIABLE {name} ek_two_over_pi_{name}[] = {{{}}};\n\n", entries.join(", "));
        self.compute(self.scalar, "ek_two_over_pi_$T[$0]", &[index])
    }
}

fn large_angle(scalar: Scalar, dialect: Dialect) -> String {
    let definition = Definition::new(scalar, dialect, 1);
    let name = scalar_name(scalar);
    let parts = math::reduce_large_angle(Number(&definition, Operand::Variable(0)));
    let parts = parts.map(|part| definition.text(part.1)).join(", ");
    definition.line(&format!("ek_angle_{name} angle = {{{{{parts}}}}};"));
    let function =
        definition.finish(&format!("EK_OUTLINED ek_angle_{name} ek_large_angle_{name}({name} v0)"), "angle");
    format!("typedef struct {{\n    {name} parts[3];\n}} ek_angle_{name};\n\n{function}")
}

impl Printer<'_> {
    /// Defines a math function of `f32` or `f64` on first use, and returns its name.
    pub(super) fn math_function(&mut self, intrinsic: Intrinsic, scalar: Scalar, arity: usize) -> String {
        let ty = scalar_name(scalar);
        let name = format!("ek_{}_{ty}", format!("{intrinsic:?}").to_lowercase());
        if !self.math_names.insert(name.clone()) {
            return name;
        }
        let definition = Definition::new(scalar, self.plan.dialect, arity);
        let arguments: Vec<_> = (0..arity).map(|k| Number(&definition, Operand::Variable(k))).collect();
        let result = definition.text(math::apply(intrinsic, &arguments).1);
        if definition.reduces_large_angle.get() && self.math_names.insert(format!("ek_angle_{ty}")) {
            self.math += &large_angle(scalar, self.plan.dialect);
        }
        let parameters: Vec<_> = (0..arity).map(|k| format!("{ty} v{k}")).collect();
        self.math += &definition.finish(&format!("EK_FN {ty} {name}({})", parameters.join(", ")), &result);
        name
    }
}
