//! The order of numbers, as that of unsigned integers.

use einkorn_core::{Int, Num, bf16, device, f16};

/// A number that a radix sort can take as its key, which is any integer or float.
///
/// Floats are sorted in the order of `total_cmp`. So -0 comes before +0, and a NaN goes to the front or the back
/// according to its sign.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number, so it has no digits to sort by",
    note = "use `sort_by` with a comparator, or `sort_by_key` with numbers as the keys"
)]
pub trait SortKey: Num + Ordered {}

#[diagnostic::do_not_recommend]
impl<T: Num + Ordered> SortKey for T {}

#[device(crate = einkorn_core)]
pub trait Ordered: Num {
    #[doc(hidden)]
    type __Ordinal: Int;

    /// An unsigned integer that has the number's place in the order.
    #[doc(hidden)]
    fn __ordered(self) -> Self::__Ordinal;
}

macro_rules! integers {
    ($($unsigned:ident $signed:ident),*) => {$(
        #[device(crate = einkorn_core)]
        impl Ordered for $unsigned {
            type __Ordinal = $unsigned;

            fn __ordered(self) -> $unsigned {
                self
            }
        }

        #[device(crate = einkorn_core)]
        impl Ordered for $signed {
            type __Ordinal = $unsigned;

            fn __ordered(self) -> $unsigned {
                (self ^ $signed::MIN) as $unsigned
            }
        }
    )*};
}

integers!(u8 i8, u16 i16, u32 i32, u64 i64, u128 i128, usize isize);

macro_rules! floats {
    ($($float:ident $unsigned:ident $signed:ident),*) => {$(
        #[device(crate = einkorn_core)]
        impl Ordered for $float {
            type __Ordinal = $unsigned;

            fn __ordered(self) -> $unsigned {
                // A negative number has all its bits turned, and any other only its sign.
                let bits = self.to_bits() as $signed;
                (bits ^ (bits >> ($signed::BITS - 1) | $signed::MIN)) as $unsigned
            }
        }
    )*};
}

floats!(f16 u16 i16, bf16 u16 i16, f32 u32 i32, f64 u64 i64);

/// Returns whether `a` comes before `b` in the [total order](SortKey) of numbers.
///
/// Unlike `<`, it is a valid comparator for floats that may be NaN.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// use einkorn::algorithms::precedes;
///
/// assert!(precedes(-0.0, 0.0));
/// assert!(precedes(f64::INFINITY, f64::NAN.abs()));
/// # einkorn::Result::<()>::Ok(())
/// ```
#[device(crate = einkorn_core)]
pub fn precedes<K: SortKey>(a: K, b: K) -> bool {
    a.__ordered() < b.__ordered()
}

/// The digit in the base `radix`, a power of two, that begins at this bit.
#[device(crate = einkorn_core)]
pub(crate) fn digit<K: SortKey>(key: K, shift: usize, radix: u32) -> u32 {
    (key.__ordered() >> shift).cast::<u32>() & (radix - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<K: SortKey>(from_bits: fn(u128) -> K, order: fn(&K, &K) -> std::cmp::Ordering) {
        let edges = (0..128).flat_map(|bit| [1 << bit, (1 << bit) - 1, !(1 << bit), !0 << bit]);
        let numbers: Vec<_> = edges.map(from_bits).collect();
        for (a, b) in numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))) {
            assert_eq!(precedes(*a, *b), order(a, b).is_lt(), "in {}", std::any::type_name::<K>());
        }
    }

    #[test]
    fn every_number_type_has_its_total_order() {
        macro_rules! each {
            ($($integer:ident)*; $($float:ident)*) => {
                $(check(|bits| bits as $integer, $integer::cmp);)*
                $(check(|bits| $float::from_bits(bits as _), $float::total_cmp);)*
            };
        }
        each!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize; f16 bf16 f32 f64);
    }
}
