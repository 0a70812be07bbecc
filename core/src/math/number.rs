//! A machine's values with operators, so that formulas read as formulas.

use std::ops;

use super::Machine;

/// A float.
#[derive(Clone, Copy)]
pub struct Number<M: Machine>(pub M, pub M::Float);

/// A float's bits.
#[derive(Clone, Copy)]
pub struct Word<M: Machine>(pub M, pub M::Word);

#[derive(Clone, Copy)]
pub struct Mask<M: Machine>(M, M::Mask);

/// The coefficients of a polynomial, for each precision.
pub struct Series {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

/// A number, or a literal that stands for one.
pub trait Operand<M: Machine>: Copy {
    fn on(self, machine: M) -> M::Float;
}

impl<M: Machine> Operand<M> for Number<M> {
    #[inline(always)]
    fn on(self, _: M) -> M::Float {
        self.1
    }
}

impl<M: Machine> Operand<M> for f64 {
    #[inline(always)]
    fn on(self, machine: M) -> M::Float {
        machine.float(self)
    }
}

#[inline(always)]
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl<M: Machine, O: Operand<M>> ops::$name<O> for Number<M> {
            type Output = Self;

            inlined! {
                fn $method(self, other: O) -> Self {
                    Self(self.0, self.0.$method(self.1, other.on(self.0)))
                }
            }
        }

        impl<M: Machine> ops::$name<Number<M>> for f64 {
            type Output = Number<M>;

            inlined! {
                fn $method(self, other: Number<M>) -> Number<M> {
                    other.constant(self).$method(other)
                }
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

macro_rules! operators {
    ($($ty:ident: $name:ident$(<$other:ty>)? $method:ident($own:ident $(, $operand:ident)?) = $value:expr;)*) => {$(
        impl<M: Machine> ops::$name$(<$other>)? for $ty<M> {
            type Output = Self;

            inlined! {
                fn $method($own $(, $operand: $other)?) -> Self {
                    Self($own.0, $value)
                }
            }
        }
    )*};
}

operators! {
    Number: Neg neg(self) = self.0.neg(self.1);
    Word: Add<Self> add(self, other) = self.0.word_add(self.1, other.1);
    Word: Sub<Self> sub(self, other) = self.0.word_sub(self.1, other.1);
    Word: BitAnd<Self> bitand(self, other) = self.0.and(self.1, other.1);
    Word: BitXor<Self> bitxor(self, other) = self.0.xor(self.1, other.1);
    Word: Shl<u32> shl(self, distance) = self.0.shl(self.1, distance);
    Word: Shr<u32> shr(self, distance) = self.0.shr(self.1, distance);
    Mask: BitAnd<Self> bitand(self, other) = self.0.both(self.1, other.1);
    Mask: BitOr<Self> bitor(self, other) = self.0.either(self.1, other.1);
    Mask: Not not(self) = self.0.not(self.1);
}

impl<M: Machine> Number<M> {
    inlined! {
        /// The one that suits this number's precision.
        pub(super) fn pick<T>(self, single: T, double: T) -> T {
            if self.0.is_double() { double } else { single }
        }

        /// The stored bits of the significand.
        pub(super) fn fraction_bits(self) -> u32 {
            self.pick(23, 52)
        }

        pub(super) fn bias(self) -> f64 {
            self.pick(127.0, 1023.0)
        }

        /// Adding this rounds a small number to an integer, which is then in the sum's low bits.
        pub(super) fn rounder(self) -> f64 {
            1.5 * power_of_two(self.fraction_bits() as i32)
        }

        /// Below this, the square is lost beside 1.
        pub(super) fn tiny(self) -> f64 {
            power_of_two(self.pick(-13, -28))
        }

        pub(super) fn constant(self, value: f64) -> Self {
            Self(self.0, self.0.float(value))
        }

        pub(super) fn word(self, value: u64) -> Word<M> {
            Word(self.0, self.0.word(value))
        }

        pub(super) fn bits(self) -> Word<M> {
            Word(self.0, self.0.to_bits(self.1))
        }

        pub(super) fn sign_bit(self) -> Word<M> {
            self.bits() & self.word(self.pick(1 << 31, 1 << 63))
        }

        /// Negated where the word, which has no other bit, has its top one.
        pub(super) fn flip(self, sign: Word<M>) -> Self {
            (self.bits() ^ sign).float()
        }

        pub(super) fn mul_add(self, factor: impl Operand<M>, addend: impl Operand<M>) -> Self {
            Self(self.0, self.0.mul_add(self.1, factor.on(self.0), addend.on(self.0)))
        }

        pub(super) fn abs(self) -> Self {
            Self(self.0, self.0.abs(self.1))
        }

        pub(super) fn sqrt(self) -> Self {
            Self(self.0, self.0.sqrt(self.1))
        }

        pub(super) fn lt(self, other: impl Operand<M>) -> Mask<M> {
            Mask(self.0, self.0.less(self.1, other.on(self.0)))
        }

        pub(super) fn gt(self, other: impl Operand<M>) -> Mask<M> {
            Mask(self.0, self.0.less(other.on(self.0), self.1))
        }

        pub(super) fn equals(self, other: impl Operand<M>) -> Mask<M> {
            Mask(self.0, self.0.equal(self.1, other.on(self.0)))
        }

        pub(super) fn is_nan(self) -> Mask<M> {
            !self.equals(self)
        }

        /// A NaN stays.
        pub(super) fn at_most(self, limit: f64) -> Self {
            self.gt(limit).select(limit, self)
        }

        /// A NaN stays.
        pub(super) fn at_least(self, limit: f64) -> Self {
            self.lt(limit).select(limit, self)
        }

        /// The integer nearest to `self * factor`, which is below a quarter of the significand's range.
        pub(super) fn round_product(self, factor: f64) -> Self {
            self.mul_add(factor, self.rounder()) - self.rounder()
        }

        /// The nearest integer to any number that is not negative.
        pub(super) fn round_magnitude(self) -> Self {
            let whole = power_of_two(self.fraction_bits() as i32);
            self.lt(whole).select(self + whole - whole, self)
        }

        /// Two to the power of an integer in the normal range.
        pub(super) fn exp2_of_integer(self) -> Self {
            ((self + (self.rounder() + self.bias())).bits() << self.fraction_bits()).float()
        }

        /// Horner's rule, over every `step`th coefficient.
        fn horner(self, coefficients: &[f64], step: usize) -> Self {
            let mut k = (coefficients.len() - 1) / step * step;
            let mut sum = self.constant(coefficients[k]);
            while k > 0 {
                k -= step;
                sum = sum.mul_add(self, coefficients[k]);
            }
            sum
        }

        /// The even and the odd terms, as two polynomials in `self`, which is the variable's square.
        pub(super) fn even_and_odd(self, coefficients: &[f64]) -> (Self, Self) {
            (self.horner(coefficients, 2), self.horner(&coefficients[1..], 2))
        }

        pub(super) fn polynomial(self, series: &Series) -> Self {
            let coefficients = self.pick(series.single, series.double);
            if coefficients.len() < 7 {
                return self.horner(coefficients, 1);
            }
            // One long chain would be bound by latency.
            let (even, odd) = (self * self).even_and_odd(&coefficients[1..]);
            odd.mul_add(self, even).mul_add(self, coefficients[0])
        }
    }
}

impl<M: Machine> Word<M> {
    inlined! {
        pub(super) fn float(self) -> Number<M> {
            Number(self.0, self.0.from_bits(self.1))
        }

        pub(super) fn top_bit(self) -> Mask<M> {
            Mask(self.0, self.0.top_bit(self.1))
        }

        /// The float that equals this small integer plus an offset.
        pub(super) fn value_plus(self, offset: f64) -> Number<M> {
            let rounder = self.float().rounder();
            (self + self.float().constant(rounder).bits()).float() - (rounder - offset)
        }
    }
}

impl<M: Machine> Mask<M> {
    inlined! {
        pub(super) fn select(self, set: impl Operand<M>, clear: impl Operand<M>) -> Number<M> {
            Number(self.0, self.0.select(self.1, set.on(self.0), clear.on(self.0)))
        }

        /// As [`Machine::replace`].
        pub(super) fn replace<const N: usize>(
            self,
            values: [Number<M>; N],
            others: impl FnOnce() -> [Number<M>; N],
        ) -> [Number<M>; N] {
            let floats = self.0.replace(self.1, floats(values), #[inline(always)] || floats(others()));
            let mut numbers = values;
            let mut k = 0;
            while k < N {
                numbers[k].1 = floats[k];
                k += 1;
            }
            numbers
        }
    }
}

#[inline(always)]
fn floats<M: Machine, const N: usize>(numbers: [Number<M>; N]) -> [M::Float; N] {
    let mut floats = [numbers[0].1; N];
    let mut k = 1;
    while k < N {
        floats[k] = numbers[k].1;
        k += 1;
    }
    floats
}

/// Assigns the variables anew where the mask is set. The new values are computed only if it is set somewhere.
macro_rules! assign_where {
    ($mask:expr, [$($name:ident),*] = $values:expr) => {
        [$($name),*] = $mask.replace([$($name),*], #[inline(always)] || $values)
    };
}
pub(super) use assign_where;
