//! What the host runs in place of each body that is marked `#[host]`.
//!
//! SAFETY: each function computes the same lanes as the body that it replaces, and has no other effect.

use super::dispatch::{self, each};
use super::operation as op;
use super::value::V;
use crate::context::{Cx, Flow};
use crate::simd::{Mask, Simd, Width};
use crate::{Int, Num, Real};

/// Declares functions of vectors of one type, whose bodies see each with its context.
macro_rules! host_versions {
    ($($name:ident<$bound:ident>($($operand:ident),*) -> $result:ty = $value:expr;)*) => {$(
        #[inline(always)]
        pub fn $name<T: $bound, W: Width>(cx: Cx<'_>, $($operand: Simd<T, W>),*) -> Flow<$result> {
            $(let $operand = V(cx, $operand);)*
            Ok($value)
        }
    )*};
}

host_versions! {
    add<Num>(a, b) -> Simd<T, W> = (a + b).1;
    sub<Num>(a, b) -> Simd<T, W> = (a - b).1;
    mul<Num>(a, b) -> Simd<T, W> = (a * b).1;
    quotient<Num>(a, b) -> Simd<T, W> = (a / b).1;
    min<Num>(a, b) -> Simd<T, W> = a.min(b).1;
    max<Num>(a, b) -> Simd<T, W> = a.max(b).1;
    neg<Num>(a) -> Simd<T, W> = a.negate().1;
    abs<Num>(a) -> Simd<T, W> = a.abs().1;
    bitand<Int>(a, b) -> Simd<T, W> = (a & b).1;
    bitor<Int>(a, b) -> Simd<T, W> = (a | b).1;
    bitxor<Int>(a, b) -> Simd<T, W> = (a ^ b).1;
    saturating_add<Int>(a, b) -> Simd<T, W> = each::<op::SaturatingAdd, T, W, 2>(a.0, [a.1, b.1]);
    saturating_sub<Int>(a, b) -> Simd<T, W> = each::<op::SaturatingSub, T, W, 2>(a.0, [a.1, b.1]);
    equal<Num>(a, b) -> Mask<T, W> = Mask { bits: a.equal(b).1 };
    greater<Num>(a, b) -> Mask<T, W> = Mask { bits: a.greater(b).1 };
    greater_or_equal<Num>(a, b) -> Mask<T, W> = Mask { bits: a.greater_or_equal(b).1 };
    mul_add<Real>(a, b, c) -> Simd<T, W> = each::<op::MulAdd, T, W, 3>(a.0, [a.1, b.1, c.1]);
    sqrt<Real>(a) -> Simd<T, W> = each::<op::Sqrt, T, W, 1>(a.0, [a.1]);
    to_bits<Real>(a) -> Simd<T::Bits, W> = a.bits().1;
}

#[inline(always)]
fn map<T: Num, U: Num, W: Width>(vector: Simd<T, W>, function: impl Fn(T) -> U) -> Simd<U, W> {
    Simd::from_fn(|k| function(vector.as_slice()[k]))
}

#[inline(always)]
pub fn splat<T: Num, W: Width>(cx: Cx<'_>, value: T) -> Flow<Simd<T, W>> {
    Ok(dispatch::splat(cx, value))
}

#[inline(always)]
pub fn shl<T: Int, W: Width>(cx: Cx<'_>, vector: Simd<T, W>, distance: u32) -> Flow<Simd<T, W>> {
    Ok((V(cx, vector) << distance).1)
}

#[inline(always)]
pub fn shr<T: Int, W: Width>(cx: Cx<'_>, vector: Simd<T, W>, distance: u32) -> Flow<Simd<T, W>> {
    Ok((V(cx, vector) >> distance).1)
}

#[inline(always)]
pub fn cast<T: Num, U: Num, W: Width>(_: Cx<'_>, vector: Simd<T, W>) -> Flow<Simd<U, W>> {
    if const { size_of::<T>() == size_of::<U>() && !T::__FLOAT && !U::__FLOAT } {
        return Ok(vector.reinterpret());
    }
    Ok(map(vector, T::cast))
}

#[inline(always)]
pub fn from_bits<T: Real, W: Width>(_: Cx<'_>, bits: Simd<T::Bits, W>) -> Flow<Simd<T, W>> {
    Ok(bits.reinterpret())
}

#[inline(always)]
pub fn select<T: Num, W: Width>(
    cx: Cx<'_>,
    mask: Mask<T, W>,
    set: Simd<T, W>,
    clear: Simd<T, W>,
) -> Flow<Simd<T, W>> {
    Ok(V(cx, clear).replace(V(cx, mask.bits), V(cx, set)).1)
}

#[inline(always)]
pub fn any<T: Num, W: Width>(cx: Cx<'_>, mask: Mask<T, W>) -> Flow<bool> {
    Ok(dispatch::any(cx, mask.bits))
}

#[inline(always)]
pub fn lookup<T: Num, W: Width, const N: usize>(
    cx: Cx<'_>,
    indices: Simd<u8, W>,
    table: &[T; N],
) -> Flow<Simd<T, W>> {
    Ok(dispatch::lookup(cx, indices, table))
}
