//! The math functions as vector code.

use std::cell::RefCell;

use einkorn_core::math::{self, Machine, Number};
use einkorn_ir::Intrinsic;

use super::Builder;
use super::code::{Enclosure, Fact, Known};
use super::value::{Value, Vector};
use crate::helpers;
use crate::lir::opcode::{self, predicate};
use crate::lir::{Instruction, Op, Reg};

/// Writes the code of one call. Each of its values is the number of a vector.
struct Writer<'b, 'a> {
    builder: RefCell<&'b mut Builder<'a>>,
    vectors: RefCell<Vec<Vector>>,
    wide: bool,
    /// Whether the vectors that vary are [concatenated](Builder::concatenate).
    in_zmm: bool,
}

impl<'a> Writer<'_, 'a> {
    fn keep(&self, vector: Vector) -> usize {
        self.vectors.borrow_mut().push(vector);
        self.vectors.borrow().len() - 1
    }

    fn import(&self, vector: Vector) -> usize {
        self.keep(if self.in_zmm { self.builder.borrow_mut().concatenate(vector) } else { vector })
    }

    fn export(&self, value: usize) -> Vector {
        self.builder.borrow_mut().split(self.get(value))
    }

    fn get(&self, value: usize) -> Vector {
        self.vectors.borrow()[value].clone()
    }

    fn write<const N: usize>(
        &self,
        operands: [usize; N],
        code: impl FnOnce(&mut Builder<'a>, [&Vector; N]) -> Vector,
    ) -> usize {
        let vector =
            code(&mut self.builder.borrow_mut(), operands.map(|operand| self.get(operand)).each_ref());
        self.keep(vector)
    }
}

macro_rules! instructions {
    ($own:ident: $($name:ident($($operand:ident),*) = $opcode:expr;)*) => {$(
        fn $name($own, $($operand: usize),*) -> usize {
            $own.write([$($operand),*], |builder, operands| builder.apply($opcode, operands))
        }
    )*};
}

macro_rules! methods {
    ($($name:ident($($operand:ident),*) = $method:ident($($first:expr)?);)*) => {$(
        fn $name(self, $($operand: usize),*) -> usize {
            methods!(@call self $method [$($first)?] $($operand)*)
        }
    )*};
    (@call $own:ident $method:ident [$($first:expr)?] $($operand:ident)*) => {
        $own.write([$($operand),*], |builder, [$($operand),*]| builder.$method($($first,)? $($operand),*))
    };
}

impl Machine for &Writer<'_, '_> {
    type Float = usize;
    type Word = usize;
    type Mask = usize;

    fn is_double(self) -> bool {
        self.wide
    }

    instructions! { self:
        add(a, b) = opcode::ADD.of(self.wide);
        sub(a, b) = opcode::SUB.of(self.wide);
        mul(a, b) = opcode::MUL.of(self.wide);
        div(a, b) = opcode::DIV.of(self.wide);
        sqrt(a) = opcode::SQRT.of(self.wide);
        either(a, b) = opcode::OR;
        word_add(a, b) = opcode::INTEGER_ADD.of(self.wide);
        word_sub(a, b) = opcode::INTEGER_SUB.of(self.wide);
        and(a, b) = opcode::AND;
        xor(a, b) = opcode::XOR;
    }

    methods! {
        neg(a) = negate();
        abs(a) = magnitude();
        less(a, b) = compare(predicate::LESS);
        equal(a, b) = compare(predicate::EQUAL);
        both(a, b) = intersect();
        not(a) = complement();
        select(mask, set, clear) = blend();
    }

    fn float(self, value: f64) -> usize {
        self.write([], |builder, []| builder.splat_float(self.wide, value))
    }

    fn word(self, value: u64) -> usize {
        self.write([], |builder, []| builder.splat(self.wide, value.cast_signed()))
    }

    fn mul_add(self, a: usize, b: usize, c: usize) -> usize {
        self.write([a, b, c], |builder, operands| builder.mul_add(operands))
    }

    fn to_bits(self, a: usize) -> usize {
        a
    }

    fn from_bits(self, a: usize) -> usize {
        a
    }

    fn shl(self, a: usize, distance: u32) -> usize {
        self.write([a], |builder, a| builder.apply_with(opcode::SHIFT_LEFT.of(self.wide), distance as u8, a))
    }

    fn shr(self, a: usize, distance: u32) -> usize {
        self.write([a], |builder, a| builder.apply_with(opcode::SHIFT_RIGHT.of(self.wide), distance as u8, a))
    }

    fn top_bit(self, a: usize) -> usize {
        self.write([self.word(0), a], |builder, operands| {
            builder.apply(opcode::INTEGER_GREATER.of(self.wide), operands)
        })
    }

    fn replace<const N: usize>(
        self,
        mask: usize,
        values: [usize; N],
        others: impl FnOnce() -> [usize; N],
    ) -> [usize; N] {
        let chosen = |others: [usize; N]| std::array::from_fn(|k| self.select(mask, others[k], values[k]));
        let when = self.get(mask);
        let vectors = values.map(|value| self.get(value));
        // Without a branch, all that follows from an invariant operand can leave the loop.
        if self
            .builder
            .borrow()
            .is_invariant(when.parts.iter().chain(vectors.iter().flat_map(|own| &own.parts)).copied())
        {
            return chosen(others());
        }
        let (label, results) = {
            let mut builder = self.builder.borrow_mut();
            let ((test, operands), results) = builder.begin_replacement(&when, &vectors, self.in_zmm);
            let label = builder.code.label();
            builder
                .code
                .push(Instruction::new(Op::Branch { test: test.negated(), label, selects: true }, &operands));
            builder.code.open(Enclosure::Branch, -3);
            (label, results)
        };
        let chosen: [usize; N] = chosen(others());
        let mut builder = self.builder.borrow_mut();
        results.iter().zip(chosen).for_each(|(result, chosen)| builder.copy(result, &self.get(chosen)));
        builder.code.close();
        builder.code.push(Instruction::new(Op::Label(label), &[]));
        results.map(|result| self.keep(result))
    }

    fn large_angle(self, a: usize) -> [usize; 3] {
        let angle = self.export(a);
        let parts =
            self.builder.borrow_mut().call(helpers::large_angle(self.wide), &[&angle], [self.wide; 3]);
        parts.map(|part| self.import(part))
    }
}

impl<'a> Builder<'a> {
    fn is_invariant(&self, regs: impl IntoIterator<Item = Reg>) -> bool {
        self.code.outermost(self.code.depth_of(regs)) < self.code.depth()
    }

    /// Writes a formula of floats of one type, outside the loops that they do not depend on.
    fn formula<const N: usize>(
        &mut self,
        arguments: &[Value],
        formula: impl for<'w, 'b> FnOnce(&[Number<&'w Writer<'b, 'a>>]) -> [Number<&'w Writer<'b, 'a>>; N],
    ) -> [Value; N] {
        let ty = arguments[0].ty;
        let vectors = arguments.iter().map(|argument| self.vector(argument)).collect::<Vec<_>>();
        let depth =
            self.code.outermost(self.code.depth_of(vectors.iter().flat_map(|vector| vector.parts.clone())));
        let inner = self.code.scopes.split_off(depth + 1);
        let mask = self.state.mask.clone();
        if !inner.is_empty() {
            self.state.mask = Value::truth(true);
        }
        let wide = vectors[0].wide;
        let in_zmm = self.fills_zmm(vectors[0].wide);
        let writer = Writer { wide, in_zmm, builder: RefCell::new(self), vectors: RefCell::default() };
        let numbers: Vec<_> =
            vectors.into_iter().map(|vector| Number(&writer, writer.import(vector))).collect();
        let results = formula(&numbers).map(|result| writer.export(result.1));
        self.code.scopes.extend(inner);
        self.state.mask = mask;
        results.map(|result| self.value(ty, result))
    }

    pub fn math(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        if !matches!(intrinsic, Intrinsic::Sin | Intrinsic::Cos) {
            let [result] = self.formula(arguments, |numbers| [math::apply(intrinsic, numbers)]);
            return result;
        }
        // Where only one is used, the few instructions that the other adds are dead.
        let fact = Fact::SinCos([arguments[0].clone(), self.state.mask.clone()]);
        let both = match self.code.recall(&fact) {
            Some(Known::Values(both)) => both.clone(),
            _ => self.formula(arguments, |numbers| math::sin_cos(numbers[0])),
        };
        self.code.learn(self.code.depth(), fact, Known::Values(both.clone()));
        both[usize::from(intrinsic == Intrinsic::Cos)].clone()
    }
}
