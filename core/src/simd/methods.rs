//! The methods of vectors and of lanes.

use super::live::{counts_lanes, joined_lanes};
use super::{Lanes, Mask, Native, Operand, Simd, Width, host, lanewise};
use crate::{Int, Num, Real, device};

#[device(crate = crate)]
impl<T: Num, W: Width> Simd<T, W> {
    /// The value in every lane.
    #[host(unsafe { host::splat })]
    pub fn splat(value: T) -> Self {
        let mut vector = Self::ZERO;
        for k in 0..vector.extent(0) {
            vector[k] = value;
        }
        vector
    }

    /// Each lane's own number: 0, 1, 2 and so on.
    pub fn iota() -> Self {
        counts_lanes::<W>();
        lanewise::iota::<T, W>()
    }

    /// The number of lanes where the code runs.
    pub fn width() -> usize {
        counts_lanes::<W>();
        lanewise::width::<T, W>()
    }

    /// The same as [`width`](Self::width).
    #[allow(clippy::len_without_is_empty)]
    pub fn len(self) -> usize {
        Self::width()
    }

    /// Each lane `as U`. The width stays, so the vector may take more or fewer registers.
    #[host(unsafe { host::cast })]
    pub fn cast<U: Num>(self) -> Simd<U, W> {
        let mut vector = Simd::<U, W>::ZERO;
        for k in 0..self.extent(0) {
            vector[k] = self[k].cast();
        }
        vector
    }

    /// A [`cast`](Self::cast) that compiles only if it changes no value.
    pub fn widen<U: Num + From<T>>(self) -> Simd<U, W> {
        self.cast()
    }
}

/// Declares methods that take a vector or a number.
macro_rules! binary {
    ($bound:ident: $($(#[$doc:meta])* $name:ident($a:ident, $b:ident) -> $result:ty = $value:expr;)*) => {
        #[device(crate = crate)]
        impl<T: $bound, W: Width> Simd<T, W> {$(
            $(#[$doc])*
            pub fn $name<V: Operand<T, W>>(self, other: V) -> $result {
                let $a = self;
                let $b = other.into_simd();
                $value
            }
        )*}
    };
}

binary! { Num:
    /// The lower of each pair. A NaN loses to a number, and -0 is below +0.
    min(a, b) -> Self = lanewise::min(a, b);
    /// The higher of each pair. A NaN loses to a number, and +0 is above -0.
    max(a, b) -> Self = lanewise::max(a, b);
    /// `==` in each lane.
    simd_eq(a, b) -> Mask<T, W> = lanewise::equal(a, b);
    /// `!=` in each lane.
    simd_ne(a, b) -> Mask<T, W> = !lanewise::equal(a, b);
    /// `<` in each lane.
    simd_lt(a, b) -> Mask<T, W> = lanewise::greater(b, a);
    /// `<=` in each lane.
    simd_le(a, b) -> Mask<T, W> = lanewise::greater_or_equal(b, a);
    /// `>` in each lane.
    simd_gt(a, b) -> Mask<T, W> = lanewise::greater(a, b);
    /// `>=` in each lane.
    simd_ge(a, b) -> Mask<T, W> = lanewise::greater_or_equal(a, b);
}

binary! { Int:
    /// `+`, which always wraps.
    wrapping_add(a, b) -> Self = lanewise::add(a, b);
    /// `-`, which always wraps.
    wrapping_sub(a, b) -> Self = lanewise::sub(a, b);
    /// The sums, held within the type's range.
    saturating_add(a, b) -> Self = lanewise::saturating_add(a, b);
    /// The differences, held within the type's range.
    saturating_sub(a, b) -> Self = lanewise::saturating_sub(a, b);
}

/// Declares methods that are a number's method in each lane.
macro_rules! unary {
    ($bound:ident: $($(#[doc = $doc:literal])* $name:ident $(= $host:path)?;)*) => {
        #[device(crate = crate)]
        impl<T: $bound, W: Width> Simd<T, W> {$(
            $(#[doc = $doc])*
            $(#[host(unsafe { $host })])?
            pub fn $name(mut self) -> Self {
                for k in 0..self.extent(0) {
                    self[k] = self[k].$name();
                }
                self
            }
        )*}
    };
}

unary! { Num:
    /// The absolute values. That of an integer's lowest value is itself.
    abs = host::abs;
}

unary! { Real:
    /// The square roots, correctly rounded.
    sqrt = host::sqrt;
    /// Each lane rounded down.
    floor;
    /// Each lane rounded up.
    ceil;
    /// Each lane rounded toward zero.
    trunc;
    /// Each lane rounded to the nearest integer, and a tie to the even one.
    round_ties_even;
}

/// Declares the math functions, which give each lane the bits that one number gets.
macro_rules! math {
    ($($intrinsic:ident $name:ident $parameters:tt)*) => { $(math!(@one $name $parameters);)* };
    (@one $name:ident($x:ident)) => {
        unary! { Real:
            /// The math function of that name, in each lane.
            $name = host::$name;
        }
    };
    (@one $name:ident($x:ident, $y:ident)) => {
        binary! { Real:
            /// The math function of that name, in each lane.
            $name(a, b) -> Self = lanewise::$name(a, b);
        }
    };
}

crate::math::for_each_function!(math);

#[device(crate = crate)]
impl<T: Real, W: Width> Simd<T, W> {
    /// The sines and the cosines.
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// Each lane as a fraction of ½ to 1 in magnitude, and the power of two that scales it back.
    pub fn frexp(mut self) -> (Self, Simd<i32, W>) {
        let mut exponents = Simd::<i32, W>::ZERO;
        for k in 0..self.extent(0) {
            (self[k], exponents[k]) = self[k].frexp();
        }
        (self, exponents)
    }

    /// Each lane times a power of two, rounded once.
    pub fn ldexp<V: Operand<i32, W>>(mut self, exponents: V) -> Self {
        let exponents = exponents.into_simd();
        for k in 0..self.extent(0) {
            self[k] = self[k].ldexp(exponents[k]);
        }
        self
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add<A: Operand<T, W>, B: Operand<T, W>>(self, factor: A, addend: B) -> Self {
        lanewise::mul_add(self, factor.into_simd(), addend.into_simd())
    }

    /// The bits of each lane.
    #[host(unsafe { host::to_bits })]
    pub fn to_bits(self) -> Simd<T::Bits, W> {
        let mut bits = Simd::<T::Bits, W>::ZERO;
        for k in 0..self.extent(0) {
            bits[k] = self[k].to_bits();
        }
        bits
    }

    /// The floats that have these bits.
    #[host(unsafe { host::from_bits })]
    pub fn from_bits(bits: Simd<T::Bits, W>) -> Self {
        let mut vector = Self::ZERO;
        for k in 0..bits.extent(0) {
            vector[k] = T::from_bits(bits[k]);
        }
        vector
    }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident) = $value:expr, |$first:pat_param| $neutral:expr;)*) => {
        #[device(crate = crate)]
        impl<T: Num, W: Width> Simd<T, W> {$(
            $(#[$doc])*
            pub fn $name(mut self) -> T {
                if joined_lanes::<W>() < self.extent(0) {
                    let $first = self[0];
                    self = lanewise::first_lanes::<T, W>(joined_lanes::<W>()).select(self, $neutral);
                }
                let mut left = lanewise::width::<T, W>();
                for _ in 0..const { W::HOST.next_power_of_two().ilog2() } {
                    let joined = left / 2;
                    left -= joined;
                    for k in 0..joined {
                        let $a = self[k];
                        let $b = self[left + k];
                        self[k] = $value;
                    }
                }
                self[0]
            }
        )*}
    };
}

reductions! {
    /// The sum of the live lanes. The upper half is added to the lower, which has any middle lane, until one is left.
    reduce_sum(a, b) = a + b, |_| (-0.0_f32).cast::<T>();
    /// The lowest live lane.
    reduce_min(a, b) = a.min(b), |first| first;
    /// The highest live lane.
    reduce_max(a, b) = a.max(b), |first| first;
}

#[device(crate = crate)]
impl<T: Num> Lanes<T> {
    /// The index of the first lane.
    pub fn first(self) -> usize {
        lanewise::reveal::<Native<T>>();
        self.first
    }

    /// The number of live lanes, which come first. It is at least 1.
    pub fn count(self) -> usize {
        lanewise::reveal::<Native<T>>();
        self.count
    }

    /// The live lanes.
    pub fn mask(self) -> Mask<T> {
        lanewise::first_lanes(self.count)
    }

    /// The index of each live lane, and zero in the dead ones.
    pub fn indices(self) -> Simd<usize, Native<T>> {
        self.mask().select(lanewise::iota::<usize, Native<T>>() + self.first, 0_usize)
    }
}
