//! The math functions on all lanes at once.

use std::marker::PhantomData;

use super::dispatch::{any, each, splat};
use super::operation as op;
use super::value::V;
use crate::context::{Cx, Flow, Isa};
use crate::math::{self, Machine, Number, scalar};
use crate::simd::{Lane, Simd, Width};
use crate::{Num, Real};

/// Computes with vectors of `f32` or `f64`.
#[derive(Clone, Copy)]
struct Vectors<'a, T, W>(&'a Cx<'a>, PhantomData<(T, W)>);

type Words<T, W> = Simd<<T as Lane>::__Word, W>;

impl<'a, T: Real, W: Width> Vectors<'a, T, W> {
    #[inline(always)]
    fn of<U: Num>(self, vector: Simd<U, W>) -> V<'a, U, W> {
        V(*self.0, vector)
    }
}

/// In a debug build each vector takes stack of its own, and in the unit tests no instruction set is a constant. There these
/// are calls.
macro_rules! operations {
    ($own:ident: $($name:ident($($operand:ident: $ty:ty),*) -> $result:ty = $value:expr;)*) => {$(
        #[cfg_attr(not(any(debug_assertions, test)), inline(always))]
        fn $name($own, $($operand: $ty),*) -> $result {
            $value.1
        }
    )*};
}

impl<T: Real, W: Width> Machine for Vectors<'_, T, W> {
    type Float = Simd<T, W>;
    type Word = Simd<T::Bits, W>;
    type Mask = Words<T, W>;

    #[inline(always)]
    fn is_double(self) -> bool {
        size_of::<T>() == 8
    }

    operations! { self:
        float(value: f64) -> Self::Float = self.of(splat::<T, W>(*self.0, T::from_f64(value)));
        add(a: Self::Float, b: Self::Float) -> Self::Float = self.of(a) + self.of(b);
        sub(a: Self::Float, b: Self::Float) -> Self::Float = self.of(a) - self.of(b);
        mul(a: Self::Float, b: Self::Float) -> Self::Float = self.of(a) * self.of(b);
        div(a: Self::Float, b: Self::Float) -> Self::Float = self.of(a) / self.of(b);
        mul_add(a: Self::Float, b: Self::Float, c: Self::Float) -> Self::Float =
            self.of(each::<op::MulAdd, T, W, 3>(*self.0, [a, b, c]));
        neg(a: Self::Float) -> Self::Float = self.of(a).negate();
        abs(a: Self::Float) -> Self::Float = self.of(a).abs();
        sqrt(a: Self::Float) -> Self::Float = self.of(each::<op::Sqrt, T, W, 1>(*self.0, [a]));
        less(a: Self::Float, b: Self::Float) -> Self::Mask = self.of(b).greater(self.of(a));
        equal(a: Self::Float, b: Self::Float) -> Self::Mask = self.of(a).equal(self.of(b));
        both(a: Self::Mask, b: Self::Mask) -> Self::Mask = self.of(a) & self.of(b);
        either(a: Self::Mask, b: Self::Mask) -> Self::Mask = self.of(a) | self.of(b);
        not(a: Self::Mask) -> Self::Mask = !self.of(a);
        select(mask: Self::Mask, set: Self::Float, clear: Self::Float) -> Self::Float =
            self.of(clear).replace(self.of(mask), self.of(set));
        word(value: u64) -> Self::Word = self.of(splat::<T::Bits, W>(*self.0, value.cast()));
        to_bits(a: Self::Float) -> Self::Word = self.of(a).bits();
        from_bits(a: Self::Word) -> Self::Float = self.of(a).bits();
        word_add(a: Self::Word, b: Self::Word) -> Self::Word = self.of(a) + self.of(b);
        word_sub(a: Self::Word, b: Self::Word) -> Self::Word = self.of(a) - self.of(b);
        and(a: Self::Word, b: Self::Word) -> Self::Word = self.of(a) & self.of(b);
        xor(a: Self::Word, b: Self::Word) -> Self::Word = self.of(a) ^ self.of(b);
        shl(a: Self::Word, distance: u32) -> Self::Word = self.of(a) << distance;
        shr(a: Self::Word, distance: u32) -> Self::Word = self.of(a) >> distance;
        top_bit(a: Self::Word) -> Self::Mask = self.of(Words::<T, W>::ZERO).greater(self.of(a).bits()).bits();
    }

    #[cfg_attr(not(any(debug_assertions, test)), inline(always))]
    fn replace<const N: usize>(
        self,
        mask: Self::Mask,
        mut values: [Self::Float; N],
        others: impl FnOnce() -> [Self::Float; N],
    ) -> [Self::Float; N] {
        if any(*self.0, mask) {
            let others = others();
            for k in 0..N {
                values[k] = self.select(mask, others[k], values[k]);
            }
        }
        values
    }

    #[inline(always)]
    fn large_angle(self, a: Self::Float) -> [Self::Float; 3] {
        large_angles(a)
    }
}

/// If the context were passed to this, its instruction set would no longer be a constant.
#[cold]
#[inline(never)]
fn large_angles<T: Real, W: Width>(a: Simd<T, W>) -> [Simd<T, W>; 3] {
    let mut parts = [a; 3];
    for (lane, &a) in a.as_slice().iter().enumerate() {
        for (part, value) in parts.iter_mut().zip(scalar::large_angle(a)) {
            part.as_mut_slice()[lane] = value;
        }
    }
    parts
}

/// Whether the set has a `mul_add` of vectors.
#[inline(always)]
fn fuses(isa: Isa) -> bool {
    isa != Isa::Baseline || !cfg!(target_arch = "x86_64")
}

macro_rules! functions {
    ($($intrinsic:ident $name:ident($($parameter:ident),*))*) => {$(
        #[cfg_attr(not(any(debug_assertions, test)), inline(always))]
        pub fn $name<T: Real, W: Width>(cx: Cx<'_>, $($parameter: Simd<T, W>),*) -> Flow<Simd<T, W>> {
            if const { size_of::<T>() > 2 } && fuses(cx.isa()) {
                let machine = Vectors(&cx, PhantomData);
                return Ok(math::$name($(Number(machine, $parameter)),*).1);
            }
            Ok(Simd::from_fn(|lane| scalar::$name(cx.isa(), $($parameter.as_slice()[lane]),*)))
        }
    )*};
}

math::for_each_function!(functions);
