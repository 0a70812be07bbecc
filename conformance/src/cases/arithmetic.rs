//! Operators, casts and exact methods of every type, against plain Rust, bit for bit.

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, assert_same, evaluate, noise, pairs};

macro_rules! edges {
    ($t:ident) => {{
        let half: $t = 1 << ($t::BITS / 2);
        let mut values =
            vec![0, 1, 2, 3, 7, 8, 31, 33, 64, 100, 127, half - 1, half, $t::MAX / 2, $t::MAX - 1, $t::MAX];
        values.extend([$t::MIN, $t::MIN + 1, !0, !1, !6]);
        values.extend(
            noise(6).into_iter().map(|bits| (u128::from(bits) << 64 | u128::from(!bits).pow(2)) as $t),
        );
        values
    }};
}

macro_rules! float_edges {
    ($t:ident) => {{
        let sizes: [$t; 20] = [
            0.0,
            $t::from_bits(1),
            $t::MIN_POSITIVE,
            0.1,
            0.5,
            0.5 - $t::EPSILON / 4.0,
            1.0,
            1.0 + $t::EPSILON,
            1.5,
            2.5,
            3.0,
            255.9,
            65536.0,
            2_147_483_648.0,
            3e10,
            9.223_372e18,
            1.9e19,
            2e38,
            $t::MAX,
            $t::INFINITY,
        ];
        sizes.into_iter().flat_map(|size| [size, -size]).chain([$t::NAN]).collect::<Vec<_>>()
    }};
}

/// The value cast to every type but `f64`, which a device may lack.
macro_rules! casts {
    ($space:expr, $inputs:expr) => {
        agrees!($space, $inputs, |x| (
            (x as i8, x as i16, x as i32, x as i64, x as i128, x as isize),
            (x as u8, x as u16, x as u32, x as u64, x as u128, x as usize),
            (x as f32, x as u8 as u32, x.cast::<i16>(), x.cast::<f32>())
        ))
    };
}

/// Compares a list of expressions. Where plain Rust would panic or refuse, `=>` gives its equal.
macro_rules! table {
    ($space:expr, $inputs:expr, |$input:pat_param| [$($expr:expr $(=> $oracle:expr)?),* $(,)?] as $t:ty) => {{
        let inputs = $inputs;
        let outputs = evaluate!($space, inputs, |$input| [$(($expr) as $t),*]);
        for (&input, got) in inputs.iter().zip(outputs) {
            let $input = input;
            let expected = [$((stringify!($expr), table!(@oracle $expr $(, $oracle)?) as $t)),*];
            for (got, (name, expected)) in got.into_iter().zip(expected) {
                assert_same(got, expected, format_args!("{} = {input:?} of `{name}`", stringify!($input)));
            }
        }
    }};
    (@oracle $expr:expr) => { $expr };
    (@oracle $expr:expr, $oracle:expr) => { $oracle };
}

macro_rules! integer {
    ($name:ident, $t:ident, |$a:ident, $b:ident| [$($own:tt)*]) => {
        #[allow(clippy::unnecessary_cast)]
        fn $name<E: ExecutionSpace>(space: &E) -> Result<()> {
            let edges = edges!($t);
            let divisor = |a: $t, b: $t| if a.checked_div(b).is_some() { b } else { 5 };
            let inputs: Vec<_> = pairs(&edges).into_iter().map(|(a, b)| (a, b, divisor(a, b), b as u32)).collect();
            table!(space, inputs, |($a, $b, d, k)| [
                $a + $b => $a.wrapping_add($b), $a - $b => $a.wrapping_sub($b), $a * $b => $a.wrapping_mul($b),
                ($a + $b) / 2 => $a.wrapping_add($b) / 2, $a + 1 > $a => $a != $t::MAX, $a * $b > 3 => $a.wrapping_mul($b) > 3,
                $a << $b => $a.wrapping_shl(k), $a >> $b => $a.wrapping_shr(k), $a << k as i8 => $a.wrapping_shl(k),
                $a / d, $a % d, $a & $b, $a | $b, $a ^ $b, !$a, !$a >> 1,
                $a == $b, $a != $b, $a < $b, $a <= $b, $a > $b, $a >= $b,
                $a.min($b), $a.max($b), $a.clamp($b.min(d), $b.max(d)), $a.abs_diff($b), $a.div_euclid(d), $a.rem_euclid(d),
                $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b), $a.wrapping_neg(),
                $a.wrapping_div($b | 1), $a.wrapping_rem($b | 1), $a.wrapping_shl(k), $a.wrapping_shr(k),
                $a.pow(k) => $a.wrapping_pow(k), $a.wrapping_pow(k % 5),
                $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
                $a.overflowing_add($b).1, $a.overflowing_sub($b).1, $a.overflowing_mul($b).1,
                $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros(), $a.leading_ones(), $a.trailing_ones(),
                $a.rotate_left(k), $a.rotate_right(k), $a.swap_bytes(), $a.reverse_bits(), $a.max(1).ilog2(), $a.max(0).isqrt(),
                $a.max(1).ilog10(), $a.max(1).ilog($b.max(2)), $a.midpoint($b),
                $($own)*
            ] as $t);
            casts!(space, edges);
            Ok(())
        }
    };
    ($($signed:ident $s:ident, $unsigned:ident $u:ident;)*) => {$(
        integer!($signed, $s, |a, b| [
            -a => a.wrapping_neg(), a.abs() => a.wrapping_abs(), a.wrapping_abs(), a.unsigned_abs() / 2, a.signum(),
            a.is_positive(), a.is_negative(), a.cast_unsigned() / 2, a.saturating_neg(), a.saturating_abs(),
        ]);
        integer!($unsigned, $u, |a, b| [
            a.div_ceil(b | 1), a.is_multiple_of(b), (a / 2).next_multiple_of(b / 2 | 1), a.is_power_of_two(),
            a.next_power_of_two() => a.checked_next_power_of_two().unwrap_or(0), a.wrapping_add_signed(b.cast_signed()),
        ]);
    )*};
}

integer! {
    signed_8 i8, unsigned_8 u8;
    signed_16 i16, unsigned_16 u16;
    signed_32 i32, unsigned_32 u32;
    signed_64 i64, unsigned_64 u64;
    signed_128 i128, unsigned_128 u128;
    signed_size isize, unsigned_size usize;
}

macro_rules! float {
    ($($name:ident $t:ident),*) => {$(
        #[allow(clippy::unnecessary_cast)]
        fn $name<E: ExecutionSpace>(space: &E) -> Result<()> {
            // std leaves the sign of zero open in `min` and `max`.
            let ordered = |a: $t, b: $t, lower: bool| match (a.is_nan(), b.is_nan()) {
                (false, false) if a.total_cmp(&b).is_le() == lower => a,
                (false, true) => a,
                _ => b,
            };
            let edges = float_edges!($t);
            let mut inputs = pairs(&edges);
            inputs.extend(noise(2000).chunks(2).map(|bits| ($t::from_bits(bits[0] as _), $t::from_bits(bits[1] as _))));
            table!(space, inputs, |(a, b)| [
                a + b, a - b, a * b, a / b, a % b, -a, a * b - a * b, a * a - b, a.mul_add(a, -b), a.sqrt(), a.recip(),
                a.min(b) => ordered(a, b, true), a.max(b) => ordered(a, b, false), a.clamp(-1.5, 3.0),
                a.abs(), a.signum(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(),
                if b.is_nan() { 0.0 } else { a.copysign(b) }, a.rem_euclid(b), a.div_euclid(b), a.to_degrees(), a.to_radians(),
                a.powi(3) => a * (a * a), a.powi(-2) => 1.0 / (a * a), a.powi(0) => 1.0,
                $t::from_bits(a.to_bits() | 1), u8::from(a == b), u8::from(a != b), u8::from(a < b), u8::from(a <= b),
                u8::from(a > b), u8::from(a >= b), u8::from(a.is_nan()), u8::from(a.is_finite()), u8::from(a.is_infinite()),
                a.midpoint(b), u8::from(a.is_subnormal()),
                u8::from(a.is_normal()), u8::from(a.is_nan() || a.is_sign_negative()), u8::from(a.is_nan() || a.is_sign_positive()),
            ] as $t);
            casts!(space, edges);
            Ok(())
        }
    )*};
}

float!(float_32 f32, float_64 f64);

fn every_type_casts_to_f64<E: ExecutionSpace>(space: &E) -> Result<()> {
    macro_rules! widened {
        ($($t:ident)*) => { [$(edges!($t).into_iter().map(|x| x as u128).collect::<Vec<_>>()),*].concat() };
    }
    let mut inputs = widened!(i8 i16 i32 i64 u8 u16 u32 u64);
    inputs.extend(edges!(u128).into_iter().chain(edges!(i128).into_iter().map(i128::cast_unsigned)));
    inputs.extend(float_edges!(f32).into_iter().map(|x| u128::from(x.to_bits())));
    agrees!(space, inputs, |x| (
        [
            x as i8 as f64,
            x as i16 as f64,
            x as i32 as f64,
            x as i64 as f64,
            x as i128 as f64,
            x as isize as f64
        ],
        [x as u8 as f64, x as u16 as f64, x as u32 as f64, x as u64 as f64, x as f64, x as usize as f64],
        (f32::from_bits(x as u32) as f64, f64::from_bits(x as u64).cast::<f64>())
    ));
    Ok(())
}

/// The results that C's own rules would change, each worked out beforehand.
fn no_rule_of_c_leaks_through<E: ExecutionSpace>(space: &E) -> Result<()> {
    let inputs = [(300_i32, 200_u8, i32::MAX, -7_i32, [f32::NAN, -1.0, 3e10, f32::INFINITY])];
    let got = evaluate!(space, inputs, |(wide, byte, top, negative, floats)| (
        (wide as u8 as i32, byte as i8 as i32, top + 1 > top, (byte + 100) / 2),
        (byte >> 9_u32.min(wide as u32), wide << wide, negative % 3, negative / 2, negative >> 1),
        (floats[0] as i32, floats[1] as u32, floats[2] as i32, floats[3] as u8),
    ));
    let expected = ((44, -56, false, 22), (100, 1_228_800, -1, -3, -4), (0, 0, i32::MAX, 255));
    assert_eq!(got, [expected], "for the input {inputs:?}");
    Ok(())
}

fn integers_round_once_on_the_way_to_a_float<E: ExecutionSpace>(space: &E) -> Result<()> {
    // Just off a tie, where rounding first to f64, or to a part's precision, goes the wrong way.
    let near = |tie: u128| [tie - 1, tie, tie + 1];
    let ties = [(60, 24), (60, 53), (64, 24), (64, 53), (100, 24), (126, 53)]
        .map(|(top, digits)| 1 << top | 1 << (top - digits));
    let inputs: Vec<u128> = ties.into_iter().flat_map(near).collect();
    agrees!(space, inputs, |x| (
        [x as f32, -(x as i128) as f32, x as u64 as f32, -(x as i64) as f32],
        [x as f64, -(x as i128) as f64, x as u64 as f64, -(x as i64) as f64]
    ));
    Ok(())
}

#[allow(clippy::nonminimal_bool)]
fn booleans<E: ExecutionSpace>(space: &E) -> Result<()> {
    table!(space, pairs(&[false, true]), |(p, q)| [
        !p,
        p & q,
        p | q,
        p ^ q,
        p == q,
        p >= q,
        p && q,
        p || q,
        !!p
    ] as i64);
    Ok(())
}

#[allow(clippy::unnecessary_cast)]
fn literals_take_the_types_that_rustc_gives_them<E: ExecutionSpace>(space: &E) -> Result<()> {
    agrees!(space, [(1.0_f32, 3_u8)], |(x, k)| {
        let late = 0.1;
        let wide = 4_000_000_000;
        (
            (
                x * late,
                (0.1 + 0.2) as f32,
                16_777_217 as f32,
                3_000_000_000 as u64,
                -128_i8,
                !0 as u16,
                b'A' + k,
                'z' as u32,
            ),
            (
                u64::from(k) * wide,
                i64::MIN + i64::from(k),
                -9_223_372_036_854_775_808_i64,
                u128::MAX / u128::from(k),
            ),
            (
                -0.0 * x,
                f32::MIN_POSITIVE / 4.0 * x,
                f64::NEG_INFINITY,
                f32::NAN,
                5e-324,
                std::f64::consts::PI,
                300.7 as u8,
            ),
        )
    });
    Ok(())
}

fn fusing_is_the_users_choice<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn check<T: Real, E: ExecutionSpace>(space: &E, epsilon: T) -> Result<()> {
        let a = T::ONE + epsilon;
        let c = -T::ONE - epsilon - epsilon;
        let residue = epsilon * epsilon;
        let got = evaluate!(space, [(a, c)], |(a, c)| (a * a + c, a.mul_add(a, c)));
        assert_eq!(got, [(T::ZERO, residue)], "for `a * a + c` and `a.mul_add(a, c)` at {a:?}, {c:?}");

        let mut y = crate::support::vector(space, "y", &[a])?;
        space.parallel_for(
            "allowed",
            0..1,
            kernel!(
                #[fuse]
                |i| y[i] = y[i] * y[i] + c
            ),
        )?;
        let allowed = y.read(0)?;
        assert!(allowed == T::ZERO || allowed == residue, "under `#[fuse]` it is {allowed:?}");
        Ok(())
    }
    check(space, f32::EPSILON)?;
    if space.info().f64 {
        check(space, f64::EPSILON)?;
    }
    Ok(())
}

crate::cases![
 no_rule_of_c_leaks_through,
    signed_8,
    unsigned_8,
    signed_16,
    unsigned_16,
    signed_32,
    unsigned_32,
    signed_64,
    unsigned_64,
    signed_128,
    unsigned_128,
    signed_size,
    unsigned_size,
    float_32[ExactF32],
    float_64[F64],
 every_type_casts_to_f64[F64],
    integers_round_once_on_the_way_to_a_float[F64],
    booleans,
    literals_take_the_types_that_rustc_gives_them[F64, ExactF32],
    fusing_is_the_users_choice,
];
