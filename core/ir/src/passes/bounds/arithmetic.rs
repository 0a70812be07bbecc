//! Rust's integer operations on polynomials.
//!
//! Sums and products wrap, so their polynomials are only congruent to their values. All else needs exact operands.

use std::collections::HashMap;

use super::condition::Condition;
use super::polynomial::{Interval, Polynomial};
use super::prover::{Definition, Prover};
use crate::{BinaryOp, Scalar};

/// What flips a signed policy's indices into unsigned order.
const SIGN: i128 = 1 << 63;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Wrap,
    Quotient,
    Remainder,
    And,
    /// Any other that sets no bit above its operands' highest.
    Or,
    Xor,
    Min,
    Max,
}

/// A prover, with one symbol for each operation on the same operands.
#[derive(Default)]
pub(super) struct Arithmetic {
    pub(super) prover: Prover,
    known: HashMap<(Operation, Scalar, [Polynomial; 2]), Polynomial>,
}

impl Arithmetic {
    fn once(
        &mut self,
        key: (Operation, Scalar, [&Polynomial; 2]),
        derive: impl FnOnce(&mut Prover) -> Polynomial,
    ) -> Polynomial {
        let key = (key.0, key.1, key.2.map(Polynomial::clone));
        self.known.entry(key).or_insert_with(|| derive(&mut self.prover)).clone()
    }

    /// The value of the type that is congruent to the polynomial.
    pub(super) fn exact(&mut self, value: &Polynomial, scalar: Scalar) -> Polynomial {
        let all = Interval::of(scalar);
        if let Some(constant) = value.constant() {
            return (constant.wrapping_sub(all.low).rem_euclid(all.high - all.low + 1) + all.low).into();
        } else if self.prover.interval(value).is_some_and(|interval| all.contains(interval)) {
            return value.clone();
        }
        self.once((Operation::Wrap, scalar, [value; 2]), |prover| {
            prover.derive(all, Definition::Wrapped(value.clone()), |_| Vec::new())
        })
    }

    /// The interval of an exact value.
    pub(super) fn interval(&self, value: &Polynomial, scalar: Scalar) -> Interval {
        let all = Interval::of(scalar);
        self.prover.interval(value).filter(|&interval| all.contains(interval)).unwrap_or(all)
    }

    /// A value that is one of two exact ones.
    pub(super) fn one_of(&mut self, values: [Polynomial; 2], scalar: Scalar) -> Polynomial {
        let [a, b] = values.each_ref().map(|value| self.interval(value, scalar));
        let hull = Interval::new(a.low.min(b.low), a.high.max(b.high));
        self.prover.derive(hull, Definition::OneOf(values), |_| Vec::new())
    }

    /// The lesser of two values, or else the greater.
    pub(super) fn extreme(&mut self, least: bool, operands: [&Polynomial; 2], scalar: Scalar) -> Polynomial {
        let [a, b] = operands.map(|operand| self.exact(operand, scalar));
        if let Some(ordered) = self.prover.decide(&Condition::at_most(&a, &b)) {
            return if ordered == least { a } else { b };
        }
        let pick = if least { i128::min } else { i128::max };
        let [first, second] = [&a, &b].map(|operand| self.interval(operand, scalar));
        let interval = Interval::new(pick(first.low, second.low), pick(first.high, second.high));
        self.once((if least { Operation::Min } else { Operation::Max }, scalar, [&a, &b]), |prover| {
            prover.derive(interval, Definition::OneOf([a.clone(), b.clone()]), |own| {
                let bound = |other| {
                    if least { Condition::at_most(own, other) } else { Condition::at_most(other, own) }
                };
                vec![bound(&a), bound(&b)]
            })
        })
    }

    pub(super) fn compare(&mut self, op: BinaryOp, operands: [&Polynomial; 2], scalar: Scalar) -> Condition {
        let [a, b] = &operands.map(|operand| self.exact(operand, scalar));
        match op {
            BinaryOp::Lt => Condition::below(a, b),
            BinaryOp::Le => Condition::at_most(a, b),
            BinaryOp::Gt => Condition::below(b, a),
            BinaryOp::Ge => Condition::at_most(b, a),
            BinaryOp::Eq => Condition::equal(a, b),
            _ => Condition::equal(a, b).not(),
        }
    }

    /// An operator that gives an integer. `None` if nothing is known of the result.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        [a, b]: [&Polynomial; 2],
        scalar: Scalar,
    ) -> Option<Polynomial> {
        let power = || Some(Polynomial::from(1 << b.constant()?.rem_euclid(8 * scalar.size() as i128)));
        match op {
            BinaryOp::Add => a.plus(b),
            BinaryOp::Sub => a.minus(b),
            BinaryOp::Mul => a.times(b),
            BinaryOp::Shl => a.times(&power()?),
            BinaryOp::BitXor if scalar == Scalar::U64 && b.constant() == Some(SIGN) => a.minus(b),
            BinaryOp::Shr => {
                let a = self.exact(a, scalar);
                Some(self.quotient(&a, &power()?, scalar))
            }
            _ => {
                let [a, b] = &[a, b].map(|operand| self.exact(operand, scalar));
                self.of_naturals(op, [a, b], scalar)
            }
        }
    }

    /// An operator on exact values, which is only followed where they are not negative.
    fn of_naturals(&mut self, op: BinaryOp, [a, b]: [&Polynomial; 2], scalar: Scalar) -> Option<Polynomial> {
        let [first, second] = [a, b].map(|operand| self.interval(operand, scalar));
        if first.low < 0 || second.low < 0 {
            return None;
        }
        let constants = a.constant().zip(b.constant());
        let bits = (first.high.max(second.high) as u128 + 1).next_power_of_two() as i128 - 1;
        let (operation, constant, high, bounds) = match op {
            // A zero divisor has faulted by now, so this code is dead.
            BinaryOp::Div | BinaryOp::Rem if second.high == 0 => return None,
            BinaryOp::Div => return Some(self.quotient(a, b, scalar)),
            BinaryOp::Rem => {
                let bounds = vec![b.minus(&1.into())?, a.clone()];
                (Operation::Remainder, constants.map(|(a, b)| a % b), first.high.min(second.high - 1), bounds)
            }
            BinaryOp::BitAnd => {
                let bounds = vec![b.clone(), a.clone()];
                (Operation::And, constants.map(|(a, b)| a & b), first.high.min(second.high), bounds)
            }
            BinaryOp::BitOr => (Operation::Or, constants.map(|(a, b)| a | b), bits, Vec::new()),
            BinaryOp::BitXor => (Operation::Xor, constants.map(|(a, b)| a ^ b), bits, Vec::new()),
            _ => return None,
        };
        let derive = |prover: &mut Prover| {
            let facts =
                |own: &Polynomial| bounds.iter().map(|bound| Condition::at_most(own, bound)).collect();
            prover.derive(Interval::new(0, high), Definition::Unknown, facts)
        };
        Some(constant.map_or_else(|| self.once((operation, scalar, [a, b]), derive), Polynomial::from))
    }

    /// Rounds down. The divisor is positive, and is a constant unless the dividend is not negative.
    fn quotient(&mut self, a: &Polynomial, b: &Polynomial, scalar: Scalar) -> Polynomial {
        let dividend = self.interval(a, scalar);
        let interval = match b.constant() {
            Some(1) => return a.clone(),
            Some(divisor) => {
                Interval::new(dividend.low.div_euclid(divisor), dividend.high.div_euclid(divisor))
            }
            None => Interval::new(0, dividend.high),
        };
        if interval.low == interval.high {
            return interval.low.into();
        }
        let facts = |own: &Polynomial| match own.times(b).filter(|_| b.constant().is_some()) {
            Some(whole) => {
                let next = whole.plus(b).map_or(Condition::Unknown, |next| Condition::below(a, &next));
                vec![Condition::at_most(&whole, a), next]
            }
            None if dividend.low >= 0 => vec![Condition::at_most(own, a)],
            None => Vec::new(),
        };
        self.once((Operation::Quotient, scalar, [a, b]), |prover| {
            prover.derive(interval, Definition::Unknown, facts)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// An operator, or with `None` a minimum or a maximum, on two earlier values.
    type Step = (Option<BinaryOp>, usize, usize);

    fn wrap(value: i128, scalar: Scalar) -> i128 {
        if scalar == Scalar::U8 { (value as u8).into() } else { (value as i8).into() }
    }

    /// What Rust gives, or `None` for a fault.
    fn run((op, left, right): Step, values: &[i128], scalar: Scalar) -> Option<i128> {
        let (a, b) = (values[left % values.len()], values[right % values.len()]);
        let value = match op {
            Some(BinaryOp::Add) => a + b,
            Some(BinaryOp::Sub) => a - b,
            Some(BinaryOp::Mul) => a * b,
            Some(BinaryOp::Div) => a.checked_div(b)?,
            Some(BinaryOp::Rem) => a.checked_rem(b)?,
            Some(BinaryOp::Shl) => a << (b & 7),
            Some(BinaryOp::Shr) => a >> (b & 7),
            Some(BinaryOp::BitAnd) => a & b,
            Some(BinaryOp::BitOr) => a | b,
            Some(_) => a ^ b,
            None if left < right => a.min(b),
            None => a.max(b),
        };
        Some(wrap(value, scalar))
    }

    fn steps() -> impl Strategy<Value = Vec<Step>> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Shl, Shr, Sub};
        let operators = [Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor].map(Some);
        prop::collection::vec(
            (prop::sample::select([&operators[..], &[None; 2]].concat()), 0..9_usize, 0..9_usize),
            1..6,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        #[test]
        fn every_order_that_is_proved_holds_in_wrapping_arithmetic(
            steps in steps(),
            scalar in prop::sample::select(vec![Scalar::U8, Scalar::I8]),
            lows in [0..110_i128, 0..4_i128],
            constant in 0..20_i128,
        ) {
            let lows = [lows[0], lows[1] + Interval::of(scalar).low / 64];
            let mut arithmetic = Arithmetic::default();
            let mut symbolic: Vec<_> = lows.map(|low| arithmetic.prover.unknown(Interval::new(low, low + 11))).into();
            symbolic.push(constant.into());
            for &(op, left, right) in &steps {
                let operands = [left, right].map(|number| &symbolic[number % symbolic.len()]);
                let value = match op {
                    Some(op) => arithmetic.binary(op, operands, scalar),
                    None => Some(arithmetic.extreme(left < right, operands, scalar)),
                };
                symbolic.push(value.unwrap_or_else(|| arithmetic.prover.unknown(Interval::of(scalar))));
            }
            let pairs = (0..symbolic.len()).flat_map(|a| (0..symbolic.len()).map(move |b| [a, b]));
            let claims = pairs.flat_map(|pair| [(pair, BinaryOp::Lt), (pair, BinaryOp::Le)]);
            let proved: Vec<_> = claims
                .filter(|&(pair, op)| {
                    let condition = arithmetic.compare(op, pair.map(|number| &symbolic[number]), scalar);
                    arithmetic.prover.prove(&condition)
                })
                .collect();
            prop_assert!(proved.len() >= symbolic.len(), "each value is at most itself");
            for point in 0..144 {
                let mut values = vec![lows[0] + point / 12, lows[1] + point % 12, constant];
                if steps.iter().all(|&step| run(step, &values, scalar).map(|value| values.push(value)).is_some()) {
                    for &([a, b], op) in &proved {
                        prop_assert!(values[a] + i128::from(op == BinaryOp::Lt) <= values[b], "{a} {op:?} {b} in {values:?}");
                    }
                }
            }
        }
    }
}
