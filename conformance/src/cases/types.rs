//! Users' types: structs, enums and `Option`, with methods, operators and traits.

use std::ops::{Add, AddAssign, Mul, Neg};

use einkorn::Result;
use einkorn::prelude::*;

use crate::support::{agrees, evaluate, fault, noise, refusal, vector};

/// Padding, and an order that rustc changes.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
struct Mixed {
    byte: u8,
    long: u64,
    short: i16,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
enum Phase {
    Solid = -3,
    Liquid = 0,
    Gas = 300,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Vector<T, const N: usize> {
    parts: [T; N],
}

#[device]
impl<T: Num, const N: usize> Vector<T, N> {
    fn splat(value: T) -> Self {
        Self { parts: [value; N] }
    }

    fn dot(&self, other: Self) -> T {
        let mut sum = T::ZERO;
        for k in 0..N {
            sum += self.parts[k] * other.parts[k];
        }
        sum
    }

    // Numbers and arrays have methods of these names too.
    fn max(mut self, least: T) -> Self {
        for k in 0..self.len() {
            self.parts[k] = self.parts[k].max(least);
        }
        self
    }

    fn len(&self) -> usize {
        self.parts.len()
    }

    fn bump<U: Int>(&mut self, by: U) -> T {
        self.parts[0] += by.cast();
        self.parts[0]
    }
}

#[device]
impl<T: Num, const N: usize> Add for Vector<T, N> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self::Output {
        self += other;
        self
    }
}

#[device]
impl<T: Num, const N: usize> AddAssign for Vector<T, N> {
    fn add_assign(&mut self, other: Self) {
        for k in 0..N {
            self.parts[k] += other.parts[k];
        }
    }
}

#[device]
impl Mul<Vector<i32, 2>> for i32 {
    type Output = Vector<i32, 2>;

    fn mul(self, Vector { parts: [x, y] }: Vector<i32, 2>) -> Vector<i32, 2> {
        Vector { parts: [self * x, self * y] }
    }
}

#[device]
impl Neg for Vector<i32, 2> {
    type Output = Self;

    fn neg(self) -> Self {
        -1 * self
    }
}

#[device]
impl From<i32> for Vector<i32, 2> {
    fn from(value: i32) -> Self {
        Self::splat(value)
    }
}

const UNIT: Vector<i32, 2> = Vector { parts: [1, 0] };

fn mixed(count: usize) -> Vec<Mixed> {
    let phases = [Phase::Solid, Phase::Liquid, Phase::Gas];
    let each = |bits: u64| Mixed {
        byte: bits as u8 % 3,
        long: bits,
        short: (bits >> 8) as i16,
        phase: phases[bits as usize % 3],
    };
    noise(count).into_iter().map(each).collect()
}

fn a_struct_is_an_element_a_capture_a_constant_and_a_local<E: ExecutionSpace>(space: &E) -> Result<()> {
    const FIXED: Mixed = Mixed { byte: 1, long: 1 << 40, short: -7, phase: Phase::Gas };
    let captured = mixed(9)[8];
    let packed = Packed(3, 0x0102_0304);
    agrees!(space, mixed(50), |input| {
        let Mixed { byte, short: renamed, .. } = input;
        let mut copy = Mixed { byte: byte + 1, ..captured };
        copy.short = renamed ^ FIXED.short;
        let Packed(low, high) = if byte == 0 { packed } else { Packed(byte, input.long as u32) };
        let kind = match input {
            FIXED => 0,
            Mixed { phase: Phase::Solid | Phase::Gas, byte: 1..=2, .. } => input.phase as i32,
            Mixed { phase, .. } if phase == captured.phase => 2,
            _ => 3,
        };
        (copy, Packed(low, high + 1), kind, input < FIXED, input != captured, input.phase >= Phase::Liquid)
    });
    Ok(())
}

fn structs_and_enums_are_reduced_and_scanned<E: ExecutionSpace>(space: &E) -> Result<()> {
    let data = mixed(1500);
    let mut x = vector(space, "x", &data)?;
    let nothing = Mixed { byte: 0, long: 0, short: i16::MIN, phase: Phase::Solid };
    let join = reducer!(nothing, |a, b| Mixed {
        byte: a.byte ^ b.byte,
        long: a.long + b.long,
        short: a.short.max(b.short),
        phase: if a.phase > b.phase { a.phase } else { b.phase }
    });
    let mut expected = vec![nothing];
    for (k, item) in data.iter().enumerate() {
        let Mixed { byte, long, short, phase } = expected[k];
        let phase = if phase > item.phase { phase } else { item.phase };
        expected.push(Mixed {
            byte: byte ^ item.byte,
            long: long.wrapping_add(item.long),
            short: short.max(item.short),
            phase,
        });
    }
    let total = expected.pop();
    assert_eq!(Some(space.parallel_reduce("reduce", 0..1500, join, kernel!(|i| x[i]))?), total);
    assert_eq!(
        Some(space.parallel_scan("scan", 0..1500, join, kernel!(|i| x[i], |i, before| x[i] = before))?),
        total
    );
    assert_eq!(x.to_vec()?, expected);
    Ok(())
}

fn methods_and_operators_are_the_types_own<E: ExecutionSpace>(space: &E) -> Result<()> {
    let captured = Vector { parts: [2, -5] };
    let scale = 3;
    let inputs = [[0, 0], [4, -9], [-300, 7]].map(|parts| Vector { parts });
    #[allow(const_item_mutation)]
    {
        agrees!(space, inputs, |input| {
            let mut own = scale * input + -captured.max(0);
            own += Vector::from(input.parts[1]) + 2.into();
            // The receiver is read before the argument changes it.
            let early = own.max(own.bump(100_u8));
            let constant = self::UNIT.bump(1) + self::UNIT.bump(2_i64);
            (own, early, captured.dot(own), constant, Vector::<u8, 3>::splat(7).len())
        });
    }

    let mut x = vector(space, "x", &inputs)?;
    space.parallel_for(
        "in place",
        0..3,
        kernel!(|i| {
            x[i].bump(i);
            x[i] += captured;
            x[i].parts[1] = (&mut x[i]).bump(1);
        }),
    )?;
    assert_eq!(x.to_vec()?, [3, 8, -295].map(Vector::splat));
    Ok(())
}

#[device]
trait Shape: Copy {
    const SIDES: u32;

    fn side(&self) -> u32;

    fn perimeter(&self) -> u32 {
        Self::SIDES * self.side()
    }

    fn scaled<T: Num>(self, by: T) -> T {
        by * self.perimeter().cast()
    }
}

#[device]
impl Shape for u32 {
    const SIDES: u32 = 3;

    fn side(&self) -> u32 {
        *self
    }
}

#[device]
impl Shape for Phase {
    const SIDES: u32 = 4;

    fn side(&self) -> u32 {
        100 / (*self as i32).unsigned_abs()
    }

    fn perimeter(&self) -> u32 {
        1000 + self.side()
    }
}

#[device]
fn doubled<V: einkorn::ops::Add<Output = V> + Element>(value: V) -> V {
    value + value
}

fn a_trait_picks_the_impl_of_each_type<E: ExecutionSpace>(space: &E) -> Result<()> {
    fn total<E: ExecutionSpace, S: Shape + Element>(space: &E, first: S, others: &[S]) -> Result<i64> {
        let others = vector(space, "others", others)?;
        space.parallel_reduce(
            "total",
            0..others.len(),
            Sum,
            kernel!(|i| others[i].scaled(-1) + S::scaled(first, 10)),
        )
    }
    assert_eq!(total(space, 5_u32, &[1, 2])?, 2 * 150 - 9);
    assert_eq!(total(space, Phase::Gas, &[Phase::Solid])?, 10_000 - 1033);
    let failed = fault(space, total(space, Phase::Gas, &[Phase::Liquid]));
    assert_eq!(failed.kind, einkorn::FaultKind::DivisionByZero);

    let outputs = evaluate!(space, [4_i32], |input| (doubled(input), doubled(Vector::<_, 1>::splat(input))));
    assert_eq!(outputs, [(8, Vector { parts: [8] })]);
    Ok(())
}

#[device]
fn half(n: u32) -> Option<u32> {
    if n % 2 == 0 && n > 0 { Some(n / 2) } else { None }
}

#[device]
fn quarter(n: u32) -> Option<(u32, bool)> {
    let result = half(half(n)?)?;
    Some((result, result > 2))
}

fn option_is_built_matched_and_compared<E: ExecutionSpace>(space: &E) -> Result<()> {
    for limit in [None, Some(6_u32)] {
        agrees!(space, [0_u32, 1, 2, 12, 8, 96], |input| 'value: {
            let mut rest = input;
            let mut halvings = 0;
            while let Some(next) = half(rest) {
                (rest, halvings) = (next, halvings + 1);
            }
            let chained = if let Some(limit) = limit
                && input > limit
                && let Some((small, true)) = quarter(input)
            {
                small
            } else {
                99
            };
            let Some(first) = half(input) else { break 'value (halvings, chained, 0, false, false) };
            let nested = match (Some(half(first)), limit) {
                (Some(None), _) => 1,
                (Some(Some(n @ 1..=3)), None) => n + 1,
                _ => half(input).expect("it is even") + 10,
            };
            (halvings, chained, nested, half(input) == limit, half(first) < limit)
        });
    }

    let x = vector(space, "x", &[3_u32, 12, 5, 8])?;
    let least = reducer!(None, |a: Option<u32>, b| match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        (None, other) => other,
        (own, None) => own,
    });
    for (end, expected) in [(1, None), (3, Some(6)), (4, Some(4))] {
        assert_eq!(
            space.parallel_reduce("least", 0..end, least, kernel!(|i| half(x[i])))?,
            expected,
            "of {end}"
        );
    }
    let failed = fault(space, space.parallel_reduce("unwrap", 0..4, Sum, kernel!(|i| half(x[i]).unwrap())));
    assert_eq!(failed.kind.to_string(), "`unwrap` met a `None`");
    Ok(())
}

#[device]
impl Packed {
    fn depth(self) -> u32 {
        if self.0 == 0 { 0 } else { 1 + Self(self.0 - 1, 0).depth() }
    }
}

fn a_cycle_through_a_method_is_refused<E: ExecutionSpace>(space: &E) -> Result<()> {
    let message = refusal(space.parallel_reduce("cycle", 0..2, Sum, kernel!(|i| Packed(i as u8, 0).depth())));
    assert!(message.contains("`depth` calls itself"), "{message}");
    assert_eq!(Packed(3, 0).depth(), 3);
    Ok(())
}

crate::cases![
    a_struct_is_an_element_a_capture_a_constant_and_a_local,
    structs_and_enums_are_reduced_and_scanned,
    methods_and_operators_are_the_types_own,
    a_trait_picks_the_impl_of_each_type,
    option_is_built_matched_and_compared,
    a_cycle_through_a_method_is_refused,
];
