//! Each instruction set that this processor has, against one number at a time.

use super::dispatch::{any, each, lookup};
use super::operation as op;
use super::value::V;
use crate::context::{Cx, Faults, Isa};
use crate::simd::{Fixed, Native, Simd, Width};
use crate::{Int, Num, Real};

fn on_each_set(mut test: impl FnMut(Cx<'_>)) {
    let faults = Faults::default();
    for isa in Isa::available() {
        // SAFETY: the processor has the set, and no view is used.
        test(unsafe { Cx::fast(&faults, isa, crate::Layout::Strided) });
    }
}

/// SplitMix64.
struct Seeded(u64);

impl Seeded {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Half of the lanes are edge values, and the rest any bits.
    fn vector<T: Num, W: Width>(&mut self) -> Simd<T, W> {
        let edges = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 127.0];
        let bits = Simd::<T::__Word, W>::from_fn(|_| self.next().cast()).reinterpret::<T>();
        Simd::from_fn(|k| edges.get(self.next() as usize % 16).map_or(bits.as_slice()[k], |edge| edge.cast()))
    }
}

#[track_caller]
fn check<T: Num, U: Num, W: Width>(
    name: &str,
    found: V<'_, U, W>,
    [a, b]: [V<'_, T, W>; 2],
    lane: impl Fn(T, T) -> U,
) {
    for k in 0..W::HOST {
        let a = a.1.as_slice()[k];
        let b = b.1.as_slice()[k];
        let set = found.0.isa();
        // As text, a zero has its sign and every NaN is the same.
        assert_eq!(
            format!("{:?}", found.1.as_slice()[k]),
            format!("{:?}", lane(a, b)),
            "{name}({a:?}, {b:?}) on {set:?}"
        );
    }
}

fn pairs<T: Num, W: Width>(test: impl Fn(V<'_, T, W>, V<'_, T, W>)) {
    on_each_set(|cx| {
        let mut seeded = Seeded(1);
        for _ in 0..1024 / W::HOST {
            test(V(cx, seeded.vector()), V(cx, seeded.vector()));
        }
    });
}

fn numbers<T: Num, W: Width>() {
    let word = |set: bool| (-i8::from(set)).cast::<T::__Word>();
    pairs::<T, W>(|a, b| {
        check("add", a + b, [a, b], T::__add);
        check("sub", a - b, [a, b], T::__sub);
        check("mul", a * b, [a, b], T::__mul);
        check("min", a.min(b), [a, b], T::__min);
        check("max", a.max(b), [a, b], T::__max);
        check("negate", a.negate(), [a, b], |a, _| a.__neg());
        check("abs", a.abs(), [a, b], |a, _| a.__abs());
        check("splat", a.splat(b.1.as_slice()[0]), [a, b], |_, _| b.1.as_slice()[0]);
        check("equal", a.equal(b), [a, b], |a, b| word(a == b));
        check("greater", a.greater(b), [a, b], |a, b| word(a > b));
        check("greater_or_equal", a.greater_or_equal(b), [a, b], |a, b| word(a >= b));
        check("replace", a.replace(a.greater(b), b), [a, b], |a, b| if a > b { b } else { a });
    });
    on_each_set(|cx| {
        for set in 0..=W::HOST {
            assert_eq!(any(cx, Simd::<_, W>::from_fn(|k| word(k == set))), set < W::HOST, "lane {set}");
        }
    });
}

fn integers<T: Int, W: Width>() {
    numbers::<T, W>();
    pairs::<T, W>(|a, b| {
        let cx = a.0;
        let distance = b.1.as_slice()[0].cast::<u32>();
        check("and", a & b, [a, b], |a, b| a & b);
        check("or", a | b, [a, b], |a, b| a | b);
        check("xor", a ^ b, [a, b], |a, b| a ^ b);
        check("shl", a << distance, [a, b], |a, _| a.__shl(distance));
        check("shr", a >> distance, [a, b], |a, _| a.__shr(distance));
        check("adds", V(cx, each::<op::SaturatingAdd, T, W, 2>(cx, [a.1, b.1])), [a, b], |a, b| {
            a.saturating_add(b)
        });
        check("subs", V(cx, each::<op::SaturatingSub, T, W, 2>(cx, [a.1, b.1])), [a, b], |a, b| {
            a.saturating_sub(b)
        });
    });
}

fn floats<T: Real, W: Width>() {
    numbers::<T, W>();
    pairs::<T, W>(|a, b| {
        let cx = a.0;
        check("div", a / b, [a, b], T::__div);
        check("sqrt", V(cx, each::<op::Sqrt, T, W, 1>(cx, [a.1])), [a, b], |a, _| a.sqrt());
        let fused = each::<op::MulAdd, T, W, 3>(cx, [a.1, b.1, (a * b).negate().1]);
        check("mul_add", V(cx, fused), [a, b], |a, b| a.__mul_add(b, -(a * b)));
    });
}

#[test]
fn each_operation_is_the_scalar_one_in_every_lane() {
    macro_rules! native {
        ($test:ident: $($name:ty),*) => { $($test::<$name, Native<$name>>();)* };
    }
    native!(integers: i8, u8, i16, u16, i32, u32, i64, u64);
    native!(floats: f32, f64, half::f16);
    // Three registers of 16 bytes, and no whole register.
    floats::<f32, Fixed<12>>();
    integers::<u16, Fixed<3>>();
}

#[test]
fn a_lookup_gives_the_entry_or_zero() {
    fn table<W: Width, const N: usize>() {
        let table: [i8; N] = std::array::from_fn(|k| (k * 37 + 1) as i8);
        on_each_set(|cx| {
            for start in 0..256 {
                let indices = Simd::<u8, W>::from_fn(|k| (start + 5 * k) as u8);
                let expected =
                    indices.as_slice().iter().map(|&at| table.get(at as usize).copied().unwrap_or(0));
                assert_eq!(
                    lookup(cx, indices, &table).as_slice(),
                    expected.collect::<Vec<_>>(),
                    "{N} entries"
                );
            }
        });
    }
    table::<Native<u8>, 5>();
    table::<Native<u8>, 32>();
    table::<Native<u8>, 256>();
    table::<Native<u8>, 300>();
    table::<Native<i16>, 25>();
    table::<Native<f32>, 64>();
}

#[test]
fn each_math_function_is_the_scalar_one_in_every_lane() {
    macro_rules! compare {
        ($($intrinsic:ident $name:ident($($parameter:ident),*))*) => {
            fn compare<T: Real>() {
                pairs::<T, Native<T>>(|a, b| {
                    let cx = a.0;
                    let moderate = V(cx, Simd::from_fn(|k| b.1.as_slice()[k].__to_bits().cast::<i8>().cast()));
                    for a in [a, moderate * a.splat(T::from_f64(0.037))] {
                        $(
                            let mut operands = [a.1, b.1].into_iter();
                            $(let $parameter = operands.next().unwrap();)*
                            let found = super::$name(cx, $($parameter),*).ok().unwrap();
                            check(stringify!($name), V(cx, found), [a, b], |a, b| {
                                let mut operands = [a, b].into_iter();
                                $(let $parameter = operands.next().unwrap();)*
                                crate::math::scalar::$name(Isa::Baseline, $($parameter),*)
                            });
                        )*
                    }
                });
            }
        };
    }
    crate::math::for_each_function!(compare);
    compare::<f32>();
    compare::<f64>();
}
