//! Polynomials with integer coefficients, and intervals. Arithmetic that would overflow gives `None`.

use std::collections::BTreeMap;

use crate::Scalar;

/// Larger polynomials prove nothing that kernels need, and would cost time.
const MAX_TERMS: usize = 12;
const MAX_DEGREE: usize = 3;

/// An unknown integer. A derived one is defined by those that sort before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    /// One that the host knows at each launch.
    Input(usize),
    Derived(usize),
}

/// The lowest and the highest that a value can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Interval {
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Interval {
    pub(super) const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// The values of an integer of up to 64 bits.
    pub(super) fn of(scalar: Scalar) -> Self {
        let high = (scalar.mask() >> u32::from(scalar.is_signed())) as i128;
        Self::new(if scalar.is_signed() { !high } else { 0 }, high)
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn times(self, other: Self) -> Option<Self> {
        let [a, b, c, d] = [
            self.low.checked_mul(other.low)?,
            self.low.checked_mul(other.high)?,
            self.high.checked_mul(other.low)?,
            self.high.checked_mul(other.high)?,
        ];
        Some(Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d)))
    }
}

/// The coefficient of each sorted product of symbols. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(BTreeMap<Vec<Symbol>, i128>);

impl From<i128> for Polynomial {
    fn from(value: i128) -> Self {
        Self((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }
}

impl From<Symbol> for Polynomial {
    fn from(symbol: Symbol) -> Self {
        Self([(vec![symbol], 1)].into())
    }
}

impl Polynomial {
    pub(super) fn constant(&self) -> Option<i128> {
        self.last_symbol().is_none().then(|| self.0.values().sum())
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = (&[Symbol], i128)> {
        self.0.iter().map(|(product, &coefficient)| (&product[..], coefficient))
    }

    pub(super) fn last_symbol(&self) -> Option<Symbol> {
        self.0.keys().filter_map(|product| product.last().copied()).max()
    }

    fn add_term(&mut self, product: Vec<Symbol>, coefficient: i128) -> Option<()> {
        let sum = self.0.remove(&product).unwrap_or(0).checked_add(coefficient)?;
        self.0.extend((sum != 0).then_some((product, sum)));
        Some(())
    }

    /// `self + a * b`.
    pub(super) fn plus_product(&self, a: &Self, b: &Self) -> Option<Self> {
        let mut sum = self.clone();
        for (left, first) in &a.0 {
            for (right, second) in &b.0 {
                let mut product = [&left[..], right].concat();
                product.sort_unstable();
                sum.add_term(product, first.checked_mul(*second)?)?;
            }
        }
        let small = sum.0.len() <= MAX_TERMS && sum.0.keys().all(|product| product.len() <= MAX_DEGREE);
        small.then_some(sum)
    }

    pub(super) fn plus(&self, other: &Self) -> Option<Self> {
        self.plus_product(other, &1.into())
    }

    pub(super) fn minus(&self, other: &Self) -> Option<Self> {
        self.plus_product(other, &(-1).into())
    }

    pub(super) fn times(&self, other: &Self) -> Option<Self> {
        Self::default().plus_product(self, other)
    }

    /// `a` and `b` such that this is `a * symbol + b`, if the symbol has no higher power.
    pub(super) fn split(&self, symbol: Symbol) -> Option<(Self, Self)> {
        let mut factor = Self::default();
        let mut rest = Self::default();
        for (product, &coefficient) in &self.0 {
            let others: Vec<_> = product.iter().copied().filter(|&other| other != symbol).collect();
            match product.len() - others.len() {
                0 => rest.0.insert(others, coefficient),
                1 => factor.0.insert(others, coefficient),
                _ => return None,
            };
        }
        Some((factor, rest))
    }

    pub(super) fn evaluate(&self, value: impl Fn(Symbol) -> i128) -> Option<i128> {
        self.0.iter().try_fold(0_i128, |sum, (product, &coefficient)| {
            let term =
                product.iter().try_fold(coefficient, |term, &symbol| term.checked_mul(value(symbol)))?;
            sum.checked_add(term)
        })
    }

    pub(super) fn interval(&self, of: impl Fn(Symbol) -> Interval) -> Option<Interval> {
        self.0.iter().try_fold(Interval::new(0, 0), |sum, (product, &coefficient)| {
            let first = Interval::new(coefficient, coefficient);
            let term = product.iter().try_fold(first, |term, &symbol| term.times(of(symbol)))?;
            Some(Interval::new(sum.low.checked_add(term.low)?, sum.high.checked_add(term.high)?))
        })
    }
}
