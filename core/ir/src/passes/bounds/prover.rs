//! Proves inequalities by Fourier-Motzkin elimination, from the last symbol back to the launch's inputs.
//!
//! What is left then is a condition that the host can test. If it holds for the launch at hand, it becomes an
//! assumption of the compiled kernel.

use super::condition::Condition;
use super::polynomial::{Interval, Polynomial, Symbol};

/// The most goals in the search for one proof.
const MAX_STEPS: usize = 128;

/// What a derived symbol equals.
#[derive(Clone)]
pub(super) enum Definition {
    Unknown,
    /// This, wherever it lies in the symbol's interval.
    Wrapped(Polynomial),
    OneOf([Polynomial; 2]),
}

struct Derived {
    interval: Interval,
    definition: Definition,
    /// Polynomials that are never negative, and in which this is the last symbol.
    facts: Vec<Polynomial>,
}

#[derive(Default)]
pub(super) struct Prover {
    /// Each input's interval, and its value in the launch at hand.
    inputs: Vec<(Interval, i128)>,
    derived: Vec<Derived>,
    /// Polynomials that are not negative at this point of the program, each after its last symbol.
    pub(super) facts: Vec<(Symbol, Polynomial)>,
    pub(super) may_assume: bool,
    /// Polynomials of inputs, which proofs have taken not to be negative.
    pub(super) assumptions: Vec<Polynomial>,
}

impl Prover {
    pub(super) fn input(&mut self, interval: Interval, value: i128) -> Symbol {
        self.inputs.push((interval, value));
        Symbol::Input(self.inputs.len() - 1)
    }

    /// A new symbol, of which `facts` says what always holds.
    pub(super) fn derive(
        &mut self,
        interval: Interval,
        definition: Definition,
        facts: impl FnOnce(&Polynomial) -> Vec<Condition>,
    ) -> Polynomial {
        let symbol = Symbol::Derived(self.derived.len()).into();
        let facts = facts(&symbol).into_iter().filter_map(|fact| match fact {
            Condition::NonNegative(fact) => Some(fact),
            _ => None,
        });
        self.derived.push(Derived { interval, definition, facts: facts.collect() });
        symbol
    }

    pub(super) fn unknown(&mut self, interval: Interval) -> Polynomial {
        self.derive(interval, Definition::Unknown, |_| Vec::new())
    }

    pub(super) fn interval(&self, value: &Polynomial) -> Option<Interval> {
        value.interval(|symbol| self.interval_of(symbol))
    }

    fn interval_of(&self, symbol: Symbol) -> Interval {
        match symbol {
            Symbol::Input(number) => self.inputs[number].0,
            Symbol::Derived(number) => self.derived[number].interval,
        }
    }

    /// The condition's value, if the symbols' intervals settle it.
    pub(super) fn decide(&self, condition: &Condition) -> Option<bool> {
        let (parts, absorbing) = match condition {
            Condition::Unknown => return None,
            Condition::NonNegative(value) => {
                let Interval { low, high } = self.interval(value)?;
                return (low >= 0 || high < 0).then_some(low >= 0);
            }
            Condition::Both(parts) => (parts, false),
            Condition::Either(parts) => (parts, true),
        };
        let [first, second] = parts.each_ref().map(|part| self.decide(part));
        if [first, second].contains(&Some(absorbing)) { Some(absorbing) } else { first.and(second) }
    }

    /// Notes that the condition holds from here on.
    pub(super) fn learn(&mut self, condition: &Condition) {
        match condition {
            Condition::Unknown => {}
            Condition::NonNegative(fact) => {
                self.facts.extend(fact.last_symbol().map(|last| (last, fact.clone())))
            }
            Condition::Both(parts) => parts.iter().for_each(|part| self.learn(part)),
            Condition::Either(parts) => {
                if let Some(excluded) = parts.iter().position(|part| self.decide(part) == Some(false)) {
                    self.learn(&parts[1 - excluded]);
                }
            }
        }
    }

    /// Whether the condition is sure to hold. A proof that needs no assumption is preferred.
    pub(super) fn prove(&mut self, condition: &Condition) -> bool {
        let proof =
            [false, true].into_iter().filter(|&assumes| self.may_assume || !assumes).find_map(|assumes| {
                let mut search = Search { prover: self, assumes, steps: MAX_STEPS, assumed: Vec::new() };
                search.condition(condition).then_some(search.assumed)
            });
        proof.map(|assumed| assumed.into_iter().for_each(|assumption| self.assume(assumption))).is_some()
    }

    /// Of two assumptions that differ by a constant, only the stronger is kept.
    fn assume(&mut self, new: Polynomial) {
        for old in &mut self.assumptions {
            if let Some(excess) = old.minus(&new).and_then(|difference| difference.constant()) {
                if excess > 0 {
                    *old = new;
                }
                return;
            }
        }
        self.assumptions.push(new);
    }
}

/// A depth-first search for one proof.
struct Search<'a> {
    prover: &'a Prover,
    assumes: bool,
    steps: usize,
    assumed: Vec<Polynomial>,
}

impl Search<'_> {
    /// A branch that fails leaves no assumption behind.
    fn attempt(&mut self, branch: impl FnOnce(&mut Self) -> bool) -> bool {
        let kept = self.assumed.len();
        let proved = branch(self);
        if !proved {
            self.assumed.truncate(kept);
        }
        proved
    }

    fn condition(&mut self, condition: &Condition) -> bool {
        self.attempt(|search| match condition {
            Condition::Unknown => false,
            Condition::NonNegative(goal) => search.non_negative(goal).unwrap_or(false),
            Condition::Both(parts) => parts.iter().all(|part| search.condition(part)),
            Condition::Either(parts) => parts.iter().any(|part| search.condition(part)),
        })
    }

    fn all(&mut self, goals: impl IntoIterator<Item = Option<Polynomial>>) -> bool {
        self.attempt(|search| {
            goals.into_iter().all(|goal| goal.and_then(|goal| search.non_negative(&goal)) == Some(true))
        })
    }

    fn non_negative(&mut self, goal: &Polynomial) -> Option<bool> {
        let prover = self.prover;
        if let Some(settled) = prover.decide(&Condition::NonNegative(goal.clone())) {
            return Some(settled);
        }
        self.steps = self.steps.checked_sub(1)?;
        let symbol = goal.last_symbol()?;
        let derived = match symbol {
            Symbol::Derived(number) => Some(&prover.derived[number]),
            Symbol::Input(_) if self.assumes => return Some(self.assume(goal)),
            Symbol::Input(_) => None,
        };
        let (factor, rest) = goal.split(symbol)?;
        let at = |value: &Polynomial| rest.plus_product(&factor, value);
        let Interval { low, high } = prover.interval_of(symbol);

        // A goal that rises with the symbol needs a lower bound on it.
        let slope = prover.interval(&factor).filter(|slope| slope.low >= 0 || slope.high <= 0);
        let sign = slope.map(|slope| if slope.low >= 0 { 1 } else { -1 });
        let learnt = prover.facts.iter().rev().filter(|(last, _)| *last == symbol).map(|(_, fact)| fact);
        for fact in learnt.chain(derived.iter().flat_map(|derived| &derived.facts)) {
            if self.all([sign.and_then(|sign| eliminate(goal, fact, symbol, sign))]) {
                return Some(true);
            }
        }
        let defined = match derived.map(|derived| &derived.definition) {
            Some(Definition::Wrapped(value)) => {
                self.all([at(value), value.minus(&low.into()), Polynomial::from(high).minus(value)])
            }
            Some(Definition::OneOf(values)) => self.all(values.iter().map(at)),
            _ => false,
        };
        Some(defined || self.all([at(&(if sign? > 0 { low } else { high }).into())]))
    }

    fn assume(&mut self, goal: &Polynomial) -> bool {
        // What the program has tested itself may be false in a launch that never comes here.
        self.assumes = false;
        let known = self.non_negative(goal) == Some(true);
        self.assumes = true;
        let value = goal.evaluate(|symbol| match symbol {
            Symbol::Input(number) => self.prover.inputs[number].1,
            Symbol::Derived(_) => unreachable!("inputs sort first"),
        });
        let holds = value.is_some_and(|value| value >= 0);
        self.assumed.extend((holds && !known).then(|| goal.clone()));
        known || holds
    }
}

/// A goal without the symbol, which with the fact implies `goal`. `sign` is that of the symbol's factor in `goal`.
fn eliminate(goal: &Polynomial, fact: &Polynomial, symbol: Symbol, sign: i128) -> Option<Polynomial> {
    let scale = fact.split(symbol)?.0.constant()?.checked_mul(sign).filter(|&scale| scale > 0)?;
    let weight = goal.split(symbol)?.0.times(&(-sign).into())?;
    // An integer that is above -1 is not negative.
    Polynomial::from(scale - 1).plus_product(goal, &scale.into())?.plus_product(&weight, fact)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const VALUES: Interval = Interval::new(-2, 4);

    /// The constant, the factors of `n`, `a` and `b`, and those of `n a` and `a b`.
    fn polynomial(coefficients: [i128; 6], [n, a, b]: &[Polynomial; 3]) -> Polynomial {
        let products = [1.into(), n.clone(), a.clone(), b.clone(), n.times(a).unwrap(), a.times(b).unwrap()];
        let terms = products.iter().zip(coefficients);
        terms.fold(Polynomial::default(), |sum, (product, factor)| {
            sum.plus_product(product, &factor.into()).unwrap()
        })
    }

    fn coefficients() -> impl Strategy<Value = [i128; 6]> {
        let rare = || prop::sample::select(vec![0, 0, 0, 0, 1, -1]);
        (-6..12_i128, -2..3_i128, -2..3_i128, -2..3_i128, rare(), rare()).prop_map(<[i128; 6]>::from)
    }

    #[test]
    fn a_row_major_subscript_needs_one_assumption() {
        let mut prover = Prover { may_assume: true, ..Prover::default() };
        let any = Interval::new(0, 1 << 31);
        let [rows, columns, len] = [3, 5, 15].map(|value| Polynomial::from(prover.input(any, value)));
        let [i, j] = [&rows, &columns].map(|end| {
            let index = prover.unknown(any);
            prover.learn(&Condition::below(&index, end));
            index
        });
        let subscript = j.plus_product(&i, &columns).unwrap();
        assert!(!prover.prove(&Condition::below(&subscript.plus(&1.into()).unwrap(), &len)));
        assert!(prover.prove(&Condition::below(&i, &rows)));
        assert_eq!(prover.assumptions, []);
        assert!(prover.prove(&Condition::below(&subscript, &len)));
        assert_eq!(prover.assumptions, [len.minus(&rows.times(&columns).unwrap()).unwrap()]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn what_is_proved_holds_wherever_its_assumptions_do(
            facts in prop::collection::vec(coefficients(), 0..4),
            goal in coefficients(),
            at_hand in VALUES.low..=VALUES.high,
        ) {
            let mut prover = Prover { may_assume: true, ..Prover::default() };
            let symbols = [prover.input(VALUES, at_hand).into(), prover.unknown(VALUES), prover.unknown(VALUES)];
            let facts: Vec<_> = facts.into_iter().map(|fact| polynomial(fact, &symbols)).collect();
            facts.iter().for_each(|fact| prover.learn(&Condition::NonNegative(fact.clone())));
            let goal = polynomial(goal, &symbols);
            let proved = prover.prove(&Condition::NonNegative(goal.clone()));
            let values = || VALUES.low..=VALUES.high;
            for point in values().flat_map(|n| values().flat_map(move |a| values().map(move |b| [n, a, b]))) {
                let holds = |value: &Polynomial| {
                    let of = |symbol| if let Symbol::Derived(number) = symbol { point[1 + number] } else { point[0] };
                    value.evaluate(of).unwrap() >= 0
                };
                let assumed = prover.assumptions.iter().all(holds);
                prop_assert!(assumed || point[0] != at_hand);
                prop_assert!(!(proved && assumed && facts.iter().all(holds)) || holds(&goal), "at {point:?}");
            }
        }
    }
}
