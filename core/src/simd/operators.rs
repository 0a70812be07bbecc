//! The operators of vectors.

use std::ops::*;

use super::{Operand, Simd, Width, host, lanewise};
use crate::methods::negate;
use crate::{Int, Num, device};

/// A number whose type is not a generic parameter. If those could stand to the left of a vector too,
/// rustc could no longer infer the right operand of `a + b.cast()`.
pub trait Named {}

macro_rules! named {
    ($($name:ty)*) => { $(impl Named for $name {})* };
}

named!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 half::f16 half::bf16);

macro_rules! operators {
    ($($bound:ident $name:ident $method:ident $assigning:ident $assign:ident;)*) => {$(
        #[device(crate = crate)]
        impl<T: $bound, W: Width, V: Operand<T, W>> $name<V> for Simd<T, W> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: V) -> Self {
                lanewise::$method(self, other.into_simd())
            }
        }

        #[device(crate = crate)]
        impl<T: $bound, W: Width, V: Operand<T, W>> $assigning<V> for Simd<T, W> {
            #[track_caller]
            fn $assign(&mut self, other: V) {
                *self = lanewise::$method(*self, other.into_simd());
            }
        }

        // std's trait cannot be implemented for every `T`, so a number on the left is for kernels only.
        #[device(crate = crate, kernel_only)]
        #[diagnostic::do_not_recommend]
        impl<T: $bound + Named, W: Width> $name<Simd<T, W>> for T {
            type Output = Simd<T, W>;

            #[track_caller]
            fn $method(self, other: Simd<T, W>) -> Simd<T, W> {
                lanewise::$method(Simd::splat(self), other)
            }
        }
    )*};
}

operators! {
    Num Add add AddAssign add_assign;
    Num Sub sub SubAssign sub_assign;
    Num Mul mul MulAssign mul_assign;
    Num Div div DivAssign div_assign;
    Num Rem rem RemAssign rem_assign;
    Int BitAnd bitand BitAndAssign bitand_assign;
    Int BitOr bitor BitOrAssign bitor_assign;
    Int BitXor bitxor BitXorAssign bitxor_assign;
}

macro_rules! shifts {
    ($($name:ident $method:ident $each:ident $assigning:ident $assign:ident;)*) => {$(
        shifts!(@one $name $method $assigning $assign [S: Int] S, |vector, distance| lanewise::$method(vector, distance.cast()));
        shifts!(@one $name $method $assigning $assign [] Simd<T, W>, |vector, distances| lanewise::$each(vector, distances));
    )*};
    (@one $name:ident $method:ident $assigning:ident $assign:ident [$($generics:tt)*] $other:ty, |$a:ident, $b:ident| $value:expr) => {
        #[device(crate = crate)]
        impl<T: Int, W: Width, $($generics)*> $name<$other> for Simd<T, W> {
            type Output = Self;

            fn $method(self, $b: $other) -> Self {
                let $a = self;
                $value
            }
        }

        #[device(crate = crate)]
        impl<T: Int, W: Width, $($generics)*> $assigning<$other> for Simd<T, W> {
            fn $assign(&mut self, $b: $other) {
                let $a = *self;
                *self = $value;
            }
        }
    };
}

shifts! {
    Shl shl shl_each ShlAssign shl_assign;
    Shr shr shr_each ShrAssign shr_assign;
}

#[device(crate = crate)]
impl<T: Num + Neg<Output = T>, W: Width> Neg for Simd<T, W> {
    type Output = Self;

    #[host(unsafe { host::neg })]
    fn neg(mut self) -> Self {
        for k in 0..self.extent(0) {
            self[k] = negate(self[k]);
        }
        self
    }
}

#[device(crate = crate)]
impl<T: Int, W: Width> Not for Simd<T, W> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ !T::ZERO
    }
}
